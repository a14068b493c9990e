//! What the pragmas say at each place. They may stand between any two tokens, so they stay out of the grammar.

use ferrocl_ir::Unroll;

use super::tree::TokenId;
use crate::token::{Symbols, Token, TokenKind};

/// A setting, with the places from which it changes.
#[derive(Default)]
struct Timeline<T>(Vec<(TokenId, T)>);

impl<T: Copy + Default + PartialEq> Timeline<T> {
    fn at(&self, place: TokenId) -> T {
        let changes = &self.0[..self.0.partition_point(|&(from, _)| from <= place)];
        changes.last().map(|&(_, value)| value).unwrap_or_default()
    }

    fn latest(&self) -> T {
        self.0.last().map(|&(_, value)| value).unwrap_or_default()
    }

    fn set(&mut self, from: TokenId, value: T) {
        if value != self.latest() {
            self.0.push((from, value));
        }
    }
}

/// The word after an option's name, in a list such as `vectorize(enable) unroll(full)`.
fn setting_of<'a>(name: &str, words: &[&'a str]) -> Option<&'a str> {
    words.iter().copied().skip_while(|&word| word != name).nth(1)
}

#[derive(Default)]
pub struct Pragmas {
    contraction_is_off: Timeline<bool>,
    /// The setting outside each open block.
    outer_contraction: Vec<bool>,
    packing: Timeline<Option<u32>>,
    pushed_packing: Vec<Option<u32>>,
    unrolling: Timeline<Unroll>,
}

impl Pragmas {
    /// Whether `FP_CONTRACT` is on.
    pub fn may_contract(&self, at: TokenId) -> bool {
        !self.contraction_is_off.at(at)
    }

    /// The greatest alignment that `#pragma pack` leaves a member.
    pub fn packing(&self, at: TokenId) -> Option<u32> {
        self.packing.at(at)
    }

    /// What is asked of the loop that starts here.
    pub fn unrolling(&self, at: TokenId) -> Unroll {
        self.unrolling.at(at)
    }

    pub(super) fn open_block(&mut self) {
        self.outer_contraction.push(self.contraction_is_off.latest());
    }

    pub(super) fn close_block(&mut self, next: TokenId) {
        if let Some(is_off) = self.outer_contraction.pop() {
            self.contraction_is_off.set(next, is_off);
        }
    }

    /// Takes in a pragma, which the token `next` follows. One that makes no sense is ignored.
    pub(super) fn read(&mut self, tokens: &[Token], symbols: &Symbols, next: TokenId) {
        let word = |token: &Token| match token.kind {
            TokenKind::Identifier(symbol) | TokenKind::Number(symbol) => Some(symbols.name(symbol)),
            _ => None,
        };
        let words: Vec<&str> = tokens.iter().filter_map(word).collect();
        match words[..] {
            ["OPENCL" | "STDC", "FP_CONTRACT", setting] => self.contraction_is_off.set(next, setting == "OFF"),
            ["clang", "fp", ref options @ ..] => {
                if let Some(setting) = setting_of("contract", options) {
                    self.contraction_is_off.set(next, setting == "off");
                }
            }
            ["clang", "loop", ref options @ ..] => {
                match setting_of("unroll", options).or(setting_of("unroll_count", options)) {
                    Some("disable" | "1") => self.unroll(next, Unroll::Never),
                    Some(_) => self.unroll(next, Unroll::Wanted),
                    None => {}
                }
            }
            ["nounroll"] | ["unroll", "1"] | ["GCC", "unroll", "0" | "1"] => self.unroll(next, Unroll::Never),
            ["unroll", ..] | ["GCC", "unroll", ..] => self.unroll(next, Unroll::Wanted),
            ["pack"] => self.packing.set(next, None),
            ["pack", ref arguments @ ..] => arguments.iter().for_each(|argument| self.pack(argument, next)),
            _ => {}
        }
    }

    fn unroll(&mut self, next: TokenId, unroll: Unroll) {
        self.unrolling.set(next, unroll);
        self.unrolling.set(TokenId(next.0 + 1), Unroll::Auto);
    }

    fn pack(&mut self, argument: &str, next: TokenId) {
        match (argument, argument.parse::<u32>()) {
            ("push", _) => self.pushed_packing.push(self.packing.latest()),
            ("pop", _) => self.packing.set(next, self.pushed_packing.pop().flatten()),
            (_, Ok(alignment)) => self.packing.set(next, alignment.is_power_of_two().then_some(alignment)),
            _ => {}
        }
    }
}
