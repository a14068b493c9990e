kernel void test(global int *out)
{
    if (*out) {
        *out = 1;
}
//< error: unexpected end of the source: a bracket is still open
