use ferrocl_ir::interpret::Sandbox;
use ferrocl_ir::{Archive, LinkError, Module, link_executable, link_library, verify};

use crate::module;

fn constant(name: &str, linkage: &str, number: u8) -> String {
    format!("function @{name}() -> i8 {linkage} {{\nb:\nreturn {number}:i8\n}}\n")
}

fn forward(name: &str, callee: &str) -> String {
    format!("function @{name}() -> i8 {{\nb:\nx: i8 = call @{callee}\nreturn x\n}}\n")
}

/// A kernel that stores what a function of another module returns.
fn kernel(name: &str, callee: &str) -> String {
    format!(
        "function @{callee}() -> i8
         kernel @{name}(ptr.global) {{\nb(p: ptr.global):\nx: i8 = call @{callee}\nstore p, x\nreturn\n}}\n"
    )
}

fn link(texts: &[&str], archive: &Archive) -> Result<Module, LinkError> {
    let modules: Vec<_> = texts.iter().map(|text| module(text)).collect();
    link_executable(&modules.iter().collect::<Vec<_>>(), archive).inspect(|linked| verify(linked).unwrap())
}

fn stored_by(module: &Module, kernel: &str) -> u8 {
    let mut sandbox = Sandbox::new(module);
    let buffer = sandbox.allocate(&[0]);
    sandbox.run_group(kernel, &[buffer], 1);
    sandbox.bytes(buffer, 1)[0]
}

fn names(module: &Module) -> Vec<&str> {
    module.functions.values().map(|function| function.name.as_str()).collect()
}

#[test]
fn linkage_decides_which_definition_wins() {
    let winner = |first, second| {
        let texts = [&kernel("k", "f"), &constant("f", first, 1), &constant("f", second, 2)];
        link(&texts.map(String::as_str), &Archive::EMPTY).map(|linked| stored_by(&linked, "k"))
    };
    assert_eq!(winner("weak", "weak"), Ok(1));
    assert_eq!(winner("weak", "external"), Ok(2));
    assert_eq!(winner("external", "weak"), Ok(1));
    assert_eq!(winner("internal", "weak"), Ok(2));
    assert_eq!(winner("internal", "internal"), Err(LinkError::Unresolved("f".into())));
    assert_eq!(winner("external", "external"), Err(LinkError::Duplicate("f".into())));
}

#[test]
fn a_declaration_must_agree_with_the_definition() {
    let error = |other| link(&[&kernel("k", "f"), other], &Archive::EMPTY).unwrap_err().to_string();
    let start = "`f` is declared as a function () -> i8, but elsewhere it is";
    assert_eq!(error("function @f() {\nb:\nreturn\n}"), format!("{start} a function () -> void"));
    assert_eq!(error("global @f constant 1 align 1 = 0x"), format!("{start} a constant variable"));
}

#[test]
fn recursion_is_rejected() {
    let cycle = forward("f", "g") + &forward("g", "f");
    assert_eq!(link(&[&kernel("k", "f"), &cycle], &Archive::EMPTY).unwrap_err(), LinkError::Recursion("f".into()));
}

#[test]
fn what_no_kernel_reaches_need_not_be_defined() {
    let unused = "function @missing() -> i8\n".to_owned() + &forward("unused", "missing");
    let dead_block = "function @missing()\nkernel @k() {\na:\nreturn\nb:\ncall @missing\nreturn\n}";
    assert_eq!(names(&link(&[&unused, dead_block], &Archive::EMPTY).unwrap()), ["k"]);
}

#[test]
fn a_library_keeps_its_exports_and_its_needs() {
    let first = module(&("function @g() -> i8\n".to_owned() + &forward("f", "g") + &constant("spare", "internal", 0)));
    let library = link_library(&[&first, &module(&kernel("k", "g"))]).unwrap();
    assert_eq!(names(&library), ["k", "f", "g"]);
    let linked = link_executable(&[&library, &module(&constant("g", "", 3))], &Archive::EMPTY).unwrap();
    assert_eq!(stored_by(&linked, "k"), 3);
}

#[test]
fn an_archive_supplies_what_is_missing_and_keeps_to_its_own_helpers() {
    let helper = "global @inner internal constant 2 align 1 = 0x0607
        global @outer constant 8 align 8 = 0x (0: @inner 1)
        function @helper() -> i8 {
        b:
          outer: ptr.constant = globaladdress @outer
          inner: ptr.constant = load outer
          x: i8 = load inner
          return x
        }\n";
    let bytes = Archive::pack(&module(&(constant("a", "", 1) + &forward("z", "helper") + helper)));
    let archive = Archive::new(&bytes);
    assert_eq!(
        ["a", "helper", "inner", "outer", "y"].map(|name| archive.contains(name)),
        [true, true, false, true, false]
    );
    assert_eq!(names(&archive.extract(&["z"]).unwrap()), ["z", "helper"]);

    let texts = [&kernel("first", "z"), &kernel("second", "helper"), &constant("helper", "", 9)];
    let linked = link(&texts.map(String::as_str), &archive).unwrap();
    assert_eq!([stored_by(&linked, "first"), stored_by(&linked, "second")], [7, 9]);

    let second = linked.extract_kernel(1);
    assert_eq!((names(&second), second.kernels.len(), second.globals.len()), (vec!["second", "helper"], 1, 0));
    assert_eq!(stored_by(&linked.extract_kernel(0), "first"), 7);
}

#[test]
fn spans_still_name_their_files() {
    let mut modules = [module(&kernel("k", "f")), module(&constant("f", "", 1))];
    modules[0].files = vec!["k.cl".into()];
    modules[1].files = vec!["f.cl".into()];
    let linked = link_executable(&modules.each_ref(), &Archive::EMPTY).unwrap();
    let files = linked.functions.values().map(|function| &linked.files[function.span.file as usize]);
    assert_eq!(files.collect::<Vec<_>>(), ["k.cl", "f.cl"]);
}
