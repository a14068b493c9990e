// host: buffer out 32; launch run 8 8 out
kernel void run(global int *out) {
    local int size;
    size = FAULTY ? get_local_id(0) : get_local_size(0); // finds race: races with the write
    out[get_global_id(0)] = size;
}
