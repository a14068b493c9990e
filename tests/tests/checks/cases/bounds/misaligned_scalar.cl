// host: buffer out 4; buffer bytes 16; launch run 1 1 out bytes
kernel void run(global int *out, global const uchar *bytes) {
    *out = FAULTY ? *(global const int *)(bytes + 1) : as_int(vload4(0, bytes + 1)); // finds bounds: multiple of 4
}
