use ferrocl_ir::Module;

#[test]
fn what_is_written_reads_back_the_same() {
    let text = "\
global @a%20b internal constant 16 align 8 = 0x0102 (8: @a%20b#2 -4)
global @a%20b#2 internal local 4 align 4 = 0x
global @elsewhere constant 0 align 1
function @f(f32) -> f32 weak inline
kernel @k(ptr.global, f16x3) noinline {
  slot0 = 24 align 8
block0(v0: ptr.global, v1: f16x3):
  v2: ptr.private = slotaddress slot0
  v3: ptr.local = globaladdress @a%20b#2
  v4: i64 = workitem.numgroups.2
  v5: ptr.global = element.4 v0, -1:i32
  v6: f32x4 = gather.2 v5, 0x12345:i32x4, 1:boolx4
  v7: f32x4 = call @f v6
  v8: f32x2 = shuffle.7.0 v7, 0x7fc00001:f32x4
  v9: i32 = atomic.umax v3, undef:i32
  v10: bool = ult v4, 3:i64
  branch v10, block1(-0.0:f64, inf:f32), block2
block1(v11: f64, v12: f32) unroll:
  store.volatile v2, v11
  copy.24 v0, v2
  barrier
  jump block2
block2:
  return
}
";
    assert_eq!(crate::module(text).to_string(), text);
    assert_eq!(crate::module(text).globals.values().next().unwrap().name, "a b");
}

#[test]
fn errors_name_the_line_and_the_cause() {
    let error = |body| format!("function @f() {{\nb:\n{body}\n}}").parse::<Module>().unwrap_err().to_string();
    assert_eq!(error("x: i32 = frob"), "line 3: expected an operation, found `frob`");
    assert_eq!(error("x: i33 = add"), "line 3: expected a type, found `i33`");
    assert_eq!(error("return y"), "line 3: expected a value, found `y`");
    assert_eq!(error("return 1.5:i32"), "line 3: `1.5` is no i32");
    assert_eq!(error("jump b b"), "line 3: expected the end of the line, found `b`");
    assert_eq!(error("b:"), "line 3: `b` is defined twice");
}

#[test]
fn a_truncated_binary_is_an_error() {
    let bytes = crate::module("function @f(i32)").to_bytes();
    assert!((0..bytes.len()).all(|length| Module::from_bytes(&bytes[..length]).is_err()));
}
