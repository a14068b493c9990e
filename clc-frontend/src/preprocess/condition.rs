//! Evaluates the expression of an `#if` or `#elif`, in 64-bit arithmetic.

use ferrocl_builtins::types::Scalar;

use super::{Limit, Preprocessor, Punctuator, Result};
use crate::literal::{self, Number};
use crate::source::Location;
use crate::token::{Symbols, Token, TokenKind};

impl Preprocessor<'_> {
    pub(super) fn evaluate_condition(&mut self, line: &[Token], directive: Location) -> Result<bool> {
        self.expansion.in_condition = true;
        let tokens = self.expand_list(line, directive)?;
        self.expansion.in_condition = false;
        let mut evaluator = Evaluator { tokens: &tokens, symbols: self.symbols, directive, nesting: 0 };
        let outcome = evaluator.expression(COMMA, true).and_then(|value| match evaluator.tokens {
            [] => Ok(value),
            _ => Err(evaluator.expected("an operator")),
        });
        match outcome {
            Ok(value) => Ok(value.bits != 0),
            Err(Failure::TooDeep) => Err(self.exceeded(Limit::MACRO_NESTING, directive)),
            Err(Failure::Malformed(location, message)) => self.error(location, message).map(|()| false),
        }
    }
}

#[derive(Clone, Copy)]
struct Value {
    bits: u64,
    unsigned: bool,
}

impl From<bool> for Value {
    fn from(truth: bool) -> Self {
        Self { bits: truth.into(), unsigned: false }
    }
}

enum Failure {
    TooDeep,
    Malformed(Location, String),
}

type Outcome = std::result::Result<Value, Failure>;

const COMMA: u8 = 1;
const CONDITIONAL: u8 = 2;
const UNARY: u8 = 13;

fn precedence(operator: Punctuator) -> Option<u8> {
    use Punctuator::*;
    Some(match operator {
        Comma => COMMA,
        Question => CONDITIONAL,
        PipePipe => 3,
        AmpersandAmpersand => 4,
        Pipe => 5,
        Caret => 6,
        Ampersand => 7,
        EqualEqual | BangEqual => 8,
        Less | Greater | LessEqual | GreaterEqual => 9,
        ShiftLeft | ShiftRight => 10,
        Plus | Minus => 11,
        Star | Slash | Percent => 12,
        _ => return None,
    })
}

struct Evaluator<'a> {
    tokens: &'a [Token],
    symbols: &'a Symbols,
    directive: Location,
    nesting: usize,
}

