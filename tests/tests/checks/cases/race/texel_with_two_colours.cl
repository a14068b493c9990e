// host: image out 4 1; launch run 8 4 out
kernel void run(write_only image2d_t out) {
    int x = get_global_id(0), column = min(x, 3);
    write_imagef(out, (int2)(column, 0), (float4)(FAULTY ? x : column)); // finds race: 16 bytes at offset 48 of `out`
}
