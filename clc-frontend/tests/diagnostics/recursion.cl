int odd(int n);
int even(int n) { return n == 0 || odd(n - 1); }
//                                 ^ error: OpenCL C does not allow recursion: odd calls even calls odd
int odd(int n) { return n != 0 && even(n - 1); }

static int factorial(int n) { return n ? n * factorial(n - 1) : 1; }
//                                           ^ error: OpenCL C does not allow recursion: factorial calls factorial

kernel void test(global int *out) { *out = factorial(3); }
