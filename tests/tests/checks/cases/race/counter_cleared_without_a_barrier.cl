// host: buffer out 32; launch run 8 8 out
kernel void run(global int *out) {
    local int next;
    if (get_local_id(0) == 0) next = 0; // other side
    if (!FAULTY) barrier(CLK_LOCAL_MEM_FENCE);
    out[atomic_inc(&next)] = get_local_id(0); // finds race: atomic update of 4 bytes at offset 0 of `next`
}