impl Evaluator<'_> {
    /// An expression of operators that bind at least as tightly as `weakest`. Only a `live` one can divide by zero.
    fn expression(&mut self, weakest: u8, live: bool) -> Outcome {
        self.nesting += 1;
        if !Limit::MACRO_NESTING.allows(self.nesting) {
            return Err(Failure::TooDeep);
        }
        let mut left = self.operand(live)?;
        while let [Token { kind: TokenKind::Punctuator(operator), location, .. }, ref rest @ ..] = *self.tokens
            && let Some(strength) = precedence(operator).filter(|&strength| strength >= weakest)
        {
            self.tokens = rest;
            let holds = left.bits != 0;
            left = match operator {
                Punctuator::Question => {
                    let then = self.expression(COMMA, live && holds)?;
                    self.expect(Punctuator::Colon)?;
                    let otherwise = self.expression(CONDITIONAL, live && !holds)?;
                    let unsigned = then.unsigned || otherwise.unsigned;
                    Value { bits: if holds { then.bits } else { otherwise.bits }, unsigned }
                }
                Punctuator::PipePipe => (holds | (self.expression(strength + 1, live && !holds)?.bits != 0)).into(),
                Punctuator::AmpersandAmpersand => {
                    (holds & (self.expression(strength + 1, live && holds)?.bits != 0)).into()
                }
                _ => {
                    let right = self.expression(strength + 1, live)?;
                    if live && right.bits == 0 && matches!(operator, Punctuator::Slash | Punctuator::Percent) {
                        return Err(Failure::Malformed(location, "division by zero in a condition".into()));
                    }
                    binary(operator, left, right)
                }
            };
        }
        self.nesting -= 1;
        Ok(left)
    }

    fn operand(&mut self, live: bool) -> Outcome {
        use Punctuator::{Bang, LeftParen, Minus, Plus, RightParen, Tilde};
        let Some((token, rest)) = self.tokens.split_first() else { return Err(self.expected("a value")) };
        let value = match token.kind {
            TokenKind::Punctuator(LeftParen) => {
                self.tokens = rest;
                let value = self.expression(COMMA, live)?;
                return self.expect(RightParen).map(|()| value);
            }
            TokenKind::Punctuator(operator @ (Plus | Minus | Tilde | Bang)) => {
                self.tokens = rest;
                let value = self.expression(UNARY, live)?;
                return Ok(match operator {
                    Minus => Value { bits: value.bits.wrapping_neg(), ..value },
                    Tilde => Value { bits: !value.bits, ..value },
                    Bang => (value.bits == 0).into(),
                    _ => value,
                });
            }
            TokenKind::Identifier(name) => Some((self.symbols.bytes(name) == b"true").into()),
            TokenKind::Number(text) => integer(self.symbols.name(text)),
            TokenKind::Character(text) => character(self.symbols.bytes(text)),
            _ => None,
        };
        let value = value.ok_or_else(|| self.expected("an integer"))?;
        self.tokens = rest;
        Ok(value)
    }

    fn expect(&mut self, punctuator: Punctuator) -> std::result::Result<(), Failure> {
        match self.tokens {
            [next, rest @ ..] if next.is(punctuator) => self.tokens = rest,
            _ => return Err(self.expected(&format!("`{}`", punctuator.spelling()))),
        }
        Ok(())
    }

    fn expected(&self, what: &str) -> Failure {
        match self.tokens.first() {
            Some(token) => {
                let found = String::from_utf8_lossy(token.kind.spelling(self.symbols));
                Failure::Malformed(token.location, format!("expected {what} in the condition, found `{found}`"))
            }
            None => Failure::Malformed(self.directive, format!("expected {what} at the end of the condition")),
        }
    }
}

fn binary(operator: Punctuator, left: Value, right: Value) -> Value {
    use Punctuator::*;
    let unsigned =
        if matches!(operator, ShiftLeft | ShiftRight) { left.unsigned } else { left.unsigned | right.unsigned };
    let [a, b] = [left, right].map(|value| if unsigned { i128::from(value.bits) } else { (value.bits as i64).into() });
    let result = match operator {
        EqualEqual => return (a == b).into(),
        BangEqual => return (a != b).into(),
        Less => return (a < b).into(),
        Greater => return (a > b).into(),
        LessEqual => return (a <= b).into(),
        GreaterEqual => return (a >= b).into(),
        Pipe => a | b,
        Caret => a ^ b,
        Ampersand => a & b,
        ShiftLeft => a << right.bits.min(64),
        ShiftRight => a >> right.bits.min(64),
        Plus => a + b,
        Minus => a - b,
        Star => a.wrapping_mul(b),
        Slash => a.checked_div(b).unwrap_or(0),
        Percent => a.checked_rem(b).unwrap_or(0),
        _ => return right,
    };
    Value { bits: result as u64, unsigned }
}

fn integer(text: &str) -> Option<Value> {
    let Number { bits, .. } = literal::number(text, Scalar::Double).ok().filter(|number| number.ty.is_integer())?;
    Some(Value { bits, unsigned: text.contains(['u', 'U']) || bits > i64::MAX as u64 })
}

fn character(spelling: &[u8]) -> Option<Value> {
    literal::character(spelling).ok().map(|number| Value { bits: number.bits as i32 as u64, unsigned: false })
}
