// launch: (2048,), (64,)
// args: out(f32, 2048), uniform(f32, 2048 * 512), i32(512)
// Each work-item sums the squares of a row of its own.
#define KERNEL(...) \
    kernel void run(global float *sums, global const float *rows, int n) { \
        global const float *x = rows + get_global_id(0) * n; \
        float sum = 0; \
        __VA_ARGS__; \
        sums[get_global_id(0)] = sum; \
    }

// spelling: counting_up
KERNEL(for (int i = 0; i < n; i++) sum += x[i] * x[i])

// spelling: counting_down
KERNEL(for (int i = n - 1; i >= 0; i--) sum += x[i] * x[i])

// spelling: until_equal
KERNEL(for (int i = 0; i != n; i++) sum += x[i] * x[i])

// spelling: until_zero
KERNEL(for (; n--; x++) sum += *x * *x)

// spelling: end_pointer
KERNEL(for (global const float *end = x + n; x < end; x++) sum += *x * *x)

// spelling: test_at_the_end
KERNEL(int i = 0; do sum += x[i] * x[i]; while (++i < n))

// spelling: two_bounds
KERNEL(for (int i = 0; i < n && i < 4096; i++) sum += x[i] * x[i])

// spelling: longer_bound
KERNEL(for (uint i = 0; i < (size_t)n; i++) sum += x[i] * x[i])

// spelling: two_at_a_time
KERNEL(for (int i = 0; i + 1 < n; i += 2) sum += x[i] * x[i] + x[i + 1] * x[i + 1])

// spelling: pairs
KERNEL(for (int i = 0; i < n / 2; i++) { float2 both = vload2(i, x); sum += both.x * both.x + both.y * both.y; })
