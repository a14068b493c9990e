//! Source text with marks on the parts that can be simplified, and the search for a smallest failing text.
//!
//! A part is written `⟦fallback¦text⟧`. It may be replaced by its fallback, or by one of its own parts that has the
//! same fallback. The generator places the marks so that neither brings a race or an endless loop: at worst the
//! result does not compile.

use std::ops::Range;

const OPEN: char = '⟦';
const MIDDLE: char = '¦';
const CLOSE: char = '⟧';
/// The fallback of a part that gives way to none of its own.
const SEALED: &str = "\n";

pub fn replaceable(fallback: &str, text: &str) -> String {
    format!("{OPEN}{fallback}{MIDDLE}{text}{CLOSE}")
}

/// Lines that may be removed, or give way to lines within them.
pub fn removable(text: &str) -> String {
    replaceable("", &format!("{text}\n"))
}

/// Lines that may be removed, but whose parts must stay within them.
pub fn sealed(text: &str) -> String {
    replaceable(SEALED, &format!("{text}\n"))
}

/// The draft without its marks, and indented.
pub fn source(draft: &str) -> String {
    let text: String =
        draft.split(OPEN).map(|piece| piece.split_once(MIDDLE).map_or(piece, |(_, text)| text)).collect();
    let mut depth = 0;
    let indent = |line: &str| {
        let indentation = "    ".repeat(depth - usize::from(line.starts_with('}')));
        depth = depth + line.matches('{').count() - line.matches('}').count();
        format!("{indentation}{line}\n")
    };
    text.replace(CLOSE, "").lines().filter(|line| !line.is_empty()).map(indent).collect()
}

struct Part<'d> {
    whole: Range<usize>,
    fallback: &'d str,
    parent: Option<usize>,
}

/// The parts in the order that they open.
fn parts(draft: &str) -> Vec<Part<'_>> {
    let (mut parts, mut open) = (Vec::<Part>::new(), Vec::new());
    for (at, mark) in draft.match_indices([OPEN, CLOSE]) {
        let after = at + mark.len();
        if mark.starts_with(OPEN) {
            let fallback = draft[after..].split(MIDDLE).next().unwrap_or_default();
            parts.push(Part { whole: at..at, fallback, parent: open.last().copied() });
            open.push(parts.len() - 1);
        } else if let Some(index) = open.pop() {
            parts[index].whole.end = after;
        }
    }
    parts
}

/// The drafts in which one part is simpler, or `None` if there is no such part.
fn simplifications(draft: &str, index: usize) -> Option<Vec<String>> {
    let parts = parts(draft);
    let Part { whole, fallback, .. } = parts.get(index)?;
    let alike =
        parts.iter().filter(|part| part.parent == Some(index) && part.fallback == *fallback && *fallback != SEALED);
    // Outside its loop, a jump would leave another one.
    let movable = |text: &&str| !text.contains("break") && !text.contains("continue");
    let replacements = [*fallback].into_iter().chain(alike.map(|part| &draft[part.whole.clone()]).filter(movable));
    Some(replacements.map(|text| [&draft[..whole.start], text, &draft[whole.end..]].concat()).collect())
}

/// Simplifies a draft for as long as its source still fails, and returns that source.
pub fn shrink(mut draft: String, mut fails: impl FnMut(&str) -> bool) -> String {
    loop {
        let (before, mut index) = (draft.len(), 0);
        while let Some(candidates) = simplifications(&draft, index) {
            match candidates.into_iter().find(|candidate| fails(&source(candidate))) {
                Some(simpler) => draft = simpler,
                None => index += 1,
            }
        }
        if draft.len() == before {
            return source(&draft);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_the_failure_needs_is_left() {
        let sum = replaceable("1", &format!("({} + {})", replaceable("1", "a"), replaceable("1", "fault")));
        let inner = removable("y++;") + &removable(&format!("x = {sum} * {};", replaceable("1", "b")));
        let draft = removable("z++;") + &removable(&format!("if (c) {{\n{inner}}}"));
        assert_eq!(source(&draft), "z++;\nif (c) {\n    y++;\n    x = (a + fault) * b;\n}\n");
        assert_eq!(shrink(draft, |source| source.contains("fault")), "x = fault * 1;\n");
    }

    #[test]
    fn nothing_leaves_a_sealed_part() {
        let draft = sealed(&format!("wait;\n{}wait;", sealed("fault;")));
        assert_eq!(shrink(draft, |source| source.contains("fault")), "wait;\nfault;\nwait;\n");
    }
}
