//! The special cases that the specification names, family by family.

use ferrocl_ir::interpret::Sandbox;
use ferrocl_ir::printf::{Header, Kind};

use super::{build, holds, run};

#[test]
fn common_functions() {
    holds(
        "float nan = NAN;",
        &[
            "fmax(nan, 1.0f) == 1 && fmax(1.0f, nan) == 1 && fmin(nan, 2.0f) == 2 && clamp(nan, 0.0f, 1.0f) == 0",
            "sign(nan) == 0 && signbit(sign(-0.0f)) && sign(-3.0) == -1 && sign(1e-40f) == 1",
            "mix(1.0f, 3.0f, 0.25f) == 1.5f && smoothstep(1.0f, 3.0f, 1.5f) == 0.15625f && step(1.0f, 1.0f) == 1",
            "degrees(M_PI) == 180 && radians(180.0f) == M_PI_F",
        ],
    );
}

#[test]
fn geometric_functions_survive_extreme_magnitudes() {
    holds(
        "float2 v = (float2)(3, 4); double2 w = (double2)(3, 4);",
        &[
            "length(v * 0x1p125f) == 5 * 0x1p125f && length(v * 0x1p-149f) == 5 * 0x1p-149f",
            "length(w * 0x1p1021) == 5 * 0x1p1021 && distance(w * 0x1p-1074, 0) == 5 * 0x1p-1074",
            "length((half2)(3000, 4000)) == 5000 && isinf(length((float2)(INFINITY, 1)))",
            "all(normalize(v * 0x1p125f) == normalize(v)) && all(normalize(w * 0x1p-1074) == normalize(w))",
            "all(normalize((float3)0) == 0) && all(fast_normalize((float3)0) == 0)",
            "all(normalize((float2)(-INFINITY, 9)) == (float2)(-1, 0)) && all(isnan(normalize((float2)(NAN, 1))))",
            "dot(v, v) == 25 && all(cross((float4)(1, 2, 3, 9), (float4)(4, 5, 6, 9)) == (float4)(-3, 6, -3, 0))",
        ],
    );
}

#[test]
fn relational_functions() {
    holds(
        "int4 v = (int4)(10, 11, 12, 13); uint2 mask = (uint2)(7, 8);",
        &[
            "isless(1.0, 2.0) == 1 && isgreater((double2)2, (double2)1).x == -1 && !islessgreater(NAN, 1.0f)",
            "isunordered(1.0f, NAN) && !isordered(1.0f, NAN) && !isnormal(1e-40f) && isnormal(HALF_MIN) && isfinite(0.0)",
            "select(1, 2, 1) == 2 && all(select((int2)1, (int2)2, (int2)(1, -1)) == (int2)(1, 2))",
            "any((char3)(0, 0, -1)) && !all((char3)(-1, 1, -1))",
            "all(shuffle(v, mask) == (int2)(13, 10)) && all(shuffle2(v, -v, mask) == (int2)(-13, 10))",
            "all(shuffle2(v, -v, (uint2)(5, 10)) == (int2)(-11, 12))",
            "upsample((char)-1, (uchar)2) == -254 && rotate((uchar)0x81, (uchar)9) == 3 && as_uchar3(0x030201).z == 3",
        ],
    );
}

#[test]
fn loads_and_stores_touch_only_their_lanes() {
    holds(
        "short s[8] = {0, 1, 2, 3, 4, 5, 6, 7}; ushort h[8] = {0};
         vstore3(vload3(1, s + 1), 0, s);
         vstorea_half3_rtp((float3)(1.0001f, 2, 3), 1, (half *)h);",
        &[
            "all(vload4(0, s) == (short4)(4, 5, 6, 3))",
            "all(vload8(0, h) == (ushort8)(0, 0, 0, 0, 0x3c01, 0x4000, 0x4200, 0))",
            "vload_half3(1, (half *)h).z == 2 && vloada_half3(1, (half *)h).z == 3 && vload_half(5, (half *)h) == 2",
        ],
    );
}

#[test]
fn atomics_return_the_old_value() {
    holds(
        "local int i; local uint u; local float f; i = u = 1; f = 2; float expected = 1;",
        &[
            "atomic_min(&i, -5) == 1 && atomic_min(&u, -5) == 1 && i == -5 && u == 1",
            "atomic_cmpxchg(&i, 0, 9) == -5 && atom_inc(&i) == -5 && atomic_load_explicit(&i, memory_order_relaxed) == -4",
            "!atomic_compare_exchange_strong(&f, &expected, 3) && atomic_compare_exchange_weak(&f, &expected, 3)",
            "atomic_xchg(&f, 4) == 3 && atomic_flag_test_and_set(&i)",
        ],
    );
}

#[test]
fn work_item_functions_answer_for_any_dimension() {
    holds("uint d = 7;", &["get_global_size(d) == 1 && get_local_id(3) == 0 && get_global_linear_id() == 0"]);
}

#[test]
fn a_work_group_shares_a_copy() {
    let module = build(
        "kernel void test(global uchar *p) {
             local uchar even[5];
             event_t event = async_work_group_strided_copy(even, p, 5, 2, 0);
             wait_group_events(1, &event);
             event = async_work_group_copy(p, even, 5, 0);
             wait_group_events(1, &event);
         }",
    );
    assert_eq!(run(&module, b"0123456789", 3), b"0246856789");
}

#[test]
fn printf_packs_arguments_that_describe_themselves() {
    let module = build("kernel void test() { printf(\"%v2hhd %f\", (char2)(-1, 2), 0.5f); }");
    let mut sandbox = Sandbox::new(&module);
    sandbox.run_group("test", &[], 1);
    let arguments = sandbox.host_calls[0].1.clone();
    let header = |kind, lanes| Header { kind, lanes }.to_word();
    let words = [header(Kind::Integer, 2), !0, 2, header(Kind::Float, 1), 0.5_f64.to_bits()];
    assert_eq!(sandbox.bytes(arguments[1], arguments[2] as usize), words.map(u64::to_le_bytes).as_flattened());
}
