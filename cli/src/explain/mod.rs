//! `ferrocl explain`: what the compiler makes of each kernel in a file.

mod assembly;
mod report;

use std::io::{self, ErrorKind, Write};
use std::path::PathBuf;
use std::{fs, path};

use ferrocl::Config;
use ferrocl::internal::{Built, Device, Kernel, NdRange, Program, on_compiler_stack};

use crate::Failure;

#[derive(clap::Args)]
pub struct Options {
    /// A file of OpenCL C
    file: PathBuf,
    /// Explain only this kernel
    #[arg(long, short, value_name = "NAME")]
    kernel: Option<String>,
    /// The work-group size, such as 64 or 16,16 [default: the kernel's required size, or 256]
    #[arg(long, value_name = "X,Y,Z", value_parser = parse_local_size)]
    local_size: Option<[usize; 3]>,
    /// Options for the build, such as "-D SIZE=16"
    #[arg(long, default_value = "", hide_default_value = true, allow_hyphen_values = true)]
    options: String,
    /// Print a stage of the compilation in place of the report
    #[arg(long, value_name = "STAGE")]
    emit: Option<Stage>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Stage {
    /// FerroCL's own IR, optimised and vectorised
    Ir,
    /// The same in Cranelift's IR
    Clif,
    /// The native code, on x86-64
    Asm,
}

fn parse_local_size(text: &str) -> Result<[usize; 3], &'static str> {
    let sizes: Option<Vec<usize>> = text.split(',').map(|size| size.trim().parse().ok()).collect();
    let sizes = sizes.filter(|sizes| sizes.len() <= 3).ok_or("expected one to three whole numbers, such as 16,16")?;
    Ok(NdRange::pad(&sizes, 1))
}

pub fn explain(options: &Options) -> Result<(), Failure> {
    let name = options.file.display();
    let source = fs::read(&options.file).map_err(|cause| format!("cannot read {name}: {cause}"))?;
    let program = build(options, &source)?;
    let kernels = match &options.kernel {
        Some(kernel) => vec![program.kernel(kernel)?],
        None => program.kernels().collect(),
    };
    if kernels.is_empty() {
        return Err(format!("{name} has no kernels").into());
    }
    let describe = |kernel| on_compiler_stack(|| Ok(describe(kernel, options, &source)))?;
    let text = kernels.iter().map(describe).collect::<Result<Vec<_>, Failure>>()?.join("\n");
    match io::stdout().write_all(text.as_bytes()) {
        Err(cause) if cause.kind() != ErrorKind::BrokenPipe => Err(format!("cannot print: {cause}").into()),
        _ => Ok(()),
    }
}

/// Headers are looked for beside the file too.
fn build(options: &Options, source: &[u8]) -> Result<Program, Failure> {
    let name = options.file.display();
    let file = path::absolute(&options.file).map_err(|cause| format!("cannot find {name}: {cause}"))?;
    let folder = file.parent().unwrap_or(&file).to_string_lossy();
    let folder = shlex::try_quote(&folder).map_err(|cause| format!("cannot use {name}: {cause}"))?;
    let device = Device::new(Config::from_env()?);
    let Built { program, log } = Program::build(&device, source, &format!("-I {folder} {}", options.options));
    eprint!("{log}");
    Ok(program.map_err(|_| format!("cannot build {name}"))?)
}

fn describe(kernel: &Kernel, options: &Options, source: &[u8]) -> Result<String, Failure> {
    let explanation = kernel.explain(options.local_size)?;
    let stage = match options.emit {
        None => return Ok(report::write(kernel, &explanation, &options.file, source)),
        Some(Stage::Ir) => explanation.ir(),
        Some(Stage::Clif) => explanation.clif(),
        Some(Stage::Asm) => assembly::list(&explanation)?,
    };
    Ok(format!("; kernel {}\n{stage}", kernel.name()))
}
