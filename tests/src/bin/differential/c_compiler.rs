//! Runs generated scalar functions as the host's C compiler builds them.

use std::io;
use std::process::Command;

use crate::case::{Argument, Case, Outputs};
use crate::generate::CALLS;

const PRELUDE: &str = "#include <stdio.h>
typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
static void call(uint (*function)(ulong, ulong), int calls, const ulong *in) {
    for (int i = 0; i < calls; i++) fwrite(&(uint){function(in[2 * i], in[2 * i + 1])}, sizeof(uint), 1, stdout);
}
";

/// What makes C's arithmetic and pointers mean the same as OpenCL C's.
const OPTIONS: [&str; 6] = ["-O0", "-w", "-fwrapv", "-fsigned-char", "-ffp-contract=off", "-fno-strict-aliasing"];

/// The outputs of each case, given with its seed and source. The inner error is the compiler's.
pub fn run(functions: &[(u64, &Case, &str)]) -> io::Result<Result<Vec<Outputs>, String>> {
    let (mut text, mut calls) = (PRELUDE.to_owned(), String::new());
    for (seed, case, source) in functions {
        let [_, Argument::Input(bytes)] = &case.arguments[..] else { unreachable!("a function's case has one input") };
        let inputs: Vec<_> =
            bytes.as_chunks().0.iter().map(|&word| format!("{}ul", u64::from_le_bytes(word))).collect();
        text += source;
        calls += &format!("call(function_{seed}, {CALLS}, (ulong[]){{{}}});\n", inputs.join(", "));
    }
    let folder = tempfile::tempdir()?;
    let (source, program) = (folder.path().join("functions.c"), folder.path().join("functions"));
    std::fs::write(&source, format!("{text}int main(void) {{\n{calls}}}\n"))?;
    let built = Command::new("cc").args(OPTIONS).arg(&source).arg("-o").arg(&program).output()?;
    let ran = if built.status.success() { Command::new(&program).output()? } else { built };
    Ok(match ran.status.success() {
        true => Ok(ran.stdout.chunks(4 * CALLS).map(|outputs| vec![outputs.to_vec()]).collect()),
        false => Err(format!("{}\n{}", ran.status, String::from_utf8_lossy(&ran.stderr))),
    })
}
