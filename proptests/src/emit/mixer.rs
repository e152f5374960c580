//! A dialect whose ops hash their operands, so that any wrong value shows in the log.

use std::hash::{DefaultHasher, Hash, Hasher};

use sealant::Dialect;
use sealant::interpret::{Interrupt, Semantics};
use sealant::text::Parse;

#[derive(Clone, Copy)]
pub struct Mixer;

/// Every type may go where a `Word` is expected.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Type {
    Word,
    Odd,
    /// What most words are, so that guards on it mostly pass.
    Common,
}

/// Each takes any operands.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Op {
    /// Pure, and yields a `Word`.
    Mix,
    /// Pure, and yields an `Odd`.
    MixOdd,
    /// Logs its operands, and yields a `Word` that depends on the whole log.
    Log,
    /// Like `Log`, with two results.
    Pair,
    /// Like `Log`, but often throws its result.
    Risky,
}

impl Dialect for Mixer {
    type Op = Op;
    type Type = Type;

    fn check(&self, op: &Op, _: &[Type], results: &mut Vec<Type>) -> Result<(), String> {
        results.extend_from_slice(match op {
            Op::MixOdd => &[Type::Odd],
            Op::Pair => &[Type::Word; 2],
            Op::Mix | Op::Log | Op::Risky => &[Type::Word],
        });
        Ok(())
    }

    fn assignable(&self, _: Type, to: Type) -> bool {
        to == Type::Word
    }

    fn is_pure(&self, op: &Op) -> bool {
        matches!(op, Op::Mix | Op::MixOdd)
    }

    fn exception_type(&self) -> Option<Type> {
        Some(Type::Word)
    }

    fn may_throw(&self, op: &Op) -> bool {
        *op == Op::Risky
    }
}

impl Parse for Mixer {
    fn parse_op(&self, text: &str) -> Result<Op, String> {
        named(text, [Op::Mix, Op::MixOdd, Op::Log, Op::Pair, Op::Risky])
    }

    fn parse_type(&self, text: &str) -> Result<Type, String> {
        named(text, [Type::Word, Type::Odd, Type::Common])
    }
}

fn named<T: std::fmt::Debug>(text: &str, all: impl IntoIterator<Item = T>) -> Result<T, String> {
    let found = all.into_iter().find(|it| format!("{it:?}") == text);
    found.ok_or_else(|| format!("unknown name `{text}`"))
}

/// The meaning of [`Mixer`]. It traps once the log is full, which ends endless loops.
pub struct Log {
    pub entries: Vec<u64>,
    room: usize,
}

impl Log {
    pub fn with_room(room: usize) -> Self {
        let entries = Vec::new();
        Self { entries, room }
    }
}

impl Semantics for Log {
    type Dialect = Mixer;
    type Datum = u64;

    fn eval(&mut self, op: &Op, data: &[u64], out: &mut Vec<u64>) -> Result<(), Interrupt<u64>> {
        let mut word = hash((op, data));
        if !Mixer.is_pure(op) {
            if self.entries.len() == self.room {
                return Err(Interrupt::Trap("the log is full".into()));
            }
            word = hash((word, self.entries.last()));
            self.entries.push(word);
        }
        match op {
            Op::Risky if word.is_multiple_of(3) => return Err(Interrupt::Throw(word)),
            Op::MixOdd => out.push(word | 1),
            Op::Pair => out.extend([word, hash(word)]),
            Op::Mix | Op::Log | Op::Risky => out.push(word),
        }
        Ok(())
    }

    fn is_true(&self, word: &u64) -> Option<bool> {
        Some(word & 2 != 0)
    }

    fn case(&self, word: &u64) -> Option<i64> {
        Some((word % 5) as i64)
    }

    fn has_type(&self, word: &u64, ty: Type) -> Option<bool> {
        Some(match ty {
            Type::Word => true,
            Type::Odd => word % 2 == 1,
            Type::Common => !word.is_multiple_of(31),
        })
    }
}

pub fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
