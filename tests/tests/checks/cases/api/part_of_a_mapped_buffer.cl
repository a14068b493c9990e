// host: buffer whole 512; part low whole 0 256; part high whole 256 256
// faulty: map whole write
// repaired: map low write
// host: launch run 16 8 high
kernel void run(global int *out) {
    out[get_global_id(0)] = 1; // finds api: mapped for writing
}
