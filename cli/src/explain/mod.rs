//! `ferrocl explain`: what the compiler makes of each kernel in a file.

mod assembly;
mod passes;
pub mod report;

use ferrocl_runtime::{Kernel, NdRange, on_compiler_stack};

use crate::Failure;
use crate::source::Source;
use crate::terminal::{print, with_progress};

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    source: Source,
    /// Explain only this kernel
    #[arg(long, short, value_name = "NAME")]
    kernel: Option<String>,
    /// The work-group size, such as 64 or 16,16 [default: the kernel's required size, or 256]
    #[arg(long, value_name = "X,Y,Z", value_parser = parse_local_size)]
    local_size: Option<[usize; 3]>,
    /// Print a stage of the compilation in place of the report
    #[arg(long, value_name = "STAGE")]
    emit: Option<Stage>,
    /// Print the IR that a pass leaves, each time that it runs, in place of the report
    #[arg(long, value_name = "PASS", conflicts_with = "emit")]
    after: Option<String>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Stage {
    /// FerroCL's own IR, optimised and vectorised
    Ir,
    /// The same in Cranelift's IR
    Clif,
    /// The native code, on x86-64
    Asm,
    /// The passes that ran, and the time of each
    Passes,
}

fn parse_local_size(text: &str) -> Result<[usize; 3], &'static str> {
    let sizes: Option<Vec<usize>> = text.split(',').map(|size| size.trim().parse().ok()).collect();
    let sizes = sizes.filter(|sizes| sizes.len() <= 3).ok_or("expected one to three whole numbers, such as 16,16")?;
    Ok(NdRange::pad(&sizes, 1))
}

pub fn explain(options: &Options) -> Result<(), Failure> {
    let program = options.source.build()?;
    let kernels = match &options.kernel {
        Some(kernel) => vec![program.kernel(kernel)?],
        None => program.kernels().collect(),
    };
    if kernels.is_empty() {
        return Err(format!("{} has no kernels", options.source.file.display()).into());
    }
    let describe = |(index, kernel): (usize, &Kernel)| {
        let activity = format!("compiling {}, kernel {} of {}", kernel.name(), index + 1, kernels.len());
        with_progress(activity, || on_compiler_stack(|| Ok(describe(kernel, options))))?
    };
    Ok(print(&kernels.iter().enumerate().map(describe).collect::<Result<Vec<_>, Failure>>()?.join("\n"))?)
}

fn describe(kernel: &Kernel, options: &Options) -> Result<String, Failure> {
    let explanation = kernel.explain(options.local_size, options.after.as_deref())?;
    let stage = match options.emit {
        None if let Some(pass) = &options.after => passes::ir_after(&explanation, pass)?,
        None => return Ok(report::write(kernel, &explanation, &options.source.file)),
        Some(Stage::Ir) => explanation.ir(),
        Some(Stage::Clif) => explanation.clif(),
        Some(Stage::Passes) => passes::times(&explanation),
        Some(Stage::Asm) => assembly::list(&explanation)?,
    };
    Ok(format!("; kernel {}\n{stage}", kernel.name()))
}
