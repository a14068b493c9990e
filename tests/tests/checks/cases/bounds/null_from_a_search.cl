// host: buffer values 16; launch run 1 1 values 9
global int *find(global int *values, int wanted) {
    for (int i = 0; i < 4; i++)
        if (values[i] == wanted) return &values[i];
    return 0;
}

kernel void run(global int *values, int wanted) {
    global int *found = find(values, wanted);
    if (FAULTY || found) *found = 0; // finds bounds: write of 4 bytes through a null pointer
}
