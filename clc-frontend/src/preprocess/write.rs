//! Writes preprocessed tokens back as source, for program binaries to keep.

use super::PREPROCESSED_MARK;
use super::directives::quote;
use crate::source::SourceMap;
use crate::token::{Symbols, Token, TokenKind};

/// The longest gap that is bridged with blank lines and not with a `#line` directive.
const BLANK_LINES: u32 = 8;

/// Source that preprocesses to the same tokens, on the same lines of the same files, whatever the options, the device
/// and the macros that a later release predefines.
pub fn write_source(tokens: &[Token], sources: &SourceMap, symbols: &Symbols) -> Vec<u8> {
    let mut text = Vec::with_capacity(tokens.len() * 5);
    text.extend(PREPROCESSED_MARK.as_bytes());
    let (mut file, mut line) = (None, 0);
    let mut in_pragma = false;
    for token in tokens {
        if token.kind == TokenKind::Pragma && text.last() != Some(&b'\n') {
            text.push(b'\n');
            line += 1;
        }
        if !in_pragma && let Some(position) = sources.position(token.location) {
            let same_file = file == Some(position.file);
            match u64::from(position.line).checked_sub(line) {
                Some(gap) if same_file && gap <= BLANK_LINES.into() => text.extend((0..gap).map(|_| b'\n')),
                _ => {
                    text.extend(format!("\n#line {} ", position.line).as_bytes());
                    if !same_file {
                        text.extend(quote(position.file));
                    }
                    text.push(b'\n');
                }
            }
            (file, line) = (Some(position.file), position.line.into());
        }
        if token.kind == TokenKind::PragmaEnd {
            in_pragma = false;
            text.push(b'\n');
            line += 1;
        } else {
            in_pragma |= token.kind == TokenKind::Pragma;
            text.extend_from_slice(token.kind.spelling(symbols));
            text.push(b' ');
        }
    }
    text
}
