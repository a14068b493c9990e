use ferrocl_ir::{Module, verify};

fn fault(text: &str) -> String {
    verify(&text.parse::<Module>().unwrap()).unwrap_err().to_string()
}

/// The fault in a function's body, whose lines are separated by semicolons.
fn body_fault(body: &str) -> String {
    let header = "function @g(i32) -> i32\nfunction @f(i32, ptr.global) {\nentry(x: i32, p: ptr.global):";
    fault(&format!("{header}\n{}\n}}", body.replace(';', "\n")))
}

#[test]
fn control_flow_is_checked() {
    for (body, cause) in [
        ("fence", "end of block0: the block is not terminated"),
        ("jump entry(x, p)", "an edge leads to the entry block"),
        ("return x", "end of block0: returns i32, not void"),
        ("branch x, b, b; b:; return", "end of block0: a branch cannot test i32"),
        ("jump b(x); b(y: i64):; return", "end of block0: block1 takes (i64), not (i32)"),
        ("y: i32 = add y, x; return", "v2: v2 in block0 does not dominate this use"),
        ("store p, y; return; b:; y: i32 = add x, x; return", "v2: v3 is in no reachable block"),
        (
            "branch 1:bool, a, b; a:; y: i32 = add x, x; jump b; b:; store p, y; return",
            "v3: v2 in block1 does not dominate this use",
        ),
    ] {
        assert_eq!(body_fault(body), format!("in `f`: {cause}"));
    }
}

#[test]
fn types_are_checked() {
    assert_eq!(body_fault("y: i32 = fadd x, x; return"), "in `f`: v2: Binary(FAdd) cannot be (i32, i32) -> i32");
    assert_eq!(body_fault("y: i32 = call @g p; return"), "in `f`: v2: `g` is (i32) -> i32, not (ptr.global) -> i32");
    for instruction in [
        "y: i32 = add x, 1:i64",
        "y: bool = add 1:bool, 1:bool",
        "y: bool = truncate x",
        "y: i64 = bitcast x",
        "y: boolx2 = slt x, x",
        "y: i32x4 = select 1:boolx2, 0:i32x4, 0:i32x4",
        "y: ptr.local = ptradd p, 0:i64",
        "y: ptr.global = element.3 p, x",
        "y: i32 = extract.4 0:i32x4",
        "y: i32x2 = shuffle.0.4 0:i32x2, 0:i32x2",
        "y: bool = load p",
        "y: i32x4 = gather.4 p, 0:i16x4, 1:boolx4",
        "y: i8 = atomic.add p, 0:i8",
        "y: i64 = workitem.localid.3",
        "y: i32x2 = call @g 0:i32x4",
        "maskedstore p, 0:i32x4, 1:boolx2",
        "store x, x",
    ] {
        assert!(body_fault(&format!("{instruction}; return")).starts_with("in `f`: v2: "), "{instruction}");
    }
}

#[test]
fn a_module_is_checked() {
    assert_eq!(fault("function @f()\nglobal @f constant 1 align 1"), "in `f`: the name is taken twice");
    assert_eq!(fault("global @g constant 1 align 1 = 0x0102"), "in `g`: 2 bytes of data do not fit in 1");
    assert_eq!(fault("global @g constant 8 align 8 = 0x (1: @g 0)"), "in `g`: offset 1 is outside");
    assert_eq!(fault("kernel @k() -> i32"), "in `k`: a kernel returns nothing");
}
