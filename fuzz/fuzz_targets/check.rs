//! Any source gives either an error, or valid IR and a text from which a later release can build it again.
#![no_main]

use ferrocl_fuzz::{compile, options_of};

libfuzzer_sys::fuzz_target!(|source: &[u8]| {
    let Some(options) = options_of(source) else { return };
    let compilation = compile(source, &options);
    let Some(module) = &compilation.module else {
        return assert!(compilation.log.contains("error"), "a build failed and does not say why");
    };
    ferrocl_ir::verify(module).unwrap();
    let again = compile(&compilation.source.to_bytes(), &options);
    assert!(again.module.is_some(), "the stored source does not build:\n{}", again.log);
});
