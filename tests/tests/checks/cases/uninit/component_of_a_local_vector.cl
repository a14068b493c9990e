// host: buffer out 16; launch run 4 4 out
kernel void run(global float *out) {
    local float4 points[4];
    int i = get_local_id(0);
    points[i].x = 1;
    points[i].y = 2;
    barrier(CLK_LOCAL_MEM_FENCE);
    float4 point = points[3 - i];
    out[i] = point.x + (FAULTY ? point.z : point.y); // finds uninit: `points`
}
