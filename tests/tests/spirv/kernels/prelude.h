#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define ID ((int)get_global_id(0))

// Each work-item has room for 256 results. `x` and `n` differ between work-items.
#define RUN kernel void run(global uint *out)
#define BEGIN                \
    out += 256 * ID;         \
    int n = ID * 37 - 1000;  \
    float x = ID / 80.0f + 0.125f
#define PUT(number) (*out++ = (number))
#define PUT_FLOAT(number) PUT(as_uint((float)(number)))
#define PUT4(vector) (vstore4(as_uint4(vector), 0, out), out += 4)
