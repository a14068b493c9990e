int odd(int n);
int even(int n) { return n == 0 || odd(n - 1); }
//                                 ^ error: OpenCL C does not allow recursion: odd calls even calls odd
int odd(int n) { return n != 0 && even(n - 1); }

static int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
//                                               ^ error: OpenCL C does not allow recursion: fibonacci calls fibonacci

// None of these calls can be a jump.
float rounded(int n) { return n ? 0.1f + rounded(n - 1) : 0; }
//                                       ^ error: OpenCL C does not allow recursion: rounded calls rounded
int stored(global int *out, int n) { return n ? *out = stored(out, n - 1) : 0; }
//                                                     ^ error: OpenCL C does not allow recursion: stored calls stored
void unfinished(global int *out, int n) { if (n) unfinished(out, n - 1); *out = n; }
//                                               ^ error: OpenCL C does not allow recursion: unfinished calls unfinished
int lent(int *outer, int n) { int own = *outer + 1; return n ? lent(&own, n - 1) : *outer; }
//                                                             ^ error: OpenCL C does not allow recursion: lent calls lent
int kept(int **outer, int n) { int own = **outer; *outer = &own; return n ? kept(outer, n - 1) : 0; }
//                                                                          ^ error: OpenCL C does not allow recursion: kept calls kept
int hidden(ulong at, int n) { int own = n; return n ? hidden((ulong)&own, n - 1) : *(int *)at; }
//                                                    ^ error: OpenCL C does not allow recursion: hidden calls hidden
typedef struct { int all[2]; } Two;
int chosen(int *at, int n) { Two a = {n}, b = {n}; return n ? chosen((n > 5 ? a : b).all, n - 1) : *at; }
//                                                            ^ error: OpenCL C does not allow recursion: chosen calls chosen

kernel void test(global int *out) { *out = fibonacci(3); }
