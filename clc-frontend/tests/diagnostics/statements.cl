kernel void test(int n, float f)
{
    break;
    //< error: 'break' must be in a loop or a switch
    switch (n) {
    case 1: continue;
    //      ^ error: 'continue' must be in a loop
    case 0 ... 2: break;
    //         ^ error: duplicate case 1
    case n: break;
    //   ^ error: a case must be an integer constant
    default: break;
    default: break;
    //< error: this switch has a 'default' already
    }
    case 3: n++;
    //   ^ error: 'case' and 'default' must be in a switch
    switch (f) {}
    //      ^ error: 'switch' needs an integer, not 'float'
again:
again:
//< error: redefinition of the label 'again'
    if (n) int declared;
    //     ^ error: a declaration needs braces around it here
    goto inside;
    //   ^ error: 'goto' cannot jump into a statement expression
    n = ({ inside: n++; n; });
    goto nowhere;
    //   ^ error: use of undeclared label 'nowhere'
}
