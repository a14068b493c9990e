//! One launch of a rewritten kernel. Its threads share an [`Inspection`], and each runs groups through a [`Watcher`].

mod barriers;
mod bindings;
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

use std::sync::{Arc, Mutex, OnceLock};

use ferrocl_codegen::check::{Access, Instrumented, Probes, SiteKind};
use ferrocl_codegen::{self as codegen, NdRange};
use ferrocl_ir::Span;
pub(crate) use watcher::Watcher;

use super::{Checker, Checks, Place, Touch};
use crate::internal::{error, lock};
use crate::kernel::{Arguments, Kernel};
use crate::os::on_compiler_stack;
use crate::supervision::Unreported;
use crate::{Error, Result};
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
            unwritten: uninit,
            arithmetic: arith,
            polls: checker.timeout.is_some(),
        };
        let code = on_compiler_stack(|| {
            Instrumented::new(self.program.module(), self.index(), probes)
                .map_err(|cause| error!(OutOfResources, "kernel `{}` cannot be checked: {cause}", self.name()))
        })?;
        Ok(self.entry().instrumented.get_or_init(|| Box::new(Arc::new(code))))
    }

    pub(super) fn place(&self, span: Span, work_item: Option<[u64; 3]>) -> Place {
        let excerpt = self.program.excerpt(span);
        Place {
            kernel: Some(self.name().into()),
            file: self.program.module().files.get(span.file as usize).cloned(),
            line: Some(span.line),
            column: Some(span.column),
            expansion: excerpt.as_ref().map(|excerpt| excerpt.expansion.clone()),
            excerpt: excerpt.map(|excerpt| excerpt.text),
            work_item,
        }
    }
}

/// Reports what was found when it is dropped, which is before the launch's event completes.
pub(crate) struct Inspection {
    checker: Arc<Checker>,
    kernel: Kernel,
    code: Arc<Instrumented>,
    range: NdRange,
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
    /// `bound` are the arguments as an unchecked launch takes them. The caller holds their memory.
    pub fn new(
        checker: &Arc<Checker>,
        kernel: &Kernel,
        arguments: &Arguments,
        bound: &[codegen::Argument],
        range: NdRange,
    ) -> Result<Box<Self>> {
        let code = kernel.instrumented(checker)?.clone();
        Ok(Box::new(Self {
            bindings: Bindings::new(&kernel.program, &code, arguments, bound)?,
            checker: checker.clone(),
            kernel: kernel.clone(),
            code,
            range,
            start: OnceLock::new(),
            failure: OnceLock::new(),
            tally: Mutex::default(),
            unreported: OnceLock::new(),
            touches: Mutex::default(),
        }))
    }

    /// Races are found by running one work-item after another.
    pub fn is_sequential(&self) -> bool {
        self.checker.checks.race
    }

    /// What a [`Watcher`] needs of the arena beyond the code's own share.
    pub fn arena_bytes(&self) -> usize {
        self.bindings.local_bytes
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

    fn access_at(&self, site: usize) -> Access {
        let &SiteKind::Access(access) = self.kind_of(site) else { unreachable!("only accesses touch memory") };
        access
    }

    fn report(&self, sighting: &Sighting) {
        self.checker.reporter.report(&sighting.word(self));
    }
}

impl Drop for Inspection {
    fn drop(&mut self) {
        lock(&self.tally).iter().for_each(|sighting| self.report(sighting));
    }
}
