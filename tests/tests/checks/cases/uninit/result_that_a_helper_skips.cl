// host: buffer out 4; launch run 1 1 out -4
void root(int x, float *result) {
    if (x >= 0) *result = sqrt((float)x);
    else if (!FAULTY) *result = 0;
}

kernel void run(global float *out, int x) {
    float result;
    root(x, &result);
    *out = exp(result); // finds uninit: `result`
}
