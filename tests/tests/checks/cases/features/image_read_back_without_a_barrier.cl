// options: -cl-std=CL3.0
// host: buffer out 64; image both 4 1; launch run 4 4 out both
kernel void run(global float4 *out, read_write image2d_t both) {
    int x = get_local_id(0);
    write_imagef(both, (int2)(x, 0), (float4)(x + 1)); // other side
    if (!FAULTY) work_group_barrier(CLK_IMAGE_MEM_FENCE);
    out[x] = read_imagef(both, (int2)(x / 2, 0)); // finds race: no barrier(CLK_IMAGE_MEM_FENCE)
}
