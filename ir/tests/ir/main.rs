//! Tests of the IR's tools, written in its text form.

mod dominators;
mod interpret;
mod link;
mod text;
mod verify;

use ferrocl_ir::Module;

/// Reads a valid module, and checks on the way that both of its forms read back.
#[track_caller]
fn module(text: &str) -> Module {
    let module: Module = text.parse().unwrap();
    ferrocl_ir::verify(&module).unwrap();
    let reprint = |text: String| text.parse::<Module>().unwrap().to_string();
    assert_eq!(reprint(reprint(module.to_string())), reprint(module.to_string()));
    assert_eq!(Module::from_bytes(&module.to_bytes()).unwrap().to_string(), module.to_string());
    module
}
