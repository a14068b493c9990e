// host: buffer data 64; buffer out 64; launch produce 16 8 data; queue second
// repaired: after
// host: launch consume 16 8 out data
kernel void produce(global int *data) {
    data[get_global_id(0)] = 5; // finds race: by kernel `produce` races with the read by kernel `consume`
}

kernel void consume(global int *out, global const int *data) {
    out[get_global_id(0)] = data[get_global_id(0)]; // other side
}
