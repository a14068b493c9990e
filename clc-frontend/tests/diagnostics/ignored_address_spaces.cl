static int first(__attribute__((address_space(3))) int *numbers) { return *numbers; }
//                              ^ warning: attributes that name an address space are ignored, since the program is not valid with them

kernel void test(global int *out)
{
    int own = 1;
    *out = first(&own);
}
