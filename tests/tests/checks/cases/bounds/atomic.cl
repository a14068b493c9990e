// host: buffer bins 16; buffer in 64; launch run 16 8 bins in
kernel void run(global int *bins, global const int *in) {
    atomic_inc(&bins[in[get_global_id(0)] / (FAULTY ? 3 : 4)]); // finds bounds: atomic update of 4 bytes at offset 16
}
