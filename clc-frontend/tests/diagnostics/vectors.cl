kernel void test(float4 f, int4 i, float2 pair, int n, double d)
{
    f = i;
    //^ error: cannot convert 'int4' to 'float4': use convert_float4 or as_float4
    i = (int4)f;
    //  ^ error: cannot convert 'float4' to 'int4': use convert_int4 or as_int4
    f = f + pair;
    //    ^ error: invalid operands 'float4' and 'float2': the vector types differ
    f = f * d;
    //    ^ error: invalid operands 'float4' and 'double': the scalar has a greater rank than the vector's components
    i = i + 1.5f;
    //    ^ error: invalid operands 'int4' and 'float': the scalar has a greater rank than the vector's components
    f = (float4)(1, 2);
    //              ^ error: 'float4' has 4 components, but 2 are given
    f = (float4)(i.xy, pair);
    //                 ^ error: 'int2' cannot be part of 'float4'
    pair.z = 0;
    //   ^ error: 'float2' has no 'z': it has too few components
    f.xx = pair;
    //   ^ error: cannot assign to the same component twice
    f.xs1 = pair;
    //^ error: 'float4' has no 'xs1': components are named from 'xyzw', from 'rgba', or by 's' and hexadecimal digits
    f = f.xxxxx;
    //    ^ error: 'float4' has no 'xxxxx': 1, 2, 3, 4, 8 or 16 components can be selected
    float *component = &f.x;
    //                 ^ error: cannot take the address of a vector's component
    if (i == i) n = 0;
    //    ^ error: a condition must be a scalar, not 'int4'; use any() or all()
    n = n << i;
    //    ^ error: invalid operands 'int' and 'int4'
    f = f % f;
    //    ^ error: invalid operands 'float4' and 'float4': this operator needs integers
    pair = i ? pair : pair;
    //       ^ error: the condition 'int4' must be an integer vector with the number and size of components of 'float2'
    n = i;
    //^ error: cannot convert 'int4' to 'int': the types are incompatible
    n.x = 1;
    //^ error: 'int' has no member named 'x'
}
