use ferrocl_ir::interpret::{Interpreter, MulAdd, Sandbox};
use ferrocl_ir::{HostCall, Module};

/// A function `f` of a pointer `p`, whose lines are separated by semicolons and which returns `r`.
fn function(result: &str, body: &str) -> Module {
    let body = body.replace(';', "\n");
    crate::module(&format!(
        "global @inner constant 4 align 4 = 0x0a0b
         global @outer constant 8 align 8 = 0x (0: @inner 1)
         function @minus(i8, i8) -> i8 {{
         entry(x: i8, y: i8):
           z: i8 = sub x, y
           return z
         }}
         function @f(ptr.global) -> {result} {{
         entry(p: ptr.global):
           {body}
           return r
         }}"
    ))
}

/// `p` points to the bytes 1 to 8.
#[track_caller]
fn check(result: &str, body: &str, expected: &[u64]) {
    let module = function(result, body);
    let mut sandbox = Sandbox::new(&module);
    let pointer = sandbox.allocate(&[1, 2, 3, 4, 5, 6, 7, 8]);
    assert_eq!(sandbox.call("f", &[pointer]), expected);
}

#[test]
fn lanes_are_moved() {
    let v = "v: i8x4 = load p;";
    check("i8x3", "r: i8x3 = splat 7:i8", &[7, 7, 7]);
    check("i8x2", &format!("{v} x: i8 = extract.2 v; r: i8x2 = build x, 9:i8"), &[3, 9]);
    check("i8x4", &format!("{v} r: i8x4 = insert.1 v, 9:i8"), &[1, 9, 3, 4]);
    check("i8x3", &format!("{v} r: i8x3 = shuffle.3.4.0 v, 9:i8x4"), &[4, 9, 1]);
    check("i8x4", &format!("{v} r: i8x4 = select 0:bool, 9:i8x4, v"), &[1, 2, 3, 4]);
    check("i8x4", &format!("{v} r: i8x4 = call @minus v, 1:i8"), &[0, 1, 2, 3]);
    let m = format!("{v} m: boolx4 = ult 1:i8x4, v;");
    check("i64", &format!("{m} r: i64 = maskbits m"), &[0b1110]);
    check("boolx2", &format!("{m} x: bool = any m; y: bool = all m; r: boolx2 = build x, y"), &[1, 0]);
}

#[test]
fn a_bitcast_keeps_the_bytes() {
    check("i32x2", "v: i8x8 = load p; r: i32x2 = bitcast v", &[0x0403_0201, 0x0807_0605]);
    check("i16x4", "v: f64 = load p; r: i16x4 = bitcast v", &[0x201, 0x403, 0x605, 0x807]);
}

#[test]
fn memory_is_reached_in_every_way() {
    let read = "r: i8x8 = load p";
    let m = "m: boolx2 = build 0:bool, 1:bool;";
    let indices = "q: ptr.global = element.2 p, 2:i32; i: i32x2 = build 99999999:i32, -1:i32;";
    check("i8", &format!("{m} v: i8x2 = maskedload p, m; r: i8 = extract.1 v"), &[2]);
    check("i8", &format!("{m} {indices} v: i8x2 = gather.2 q, i, m; r: i8 = extract.1 v"), &[3]);
    check("i8x8", &format!("{m} maskedstore p, 9:i16x2, m; {read}"), &[1, 2, 9, 0, 5, 6, 7, 8]);
    check("i8x8", &format!("{m} {indices} scatter.4 q, i, 9:i8x2, m; {read}"), &[9, 2, 3, 4, 5, 6, 7, 8]);
    check("i8", "v: i8x4 = load p; scatter.1 p, 0:i64x4, v, 1:boolx4; r: i8 = load p", &[4]);
    check(
        "i8x8",
        &format!("q: ptr.global = ptradd p, 4:i64; copy.3 q, p; zero.2 p; {read}"),
        &[0, 0, 3, 4, 1, 2, 3, 8],
    );
    check("i8", "o: ptr.constant = globaladdress @outer; i: ptr.constant = load o; r: i8 = load i", &[0x0b]);
}

