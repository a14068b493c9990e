// host: buffer out 4; launch run 1 1 out
kernel void run(global uint *out) {
    union { uchar bytes[4]; uint word; } pun;
    pun.bytes[0] = pun.bytes[1] = 7;
    *out = pun.word & (FAULTY ? 0xffffff : 0xffff); // finds uninit: `pun`
}
