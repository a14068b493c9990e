// host: buffer out 32
// faulty: launch run 8 8 out local:8
// repaired: launch run 8 8 out local:32
kernel void run(global int *out, local int *scratch) {
    scratch[get_local_id(0)] = 1; // finds bounds: offset 8 of `scratch`, which has 8 bytes
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = scratch[0];
}
