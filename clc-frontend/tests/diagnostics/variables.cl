int counter;
//  ^ error: a variable at program scope must be in the 'constant' address space; with -cl-std=CL2.0 or later, it can be 'global'
global int shared = 0;
//         ^ error: a variable at program scope must be in the 'constant' address space; with -cl-std=CL2.0 or later, it can be 'global'
constant int unset;
//           ^ error: a variable in 'constant' memory needs an initializer
constant int twice = 1;
constant int twice = 2;
//           ^ error: redefinition of 'twice'
const sampler_t unset_sampler;
//              ^ error: this sampler must be 'const' or 'constant', and have an initializer

void helper(global int value)
//                     ^ error: a parameter is private and cannot have the type 'global int'; was a '*' meant?
{
}

void other_helper(void)
{
    local int tile[4];
    //        ^ error: only a kernel can declare a variable in 'local' memory
    static int calls;
    //         ^ error: a 'static' or 'extern' variable must be in the 'constant' address space; with -cl-std=CL2.0 or later, it can be 'global'
}

kernel void test(int n)
{
    global int g;
    //         ^ error: a variable in a function cannot be 'global'; was a pointer meant?
    local int initialized = 0;
    //        ^ error: a variable in 'local' memory cannot have an initializer
    constant int varying = n;
    //                     ^ error: this initializer is not a compile-time constant
    if (n) {
        local int nested;
        //        ^ error: a variable in 'local' memory must be declared in the kernel's outermost block
    }
    register int fast;
    //< error: OpenCL C has no 'auto' or 'register' storage class
    int variable_length[n];
    //                  ^ error: OpenCL C has no variable-length arrays: an array's length must be an integer constant
    int negative[-1];
    //          ^ error: an array's length cannot be negative, but this is -1
    void nothing;
    //   ^ error: the type 'void' is incomplete: its size is not known
    int n;
    //  ^ error: redefinition of 'n'
    local event_t event;
    //            ^ error: an event can only be a private variable in a function
}
