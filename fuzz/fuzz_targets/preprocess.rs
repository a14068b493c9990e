//! Any bytes can be preprocessed and written back.
#![no_main]

use ferrocl_fuzz::{compile, options_of};

libfuzzer_sys::fuzz_target!(|source: &[u8]| {
    let Some(options) = options_of(source) else { return };
    // After an error the preprocessor goes on, but the parser does not start.
    compile(&[b"#error\n", source].concat(), &options).source.to_bytes();
});
