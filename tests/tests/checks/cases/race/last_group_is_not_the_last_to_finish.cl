// host: buffer done 4; buffer parts 16; buffer out 32; launch run 32 8 done parts out
kernel void run(global int *done, global int *parts, global int *out) {
    local int is_last;
    if (get_local_id(0) == 0) {
        parts[get_group_id(0)] = 9; // other side
        mem_fence(CLK_GLOBAL_MEM_FENCE);
        is_last = (FAULTY ? get_group_id(0) : atomic_inc(done)) == get_num_groups(0) - 1;
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    if (is_last) out[get_local_id(0)] = parts[get_local_id(0) % 4]; // finds race: by another work-group
}
