// Each mistake is reported once, and what follows it is still checked.
kernel void test(global int *out)
{
    int a = 1
    out[0] = a;
    //< error: expected ';' before 'out'
    out[1] = (a + 2;
    //             ^ error: expected ')' before ';'
    out[2] = out[3] + out[4];
    out[2] = a +* ;
    //            ^ error: expected an expression before ';'
    out[3] = out[4] + out[5];
    floot b = 1;
    //< error: unknown type name 'floot'
    out[4] = b + out[5] + out[6];
    if (a == ) { out[5] = out[6] + 1; }
    //       ^ error: expected an expression before ')'
    out[6] = undeclared;
    //       ^ error: use of undeclared identifier 'undeclared'
}

matrix_t transpose(int rows) { return rows + rows + rows; }
//< error: unknown type name 'matrix_t'

constant int after = also_undeclared;
//                   ^ error: use of undeclared identifier 'also_undeclared'
}
//< error: this '}' closes nothing
