//! What was going on when a fault happened: the launch, the test and the process.

use std::{env, fmt};

use ferrocl_ir::{ParameterKind, Scalar};
use half::f16;
use serde::{Deserialize, Serialize};

use super::printable::Printable;
use crate::object::{Kernel, Shape};

/// How many characters of options or of a command line are printed. A report's own keys have all.
const LONGEST_SHOWN: usize = 300;

pub(super) struct Test {
    pub name: String,
    /// The findings that it expects, as a file of suppressions has them.
    pub accepted: String,
}

impl Test {
    /// A test runner changes the variables from test to test, so they are read as each command is enqueued.
    pub fn running() -> Option<Self> {
        let read = |variable| env::var_os(variable).map(|text| text.display().to_string());
        let name = read("FERROCL_TEST").filter(|name| !name.is_empty())?;
        Some(Self { name, accepted: read("FERROCL_TEST_ACCEPTS").unwrap_or_default() })
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Process {
    pub id: u32,
    pub command: Vec<String>,
}

impl Process {
    pub(super) fn this() -> Self {
        Self { id: std::process::id(), command: env::args_os().map(|word| word.display().to_string()).collect() }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LaunchFacts {
    pub global_size: Vec<u64>,
    pub global_offset: Vec<u64>,
    pub local_size: Option<Vec<u64>>,
    /// The scalars and vectors, in order.
    pub arguments: Vec<NamedValue>,
    pub options: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NamedValue {
    pub name: String,
    pub value: String,
}

impl LaunchFacts {
    /// `arguments` has the bytes of each.
    pub(super) fn new(kernel: &Kernel, Shape { range, visible_local_size }: Shape, arguments: &[Vec<u8>]) -> Self {
        let (signature, dimensions) = (kernel.signature(), range.work_dim as usize);
        let types = &kernel.program.module().functions[signature.function].params;
        let all = signature.parameters.iter().zip(types).zip(arguments).enumerate();
        let values = all.filter(|(_, ((parameter, _), _))| matches!(parameter.kind, ParameterKind::Value { .. }));
        let arguments = values.map(|(index, ((parameter, ty), bytes))| {
            let lanes = bytes.chunks(ty.scalar.bytes().max(1) as usize).take(ty.lanes.into());
            let lanes = Vec::from_iter(lanes.map(|lane| spell(lane, ty.scalar, parameter.type_name.starts_with('u'))));
            let value = if ty.is_vector() { format!("({})", lanes.join(", ")) } else { lanes.concat() };
            // SPIR-V need not name its parameters.
            let name = if parameter.name.is_empty() { format!("argument {index}") } else { parameter.name.clone() };
            NamedValue { name, value }
        });
        Self {
            global_size: range.global_size[..dimensions].into(),
            global_offset: range.global_offset[..dimensions].into(),
            local_size: visible_local_size.map(|size| size[..dimensions].iter().map(|&length| length as u64).collect()),
            arguments: arguments.collect(),
            options: Vec::from_iter(kernel.program.options()).join("; "),
        }
    }
}

fn spell(bytes: &[u8], scalar: Scalar, is_unsigned: bool) -> String {
    let bits = bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
    let unused = u64::BITS - 8 * bytes.len() as u32;
    match scalar {
        Scalar::F16 => format!("{:?}", f16::from_bits(bits as u16)),
        Scalar::F32 => format!("{:?}", f32::from_bits(bits as u32)),
        Scalar::F64 => format!("{:?}", f64::from_bits(bits)),
        _ if is_unsigned => bits.to_string(),
        _ => ((bits << unused) as i64 >> unused).to_string(),
    }
}

fn shortened(text: &str) -> String {
    text.char_indices().nth(LONGEST_SHOWN).map_or_else(|| text.into(), |(end, _)| format!("{}…", &text[..end]))
}

impl fmt::Display for LaunchFacts {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let joined = |numbers: &[u64], separator| Vec::from_iter(numbers.iter().map(u64::to_string)).join(separator);
        write!(formatter, "  launch: global size {}", joined(&self.global_size, " x "))?;
        self.local_size.iter().try_for_each(|size| write!(formatter, ", local size {}", joined(size, " x ")))?;
        if self.global_offset.iter().any(|&offset| offset > 0) {
            write!(formatter, ", offset ({})", joined(&self.global_offset, ", "))?;
        }
        self.arguments.iter().try_for_each(|it| write!(formatter, ", {} = {}", Printable(&it.name), it.value))?;
        if !self.options.is_empty() {
            write!(formatter, "\n  options: {}", Printable(&shortened(&self.options)))?;
        }
        Ok(())
    }
}

impl fmt::Display for Process {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "process {}: {}", self.id, Printable(&shortened(&self.command.join(" "))))
    }
}
