//! How often each block of a program has run, in files that `ferrocl run` sums once the processes have ended.
//!
//! A program has two: its functions as JSON, and a mapped one with a counter for each of a block's two edges.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use ferrocl_ir::{Block, Function, Span};
use serde::{Deserialize, Serialize};

use super::Program;
use crate::os::{self, SharedWords};

const MAP_EXTENSION: &str = "functions";
const COUNTS_EXTENSION: &str = "counts";

pub(super) struct Counters {
    words: SharedWords,
    /// The index of each function's first block. A kernel's rewriting numbers the functions anew.
    first_blocks: HashMap<Key, usize>,
}

type Key = (String, Span, usize);

/// A function that may trap has two forms, which differ only in their parameters.
fn key_of(function: &Function) -> Key {
    (function.name.clone(), function.span, function.params.len())
}

/// A function that has lines. Files are indices into `paths`, and blocks into `counts`.
#[derive(Serialize, Deserialize)]
pub struct CoveredFunction {
    pub name: String,
    pub paths: BTreeMap<u32, String>,
    pub span: Span,
    /// Each line's file and number, with the blocks that have code of it.
    pub lines: Vec<(u32, u32, Vec<usize>)>,
    pub branches: Vec<(usize, Span)>,
    /// How often each block has been left by its first and by its second edge.
    pub counts: Vec<[u64; 2]>,
}

impl CoveredFunction {
    fn new(function: &Function, paths: &[Option<PathBuf>]) -> Self {
        let mut lines = BTreeMap::<_, Vec<usize>>::new();
        for (index, block) in function.blocks.values().enumerate() {
            for span in block.instructions.iter().map(|&it| function.values[it].span).filter(|span| span.line > 0) {
                let blocks = lines.entry((span.file, span.line)).or_default();
                blocks.extend((blocks.last() != Some(&index)).then_some(index));
            }
        }
        let files = lines.keys().map(|&(file, _)| file).chain([function.span.file]);
        let path_of = |file: u32| Some((file, paths.get(file as usize)?.as_ref()?.display().to_string()));
        let branches = function.notes.description.iter().flat_map(|description| &description.branches);
        // The linker empties the blocks that cannot be reached.
        let branches = branches.filter(|&&(block, _)| function.blocks[block].terminator.edges().len() == 2);
        Self {
            name: function.name.clone(),
            paths: files.filter_map(path_of).collect(),
            span: function.span,
            lines: lines.into_iter().map(|((file, line), blocks)| (file, line, blocks)).collect(),
            branches: branches.map(|&(block, span)| (block.as_u32() as usize, span)).collect(),
            counts: vec![[0; 2]; function.blocks.len()],
        }
    }

    /// Those of all programs that have been built with this folder.
    pub fn read_all(folder: &Path, mut visit: impl FnMut(Self)) -> io::Result<()> {
        for entry in fs::read_dir(folder)? {
            let map = entry?.path();
            if map.extension().is_none_or(|extension| extension != MAP_EXTENSION) {
                continue;
            }
            let counts = fs::read(map.with_extension(COUNTS_EXTENSION))?;
            let mut counts = counts.as_chunks().0.iter().copied().map(u64::from_ne_bytes);
            for mut function in serde_json::from_slice::<Vec<Self>>(&fs::read(map)?)? {
                function.counts.as_flattened_mut().iter_mut().for_each(|count| *count = counts.next().unwrap_or(0));
                visit(function);
            }
        }
        Ok(())
    }
}

impl Program {
    /// It is done at the build, so that kernels which are never launched show as that.
    pub(super) fn start_coverage(&self, folder: &Path) {
        let stem = folder.join(format!("{}-{}", os::thread_id(), os::now()));
        match self.create_counters(&stem) {
            Ok(counters) => _ = self.0.counters.set(counters),
            Err(cause) => {
                let message = format!("cannot record a program's coverage: {cause}");
                os::print_error(&message);
                self.device().hooks().announcer.iter().for_each(|announcer| announcer.announce_loss(&message));
            }
        }
    }

    fn create_counters(&self, stem: &Path) -> io::Result<Counters> {
        let paths = self.device().dump().map(|dump| self.source_paths(dump)).unwrap_or_default();
        if self.source_files().iter().zip(paths).any(|(file, path)| path.is_none() && !file.text.is_empty()) {
            return Err(io::Error::other("its source cannot be written to the folder of FERROCL_DUMP"));
        }
        let (mut functions, mut first_blocks, mut blocks) = (Vec::new(), HashMap::new(), 0);
        for function in self.module().functions.values().filter(|function| function.span.line > 0) {
            functions.push(CoveredFunction::new(function, paths));
            first_blocks.insert(key_of(function), blocks);
            blocks += function.blocks.len();
        }
        // Written, and not only sized, since a full disk would otherwise show as a signal.
        let counts = stem.with_extension(COUNTS_EXTENSION);
        fs::write(&counts, vec![0; blocks.max(1) * size_of::<[u64; 2]>()])?;
        let words = SharedWords::map(&File::options().read(true).write(true).open(counts)?)?;
        fs::write(stem, serde_json::to_vec(&functions)?)?;
        fs::rename(stem, stem.with_extension(MAP_EXTENSION))?;
        Ok(Counters { words, first_blocks })
    }

    /// Adds to how often a block has been left by each of its edges.
    pub(crate) fn count_block(&self, function: &Function, block: Block, counts: [u64; 2]) {
        if let Some(Counters { words, first_blocks }) = self.0.counters.get()
            && let Some(first) = first_blocks.get(&key_of(function))
            && let Some(counters) = words.as_chunks::<2>().0.get(first + block.as_u32() as usize)
        {
            let add = |(counter, count): (&AtomicU64, u64)| _ = counter.fetch_add(count, Ordering::Relaxed);
            counters.iter().zip(counts).for_each(add);
        }
    }
}
