//! Turns a kernel's fault into a finding.

use ferrocl_codegen::check::{Access, Purpose, SiteKind};
use ferrocl_ir::Span;

use super::Inspection;
use super::bindings::Storage;
use super::faults::{CopyFault, Fault, Sighting, Target, Visit};
use crate::object::Shape;
use crate::os;
use crate::tools::check::circumstances::LaunchFacts;
use crate::tools::check::commands::Use;
use crate::tools::check::{Finding, SourceLocation, TraceStep, Via};

impl Sighting {
    pub fn word(&self, inspection: &Inspection) -> Finding {
        let place = inspection.place_of(self.visit);
        let mut finding =
            Finding { count: self.count, ..Finding::new(self.fault.kind(), place, self.message(inspection)) };
        let (access, other) = match self.fault {
            Fault::Stray(target) | Fault::Mapped { target, .. } => (Some((self.visit, target)), None),
            Fault::Race { target, rival } => (Some((self.visit, target)), Some(rival.visit)),
            Fault::Unwritten { source } => (source, source.map(|(read, _)| read)),
            Fault::Barrier { elsewhere, .. } => (None, elsewhere),
            Fault::Texel { argument, .. } => {
                finding.object = Some(inspection.kernel.signature().parameters[argument].name.clone());
                (None, None)
            }
            Fault::Member { offset } => {
                let (access, name, _) = inspection.member_at(self.visit);
                (finding.object, finding.offset, finding.size) = (Some(name.into()), Some(offset), Some(access.bytes));
                (None, None)
            }
            Fault::Copy(CopyFault::UnlikeCopy(first) | CopyFault::UnlikeWait(first)) => (None, Some(first)),
            Fault::Copy(_) | Fault::Division | Fault::Conversion { .. } | Fault::Timeout => (None, None),
        };
        if let Some((visit, target)) = access {
            finding.object = inspection.name_of(target.object).map(String::from);
            (finding.offset, finding.size) =
                (Some(target.offset), Some(inspection.access_to(visit.site, target.object).bytes));
        }
        finding.other = other.map(|visit| inspection.place_of(visit));
        let shape = Shape { range: inspection.range, visible_local_size: inspection.visible_local_size };
        finding.launch = Some(LaunchFacts::new(&inspection.kernel, shape, &inspection.bindings.arguments));
        finding
    }

