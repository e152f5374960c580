//! Writing names, numbers, ops and types.
//!
//! They gather in a buffer, since a call of a `Formatter` costs more than most words do. Numbers
//! are written here too: leaving them to `fmt` takes 38% more instructions to print SQLite.

use alloc::{string::String, vec::Vec};
use core::fmt::{self, Formatter, Write, from_fn};

use super::spelling::{self, Phrase};
use crate::ir::{AnyTerms, OpId, Ty, write_quoted};

/// How many bytes may gather before they are passed on.
const FULL: usize = 8192;
/// How many types keep their spelling. Most functions use only a few.
const KNOWN_TYPES: usize = 16;

pub(super) struct Words<'a> {
    terms: &'a dyn AnyTerms,
    text: Text,
    /// Types that were written lately, and where their spellings stand in `spellings`.
    known_types: Vec<(Ty, usize, usize)>,
    spellings: Vec<u8>,
    /// An error of the dialect's, which the next flush returns.
    outcome: fmt::Result,
}

/// UTF-8, as bytes so that digits can be added cheaply.
struct Text(Vec<u8>);

impl Text {
    fn since(&self, start: usize) -> &str {
        str::from_utf8(&self.0[start..]).expect("only whole strings are added")
    }
}

impl Write for Text {
    #[inline]
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.extend_from_slice(text.as_bytes());
        Ok(())
    }
}

impl<'a> Words<'a> {
    pub(super) fn new(terms: &'a dyn AnyTerms) -> Self {
        Self {
            terms,
            text: Text(Vec::new()),
            known_types: Vec::new(),
            spellings: Vec::new(),
            outcome: Ok(()),
        }
    }

    pub(super) fn reserve_for(&mut self, line_count: usize) {
        const LONG_LINE: usize = 128;
        let lines = line_count.min(FULL / LONG_LINE) + 1;
        self.text.0.reserve(lines * LONG_LINE);
    }

    pub(super) fn flush(&mut self, f: &mut Formatter<'_>) -> fmt::Result {
        self.outcome?;
        f.write_str(self.text.since(0))?;
        self.text.0.clear();
        Ok(())
    }

    #[inline]
    pub(super) fn flush_if_full(&mut self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.text.0.len() < FULL { Ok(()) } else { self.flush(f) }
    }

    #[inline(always)]
    pub(super) fn push(&mut self, text: &str) {
        self.text.0.extend_from_slice(text.as_bytes());
    }

    #[inline]
    pub(super) fn number(&mut self, mut number: u64) {
        // Copying a fixed number of bytes is far cheaper than copying a variable number. So all
        // eight are copied, and the excess is cut off afterwards.
        const GROUP: u64 = 100_000_000;
        if number >= GROUP {
            return self.display(number);
        }
        let (mut digits, mut len) = (0_u64, 0);
        while len == 0 || number > 0 {
            digits = digits << 8 | (u64::from(b'0') + number % 10);
            number /= 10;
            len += 1;
        }
        let end = self.text.0.len() + len;
        self.text.0.extend_from_slice(&digits.to_le_bytes());
        self.text.0.truncate(end);
    }

    #[inline(never)]
    pub(super) fn display(&mut self, shown: impl fmt::Display) {
        self.outcome = self.outcome.and(write!(self.text, "{shown}"));
    }

    /// A name as it is if it is an identifier, and otherwise quoted.
    pub(super) fn name(&mut self, name: &str) {
        if !name.is_empty() && spelling::identifier(name).len() == name.len() {
            self.push(name);
        } else {
            self.quoted(name);
        }
    }

    #[inline]
    pub(super) fn op(&mut self, op: OpId) {
        let terms = self.terms;
        self.phrase(Phrase::Op, from_fn(|f| terms.fmt_op(op, f)));
    }

    #[inline]
    pub(super) fn ty(&mut self, ty: Ty) {
        match self.known_types.iter().find(|known| known.0 == ty) {
            Some(&(_, start, end)) => self.text.0.extend_from_slice(&self.spellings[start..end]),
            None => self.new_type(ty),
        }
    }

    pub(super) fn has_named_a_type(&self) -> bool {
        !self.known_types.is_empty()
    }

    pub(super) fn types(&mut self, types: &[Ty]) {
        for (position, &ty) in types.iter().enumerate() {
            self.comma_unless_first(position);
            self.ty(ty);
        }
    }

    /// ` -> int, bool`, or nothing.
    pub(super) fn returns(&mut self, types: &[Ty]) {
        if !types.is_empty() {
            self.push(" -> ");
            self.types(types);
        }
    }

    #[inline]
    pub(super) fn comma_unless_first(&mut self, position: usize) {
        if position > 0 {
            self.push(", ");
        }
    }

    fn new_type(&mut self, ty: Ty) {
        if self.known_types.len() == KNOWN_TYPES {
            self.known_types.clear();
            self.spellings.clear();
        }
        let (terms, written, start) = (self.terms, self.text.0.len(), self.spellings.len());
        self.phrase(Phrase::Type, from_fn(|f| terms.fmt_type(ty, f)));
        self.spellings.extend_from_slice(&self.text.0[written..]);
        self.known_types.push((ty, start, self.spellings.len()));
    }

    /// A dialect's text, quoted if it could be misread.
    #[inline]
    fn phrase(&mut self, phrase: Phrase, text: impl fmt::Display) {
        let start = self.text.0.len();
        self.display(text);
        if !phrase.is_plain(&self.text.0[start..]) {
            self.quote_if_unsafe(phrase, start);
        }
    }

    fn quote_if_unsafe(&mut self, phrase: Phrase, start: usize) {
        let written = self.text.since(start);
        if !phrase.is_safe_unquoted(written) {
            let written = String::from(written);
            self.text.0.truncate(start);
            self.quoted(&written);
        }
    }

    fn quoted(&mut self, text: &str) {
        let may_need_escape = |byte| !matches!(byte, b' '..=b'~') | matches!(byte, b'"' | b'\\');
        if spelling::find_byte(text, may_need_escape) < text.len() {
            self.outcome = self.outcome.and(write_quoted(text, &mut self.text));
        } else {
            self.push("\"");
            self.push(text);
            self.push("\"");
        }
    }
}
