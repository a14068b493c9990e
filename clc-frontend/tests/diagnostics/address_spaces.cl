constant int fixed = 1;
constant int table[2] = { 1, 2 };
void take_private(int *pointer);

kernel void test(global int *g, local int *l, constant int *c)
{
    fixed = 2;
    //    ^ error: cannot write to the 'constant' address space, which is read-only
    table[1]++;
    //      ^ error: cannot write to the 'constant' address space, which is read-only
    *c += 1;
    // ^ error: cannot write to the 'constant' address space, which is read-only
    "text"[0] = 'n';
    //        ^ error: cannot write to the 'constant' address space, which is read-only
    l = g;
    //^ error: cannot convert 'global int *' to 'local int *': a pointer cannot change its address space from 'global' to 'local'
    g = (global int *)c;
    //  ^ error: cannot convert 'constant int *' to 'global int *': a pointer cannot change its address space from 'constant' to 'global'
    take_private(g);
    //           ^ error: cannot convert 'global int *' to 'int *': a pointer cannot change its address space from 'global' to 'private'; with -cl-std=CL2.0 or later, one that names no space is generic
    int *chosen = *g ? g : l;
    //               ^ error: invalid operands 'global int *' and 'local int *': they point into different address spaces
    bool same = g == l;
    //            ^ error: invalid operands 'global int *' and 'local int *': they point into different address spaces
    char *text = "text";
    //           ^ error: cannot convert 'constant char *' to 'char *': a pointer cannot change its address space from 'constant' to 'private'
    global local int *both;
    //     ^ error: a type cannot be in both 'global' and 'local' memory
}
