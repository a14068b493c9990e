// host: image out 4 3; launch run 4x4 2x2 out
kernel void run(write_only image2d_t out) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    if (FAULTY || at.y < get_image_height(out))
        write_imagef(out, at, 1.0f); // finds bounds: write at (0, 3) of image `out`, whose size is 4 x 3
}
