// host: buffer data 64; queue unordered; launch first 16 8 data
// repaired: barrier
// host: launch second 16 8 data
kernel void first(global int *data) {
    data[get_global_id(0)] = 1; // finds race: no event orders the two
}

kernel void second(global int *data) {
    data[get_global_id(0)] = 2; // other side
}
