void counted(global atomic_int *count) {}
//                  ^ error: unknown type name 'atomic_int', which needs -cl-std=CL2.0 or later

int between(void) { return 1; }

void anywhere(generic int *any) {}
//            ^ error: unknown type name 'generic', which needs -cl-std=CL2.0 or later

kernel void test(global int *out)
{
    atomic_store_explicit(out, 1, memory_order_release);
    //                            ^ error: use of undeclared identifier 'memory_order_release', which needs -cl-std=CL2.0 or later
    atomic_uint own;
    //< error: unknown type name 'atomic_uint', which needs -cl-std=CL2.0 or later
    *out = 1 + 2 + 3;
    *out = atomic_load((atomic_long *)out);
    //                  ^ error: unknown type name 'atomic_long', which needs -cl-std=CL2.0 or later
}
