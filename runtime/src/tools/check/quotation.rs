//! Whether an excerpt quotes a line of which only the preprocessed form is at hand, or quotes it in that form.
//!
//! A client with a cache builds from source once and from a binary afterwards, and one suppression must serve both.

use crate::object::{Expansion, REACH};

/// A shorter excerpt cannot have been cut from a longer line. It is less than the reach, since excerpts are trimmed.
const MIN_CUT_LENGTH: usize = REACH * 9 / 10;

enum Part<'a> {
    Token(&'a str),
    /// What a macro has become, or what was cut off.
    Anything,
}

/// Unless the line is known by its number too, an excerpt that is nothing but macros and marks could be any line.
pub(super) fn quotes(excerpt: &str, expansion: &Expansion, is_numbered: bool) -> bool {
    let (quoted, line) = (tokens(excerpt), tokens(&expansion.line));
    let is_macro =
        |token: &str| is_name(token) && expansion.names_in_binary.as_ref().is_some_and(|names| !names.contains(token));
    let has_own_name = parts(&quoted, is_macro).iter().any(|part| matches!(part, Part::Token(token) if is_name(token)));
    match &quoted[..] {
        _ if quoted == line => true,
        _ if !is_numbered && !has_own_name => false,
        // The cuts may go through tokens.
        [_, inner @ .., _] if excerpt.len() >= MIN_CUT_LENGTH => {
            matches([Part::Anything].into_iter().chain(parts(inner, is_macro)).chain([Part::Anything]), &line)
        }
        whole => matches(parts(whole, is_macro), &line),
    }
}

fn is_name(token: &str) -> bool {
    token.starts_with(|first: char| first.is_alphabetic() || first == '_')
}

/// Words and single marks, without white space and comments.
fn tokens(mut text: &str) -> Vec<&str> {
    let is_in_word = |character: char| character.is_alphanumeric() || character == '_';
    let mut tokens = Vec::new();
    loop {
        text = text.trim_start();
        let Some(first) = text.chars().next().filter(|_| !text.starts_with("//")) else { return tokens };
        if let Some(comment) = text.strip_prefix("/*") {
            text = comment.split_once("*/").map_or("", |(_, rest)| rest);
        } else if let Some(rest) = text.strip_prefix("*/") {
            tokens.clear();
            text = rest;
        } else {
            let length = text.find(|character| !is_in_word(character)).unwrap_or(text.len()).max(first.len_utf8());
            tokens.push(&text[..length]);
            text = &text[length..];
        }
    }
}

/// Each macro, with its arguments, stands for anything.
fn parts<'a>(tokens: &[&'a str], is_macro: impl Fn(&str) -> bool) -> Vec<Part<'a>> {
    let (mut parts, mut depth) = (Vec::new(), 0);
    for &token in tokens {
        match token {
            "(" if depth > 0 || matches!(parts.last(), Some(Part::Anything)) => depth += 1,
            ")" if depth > 0 => depth -= 1,
            _ if depth > 0 => {}
            _ if is_macro(token) => parts.push(Part::Anything),
            _ => parts.push(Part::Token(token)),
        }
    }
    parts
}

fn matches<'a>(parts: impl IntoIterator<Item = Part<'a>>, line: &[&str]) -> bool {
    // Where in the line the parts so far can end, in ascending order.
    let mut ends = vec![0];
    for part in parts {
        ends = match (part, ends.first()) {
            (_, None) => return false,
            (Part::Anything, Some(&earliest)) => (earliest..=line.len()).collect(),
            (Part::Token(token), _) => {
                ends.iter().filter(|&&end| line.get(end) == Some(&token)).map(|end| end + 1).collect()
            }
        };
    }
    ends.last() == Some(&line.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_macros_comments_and_spaces_may_differ() {
        let line = "a [ 0 ] += a [ ( i * 8 ) ] ;";
        let names = Some(["a", "i", "j"].map(String::from).into());
        let from_binary = Expansion { line: line.into(), names_in_binary: names };
        let from_source = Expansion { line: line.into(), names_in_binary: None };
        for (excerpt, expected) in [
            (line, [true, true]),
            ("end. */ a[0] += /* far */ a[(i * 8)]; // past it", [true, true]),
            ("a[0] += a[(i * STEP)];", [true, false]),
            ("a[0] += AT(a, f(i));", [true, false]),
            ("a[0] += a[(j * STEP)];", [false, false]),
            ("a[1] += AT(a, i);", [false, false]),
            ("a[0]", [false, false]),
        ] {
            assert_eq!([&from_binary, &from_source].map(|line| quotes(excerpt, line, false)), expected, "{excerpt}");
        }
        assert_eq!([false, true].map(|is_numbered| quotes("STEP(i);", &from_binary, is_numbered)), [false, true]);
    }

    #[test]
    fn an_excerpt_of_a_long_line_is_a_part_of_it() {
        let expansion = Expansion { line: "first = second ; ".repeat(40), names_in_binary: None };
        assert!(quotes(&"first=second;".repeat(10)[2..125], &expansion, false));
        assert!(!quotes(&"second=first;".repeat(10)[2..125], &expansion, false));
    }
}
