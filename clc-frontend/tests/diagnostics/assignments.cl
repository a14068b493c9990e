typedef struct { const int id; } Fixed;
typedef struct { Fixed parts[2]; int count; } Holder;
struct Incomplete;

kernel void test(const global int *in, global Holder *holder, global struct Incomplete *unknown)
{
    const int n = 1;
    int array[2], other[2];
    n = 2;
    //^ error: cannot assign to an object of type 'const int'
    in[0]++;
    //   ^ error: cannot assign to an object of type 'const global int'
    array = other;
    //    ^ error: cannot assign to an object of type 'int[2]'
    n + 1 = 2;
    //    ^ error: this is not an lvalue, so it cannot be assigned to
    holder->parts[0].id = 1;
    //                  ^ error: cannot assign to an object of type 'const global int'
    holder->parts[0] = holder->parts[1];
    //               ^ error: cannot assign to 'Fixed', which has a 'const' member
    holder[0] = holder[1];
    //        ^ error: cannot assign to 'Holder', which has a 'const' member
    holder->count = 1;
    holder.count = 1;
    //     ^ error: 'global Holder *' has no member named 'count'; was '->' meant?
    holder->missing = 1;
    //      ^ error: 'Holder' has no member named 'missing'
    unknown->member = 1;
    //       ^ error: 'struct Incomplete' is incomplete, and has no members
    unknown++;
    //     ^ error: the type 'struct Incomplete' is incomplete: its size is not known
    array[0] = *holder;
    //       ^ error: cannot convert 'Holder' to 'int': the types are incompatible
    array[1.0f] = *n;
    //   ^ error: an index must be an integer, not 'float'
    array[0] = &1;
    //         ^ error: cannot take the address of a value of type 'int' that is not an lvalue
    array[0] = ~1.0f;
    //         ^ error: this operator does not apply to 'float'
}
