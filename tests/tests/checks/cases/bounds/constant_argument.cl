// host: buffer out 32; buffer weights 12; launch run 8 8 out weights
kernel void run(global int *out, constant int *weights) {
    for (int k = 0; k < 3 + FAULTY; k++)
        out[get_global_id(0)] += weights[k]; // finds bounds: offset 12 of `weights`
}
