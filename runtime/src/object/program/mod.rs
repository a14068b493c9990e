//! Programs: compiled objects, libraries and executables. A program never changes, and each build makes a new one.
//!
//! A build goes as far as linked IR, and so finds every error. Native code waits for a kernel's first launch.

mod binary;
mod coverage;
mod dump;
mod excerpt;
mod listing;
mod spirv;
mod variables;

use std::sync::{Arc, OnceLock};

use ferrocl_clc::{OptionError, Options, PreprocessedSource, Stage, Version};
use ferrocl_codegen::{Footprint, Variables};
use ferrocl_ir::{Detail, Headroom, Module, OutOfMemory};
use serde_json::json;

use crate::config::Limits;
use crate::error::{Error, ErrorCode, Result, ensure, error};
use crate::object::{Device, Entry, Kernel, Label, Memory, ProgramCode, on_compiler_stack};
use crate::os::{self, Subnormals};
pub(super) use binary::build_fingerprint;
use coverage::Counters;
pub use coverage::CoveredFunction;
pub(crate) use dump::Dump;
use excerpt::Excerpts;
pub(crate) use excerpt::{Expansion, REACH};
use listing::Listing;
pub(crate) use listing::SourceFile;
pub use spirv::Spirv;

/// The most memory that a module takes: for each value that is linked, and for each byte of SPIR-V or of a binary.
const LINKED_BYTES_PER_VALUE: usize = 200;
const BYTES_PER_ENCODED_BYTE: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProgramKind {
    Object,
    Library,
    Executable,
}

#[derive(Clone)]
pub struct Program(Arc<Contents>);

struct Contents {
    device: Device,
    kind: ProgramKind,
    units: Vec<Arc<Unit>>,
    module: Module,
    /// One for each of the module's kernels, if it is executable.
    entries: Vec<Entry>,
    code: Arc<ProgramCode>,
    binary: OnceLock<Arc<[u8]>>,
    excerpts: Excerpts,
    listing: Listing,
    counters: OnceLock<Counters>,
    allows_non_uniform_groups: bool,
    requires_uniform_groups: bool,
    is_debugged: bool,
    subnormals: Subnormals,
    variables: Option<Memory>,
}

/// All that it takes to compile one source file again, in this release or a later one.
struct Unit {
    source: UnitSource,
    options: String,
}

impl Unit {
    fn options(&self) -> Result<Options, OptionError> {
        let input = if matches!(self.source, UnitSource::Spirv(_)) { Input::Compiled } else { Input::Source };
        input.parse(&self.options, Stage::Compile)
    }

    fn knows_non_uniform_groups(&self) -> bool {
        matches!(self.source, UnitSource::Spirv(_))
            || self.options().is_ok_and(|options| options.version >= Version::V2_0)
    }

    fn allows_non_uniform_groups(&self) -> bool {
        self.knows_non_uniform_groups() && self.options().is_ok_and(|options| !options.uniform_work_group_size)
    }
}

enum UnitSource {
    /// Most programs are never asked for their binary, so the text is written out only then.
    Tokens(PreprocessedSource),
    Text(Vec<u8>),
    Spirv(Spirv),
}

/// What a call to the compiler is given.
#[derive(Clone, Copy)]
enum Input {
    Source,
    /// SPIR-V or a binary.
    Compiled,
}

impl Input {
    fn parse(self, options: &str, stage: Stage) -> Result<Options, OptionError> {
        match self {
            Self::Source => Options::parse(options, stage),
            Self::Compiled => Options::parse_without_version(options, stage),
        }
    }
}

/// The outcome of a build, a compilation or a link.
#[derive(Clone)]
pub struct Built {
    pub program: Result<Program>,
    /// Empty if all went well and there was nothing to warn of.
    pub log: String,
}

impl Built {
    /// The same outcome for another device, which shares the code unless there are variables.
    pub fn for_another_device(&self) -> Self {
        match &self.program {
            Ok(program) if program.0.variables.is_some() => {
                let Self { program, log } = program.make_executable("");
                Self { program, log: self.log.clone() + &log }
            }
            _ => self.clone(),
        }
    }
}

/// A call to the compiler, as it is under way.
struct Session<'a> {
    device: &'a Device,
    /// What the call returns if the program is at fault.
    failure: ErrorCode,
    log: String,
    /// The call's own options forbid groups of unequal sizes, whatever the units' options say.
    requires_uniform_groups: bool,
}

impl<'a> Session<'a> {
    fn new(device: &'a Device, failure: ErrorCode) -> Self {
        Self { device, failure, log: String::new(), requires_uniform_groups: false }
    }

