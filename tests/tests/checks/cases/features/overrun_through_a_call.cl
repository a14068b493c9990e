// options: -cl-std=CL3.0
// host: svm numbers 256; launch run 1 1 numbers
int table[64], neighbour[1024];

static void put(global int *place) {
    *place = 1; // finds bounds: at offset 4000 of `numbers`, which has 256 bytes
}

static void put_generic(int *place) {
    *place = 1; // finds bounds: at offset 800 of `table`, which has 256 bytes
}

static void pass_on(int *place) {
    put_generic(place + 1);
}

kernel void run(global int *numbers) {
    put(numbers + (FAULTY ? 1000 : 63));
    pass_on(table + (FAULTY ? 199 : -1));
    neighbour[0] = 1;
}
