// host: buffer out 16; launch run 1 1 out
kernel void run(global float4 *out) {
    float4 colour;
    colour.x = 1;
    colour.yz = 2;
    if (!FAULTY) colour.w = 3;
    *out = colour * 2; // finds uninit: `colour`
}