    /// Parses the options, and does the work on the compiler's stack.
    fn run(
        device: &Device,
        (stage, input): (Stage, Input),
        options: &str,
        work: impl FnOnce(&mut Session, Options) -> Result<Program> + Send,
    ) -> Built {
        let (name, bad_options, failure) = match stage {
            Stage::Build => ("build", ErrorCode::InvalidBuildOptions, ErrorCode::BuildProgramFailure),
            Stage::Compile => ("compile", ErrorCode::InvalidCompilerOptions, ErrorCode::CompileProgramFailure),
            Stage::Link => ("link", ErrorCode::InvalidLinkerOptions, ErrorCode::LinkProgramFailure),
        };
        let mut session = Session::new(device, failure);
        let parsed = parse_options(device, options, stage, input).map_err(|cause| Error::new(bad_options, cause));
        let build = || parsed.and_then(|parsed| on_compiler_stack(|| work(&mut session, parsed)));
        let program = device.traced(build, |program| label(name, options, program));
        if let Err(error) = &program
            && error.code() != failure
        {
            session.note(error);
        }
        Built { program: program.map_err(|error| error.with_code_for_bug(failure)), log: session.log }
    }

    fn note(&mut self, error: &impl std::fmt::Display) {
        self.log += &format!("error: {error}\n");
    }

    fn fail(&mut self, cause: impl std::fmt::Display) -> Error {
        self.note(&cause);
        Error::new(self.failure, cause)
    }

    /// What the tools need to be told of a unit. Builds for profilers pass `-g` too, and must keep their speed.
    fn detail(&self, options: &Options) -> Detail {
        match self.device.hooks().sanitizer {
            Some(_) => Detail::Checking,
            None if self.device.config().debug || options.debug_information && os::is_traced() => Detail::Debugging,
            None => Detail::None,
        }
    }

    fn detail_of_all(&self, units: &[Arc<Unit>]) -> Detail {
        let options = |unit: &Unit| {
            if unit.options.contains("-g") { unit.options().unwrap_or_default() } else { Options::default() }
        };
        units.iter().map(|unit| self.detail(&options(unit))).max().unwrap_or_default()
    }

    fn compile(&mut self, source: &[u8], headers: &[(&str, &[u8])], options: &Options) -> Result<(Module, UnitSource)> {
        let options = &Options { detail: self.detail(options), ..options.clone() };
        let compilation = as_front_ends_see(self.device.limits(), |device| {
            ferrocl_clc::compile(&ferrocl_clc::Input { source, headers, options, device })
        });
        self.log += &compilation.log;
        compilation.shortage.map_or(Ok(()), Err)?;
        let module = compilation.module.ok_or_else(|| Error::new(self.failure, first_error(&compilation.log)))?;
        Ok((with_liberties(module, options), UnitSource::Tokens(compilation.source)))
    }

    fn link(&mut self, kind: ProgramKind, modules: &[&Module], units: Vec<Arc<Unit>>) -> Result<Program> {
        let size = |module: &&Module| {
            let values = module.functions.values().map(|function| function.values.len()).sum::<usize>();
            values * LINKED_BYTES_PER_VALUE
                + module.globals.values().flat_map(|it| &it.data).map(Vec::len).sum::<usize>()
        };
        ensure_memory(modules.iter().map(size).sum())?;
        let module = match kind {
            ProgramKind::Executable => ferrocl_ir::link_executable(modules, ferrocl_kernels::library()),
            ProgramKind::Object | ProgramKind::Library => ferrocl_ir::link_library(modules),
        };
        let module = module.map_err(|cause| self.fail(cause))?;
        self.finish(kind, module, units)
    }

