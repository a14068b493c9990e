//! Writes a function's [`Description`] while it is lowered.

use ferrocl_ir::{Description, Detail, Function, MacroStep};
use rustc_hash::FxHashMap;

use crate::source::{Location, SourceMap};

/// How many bytes of a macro's line are kept on each side of a place.
const EXCERPT_REACH: usize = 100;

pub(super) struct Describer {
    pub description: Description,
    /// The index of each step by its place and its outer step, which all uses of a macro share.
    steps: FxHashMap<(Location, Option<u32>), u32>,
}

impl Describer {
    pub fn new(detail: Detail) -> Option<Self> {
        let description = || Description { detail, ..Description::default() };
        (detail > Detail::None).then(|| Self { description: description(), steps: FxHashMap::default() })
    }

    /// The function's next instructions come from the token at `location`.
    pub fn move_to(&mut self, function: &Function, sources: &SourceMap, location: Location) {
        let origins = Vec::from_iter(sources.macro_origins(location));
        let innermost = origins.into_iter().rfold(None, |outer, origin| Some(self.step(sources, origin, outer)));
        self.description.macros.start(function.values.next_key(), innermost);
    }

    fn step(&mut self, sources: &SourceMap, origin: Location, outer: Option<u32>) -> u32 {
        let steps = &mut self.description.macro_steps;
        *self.steps.entry((origin, outer)).or_insert_with(|| {
            let excerpt = String::from_utf8_lossy(sources.text_near(origin, EXCERPT_REACH)).trim().into();
            steps.push(MacroStep {
                name: sources.macro_around(origin).into(),
                span: sources.span(origin),
                excerpt,
                outer,
            });
            steps.len() as u32 - 1
        })
    }

    pub fn finish(mut self, function: &mut Function) {
        // What passes add later has come through no macro.
        self.description.macros.start(function.values.next_key(), None);
        function.notes.description = Some(Box::new(self.description));
    }
}
