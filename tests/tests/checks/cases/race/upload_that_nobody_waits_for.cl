// host: buffer data 64; buffer out 64; write data 0 64
// repaired: wait
// host: queue second; launch run 16 8 out data
kernel void run(global int *out, global const int *data) {
    out[get_global_id(0)] = data[get_global_id(0)]; // finds race: with the write by the write command
}
