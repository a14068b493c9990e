//! The file in which one process shows the objects that it holds and the kernels that it runs.
//!
//! It has rows of words. The first holds the process's id, whether it has run a kernel, its count of launches with
//! unreported faults, a bit for each type of object that it has used and its counts of objects, and the second its
//! name. Each other row holds the name of a kernel that a thread is running, or begins with zero.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use crate::os::{self, SharedWords};

const ROWS: usize = 256;
const ROW_WORDS: usize = 32;
const WORD: usize = size_of::<u64>();

/// The types that are counted. Devices are not, since an application need not release those that it is given.
const TYPES: &[&str] = &[
    "context",
    "command queue",
    "memory object",
    "sampler",
    "program",
    "kernel",
    "event",
    "SVM allocation",
    "USM allocation",
    "command buffer",
];

type Row = [AtomicU64; ROW_WORDS];

pub(super) struct Board(SharedWords);

/// A board's last state.
pub struct Remains {
    pub process: u32,
    pub program: String,
    pub has_ended: bool,
    pub has_launched: bool,
    pub has_unreported_faults: bool,
    pub has_used_queue: bool,
    pub has_used_program: bool,
    /// Each type of which objects were held, and how many.
    pub held: Vec<(&'static str, u64)>,
    pub running: BTreeSet<String>,
}

pub(crate) struct Running<'a>(&'a Row);

impl Drop for Running<'_> {
    fn drop(&mut self) {
        self.0[0].store(0, Relaxed);
    }
}

impl Board {
    pub fn create(path: &Path) -> io::Result<Self> {
        let mut file = File::create_new(path)?;
        // A sparse file on a full disk would fail later, with a signal.
        file.write_all(&vec![0; ROWS * ROW_WORDS * WORD])?;
        let board = Self(SharedWords::map(&file)?);
        let program = std::env::current_exe().unwrap_or_default();
        claim(&board.rows()[1], &program.file_name().unwrap_or_default().to_string_lossy());
        board.rows()[0][0].store(std::process::id().into(), Relaxed);
        Ok(board)
    }

    pub fn remains(path: &Path) -> Option<Remains> {
        let board = Self(SharedWords::map(&File::options().read(true).write(true).open(path).ok()?).ok()?);
        let [[process, launched, unreported, used, counts @ ..], program, kernels @ ..] = board.rows() else {
            return None;
        };
        let process = process.load(Relaxed) as u32;
        // A forked child may release more than it has made.
        let held = TYPES.iter().copied().zip(counts).map(|(name, count)| (name, count.load(Relaxed)));
        let has_used = |type_name| index_of(type_name).is_some_and(|index| used.load(Relaxed) >> index & 1 != 0);
        Some(Remains {
            process,
            program: name_in(program),
            has_ended: !os::is_alive(process),
            has_launched: launched.load(Relaxed) != 0,
            has_unreported_faults: unreported.load(Relaxed) as i64 > 0,
            has_used_queue: has_used("command queue"),
            has_used_program: has_used("program"),
            held: held.filter(|&(_, count)| count as i64 > 0).collect(),
            running: kernels.iter().map(name_in).filter(|name| !name.is_empty()).collect(),
        })
    }

    fn rows(&self) -> &[Row] {
        self.0.as_chunks().0
    }

    pub fn count_held(&self, type_name: &str, change: i64) {
        if let Some(index) = index_of(type_name) {
            self.rows()[0][3].fetch_or(1 << index, Relaxed);
            self.rows()[0][4 + index].fetch_add(change as u64, Relaxed);
        }
    }

    pub fn count_unreported(&self, change: i64) {
        self.rows()[0][2].fetch_add(change as u64, Relaxed);
    }

    pub fn announce(&self, kernel: &str) -> Option<Running<'_>> {
        self.rows()[0][1].store(1, Relaxed);
        self.rows()[2..].iter().find(|row| claim(row, kernel)).map(Running)
    }
}

fn index_of(type_name: &str) -> Option<usize> {
    TYPES.iter().position(|&name| name == type_name)
}

/// Writes as much of a name as fits, unless the row is taken.
fn claim(row: &Row, name: &str) -> bool {
    let pack = |bytes: &[u8]| bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
    let mut words = name.as_bytes().chunks(WORD).map(pack).chain([0]);
    let is_claimed = words.next().is_some_and(|first| row[0].compare_exchange(0, first, Relaxed, Relaxed).is_ok());
    if is_claimed {
        row[1..].iter().zip(words).for_each(|(place, word)| place.store(word, Relaxed));
    }
    is_claimed
}

fn name_in(row: &Row) -> String {
    let bytes = row.iter().flat_map(|word| word.load(Relaxed).to_le_bytes()).take_while(|&byte| byte != 0);
    String::from_utf8_lossy(&Vec::from_iter(bytes)).into()
}
