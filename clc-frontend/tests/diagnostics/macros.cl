#define SCALE(x) ((x) * factor)
//                      ^ note: expanded from this macro
#define SIZE 1
//      ^ note: the earlier definition is here
#define SIZE 2
//      ^ warning: macro `SIZE` is redefined
#define SIZE 2

kernel void test(global int *out)
{
    *out = SCALE(2);
    //     ^ error: use of undeclared identifier 'factor'
    *out = SCALE(argument);
    //           ^ error: use of undeclared identifier 'argument'
}