    fn message(&self, inspection: &Inspection) -> String {
        let access = |target| inspection.describe_access(self.visit, target);
        match self.fault {
            Fault::Stray(target) => inspection.describe_stray(self.visit, target),
            Fault::Member { offset } => {
                let (Access { mode, bytes, .. }, name, size) = inspection.member_at(self.visit);
                let [bytes, size] = [bytes, size].map(in_bytes);
                format!("{} of {bytes} at offset {offset} of the member `{name}`, which has {size}", Use::of(mode))
            }
            Fault::Texel { argument, writes, coordinates, extent, dimensions } => format!(
                "{} at ({}) of image `{}`, whose size is {}",
                if writes { Use::Write } else { Use::Read },
                coordinates.map(|coordinate| coordinate.to_string())[..dimensions].join(", "),
                inspection.kernel.signature().parameters[argument].name,
                extent.map(|length| length.to_string())[..dimensions].join(" x "),
            ),
            Fault::Race { target, rival } => {
                let fence = match inspection.bindings.objects[target.object].storage {
                    Storage::Local { .. } => "CLK_LOCAL_MEM_FENCE",
                    _ if matches!(inspection.kind_of(self.visit.site), SiteKind::Texel(_)) => "CLK_IMAGE_MEM_FENCE",
                    _ => "CLK_GLOBAL_MEM_FENCE",
                };
                let has_groups = inspection.kernel.entry().footprint.observes_groups;
                let rival_is = match (has_groups, rival.is_of_group) {
                    (false, _) => "another work-item".into(),
                    (true, false) => "another work-group".into(),
                    (true, true) => format!("another work-item, with no barrier({fence}) between them"),
                };
                let theirs = Use::of(inspection.access_at(rival.visit.site).mode);
                format!("{} races with the {theirs} by {rival_is}", access(target))
            }
            Fault::Barrier { arrived, expected, elsewhere } => format!(
                "this barrier is reached by {arrived} of the group's {expected} work-items, and {}",
                match elsewhere {
                    Some(other) if (other.site, other.context) == (self.visit.site, self.visit.context) =>
                        "others reach it in another trip of a loop",
                    Some(_) => "others wait at another",
                    None => "the others have returned",
                }
            ),
            Fault::Copy(CopyFault::UnlikeCopy(first)) if first.site == self.visit.site => {
                "the arguments of this asynchronous copy differ between work-items".into()
            }
            Fault::Copy(CopyFault::UnlikeCopy(_)) => {
                "other work-items make another asynchronous copy at this point".into()
            }
            Fault::Copy(CopyFault::UnlikeWait(_)) => "the events of this wait differ between work-items".into(),
            Fault::Copy(CopyFault::Partial { reached, expected }) => {
                format!("this asynchronous copy is reached by {reached} of the group's {expected} work-items")
            }
            Fault::Copy(CopyFault::NotAwaited) => "nothing waits for this asynchronous copy".into(),
            Fault::Copy(CopyFault::NoEvent) => "this waits for an event that no asynchronous copy has given".into(),
            Fault::Unwritten { source } => inspection.describe_unwritten(self.visit, source),
            Fault::Division => "integer division by zero".into(),
            Fault::Conversion { value, bits, is_signed } => {
                let sign = if is_signed { "a signed" } else { "an unsigned" };
                format!("{value:?} is converted without _sat to {sign} integer of {bits} bits, which cannot hold it")
            }
            Fault::Mapped { target, for_writing } => {
                format!("{}, which is mapped for {}", access(target), if for_writing { "writing" } else { "reading" })
            }
            Fault::Timeout => {
                let is_loop = matches!(inspection.kind_of(self.visit.site), SiteKind::Loop);
                let seconds = inspection.checker.timeout.unwrap_or_default().as_secs_f64();
                format!("the kernel was stopped after {seconds} s{}", if is_loop { ", in this loop" } else { "" })
            }
        }
    }
}

impl Inspection {
    fn place_of(&self, visit: Visit) -> SourceLocation {
        SourceLocation { trace: self.trace_of(visit), ..self.kernel.place(self.span_of(visit), Some(visit.work_item)) }
    }

    fn trace_of(&self, visit: Visit) -> Vec<TraceStep> {
        let program = &self.kernel.program;
        let step = |via, Span { file, line, column }, excerpt| {
            let path = program.dumped_path(file);
            let file = program.module().files.get(file as usize).cloned().unwrap_or_default();
            TraceStep { via, file, path, line, column, excerpt }
        };
        let (mut trace, mut callee) = (Vec::new(), None);
        // The built-in library has no place in the source.
        for frame in self.code.calls_to(visit.site, visit.context).iter().filter(|frame| frame.span.line > 0) {
            if let Some(callee) = callee.replace(frame.function) {
                let excerpt = program.excerpt(frame.span).map(|excerpt| excerpt.text);
                trace.push(step(Via::Call(callee.into()), frame.span, excerpt));
            }
            let macros = frame.macros.iter();
            trace.extend(macros.map(|it| step(Via::Macro(it.name.to_string()), it.span, Some(it.excerpt.to_string()))));
        }
        trace
    }

    fn member_at(&self, visit: Visit) -> (Access, &str, u64) {
        let SiteKind::Member { access, name, bytes } = self.kind_of(visit.site) else {
            unreachable!("it names a member")
        };
        (*access, name, *bytes)
    }

    fn name_of(&self, object: usize) -> Option<&str> {
        let (address, mut globals) =
            (self.bindings.objects[object].origin, self.kernel.program.module().globals.values());
        let own = self.code.objects.get(object).map(|object| &object.name);
        let name = own.or_else(|| Some(&globals.find(|global| global.address == Some(address))?.name));
        name.map(String::as_str).filter(|name| !name.is_empty())
    }

