//! Reading the words of one line, and saying where it goes wrong.

use alloc::{borrow::Cow, boxed::Box, format, string::String};
use core::fmt::{self, Display};

use super::spelling::{self, Phrase, is_blank, skip_blanks};
use crate::ir::Span;

/// Why a text is not in the text form, and where.
#[derive(Clone, PartialEq, Eq)]
pub struct ParseError {
    /// The line, from 1.
    pub line: usize,
    /// The character within the line, from 1.
    pub column: usize,
    /// The cause.
    pub message: String,
}

/// `line:column: message`, ready to follow a file's name and a colon.
impl Display for ParseError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: {}", self.line, self.column, self.message)
    }
}

impl fmt::Debug for ParseError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}

impl core::error::Error for ParseError {}

/// The error is boxed to keep the results of the many small steps small.
pub(super) type Parsed<T> = Result<T, Box<ParseError>>;

/// How a block or a value is written. Its number identifies it.
#[derive(Clone)]
pub(super) struct Spelled<'a> {
    pub(super) name: Cow<'a, str>,
    pub(super) number: u32,
    pub(super) place: Cursor<'a>,
}

/// A place in a line. It never stands before a blank.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    /// The whole text, from which an error counts its line and column.
    text: &'a &'a str,
    /// What is left of the line.
    rest: &'a str,
}

impl<'a> Cursor<'a> {
    /// The start of `line`, which is a slice of `text`.
    #[inline]
    pub(super) fn new(text: &'a &'a str, line: &'a str) -> Self {
        let rest = skip_blanks(line);
        Self { text, rest }
    }

    /// The line and the column, from 1.
    pub(super) fn position(&self) -> (usize, usize) {
        let before = &self.text[..self.rest.as_ptr().addr() - self.text.as_ptr().addr()];
        let (above, line) = before.split_at(before.rfind(['\n', '\r']).map_or(0, |it| it + 1));
        let breaks = above.matches(['\n', '\r']).count() - above.matches("\r\n").count();
        (breaks + 1, line.chars().count() + 1)
    }

    #[cold]
    pub(super) fn error(&self, message: impl Into<String>) -> Box<ParseError> {
        let (line, column) = self.position();
        Box::new(ParseError { line, column, message: with_all_visible(&message.into()) })
    }

    #[cold]
    pub(super) fn expected(&self, what: impl Display) -> Box<ParseError> {
        const LONGEST_SHOWN: usize = 24;
        if self.is_at_end() {
            return self.error(format!("expected {what}, but the line ends"));
        }
        let word = self.rest.chars().take_while(|&c| !is_blank(c)).take(LONGEST_SHOWN);
        let found: String = word.collect();
        self.error(format!("expected {what}, but found `{found}`"))
    }

    #[inline]
    pub(super) fn is_at_end(&self) -> bool {
        self.rest.is_empty() || self.is_at(";")
    }

    #[inline(always)]
    pub(super) fn is_at(&self, symbol: &str) -> bool {
        self.rest.starts_with(symbol)
    }

    #[inline]
    pub(super) fn is_at_block(&self) -> bool {
        spelling::is_block(self.rest)
    }

    #[inline]
    pub(super) fn expect_end(&self) -> Parsed<()> {
        if self.is_at_end() { Ok(()) } else { Err(self.expected("the end of the line")) }
    }

    #[inline(always)]
    pub(super) fn eat(&mut self, symbol: &str) -> bool {
        let is_next = self.is_at(symbol);
        if is_next {
            self.advance(symbol.len());
        }
        is_next
    }

    #[inline(always)]
    pub(super) fn expect(&mut self, symbol: &str) -> Parsed<()> {
        if self.eat(symbol) { Ok(()) } else { Err(self.expected(format_args!("`{symbol}`"))) }
    }

    #[inline(always)]
    pub(super) fn eat_keyword(&mut self, keyword: &str) -> bool {
        self.is_at(keyword)
            && spelling::identifier(self.rest) == keyword
            && !self.is_at_block()
            && self.eat(keyword)
    }

    pub(super) fn expect_keyword(&mut self, keyword: &str) -> Parsed<()> {
        if self.eat_keyword(keyword) {
            Ok(())
        } else {
            Err(self.expected(format_args!("`{keyword}`")))
        }
    }

    #[inline]
    pub(super) fn number<T: TryFrom<i128>>(&mut self) -> Parsed<T> {
        let sign = usize::from(self.is_at("-"));
        let (mut end, mut magnitude) = (sign, 0_u64);
        while let Some(digit @ b'0'..=b'9') = self.rest.as_bytes().get(end) {
            magnitude = magnitude.saturating_mul(10).saturating_add((digit - b'0').into());
            end += 1;
        }
        if end == sign {
            return Err(self.expected("a number"));
        }
        let number = i128::from(magnitude) * if sign == 1 { -1 } else { 1 };
        let Ok(number) = T::try_from(number) else {
            let ty = core::any::type_name::<T>();
            return Err(self.error(format!("the number must fit in {ty}")));
        };
        self.advance(end);
        Ok(number)
    }

