// host: buffer out 48; launch run 4 4 out
kernel void run(global float *out) {
#if FAULTY
    ((global float3 *)out)[get_global_id(0)] = 1.0f; // finds bounds: offset 48 of `out`
#else
    vstore3(1.0f, get_global_id(0), out);
#endif
}
