// host: buffer data 64; gate; read data 0 64; queue second; launch run 16 8 data
// repaired: wait
// host: open
kernel void run(global int *data) {
    data[get_global_id(0)] = 1; // finds race: no event orders the two
}
