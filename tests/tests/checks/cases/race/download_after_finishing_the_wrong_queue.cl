// host: buffer data 64; queue unordered; launch run 16 8 data
// repaired: finish
// host: queue second; finish; read data 0 64
kernel void run(global int *data) {
    data[get_global_id(0)] = 1; // finds race: with the read by the read command
}
