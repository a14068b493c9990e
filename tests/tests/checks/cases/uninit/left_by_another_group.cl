// host: buffer out 64; launch run 16 8 out local:32
kernel void run(global int *out, local int *scratch) {
    if (!FAULTY || get_group_id(0) == 0) scratch[get_local_id(0)] = 1;
    out[get_global_id(0)] = scratch[get_local_id(0)]; // finds uninit: `scratch`
}