    fn finish(&mut self, kind: ProgramKind, mut module: Module, units: Vec<Arc<Unit>>) -> Result<Program> {
        let is_for_lockstep = self.device.limits().lockstep && kind == ProgramKind::Executable;
        if is_for_lockstep {
            ferrocl_codegen::order_local_stores(&mut module);
        }
        let kernels = module.kernels.iter().filter(|_| kind == ProgramKind::Executable);
        let entry =
            |kernel| Footprint::of(&module, kernel).map(|it| Entry::new(kernel, Footprint { is_for_lockstep, ..it }));
        let entries = kernels.map(entry).collect::<Result<_, _>>();
        let (device, entries) = (self.device.clone(), entries.map_err(|cause| self.fail(cause))?);
        let layout = if kind == ProgramKind::Executable { Variables::of_program(&module) } else { Ok(None) };
        let layout = layout.map_err(|cause| self.fail(cause))?;
        let memory = layout.map(|layout| variables::allocate(&device, &layout, &mut module)).transpose();
        let variables = memory.map_err(|cause| self.fail(format!("the program's variables do not fit: {cause}")))?;
        let allows_non_uniform_groups = device.limits().non_uniform_work_groups
            && !self.requires_uniform_groups
            && units.iter().all(|unit| unit.allows_non_uniform_groups());
        let is_debugged = self.detail_of_all(&units) == Detail::Debugging;
        // Code has the addresses of a program's variables in it, and checked code belongs to the program's own rewriting.
        let is_shareable = kind == ProgramKind::Executable && variables.is_none() && device.hooks().sanitizer.is_none();
        let code = if is_shareable && !is_debugged {
            device.code_cache().code_of(&module)
        } else {
            ProgramCode::new(&module).into()
        };
        let may_flush = units.iter().all(|unit| unit.options().is_ok_and(|options| options.denorms_are_zero));
        let (binary, excerpts, listing, counters) = Default::default();
        let program = Program(Arc::new(Contents {
            device,
            kind,
            units,
            module,
            entries,
            code,
            binary,
            excerpts,
            listing,
            counters,
            allows_non_uniform_groups,
            requires_uniform_groups: self.requires_uniform_groups,
            is_debugged,
            subnormals: if may_flush { Subnormals::Flushed } else { Subnormals::Kept },
            variables,
        }));
        if let Some(folder) = self.device.config().coverage.as_ref().filter(|_| kind == ProgramKind::Executable) {
            program.start_coverage(folder);
        }
        Ok(program)
    }
}

fn with_liberties(mut module: Module, options: &Options) -> Module {
    if options.unsafe_math {
        ferrocl_codegen::relax_math(&mut module);
    }
    module
}

/// Fails unless the process could allocate this much. A mebibyte is not worth asking about.
fn ensure_memory(bytes: usize) -> Result<()> {
    if bytes > 1 << 20 {
        Headroom::default().ensure(bytes)?;
    }
    Ok(())
}

impl From<OutOfMemory> for Error {
    fn from(shortage: OutOfMemory) -> Self {
        Self::new(ErrorCode::OutOfHostMemory, shortage)
    }
}

fn parse_options(device: &Device, options: &str, stage: Stage, input: Input) -> Result<Options, String> {
    let options = input.parse(options, stage).map_err(|cause| cause.to_string())?;
    if matches!(input, Input::Source) && options.version > device.limits().version() {
        return Err("option `-cl-std` names a version of OpenCL C that is newer than the device".into());
    }
    Ok(options)
}

fn as_front_ends_see<T>(limits: &Limits, work: impl FnOnce(&ferrocl_clc::Device) -> T) -> T {
    let [extensions, features] =
        [&limits.extensions, &limits.features].map(|names| Vec::from_iter(names.iter().map(String::as_str)));
    work(&ferrocl_clc::Device { version: limits.version(), extensions: &extensions, features: &features })
}

fn label(name: &str, options: &str, program: &Result<Program>) -> Label {
    let details = match program {
        Ok(program) => {
            let kernels = Vec::from_iter(program.module().kernels.iter().map(|kernel| &kernel.name));
            json!({ "options": options, "kernels": kernels })
        }
        Err(error) => json!({ "options": options, "error": error.to_string() }),
    };
    Label { category: "build", name: name.into(), details }
}

/// The first error of a log and its place, on one line.
fn first_error(log: &str) -> String {
    let lines = log.lines().skip_while(|line| !line.starts_with("error"));
    let mut lines = lines.map(str::trim);
    let message = lines.next().unwrap_or("the source has errors").trim_start_matches("error: ");
    match lines.next().and_then(|line| line.strip_prefix("--> ")) {
        Some(place) => format!("{place}: {message}"),
        None => message.to_owned(),
    }
}

impl Program {
    pub fn build(device: &Device, source: &[u8], options: &str) -> Built {
        device.dump().inspect(|dump| dump.add_unit(source, ".cl", options));
        Session::run(device, (Stage::Build, Input::Source), options, |session, parsed| {
            let (module, source) = session.compile(source, &[], &parsed)?;
            session.link(ProgramKind::Executable, &[&module], vec![Arc::new(Unit { source, options: options.into() })])
        })
    }

    /// `headers` are names that `#include` can use, with their text.
    pub fn compile(device: &Device, source: &[u8], headers: &[(&str, &[u8])], options: &str) -> Built {
        device.dump().inspect(|dump| dump.add_unit(source, ".cl", options));
        Session::run(device, (Stage::Compile, Input::Source), options, |session, parsed| {
            let (module, source) = session.compile(source, headers, &parsed)?;
            session.finish(ProgramKind::Object, module, vec![Arc::new(Unit { source, options: options.into() })])
        })
    }

