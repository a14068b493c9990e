//! A generated kernel with all that it takes to run it.

use std::fmt::{self, Display, Formatter};

use ferrocl_ir::{Scalar, eval};
use serde::{Deserialize, Serialize};

use crate::types::Type;

#[derive(Clone)]
pub struct Case {
    /// The source, with the marks of [`crate::draft`].
    pub draft: String,
    pub options: String,
    pub launch: Launch,
    pub arguments: Vec<Argument>,
    /// If the results depend on the order of the work-items.
    pub log: Option<Log>,
}

/// Each field has an entry for each dimension.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Launch {
    pub offset: Vec<usize>,
    pub global: Vec<usize>,
    pub local: Vec<usize>,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Argument {
    /// A buffer with a name and a number of scalars, which start as zero.
    Output(String, Type, usize),
    Input(Vec<u8>),
    /// The buffer of the argument at this index, again.
    Alias(usize),
    Local(usize),
    Int(i32),
    Float(f32),
}

#[derive(Clone, Copy)]
pub enum Reading {
    Flag,
    Count,
    Ticket,
}

/// Where a kernel notes what it has read from locks and flags.
#[derive(Clone)]
pub struct Log {
    /// The index of the argument that takes the log. The next one gives it back in a replay.
    pub argument: usize,
    pub sites: Vec<Reading>,
    /// Whether each group has objects of its own.
    pub is_local: bool,
}

/// The contents of each output.
pub type Outputs = Vec<Vec<u8>>;

impl Case {
    /// The first place where two results differ by more than a NaN's payload.
    pub fn difference(&self, expected: &Outputs, found: &Outputs) -> Option<String> {
        let outputs = self.arguments.iter().filter_map(|argument| match argument {
            Argument::Output(name, ty, _) => Some((name, *ty)),
            _ => None,
        });
        outputs.zip(expected.iter().zip(found)).find_map(|((name, ty), (expected, found))| {
            let pairs = elements(expected, ty).zip(elements(found, ty));
            let wrong: Vec<_> = pairs.enumerate().filter(|(_, (expected, found))| expected != found).collect();
            let (index, (expected, found)) = wrong.first()?;
            Some(format!("scalar {index} of `{name}` is {found:#x}, not {expected:#x} ({} differ)", wrong.len()))
        })
    }
}

/// Each NaN reads as all ones.
fn elements(bytes: &[u8], ty: Type) -> impl Iterator<Item = u64> {
    let float = [Scalar::F16, Scalar::F32, Scalar::F64].into_iter().find(|float| float.bits() as usize == ty.bits);
    bytes.chunks(ty.bytes()).map(move |bytes| {
        let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        float.filter(|&float| ty.is_float() && eval::float_value(float, bits).is_nan()).map_or(bits, Scalar::ones)
    })
}

impl Display for Case {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let Launch { offset, global, local } = &self.launch;
        write!(f, "options {:?}, ", self.options)?;
        write!(f, "global size {global:?}, local size {local:?}, offset {offset:?}, arguments:")?;
        self.arguments.iter().try_for_each(|argument| match argument {
            Argument::Output(_, ty, count) => write!(f, " zeroed({ty}[{count}])"),
            Argument::Input(bytes) => write!(f, " seeded({} bytes)", bytes.len()),
            Argument::Alias(index) => write!(f, " argument({index})"),
            Argument::Local(bytes) => write!(f, " local({bytes} bytes)"),
            Argument::Int(number) => write!(f, " {number}"),
            Argument::Float(number) => write!(f, " {number:?}f"),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_payload_of_a_nan_is_overlooked() {
        let difference = |ty, expected: u32, found: u32| {
            let launch = Launch { offset: vec![0], global: vec![1], local: vec![1] };
            let case = Case {
                draft: String::new(),
                options: String::new(),
                log: None,
                launch,
                arguments: vec![Argument::Output("x".into(), ty, 1)],
            };
            case.difference(&vec![expected.to_le_bytes().into()], &vec![found.to_le_bytes().into()])
        };
        assert_eq!(difference(Type::FLOAT, 0x7fc0_0000, 0xffc0_0001), None);
        assert!(difference(Type::UINT, 0x7fc0_0000, 0xffc0_0001).is_some());
        assert_eq!(difference(Type::FLOAT, 0, 1 << 31).unwrap(), "scalar 0 of `x` is 0x80000000, not 0x0 (1 differ)");
    }
}