    fn describe_object(&self, object: usize) -> String {
        match (self.name_of(object), &self.bindings.objects[object].storage) {
            (Some(name), _) => format!("`{name}`"),
            (_, Storage::Buffer { argument: None, .. } | Storage::Freed { .. }) => {
                "an allocation that was reached by its address".into()
            }
            (_, Storage::Buffer { argument: Some(index), .. }) => format!("argument {index}"),
            (_, Storage::System) => "the host's memory".into(),
            _ => "a temporary".into(),
        }
    }

    fn describe_access(&self, visit: Visit, Target { object, offset }: Target) -> String {
        let Access { mode, bytes, .. } = self.access_to(visit.site, object);
        format!("{} of {} at offset {offset} of {}", Use::of(mode), in_bytes(bytes), self.describe_object(object))
    }

    fn describe_stray(&self, visit: Visit, target: Target) -> String {
        /// An offset from null that is larger than this was more likely never a pointer.
        const NEAR_NULL: u64 = 1 << 32;
        let (Access { mode, bytes, alignment, .. }, binding) =
            (self.access_at(visit.site), &self.bindings.objects[target.object]);
        let (offset, size) = (target.offset as u64, binding.size as u64);
        let (address, is_near_null) = (binding.origin.wrapping_add(offset), target.offset.unsigned_abs() < NEAR_NULL);
        let cause = match binding.storage {
            Storage::System
                if !address.is_multiple_of(alignment.into()) && os::is_accessible(address as usize, false) =>
            {
                format!("is misaligned: the address must be a multiple of {alignment}")
            }
            Storage::Null | Storage::System if self.name_of(target.object).is_none() => {
                let pointer = if is_near_null { "a null pointer" } else { "a wild pointer" };
                return format!("{} of {} through {pointer}", Use::of(mode), in_bytes(bytes));
            }
            Storage::Null if is_near_null => "is a null pointer".into(),
            Storage::Null => "is a wild pointer".into(),
            Storage::System => {
                format!("leads to memory that the process cannot {}", if mode.writes() { "write" } else { "read" })
            }
            Storage::Freed { .. } => "has been freed".into(),
            _ if offset > size || bytes > size - offset => format!("has {}", in_bytes(size)),
            _ if !offset.is_multiple_of(alignment.into()) => {
                format!("is misaligned: it must be a multiple of {alignment}")
            }
            Storage::Buffer { ref memory, .. } if !mode.writes() && !memory.kernel_rights().reads => {
                "is write-only".into()
            }
            Storage::Buffer { ref memory, .. } if mode.writes() && !memory.kernel_rights().writes => {
                "is read-only".into()
            }
            Storage::Constant { .. } if mode.writes() => "is read-only".into(),
            // A vector of three takes the room of four.
            _ => format!("has {}", in_bytes(size)),
        };
        format!("{}, which {cause}", self.describe_access(visit, target))
    }

    fn describe_unwritten(&self, visit: Visit, source: Option<(Visit, Target)>) -> String {
        let SiteKind::Use { purpose, suspect } = self.kind_of(visit.site) else {
            unreachable!("only uses need values")
        };
        let usage = match purpose {
            Purpose::Condition => "decides a branch",
            Purpose::Address => "decides an address",
            Purpose::Output => "is stored in global memory",
            Purpose::Atomic => "is used in an atomic update",
            Purpose::Printed => "is printed",
        };
        let read = source.map(|(read, target)| format!("the {}", self.describe_access(read, target)));
        let suspects = Vec::from_iter(suspect.iter().map(|name| format!("`{name}`")).chain(read));
        match &suspects[..] {
            [] => format!("a value that was never written {usage}"),
            _ => format!("a value that was never written {usage}; it may come from {}", suspects.join(" or ")),
        }
    }
}

fn in_bytes(count: u64) -> String {
    format!("{count} byte{}", if count == 1 { "" } else { "s" })
}