    pub fn link(device: &Device, inputs: &[Self], options: &str) -> Built {
        Session::run(device, (Stage::Link, Input::Source), options, |session, options| {
            let kind = if options.create_library { ProgramKind::Library } else { ProgramKind::Executable };
            let modules: Vec<_> = inputs.iter().map(Self::module).collect();
            session.link(kind, &modules, inputs.iter().flat_map(|input| input.0.units.clone()).collect())
        })
    }

    /// Builds a program that is already compiled. The result has variables of its own, with their first values.
    ///
    /// The options must be valid, but come too late to change the code.
    pub fn make_executable(&self, options: &str) -> Built {
        let is_executable = self.kind() == ProgramKind::Executable;
        let changes_nothing = |parsed: Options| {
            self.0.variables.is_none() && parsed.uniform_work_group_size == self.0.requires_uniform_groups
        };
        if is_executable && Input::Compiled.parse(options, Stage::Build).is_ok_and(changes_nothing) {
            return Built { program: Ok(self.clone()), log: String::new() };
        }
        Session::run(self.device(), (Stage::Build, Input::Compiled), options, |session, parsed| {
            session.requires_uniform_groups = parsed.uniform_work_group_size;
            if is_executable {
                return session.finish(ProgramKind::Executable, self.module().clone(), self.0.units.clone());
            }
            session.link(ProgramKind::Executable, &[self.module()], self.0.units.clone())
        })
    }

    pub fn kind(&self) -> ProgramKind {
        self.0.kind
    }

    /// Whether its kernels are compiled for a debugger.
    pub(crate) fn is_debugged(&self) -> bool {
        self.0.is_debugged
    }

    /// Those of each unit that has any.
    pub(crate) fn options(&self) -> impl Iterator<Item = &str> {
        self.0.units.iter().map(|unit| unit.options.trim()).filter(|options| !options.is_empty())
    }

    /// Whether a local size need not divide the global size.
    pub(crate) fn allows_non_uniform_groups(&self) -> bool {
        self.0.allows_non_uniform_groups
    }

    /// The end of the error for a local size that does not divide, if the version of OpenCL C is to blame.
    pub(crate) fn remedy_for_non_uniform_groups(&self) -> &'static str {
        let is_early = |unit: &Arc<Unit>| !unit.knows_non_uniform_groups();
        let would_help = self.device().limits().non_uniform_work_groups && self.0.units.iter().any(is_early);
        if would_help { ", as it must without -cl-std=CL2.0 or later" } else { "" }
    }

    /// They are flushed if every unit was compiled with `-cl-denorms-are-zero`.
    pub(crate) fn subnormals(&self) -> Subnormals {
        self.0.subnormals
    }

    /// Those that the host can launch.
    pub fn kernels(&self) -> impl Iterator<Item = Kernel> {
        self.kernels_and_blocks().filter(|kernel| kernel.signature().block.is_none())
    }

    pub(crate) fn kernels_and_blocks(&self) -> impl Iterator<Item = Kernel> {
        (0..self.0.entries.len()).map(|index| Kernel::new(self.clone(), index))
    }

    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        ensure!(self.kind() == ProgramKind::Executable, InvalidProgramExecutable, "the program has not been linked");
        let index = self.module().kernels.iter().position(|kernel| kernel.name == name && kernel.block.is_none());
        let index = index.ok_or_else(|| error!(InvalidKernelName, "the program has no kernel named `{name}`"))?;
        Ok(Kernel::new(self.clone(), index))
    }

    pub(crate) fn device(&self) -> &Device {
        &self.0.device
    }

    pub(crate) fn module(&self) -> &Module {
        &self.0.module
    }

    pub(crate) fn code(&self) -> &Arc<ProgramCode> {
        &self.0.code
    }

    pub(crate) fn entry(&self, index: usize) -> &Entry {
        &self.0.entries[index]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Config;

    #[test]
    fn a_panic_in_the_compiler_fails_the_build_and_is_in_its_log() {
        let device = Device::new(Config::default());
        let built = Session::run(&device, (Stage::Build, Input::Source), "", |_, _| panic!("no such block"));
        assert_eq!(built.program.err().map(|error| error.code()), Some(ErrorCode::BuildProgramFailure));
        assert_eq!(built.log, "error: a bug in FerroCL: no such block\n");
    }
}
