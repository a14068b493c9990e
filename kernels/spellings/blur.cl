// The sum of each cell's 3 x 3 neighbourhood. The input has a border, so its rows are two cells longer.
// launch: (512, 512), None
// args: out(f32, 512 * 512), uniform(f32, 514 * 514), i32(512)
#define RUN kernel void run(global float *sums, global const float *cells, int n)
#define NESTED(type, column, line) \
    type x = column, y = line; \
    float sum = 0; \
    for (type j = 0; j < 3; j++) \
        for (type i = 0; i < 3; i++) sum += cells[(y + j) * (n + 2) + x + i]; \
    sums[y * n + x] = sum;

// spelling: int
RUN { NESTED(int, get_global_id(0), get_global_id(1)) }

// spelling: size_t
RUN { NESTED(size_t, get_global_id(0), get_global_id(1)) }

// spelling: swapped_ids
RUN { NESTED(int, get_global_id(1), get_global_id(0)) }

// spelling: groups_of_8_by_8
// launch: (512, 512), (8, 8)
RUN { NESTED(int, get_global_id(0), get_global_id(1)) }

// spelling: one_dimension
// launch: (512 * 512,), None
RUN { NESTED(int, get_global_id(0) % n, get_global_id(0) / n) }

// spelling: one_loop
RUN {
    int x = get_global_id(0), y = get_global_id(1);
    float sum = 0;
    for (int k = 0; k < 9; k++) sum += cells[(y + k / 3) * (n + 2) + x + k % 3];
    sums[y * n + x] = sum;
}

// spelling: loops_from_the_id
RUN {
    int x = get_global_id(0), y = get_global_id(1);
    float sum = 0;
    for (int j = y; j <= y + 2; j++)
        for (int i = x; i <= x + 2; i++) sum += cells[j * (n + 2) + i];
    sums[y * n + x] = sum;
}

// spelling: private_array
RUN {
    int x = get_global_id(0), y = get_global_id(1), count = 0;
    float window[9], sum = 0;
    for (int j = 0; j < 3; j++)
        for (int i = 0; i < 3; i++) window[count++] = cells[(y + j) * (n + 2) + x + i];
    while (count--) sum += window[count];
    sums[y * n + x] = sum;
}

// spelling: vector_loads
RUN {
    global const float *corner = cells + get_global_id(1) * (n + 2) + get_global_id(0);
    float3 sum = vload3(0, corner) + vload3(0, corner + n + 2) + vload3(0, corner + 2 * (n + 2));
    sums[get_global_id(1) * n + get_global_id(0)] = sum.x + sum.y + sum.z;
}

// spelling: a_row_for_each_item
// launch: (512,), None
RUN {
    for (int column = 0; column < n; column++) { NESTED(int, column, get_global_id(0)) }
}

// spelling: grid_stride
// launch: (64, 512), (64, 1)
RUN {
    for (int column = get_global_id(0); column < n; column += get_global_size(0)) {
        NESTED(int, column, get_global_id(1))
    }
}
