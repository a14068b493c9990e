// host: buffer out 64
// faulty: map out write; launch run 16 8 out; unmap out
// repaired: launch run 16 8 out; map out write; unmap out
kernel void run(global int *out) {
    out[get_global_id(0)] = 1; // finds api: mapped for writing
}
