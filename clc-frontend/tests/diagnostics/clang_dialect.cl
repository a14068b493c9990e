enum Small : char { FITS = 127, OVER };
//                              ^ error: 'char' cannot hold the value 128
enum Real : float { ANY };
//          ^ error: an enumeration's type must be an integer, not 'float'
void inferred(__auto_type x);
//                        ^ error: '__auto_type' needs the plain name of a variable, and an initializer

kernel void test(global int *out, global char *bytes, constant int *table)
{
    int4 v = *out;
    __auto_type unknown;
    //          ^ error: '__auto_type' needs the plain name of a variable, and an initializer
    __asm__("nop");
    //< error: the device takes no instructions in 'asm': its text must be empty
    __builtin_astype(*out, long);
    //< error: the bits of 'int' do not make a 'long'
    __builtin_astype(*out, v);
    //                     ^ error: expected a type
    __builtin_convertvector(v, float2);
    //< error: 'int4' and 'float2' are not vectors of one length
    __builtin_shufflevector(v, v, 0, 8);
    //                               ^ error: the two vectors have no component 8
    __builtin_memcpy(table, out, 4);
    //< error: no overload of `__builtin_memcpy` takes (constant int *, global int *, int)
    __sync_fetch_and_add(bytes, 1);
    //< error: no overload of `__sync_fetch_and_add` takes (global char *, int)
    __builtin_add_overflow(1.0f, 2, out);
    //< error: `__builtin_add_overflow` takes two integers and a pointer to one, not (float, int, global int *)
    __builtin_trap(1);
    //< error: wrong number of arguments for '__builtin_trap'
}
