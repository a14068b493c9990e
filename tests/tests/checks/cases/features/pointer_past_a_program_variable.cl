// options: -cl-std=CL3.0
// host: buffer out 4; launch run 1 1 out
int first[4] = { 1, 2, 3, 4 }, second[4] = { 5, 6, 7, 8 };
global int *ends[2] = { first + 4, second + 4 };

static int last(global int *end) {
    return end[FAULTY - 1]; // finds bounds: at offset 16 of `first`, which has 16 bytes
}

kernel void run(global int *out) {
    int sum = last(first + 4) + ends[0][-1] + ends[1][-1] + second[0];
    if (!FAULTY && sum != 21) out[-1] = sum;
}
