// device: minimal
kernel void images(image2d_t image) {}
//                 ^ error: this use of 'read_only image2d_t' needs '__opencl_c_images', which the device does not have

kernel void test(global half *halves, global float *floats, global long *longs)
{
    *floats = vload_half(0, halves) * 0.1 + M_PI + sizeof(half);
    _Static_assert(sizeof 0.1 == 4, "a constant without a suffix is a float");
    double wide;
    //< error: this use of 'double' needs 'cl_khr_fp64', which the device does not have
    double2 pair;
    //< error: this use of 'double2' needs 'cl_khr_fp64', which the device does not have
    *floats = convert_double(1);
    //        ^ error: this use of 'double' needs 'cl_khr_fp64', which the device does not have
    half narrow;
    //   ^ error: this use of 'half' needs 'cl_khr_fp16', which the device does not have
    *floats = *halves;
    //        ^ error: this use of 'half' needs 'cl_khr_fp16', which the device does not have
    *halves = *floats;
    //      ^ error: this use of 'half' needs 'cl_khr_fp16', which the device does not have
    *floats = 1.0h;
    //        ^ error: this use of 'half' needs 'cl_khr_fp16', which the device does not have
    sampler_t sampler;
    //< error: this use of 'sampler_t' needs '__opencl_c_images', which the device does not have
    atomic_add((global int *)longs, 1);
    atom_add(longs, 1);
    //< error: this use of 'long' needs 'cl_khr_int64_base_atomics', which the device does not have
    atom_max(longs, 1);
    //< error: this use of 'long' needs 'cl_khr_int64_extended_atomics', which the device does not have
}
