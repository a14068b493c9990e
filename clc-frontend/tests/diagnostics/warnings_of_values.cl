#warning this is old
 //< warning: #warning this is old

kernel void test(global int *out, global float *other)
{
    int pair[2] = { 1, 2, 3 };
    //                    ^ warning: excess values in this initializer are ignored
    char text[2] = "abc";
    //   ^ warning: this string is longer than the array that it initializes
    long address = out;
    //             ^ warning: converting 'global int *' to 'long' makes an integer of a pointer
    out = address;
    //  ^ warning: converting 'long' to 'global int *' makes a pointer of an integer
    *out = out == other;
    //         ^ warning: the pointer types 'global int *' and 'global float *' differ
    *out = out == 1;
    //         ^ warning: a pointer is mixed with an integer
    *out = 1 % 0;
    //       ^ warning: this divides by zero
    switch (*out) { case 2 ... 1: break; }
    //                         ^ warning: this range of cases is empty
}
