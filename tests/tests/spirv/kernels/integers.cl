#define ALL(T)                                                                                           \
    {                                                                                                    \
        T a = n, b = n * 91 + 5, c = ID;                                                                 \
        PUT(abs(a)), PUT(abs_diff(a, b)), PUT(add_sat(a, b)), PUT(sub_sat(a, b)), PUT(hadd(a, b));       \
        PUT(rhadd(a, b)), PUT(clamp(a, (T)3, (T)90)), PUT(clz(a)), PUT(ctz(a)), PUT(popcount(a));        \
        PUT(mad_hi(a, b, c)), PUT(mad_sat(a, b, c)), PUT(max(a, b)), PUT(min(a, b)), PUT(mul_hi(a, b));  \
        PUT(rotate(a, c)), PUT(a / (T)(c + 1)), PUT(b % (T)(c + 2)), PUT(a >> (c & 7)), PUT(a < b);      \
        PUT(convert_char_sat(a)), PUT(convert_ushort_sat(b)), PUT_FLOAT(convert_float_rtp(b));           \
    }

RUN {
    BEGIN;
    ALL(char) ALL(uchar) ALL(short) ALL(int) ALL(uint) ALL(long) ALL(ulong)
    PUT(mad24(n, 3, 4)), PUT(mul24((uint)ID, 9u)), PUT(upsample((short)n, (ushort)ID)), PUT(upsample((uchar)n, (uchar)1));
    PUT(convert_int_rte(x * n)), PUT(convert_int_rtn(x * n)), PUT(convert_uchar_sat_rtp(x * n));
    int4 u = (int4)(n, 1, ID, -n);
    PUT4(shuffle(u, (uint4)(3, 0, 0, 1))), PUT4(shuffle2(u, -u, as_uint4(u))), PUT4(u << ID), PUT4(~u & -u.yxwz);
}
