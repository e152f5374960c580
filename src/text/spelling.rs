//! Where a dialect's own text ends. The printer and the parser both ask here, so they agree.

use alloc::{borrow::Cow, string::String};
use core::mem::replace;

use crate::ir::{begins_name, continues_name};

/// The words that begin a line or an instruction of the library's own.
const KEYWORDS: [&str; 12] = [
    "assert",
    "branch",
    "call",
    "function",
    "guard",
    "import",
    "jump",
    "return",
    "switch",
    "throw",
    "undefined",
    "unreachable",
];

/// Whether each byte is an ASCII letter, a digit or `_`.
const IS_WORD_BYTE: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0_u8);
    while byte.is_ascii() {
        table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_';
        byte += 1;
    }
    table
};

/// A piece of text that the dialect writes and reads.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Phrase {
    Op,
    Type,
}

impl Phrase {
    /// The unquoted phrase that `text` begins with, without the blanks after it.
    pub(super) fn prefix(self, text: &str) -> &str {
        let (mut depth, mut at) = (0_usize, 0);
        while let Some(&byte) = text.as_bytes().get(at) {
            match byte {
                _ if IS_WORD_BYTE[usize::from(byte)] => {}
                b'%' | b';' | b'#' => break,
                b'-' if text[at..].starts_with("->") => break,
                b',' | b'=' | b':' | b'{' | b')' if self == Self::Type && depth == 0 => break,
                b'(' => depth += 1,
                b')' => depth = depth.saturating_sub(1),
                b'"' => at += quoted_len(&text[at..]).unwrap_or(text.len() - at) - 1,
                _ => {}
            }
            at += 1;
        }
        text[..at].trim_end_matches(is_blank)
    }

    /// A quick test that most phrases pass. Those that do are
    /// [safe unquoted](Self::is_safe_unquoted).
    #[inline]
    pub(super) fn is_plain(self, text: &[u8]) -> bool {
        let (Some(&first), Some(&last)) = (text.first(), text.last()) else {
            return false;
        };
        let (mut depth, mut previous) = (0_usize, 0);
        for &byte in text {
            if !IS_WORD_BYTE[usize::from(byte)] {
                match byte {
                    b' ' if previous != b' ' => {}
                    b'(' => depth += 1,
                    b')' if depth > 0 => depth -= 1,
                    b',' if depth > 0 || self == Self::Op => {}
                    b'-' => {}
                    _ => return false,
                }
            }
            previous = byte;
        }
        let could_be_ours = || KEYWORDS.iter().any(|it| text.starts_with(it.as_bytes()));
        depth == 0
            && first != b' '
            && last != b' '
            && !(first.is_ascii_lowercase() && could_be_ours())
    }

    /// Whether `text` reads back as it is, whatever the printer puts after it.
    pub(super) fn is_safe_unquoted(self, text: &str) -> bool {
        let could_be_ours = self == Self::Op
            && (KEYWORDS.contains(&identifier(text)) || is_block(text) || text.starts_with('}'));
        !could_be_ours
            && !text.is_empty()
            && !text.starts_with([' ', '"'])
            && !text.contains("  ")
            && text.chars().all(|c| matches!(c, ' '..='~') || c.is_alphanumeric())
            && is_balanced(text)
            && self.prefix(text) == text
    }
}

/// Whether every string and parenthesis that `text` opens is closed.
fn is_balanced(text: &str) -> bool {
    let (mut depth, mut rest) = (0_usize, text);
    while let Some(at) = rest.find(['(', ')', '"']) {
        let mut len = 1;
        match rest.as_bytes()[at] {
            b'(' => depth += 1,
            b')' => depth = depth.saturating_sub(1),
            _ => match quoted_len(&rest[at..]) {
                Some(quoted) => len = quoted,
                None => return false,
            },
        }
        rest = &rest[at + len..];
    }
    depth == 0
}

