// host: buffer out 4; buffer in 16; launch run 1 1 out in
typedef struct __attribute__((packed)) { char tag; int value; } Packed;

kernel void run(global int *out, global const Packed *in) {
    *out = FAULTY ? *(global const int *)((global const char *)in + 6) : in[1].value; // finds bounds: misaligned
}
