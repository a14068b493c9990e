// host: buffer out 16; launch run 4 4 out 4
kernel void run(global int *out, int n) {
    int squares[4];
    for (int i = 0; i < n + FAULTY; i++)
        squares[i] = i * i; // finds bounds: offset 16 of `squares`, which has 16 bytes
    out[get_global_id(0)] = squares[get_global_id(0)];
}
