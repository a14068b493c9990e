int conflicting(int a, int b);
//  ^ note: it is declared here as 'int (int, int)'
float conflicting(int a, int b);
//    ^ error: conflicting types for 'conflicting'
int two(int a, int b);
//  ^ note: it is declared here
void defined(void) {}
//   ^ note: it is first defined here
void defined(void) {}
//   ^ error: redefinition of 'defined'
int variadic(int first, ...);
//          ^ error: OpenCL C has no variadic functions but printf
void (*pointer)(void);
//    ^ error: OpenCL C has no pointers to functions
__attribute__((overloadable)) void either(int x);
__attribute__((overloadable)) void either(uint x);

int returns_nothing(void) { return; }
//                          ^ error: this function must return 'int'

kernel void test(global int *out)
{
    two(1);
    //< error: 'two' takes 2 arguments, but is given 1
    undeclared(1);
    //< error: use of undeclared function 'undeclared'
    undeclared(2);
    out(1);
    //< error: 'out' is not a function here
    *out = two;
    //     ^ error: a function can only be called: OpenCL C has no pointers to functions
    *out = defined();
    //   ^ error: cannot convert 'void' to 'int': the types are incompatible
    either(1.0f);
    //< error: more than one overload of 'either' fits the arguments (float)
    either(out);
    //< error: no overload of 'either' fits the arguments (global int *)
    return 1;
    //     ^ error: a 'void' function cannot return a value
}