/// `text` with one space for each run of blanks outside its strings.
pub(super) fn squeeze_blanks(text: &str) -> Cow<'_, str> {
    let mut previous = 0;
    let is_spare = |byte| matches!((replace(&mut previous, byte), byte), (_, b'\t') | (b' ', b' '));
    if !text.bytes().any(is_spare) {
        return Cow::Borrowed(text);
    }
    let (mut squeezed, mut rest) = (String::with_capacity(text.len()), text);
    while let Some(at) = rest.find(|c| c == '"' || is_blank(c)) {
        squeezed.push_str(&rest[..at]);
        rest = &rest[at..];
        if rest.starts_with('"') {
            let (string, after) = rest.split_at(quoted_len(rest).unwrap_or(rest.len()));
            squeezed.push_str(string);
            rest = after;
        } else {
            squeezed.push(' ');
            rest = skip_blanks(rest);
        }
    }
    Cow::Owned(squeezed + rest)
}

/// The lines of `text`, which end in LF, CRLF or CR.
pub(super) fn lines(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    core::iter::from_fn(move || {
        if rest.is_empty() {
            return None;
        }
        let (line, after) = rest.split_at(find_byte(rest, |it| matches!(it, b'\n' | b'\r')));
        rest = after.strip_prefix("\r\n").or(after.get(1..)).unwrap_or("");
        Some(line)
    })
}

/// `text` without the blanks that it begins with.
#[inline]
pub(super) fn skip_blanks(text: &str) -> &str {
    &text[text.bytes().take_while(|&it| is_blank(it.into())).count()..]
}

#[inline]
pub(super) fn is_blank(c: char) -> bool {
    matches!(c, ' ' | '\t')
}

/// The identifier that `text` begins with, which is empty if there is none.
#[inline]
pub(super) fn identifier(text: &str) -> &str {
    let bytes = text.as_bytes();
    let mut end = bytes.iter().take_while(|&&it| IS_WORD_BYTE[usize::from(it)]).count();
    if bytes.get(end).is_some_and(|byte| !byte.is_ascii()) {
        end = text.find(|c| !continues_name(c)).unwrap_or(text.len());
    }
    if text.starts_with(begins_name) { &text[..end] } else { "" }
}

/// Whether `text` begins as a block does: with a name, a dot and a digit.
#[inline]
pub(super) fn is_block(text: &str) -> bool {
    let name_len = quoted_len(text).unwrap_or(identifier(text).len());
    name_len > 0 && matches!(text.as_bytes()[name_len..], [b'.', b'0'..=b'9', ..])
}

/// The length of the string that `text` begins with, quotes included, if it is closed.
#[inline]
pub(super) fn quoted_len(text: &str) -> Option<usize> {
    if let Some(content) = string_without_escapes(text) {
        return Some(content.len() + 2);
    }
    let mut bytes = text.strip_prefix('"')?.bytes().enumerate();
    while let Some((at, byte)) = bytes.next() {
        match byte {
            b'"' => return Some(at + 2),
            b'\\' => drop(bytes.next()),
            _ => {}
        }
    }
    None
}

/// What stands between the quotes that `text` begins with, if that has no escape, as is usual.
#[inline]
pub(super) fn string_without_escapes(text: &str) -> Option<&str> {
    let text = text.strip_prefix('"')?;
    let (content, after) = text.split_at(find_byte(text, |it| matches!(it, b'"' | b'\\')));
    after.starts_with('"').then_some(content)
}

/// The position of the first byte that passes `test`, or else the length.
#[inline]
pub(super) fn find_byte(text: &str, test: impl Fn(u8) -> bool) -> usize {
    // The fold has no early exit, so the compiler can test a whole chunk with vector instructions.
    const CHUNK: usize = 16;
    let passes = |chunk: &[u8; CHUNK]| chunk.iter().fold(false, |any, &it| any | test(it));
    let (chunks, _) = text.as_bytes().as_chunks();
    let skipped = CHUNK * chunks.iter().take_while(|it| !passes(it)).count();
    let rest = text.as_bytes()[skipped..].iter();
    skipped + rest.take_while(|&&it| !test(it)).count()
}
