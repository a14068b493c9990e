// options: -cl-std=CL3.0
// host: launch save 1 1; launch run 2 2
int table[2];
global int *saved;

kernel void save() {
    saved = table;
}

kernel void run() {
    saved[FAULTY ? 0 : get_global_id(0)] = get_global_id(0); // finds race: `table`
}
