// host: image in 4 4; image out 4 4; launch run 4 4 out in
kernel void run(write_only image2d_t out, read_only image2d_t in) {
    int2 at;
    at.x = get_global_id(0);
    if (!FAULTY) at.y = 0;
    float4 grey = read_imagef(in, at); // finds uninit: decides an address; it may come from `at`
    write_imagef(out, (int2)(at.x, 0), grey);
}
