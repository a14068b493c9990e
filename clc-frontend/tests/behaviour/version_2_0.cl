// options: -cl-std=CL2.0
#include "expect.h"

#if __OPENCL_C_VERSION__ != CL_VERSION_2_0 || !__opencl_c_generic_address_space || !__opencl_c_pipes
#error the macros are not those of this version and device
#endif

int launches = 4;
atomic_int tickets = ATOMIC_VAR_INIT(7);

static int twice(generic int *any) { return *any *= 2; }

kernel void test(global int *zeros)
{
    static int calls;
    int own = 3, pipe = 5;
    expect(twice(&own) == 6 && twice(&launches) == 8 && twice(zeros) == 0 && ++calls == 1 && pipe == 5);
    expect(to_global((int *)zeros) == zeros && !to_global((int *)&own));
    expect(atomic_fetch_add_explicit(&tickets, 2, memory_order_relaxed, memory_scope_all_svm_devices) == 7);
    expect(atomic_load(&tickets) == 9 && work_group_reduce_add(own) == 6 && get_enqueued_local_size(0) == 1);
}
