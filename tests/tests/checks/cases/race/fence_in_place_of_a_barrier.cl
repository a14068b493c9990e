// host: buffer out 32; launch run 8 8 out
kernel void run(global int *out) {
    local int shared;
    if (get_local_id(0) == 0) shared = 7; // other side
    FAULTY ? mem_fence(CLK_LOCAL_MEM_FENCE) : barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = shared; // finds race: of `shared`
}
