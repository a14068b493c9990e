// options: -cl-std=CL3.0
// host: launch run 8 4
int total;

kernel void run() {
    if (!FAULTY) atomic_add(&total, 1);
    else total = get_global_id(0); // finds race: `total`
}
