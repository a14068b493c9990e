// options: -cl-std=CL3.0
local int shared;
//        ^ error: a variable at program scope must be in the 'global' or 'constant' address space
int defined = 1, changing = 2;
int defined = 2;
//  ^ error: redefinition of 'defined'
int copied = changing;
//           ^ error: this initializer is not a compile-time constant

kernel void unplaced(int *pointer) {}
//                        ^ error: a kernel's pointer parameter must point to 'global', 'constant' or 'local' memory
__attribute__((intel_reqd_sub_group_size(12))) kernel void sized() {}
//                                       ^ error: a sub-group size must be one of [4, 8, 16, 32, 64], not 12

kernel void test(global int *g, local int *l, constant int *c)
{
    int *any = g;
    g = any;
    //^ error: cannot convert 'generic int *' to 'global int *': a pointer leaves the 'generic' address space only by a cast
    any = (int *)c;
    //    ^ error: cannot convert 'constant int *' to 'generic int *': a pointer cannot change its address space from 'constant' to 'generic'
    any = *g ? g : l;
    //       ^ error: invalid operands 'global int *' and 'local int *': they point into different address spaces
    to_global(c);
    //< error: `to_global` takes one pointer to 'generic', 'global', 'local' or 'private' memory
    generic int number;
    //          ^ error: a variable cannot be 'generic'; was a pointer meant?
}
