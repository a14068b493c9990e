// host: buffer out 4; launch run 1 1 out 1
int pick(int count, int index) {
    int values[4];
    for (int i = 0; i < count; i++) values[i] = i;
    return values[index];
}

kernel void run(global int *out, int index) {
    int first = pick(4, index);
    *out = first + pick(2 - FAULTY, index); // finds uninit: offset 4 of `values`
}