    /// Reads a span, such as `#10..14`, if one comes next.
    #[inline]
    pub(super) fn span(&mut self) -> Parsed<Option<Span>> {
        if !self.is_at("#") || self.is_at("#in") {
            return Ok(None);
        }
        self.advance(1);
        let start = self.number()?;
        self.expect("..")?;
        Ok(Some(Span { start, end: self.number()? }))
    }

    /// Reads a function's name, such as `@name`.
    pub(super) fn function_name(&mut self) -> Parsed<Cow<'a, str>> {
        self.expect("@")?;
        self.name()
    }

    /// Reads a value, such as `%7` or `%name.7`.
    #[inline]
    pub(super) fn value(&mut self) -> Parsed<Spelled<'a>> {
        let place = *self;
        if !self.eat("%") {
            return Err(self.expected("a value, such as `%1`"));
        }
        if self.rest.starts_with(|c: char| c.is_ascii_digit()) {
            return Ok(Spelled { name: Cow::Borrowed(""), number: self.number()?, place });
        }
        if !self.is_at_block() {
            return Err(place.expected("a numbered value, such as `%1` or `%x.1`"));
        }
        self.numbered_name(place)
    }

    /// Reads a block, such as `name.7`.
    pub(super) fn block(&mut self) -> Parsed<Spelled<'a>> {
        self.numbered("a numbered block, such as `exit.1`")
    }

    /// `name.7`, which an error calls `what`.
    pub(super) fn numbered(&mut self, what: &str) -> Parsed<Spelled<'a>> {
        if !self.is_at_block() {
            return Err(self.expected(what));
        }
        self.numbered_name(*self)
    }

    /// An op or a type, quoted or not, as `read` understands it.
    pub(super) fn phrase<T>(
        &mut self,
        phrase: Phrase,
        read: impl FnOnce(&str) -> Result<T, String>,
    ) -> Parsed<T> {
        let (place, what) = (*self, if phrase == Phrase::Op { "an op" } else { "a type" });
        let text = if self.is_at("\"") {
            self.string()?
        } else {
            match phrase.prefix(self.rest) {
                "" => return Err(self.expected(what)),
                bare => {
                    self.advance(bare.len());
                    spelling::squeeze_blanks(bare)
                }
            }
        };
        read(&text).map_err(|reason| place.error(format!("cannot read {what} here: {reason}")))
    }

    /// One or more items with commas between them.
    pub(super) fn list(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<()>) -> Parsed<()> {
        item(self)?;
        while self.eat(",") {
            item(self)?;
        }
        Ok(())
    }

    /// Any number of items in parentheses.
    pub(super) fn tuple(&mut self, item: impl FnMut(&mut Self) -> Parsed<()>) -> Parsed<()> {
        self.expect("(")?;
        if !self.is_at(")") {
            self.list(item)?;
        }
        if self.eat(")") { Ok(()) } else { Err(self.expected("`,` or `)`")) }
    }

    fn numbered_name(&mut self, place: Self) -> Parsed<Spelled<'a>> {
        let name = self.name()?;
        self.expect(".")?;
        Ok(Spelled { name, number: self.number()?, place })
    }

    fn name(&mut self) -> Parsed<Cow<'a, str>> {
        match spelling::identifier(self.rest) {
            "" if self.is_at("\"") => self.string(),
            "" => Err(self.expected("a name")),
            name => {
                self.advance(name.len());
                Ok(name.into())
            }
        }
    }

    fn string(&mut self) -> Parsed<Cow<'a, str>> {
        if let Some(content) = spelling::string_without_escapes(self.rest) {
            self.advance(content.len() + 2);
            return Ok(Cow::Borrowed(content));
        }
        let (mut text, mut rest) = (String::new(), &self.rest[1..]);
        while let Some(at) = rest.find(['"', '\\']) {
            text.push_str(&rest[..at]);
            let (mark, after) = (Self { rest: &rest[at..], ..*self }, &rest[at + 1..]);
            if mark.is_at("\"") {
                self.advance(self.rest.len() - after.len());
                return Ok(Cow::Owned(text));
            }
            let Some((c, after)) = unescape(after) else {
                return Err(mark.expected(r#"one of the escapes \" \\ \n \t \u{…}"#));
            };
            text.push(c);
            rest = after;
        }
        Err(self.error("the line ends before this string does"))
    }

    #[inline]
    fn advance(&mut self, mut len: usize) {
        while self.rest.as_bytes().get(len).is_some_and(|&it| is_blank(it.into())) {
            len += 1;
        }
        self.rest = &self.rest[len..];
    }
}

/// Decodes the escape that follows a backslash. Returns its character and the rest of the text.
fn unescape(text: &str) -> Option<(char, &str)> {
    if let Some(code) = text.strip_prefix("u{") {
        let (digits, rest) = code.split_once('}')?;
        return Some((char::from_u32(u32::from_str_radix(digits, 16).ok()?)?, rest));
    }
    let c = match text.chars().next()? {
        'n' => '\n',
        't' => '\t',
        c @ ('"' | '\\') => c,
        _ => return None,
    };
    Some((c, &text[1..]))
}

/// `text` with escapes for characters that a terminal would hide or obey.
fn with_all_visible(text: &str) -> String {
    let mut visible = String::new();
    for c in text.chars() {
        match c {
            ' '..='~' => visible.push(c),
            _ => visible.extend(c.escape_debug()),
        }
    }
    visible
}
