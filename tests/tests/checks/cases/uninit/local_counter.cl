// host: buffer out 4; launch run 8 8 out
kernel void run(global int *out) {
    local int count;
    if (!FAULTY && get_local_id(0) == 0) count = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(&count); // finds uninit: is used in an atomic update
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) *out = count;
}
