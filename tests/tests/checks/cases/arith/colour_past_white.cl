// host: buffer out 4; launch run 1 1 out 1.0
kernel void run(global uchar4 *out, float brightness) {
    float4 colour = (float4)(0.25f, 0.5f, brightness, 0) * 256;
    *out = FAULTY ? convert_uchar4(colour) : convert_uchar4_sat(colour); // finds arith: 256.0 is converted
}
