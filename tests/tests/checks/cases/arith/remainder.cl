// host: buffer out 32
// faulty: launch run 4 4 out 0
// repaired: launch run 4 4 out 3
kernel void run(global ulong *out, uint period) {
    out[get_global_id(0)] = get_global_id(0) % period; // finds arith: integer division by zero
}