#[test]
fn atomics_give_the_old_value() {
    let body = "a: i32 = atomic.exchange p, 5:i32; b: i32 = atomic.smin p, -1:i32; fence
        c: i32 = compareexchange p, 0:i32, 6:i32; d: i32 = compareexchange p, -1:i32, 7:i32
        e: i32 = load p; r: i32x5 = build a, b, c, d, e";
    check("i32x5", body, &[0x0403_0201, 5, 0xffff_ffff, 0xffff_ffff, 7]);
}

#[test]
fn an_edge_passes_its_arguments_at_once() {
    let body = "jump again(1:i8, 2:i8, 3:i8)
        again(x: i8, y: i8, z: i8):; done: bool = eq x, 2:i8; branch done, end, again(z, x, y)
        end:; r: i8x3 = build x, y, z";
    check("i8x3", body, &[2, 3, 1]);
}

#[test]
fn a_product_and_sum_is_fused_only_if_the_host_does() {
    let module = function("f32", "r: f32 = muladd 4097.0:f32, 4097.0:f32, -16785408.0:f32");
    let id = module.functions.keys().next_back().unwrap();
    let run = |mul_add| Interpreter::new(&module, id, mul_add).call(&mut Sandbox::new(&module), &[0], 0);
    assert_eq!(run(MulAdd::Fused), [u64::from(1f32.to_bits())]);
    assert_eq!(run(MulAdd::Separate), [0]);
}

#[test]
fn the_host_is_called() {
    let module = function("i32", "r: i32 = host.printf p, 0:ptr.private, 12:i64");
    let mut sandbox = Sandbox::new(&module);
    sandbox.call("f", &[5]);
    assert_eq!(sandbox.host_calls, [(HostCall::Printf, vec![5, 0, 12])]);
}

#[test]
fn work_items_wait_in_callees_and_keep_their_slots() {
    let module = crate::module(
        "global @shared local 4 align 1 = 0x
         function @from_next(i8) -> i8 {
           scribble = 1 align 1
         entry(x: i8):
           s: ptr.private = slotaddress scribble
           store s, -1:i8
           id: i64 = workitem.localid.0
           shared: ptr.local = globaladdress @shared
           mine: ptr.local = ptradd shared, id
           store mine, x
           barrier
           after: i64 = add id, 1:i64
           next: i64 = urem after, 3:i64
           theirs: ptr.local = ptradd shared, next
           y: i8 = load theirs
           barrier
           return y
         }
         kernel @k(ptr.global) {
           kept = 1 align 64
         entry(p: ptr.global):
           id: i64 = workitem.globalid.0
           surplus: bool = eq id, 3:i64
           branch surplus, end, work
         work:
           mine: ptr.global = ptradd p, id
           x: i8 = load mine
           s: ptr.private = slotaddress kept
           store s, x
           y: i8 = call @from_next x
           z: i8 = call @from_next y
           old: i8 = load s
           high: i8 = shl old, 4:i8
           both: i8 = or high, z
           store mine, both
           jump end
         end:
           return
         }",
    );
    let mut sandbox = Sandbox::new(&module);
    let buffer = sandbox.allocate(&[1, 2, 3, 4]);
    sandbox.run_group("k", &[buffer], 4);
    assert_eq!(sandbox.bytes(buffer, 4), [0x13, 0x21, 0x32, 4]);
}

#[test]
fn a_long_chain_of_calls_needs_no_stack() {
    let link = |depth: u32| {
        format!("function @f{depth}(i32) -> i32 {{\nb(x: i32):\ny: i32 = call @f{} x\nreturn y\n}}\n", depth + 1)
    };
    let text = (0..2000).map(link).collect::<String>() + "function @f2000(i32) -> i32 {\nb(x: i32):\nreturn x\n}";
    let module: Module = text.parse().unwrap();
    let small_stack = std::thread::Builder::new().stack_size(64 << 10);
    assert_eq!(small_stack.spawn(move || Sandbox::new(&module).call("f0", &[7])).unwrap().join().unwrap(), [7]);
}
