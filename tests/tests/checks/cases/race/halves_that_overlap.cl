// host: buffer data 64; launch run 8 8 data 0; queue second
// faulty: launch run 8 8 data 7
// repaired: launch run 8 8 data 8
kernel void run(global int *data, int start) {
    data[start + get_global_id(0)] = start; // finds race: offset 28 of `data`
}
