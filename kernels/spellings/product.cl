// The product of two square matrices.
// launch: (256, 256), None
// args: out(f32, 256 * 256), uniform(f32, 256 * 256), uniform(f32, 256 * 256), i32(256)
#define RUN kernel void run(global float *c, global const float *a, global const float *b, int n)
#define INDEXED(type, column, line) \
    type x = column, y = line; \
    float sum = 0; \
    for (type k = 0; k < n; k++) sum += a[y * n + k] * b[k * n + x]; \
    c[y * n + x] = sum;

// spelling: int
RUN { INDEXED(int, get_global_id(0), get_global_id(1)) }

// spelling: uint
RUN { INDEXED(uint, get_global_id(0), get_global_id(1)) }

// spelling: size_t
RUN { INDEXED(size_t, get_global_id(0), get_global_id(1)) }

// spelling: swapped_ids
RUN { INDEXED(int, get_global_id(1), get_global_id(0)) }

// spelling: groups_of_8_by_8
// launch: (256, 256), (8, 8)
RUN { INDEXED(int, get_global_id(0), get_global_id(1)) }

// spelling: groups_of_4_by_16
// launch: (256, 256), (4, 16)
RUN { INDEXED(int, get_global_id(0), get_global_id(1)) }

// spelling: groups_of_one
// launch: (256, 256), (1, 1)
RUN { INDEXED(int, get_global_id(0), get_global_id(1)) }

// spelling: ids_from_groups
// launch: (256, 256), (16, 16)
RUN { INDEXED(int, 16 * get_group_id(0) + get_local_id(0), 16 * get_group_id(1) + get_local_id(1)) }

// spelling: one_dimension
// launch: (256 * 256,), None
RUN { INDEXED(int, get_global_id(0) % n, get_global_id(0) / n) }

// spelling: one_dimension_from_groups
// launch: (256 * 256,), (128,)
RUN {
    int id = get_group_id(0) * get_local_size(0) + get_local_id(0);
    INDEXED(int, id - id / n * n, id / n)
}

// spelling: one_dimension_with_a_stride
// launch: (256 * 256,), None
RUN {
    for (int id = get_global_id(0); id < 256 * 256; id += get_global_size(0)) { INDEXED(int, id % n, id / n) }
}

// spelling: sum_in_memory
RUN {
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= n || y >= n) return;
    c[y * n + x] = 0;
    for (int k = 0; k < n; k++) c[y * n + x] += a[y * n + k] * b[k * n + x];
}

// spelling: pointers
RUN {
    global const float *left = a + get_global_id(1) * n, *end = left + n, *right = b + get_global_id(0);
    float sum = 0;
    for (; left != end; right += n) sum += *left++ * *right;
    c[get_global_id(1) * n + get_global_id(0)] = sum;
}

// spelling: do_while
RUN {
    int x = get_global_id(0), y = get_global_id(1), k = 0;
    float sum = 0;
    do sum += a[y * n + k] * b[k * n + x];
    while (++k < n);
    c[y * n + x] = sum;
}

// spelling: structs_and_helpers
typedef struct { global const float *cells; int width; } Matrix;
float cell(Matrix matrix, int2 at) { return matrix.cells[mad24(at.y, matrix.width, at.x)]; }
RUN {
    Matrix left = {a, n}, right = {b, n};
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float sum = 0;
    for (int k = 0; k < n; k++) sum += cell(left, (int2)(k, at.y)) * cell(right, (int2)(at.x, k));
    c[at.y * n + at.x] = sum;
}
