static int missing(void);

kernel void test(global int *out) { *out = missing(); }
//                                         ^ error: the static function 'missing' is never defined
