//! Names, and how blocks, values, ops and types are spelled in text and in errors.

use alloc::{string::String, vec::Vec};
use core::fmt::{self, Display, Write};

use cranelift_entity::EntityRef;

use super::{Block, Skeleton, Span, Value};
use crate::table::LeanVec;

/// A name with the span of its declaration, stored in its function.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) struct Symbol(pub(super) u32);

impl Symbol {
    pub(crate) const NONE: Self = Self(u32::MAX);

    #[inline]
    pub(crate) fn index(self) -> Option<usize> {
        (self != Self::NONE).then_some(self.0 as usize)
    }
}

#[derive(Clone, Default)]
pub(super) struct Symbols {
    text: String,
    /// Where each name ends in `text`, and its span.
    entries: LeanVec<(u32, Option<Span>)>,
}

impl Symbols {
    pub(super) fn clear(&mut self) {
        self.text.clear();
        self.entries.clear();
    }

    #[inline]
    pub(super) fn add(&mut self, name: &str, span: Option<Span>) -> Symbol {
        if name.is_empty() && span.is_none() {
            return Symbol::NONE;
        }
        self.push(name, span)
    }

    /// Past 4 GiB of names, which is far past a builder's limit, further ones are dropped.
    fn push(&mut self, name: &str, span: Option<Span>) -> Symbol {
        const FIRST_CAPACITY: usize = 512;
        let Ok(end) = u32::try_from(self.text.len() + name.len()) else {
            return Symbol::NONE;
        };
        if self.text.capacity() == 0 {
            self.text.reserve(FIRST_CAPACITY);
        }
        self.text.push_str(name);
        self.entries.push((end, span));
        Symbol(self.entries.len() as u32 - 1)
    }

    pub(super) fn text_len(&self) -> usize {
        self.text.len()
    }

    pub(super) fn take_exact(&mut self) -> Self {
        Self { text: self.text.as_str().into(), entries: self.entries.take_exact() }
    }

    #[inline]
    pub(super) fn name(&self, symbol: Symbol) -> &str {
        let index = symbol.0 as usize;
        let Some(&(end, _)) = self.entries.get(index) else {
            return "";
        };
        let start = index.checked_sub(1).map_or(0, |previous| self.entries[previous].0);
        &self.text[start as usize..end as usize]
    }

    pub(super) fn span(&self, symbol: Symbol) -> Option<Span> {
        self.entries.get(symbol.0 as usize)?.1
    }
}

/// The numbers that parsed text gave its blocks and values, by index.
///
/// Text may number sparsely, or define a number twice, while the tables stay dense. A function
/// that was built has none, and shows its indices.
#[derive(Clone)]
pub(crate) struct Numbering {
    blocks: Numbers,
    values: Numbers,
}

#[derive(Clone)]
struct Numbers {
    given: Vec<u32>,
    next_free: u64,
    /// If the given numbers leave few free ones above them, what is added later fills their gaps,
    /// so that text can hold its number. This then counts the free numbers below each, in order.
    crowded: Vec<u32>,
}

impl Numbers {
    fn new(given: Vec<u32>) -> Self {
        let largest = given.iter().copied().max();
        let (mut next_free, mut crowded) = (largest.map_or(0, |it| u64::from(it) + 1), Vec::new());
        if next_free > 1 << 31 {
            next_free = 0;
            crowded = given.clone();
            crowded.sort_unstable();
            crowded.dedup();
            (0..).zip(&mut crowded).for_each(|(taken, it)| *it -= taken);
        }
        Self { given, next_free, crowded }
    }

    #[inline]
    fn of(&self, index: usize) -> u64 {
        if let Some(&number) = self.given.get(index) {
            return number.into();
        }
        let rank = self.next_free + (index - self.given.len()) as u64;
        rank + self.crowded.partition_point(|&it| u64::from(it) <= rank) as u64
    }
}

impl Numbering {
    pub(crate) fn new(blocks: Vec<u32>, values: Vec<u32>) -> Self {
        Self { blocks: Numbers::new(blocks), values: Numbers::new(values) }
    }
}

impl Skeleton {
    #[track_caller]
    pub(crate) fn show_block(&self, block: Block) -> Numbered<'_> {
        let name = self.block_name(block).or(Some("block"));
        Numbered { sigil: "", name, number: self.block_number(block) }
    }

    #[track_caller]
    pub(crate) fn show_value(&self, value: Value) -> Numbered<'_> {
        Numbered { sigil: "%", name: self.value_name(value), number: self.value_number(value) }
    }

    pub(crate) fn symbol_span(&self, symbol: Symbol) -> Option<Span> {
        self.symbols.span(symbol)
    }

    pub(crate) fn block_number(&self, block: Block) -> u64 {
        let numbering = self.numbering.as_ref();
        numbering.map_or(block.index.into(), |it| it.blocks.of(block.index()))
    }

    pub(crate) fn value_number(&self, value: Value) -> u64 {
        let numbering = self.numbering.as_ref();
        numbering.map_or(value.index.into(), |it| it.values.of(value.index()))
    }

    /// Whether the function came from text, and so has passed none of the builder's checks.
    pub(crate) fn is_parsed(&self) -> bool {
        self.numbering.is_some()
    }
}

/// A block or a value, as text and errors spell it.
pub(crate) struct Numbered<'a> {
    sigil: &'static str,
    name: Option<&'a str>,
    number: u64,
}

impl Display for Numbered<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { sigil, name, number } = *self;
        match name {
            Some(name) => write!(f, "{sigil}{}.{number}", show_name(name)),
            None => write!(f, "{sigil}{number}"),
        }
    }
}

/// A name as it is if it is an identifier, and otherwise quoted.
fn show_name(name: &str) -> impl Display + '_ {
    fmt::from_fn(move |f| {
        let is_identifier = name.starts_with(begins_name) && name.chars().all(continues_name);
        if is_identifier { f.write_str(name) } else { write_quoted(name, f) }
    })
}

/// Whether an identifier may begin with `c`.
#[inline]
pub(crate) fn begins_name(c: char) -> bool {
    c.is_alphabetic() || c == '_'
}

/// Whether an identifier may go on with `c`. Persian and the Indic scripts spell words with joiners.
pub(crate) fn continues_name(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '\u{200c}' | '\u{200d}') || is_combining_mark(c)
}

/// `core` has a table of these, and shows it in one way only: `escape_debug` escapes such a mark on
/// its own, but not after another character.
fn is_combining_mark(c: char) -> bool {
    let pair = || String::from_iter(['a', c]);
    !c.is_ascii() && c.escape_debug().len() > 1 && pair().escape_debug().count() == 2
}

/// Writes `text` in double quotes, on one line. The escapes are part of the text form.
pub(crate) fn write_quoted(text: &str, f: &mut dyn Write) -> fmt::Result {
    f.write_char('"')?;
    for c in text.chars() {
        match c {
            '"' | '\\' => write!(f, "\\{c}")?,
            '\n' => f.write_str("\\n")?,
            '\t' => f.write_str("\\t")?,
            ' '..='~' => f.write_char(c)?,
            _ if c.is_alphanumeric() => f.write_char(c)?,
            _ => write!(f, "\\u{{{:x}}}", u32::from(c))?,
        }
    }
    f.write_char('"')
}
