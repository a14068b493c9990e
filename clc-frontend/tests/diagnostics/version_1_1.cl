// options: -cl-std=CL1.1
static void helper(void) {}
//< error: 'static' and 'extern' need -cl-std=CL1.2 or later
kernel void test(global atomic_int *counter) {}
//                      ^ error: unknown type name 'atomic_int', which needs -cl-std=CL2.0 or later
