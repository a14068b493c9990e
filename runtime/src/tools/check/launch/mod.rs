//! One launch of a rewritten kernel. Its threads share an [`Inspection`], and each runs groups through a [`Watcher`].

mod barriers;
mod bindings;
mod copies;
mod directory;
mod faults;
mod host_pages;
mod inspector;
mod pending;
mod printing;
mod races;
mod stopwatch;
mod texels;
mod touches;
mod watcher;
mod wording;

use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex, OnceLock};

use ferrocl_codegen::check::{Access, Instrumented, Mode, Probes, SiteKind};
use ferrocl_codegen::{self as codegen, NdRange};
use ferrocl_ir::{Span, TexelAccess};
use watcher::Watcher;

use super::circumstances::Test;
use super::{Checker, SourceLocation, Touch};
use crate::config::Checks;
use crate::error::{Error, ErrorCode, Result, error};
use crate::object::{Arguments, CheckedLaunch, GroupRunner, Kernel, Output, Shape, on_compiler_stack};
use crate::os::lock;
use crate::tools::capture::{Recording, StoredFault};
use crate::tools::supervision::Unreported;
use bindings::Bindings;
use faults::{Sighting, Tally, Visit};

impl Kernel {
    fn instrumented(&self, checker: &Checker) -> Result<&Arc<Instrumented>> {
        if let Some(code) = self.entry().instrumented.get() {
            return Ok(code);
        }
        let Checks { bounds, race, barrier, uninit, arith, api, leak: _ } = checker.checks;
        let probes = Probes {
            bounds,
            accesses: race || api,
            turns: race || barrier,
            convergence: barrier,
            unwritten: uninit,
            arithmetic: arith,
            coverage: self.device().config().coverage.is_some(),
            polls: checker.timeout.is_some(),
        };
        let code = on_compiler_stack(|| {
            Instrumented::new(self.program.module(), self.index(), probes)
                .map_err(|cause| error!(OutOfResources, "kernel `{}` cannot be checked: {cause}", self.name()))
        });
        let code = code.map_err(|error| error.with_code_for_bug(ErrorCode::InvalidProgramExecutable))?;
        Ok(self.entry().instrumented.get_or_init(|| Box::new(Arc::new(code))))
    }

    pub(super) fn place(&self, span: Span, work_item: Option<[u64; 3]>) -> SourceLocation {
        let excerpt = self.program.excerpt(span);
        SourceLocation {
            kernel: Some(self.name().into()),
            file: self.program.module().files.get(span.file as usize).cloned(),
            path: self.program.dumped_path(span.file),
            line: Some(span.line),
            column: Some(span.column),
            expansion: excerpt.as_ref().map(|excerpt| excerpt.expansion.clone()),
            excerpt: excerpt.map(|excerpt| excerpt.text),
            work_item,
            trace: Vec::new(),
        }
    }
}

/// Reports what was found when it is dropped, which is before the launch's event completes.
pub(crate) struct Inspection {
    checker: Arc<Checker>,
    kernel: Kernel,
    code: Arc<Instrumented>,
    range: NdRange,
    visible_local_size: Option<[usize; 3]>,
    test: Option<Test>,
    /// Other commands may have no order with it, as far as could be told when it was enqueued.
    may_have_rivals: bool,
    /// The launch as it began, in case it has a finding.
    recording: Option<Recording>,
    bindings: Bindings,
    /// When the first thread began.
    start: OnceLock<u64>,
    /// Why the launch was stopped.
    failure: OnceLock<Error>,
    tally: Mutex<Tally>,
    /// Set at the first fault.
    unreported: OnceLock<Option<Unreported>>,
    touches: Mutex<Vec<Touch>>,
}

impl Inspection {
    pub fn new(
        checker: Arc<Checker>,
        kernel: &Kernel,
        arguments: &Arguments,
        bound: &[codegen::Argument],
        shape @ Shape { range, visible_local_size }: Shape,
    ) -> Result<Self> {
        let code = kernel.instrumented(&checker)?.clone();
        let may_capture = kernel.device().config().capture.at_findings;
        let is_of_family = kernel.enqueues() || kernel.signature().block.is_some();
        let may_be_unordered = is_of_family || checker.allows_unordered_commands.load(Ordering::Relaxed);
        Ok(Self {
            may_have_rivals: checker.checks.race && may_be_unordered,
            recording: may_capture.then(|| Recording::new(kernel, arguments, shape)),
            bindings: Bindings::new(kernel, &code, arguments, bound)?,
            checker,
            kernel: kernel.clone(),
            code,
            range,
            visible_local_size,
            test: Test::running(),
            start: OnceLock::new(),
            failure: OnceLock::new(),
            tally: Mutex::default(),
            unreported: OnceLock::new(),
            touches: Mutex::default(),
        })
    }

    pub fn take_touches(&self) -> Vec<Touch> {
        std::mem::take(&mut lock(&self.touches))
    }

    fn group_size(&self) -> u64 {
        self.range.local_size.iter().product()
    }

    fn span_of(&self, visit: Visit) -> Span {
        self.code.sites[visit.site].span
    }

    fn kind_of(&self, site: usize) -> &SiteKind {
        &self.code.sites[site].kind
    }

    #[inline(always)]
    fn access_at(&self, site: usize) -> Access {
        match *self.kind_of(site) {
            SiteKind::Access(access) => access,
            // Its size is the image's to tell.
            SiteKind::Texel(texel) => {
                let mode = if texel.access == TexelAccess::Write { Mode::Write } else { Mode::Read };
                Access { mode, bytes: 0, alignment: 1, is_of_group: false }
            }
            _ => unreachable!("only accesses touch memory"),
        }
    }

    fn access_to(&self, site: usize, object: usize) -> Access {
        let image = self.bindings.images.iter().find(|image| image.object == object);
        let access = self.access_at(site);
        image.map_or(access, |image| Access { bytes: image.layout.format().element_size() as u64, ..access })
    }

    fn report(&self, sighting: &Sighting) {
        self.checker.reporter.report(sighting.word(self), self.test.as_ref(), |finding| {
            let (Span { file, line, .. }, work_item) = (self.span_of(sighting.visit), sighting.visit.work_item);
            self.recording.as_ref()?.save(Some(StoredFault { file, line, work_item, text: finding.to_string() }))
        });
    }
}

impl CheckedLaunch for Inspection {
    /// Races are found by running one work-item after another.
    fn is_sequential(&self) -> bool {
        self.checker.checks.race
    }

    fn arena_bytes(&self) -> usize {
        self.bindings.local_bytes
    }

    fn runner<'a>(&'a self, output: &'a Output) -> Box<dyn GroupRunner + 'a> {
        self.recording.iter().for_each(Recording::take_snapshot);
        Watcher::new(self, output)
    }
}

impl Drop for Inspection {
    fn drop(&mut self) {
        lock(&self.tally).iter().for_each(|sighting| self.report(sighting));
    }
}
