//! Refuses text that would overflow the stack of oxc's parser, which has no limit of its own.
//!
//! The parser recurses only at a bracket, an operator or a keyword. Counting those that are still
//! open gives a bound on its depth. The bound is loose, so it is compared with a multiple of the
//! limit, and the limit itself is applied to the tree.

use oxc::syntax::identifier::is_identifier_part;
use oxc::syntax::line_terminator::is_line_terminator;

use super::{NESTING_LIMIT, Refusal};

const MOST_OPEN_TOKENS: usize = 5 * NESTING_LIMIT;

/// The text between a pair of brackets.
#[derive(Default)]
struct Level {
    /// The tokens that are open outside the brackets.
    outside: usize,
    /// The open tokens of the current statement or list item.
    run: usize,
    /// The longest run so far. The statements of a run stay open past a comma.
    longest: usize,
    /// The run at each `if` that has had no `else`, which would take it up again.
    ifs: Vec<usize>,
    /// Whether a statement follows the closing bracket, as in `if (…)`.
    is_statement_head: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Previous {
    Operand,
    ClosingBrace,
    HeadKeyword,
    Dot,
    Other,
}

pub(super) fn check(source: &str) -> Result<(), Refusal> {
    use Previous::*;
    let (mut level, mut outer) = (Level::default(), Vec::new());
    let (mut rest, mut previous) = (source, Other);
    loop {
        rest = skip_blanks_and_comments(rest, rest.len() == source.len());
        let offset = source.len() - rest.len();
        let Some(first) = rest.chars().next() else {
            return Ok(());
        };
        let length = match first {
            '"' | '\'' => quoted_length(rest, first),
            '/' if previous != Operand => quoted_length(rest, first),
            '+' | '-' if rest[1..].starts_with(first) => 2,
            _ if is_identifier_part(first) => {
                rest.find(|c| !is_identifier_part(c)).unwrap_or(rest.len())
            }
            _ => first.len_utf8(),
        };
        let token;
        (token, rest) = rest.split_at(length);

        previous = match token {
            "`" => return Err(Refusal::unsupported(source, offset, "a template literal")),
            "(" | "[" | "{" => {
                let inner = Level {
                    outside: level.outside + level.longest + 1,
                    is_statement_head: previous == HeadKeyword,
                    ..Level::default()
                };
                outer.push(std::mem::replace(&mut level, inner));
                Other
            }
            ")" | "]" | "}" => match std::mem::replace(&mut level, outer.pop().unwrap_or_default())
            {
                _ if token == "}" => ClosingBrace,
                inner if inner.is_statement_head => Other,
                _ => Operand,
            },
            ";" | "," => {
                level.run = 0;
                Other
            }
            "." => Dot,
            "++" | "--" if previous == Operand => Operand,
            _ if previous == Dot && is_identifier_part(first) => Operand,
            _ => level.count(token, first, previous),
        };
        level.longest = level.longest.max(level.run);
        // The groups of a regular expression are parsed by recursion too.
        let groups = if first == '/' {
            token.matches(['(', '[']).count()
        } else {
            0
        };
        if level.outside + level.run + groups > MOST_OPEN_TOKENS {
            return Err(Refusal::too_deep(source, offset));
        }
    }
}

impl Level {
    /// Counts a word, a literal or an operator.
    fn count(&mut self, token: &str, first: char, previous: Previous) -> Previous {
        let is_literal = matches!(first, '"' | '\'' | '/') && token.len() > 1;
        let is_word = is_identifier_part(first);
        let is_infix = !is_word || matches!(token, "in" | "instanceof" | "extends");
        let follows_end = matches!(previous, Previous::Operand | Previous::ClosingBrace);
        // Such a word can only begin a statement, after one that has no semicolon.
        if follows_end && !is_infix {
            self.run = 0;
        }
        let next = match token {
            "if" => {
                self.ifs.push(self.run);
                Previous::HeadKeyword
            }
            "else" => {
                self.run = self.ifs.pop().unwrap_or(0);
                Previous::Other
            }
            "case" => {
                self.run = 0;
                Previous::Other
            }
            "while" | "for" | "with" => Previous::HeadKeyword,
            "do" | "new" | "typeof" | "void" | "delete" | "return" | "throw" | "class"
            | "yield" | "await" | "async" => Previous::Other,
            _ if is_literal || !is_infix => return Previous::Operand,
            _ => Previous::Other,
        };
        self.run += 1;
        next
    }
}

/// The length of the string or regular expression that begins `text`, or else of its line.
fn quoted_length(text: &str, quote: char) -> usize {
    let (mut chars, mut in_class) = (text.char_indices().skip(1).peekable(), false);
    while let Some((position, c)) = chars.next() {
        match c {
            '\\' => {
                if let Some((_, '\r')) = chars.next() {
                    chars.next_if(|&(_, c)| c == '\n');
                }
            }
            '[' | ']' if quote == '/' => in_class = c == '[',
            '\n' | '\r' => return position,
            _ if c == quote && !in_class => {
                let flags = text[position + 1..]
                    .bytes()
                    .take_while(u8::is_ascii_lowercase);
                return position + 1 + if quote == '/' { flags.count() } else { 0 };
            }
            _ => {}
        }
    }
    text.len()
}

fn skip_blanks_and_comments(mut text: &str, mut starts_line: bool) -> &str {
    loop {
        let rest = text.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
        starts_line |= text[..text.len() - rest.len()].contains(is_line_terminator);
        let is_line_comment = ["//", "<!--", "#!"].iter().any(|it| rest.starts_with(it))
            || starts_line && rest.starts_with("-->");
        text = if is_line_comment {
            rest.trim_start_matches(|c| !is_line_terminator(c))
        } else if let Some(inside) = rest.strip_prefix("/*") {
            let (comment, after) = inside.split_once("*/").unwrap_or((inside, ""));
            starts_line |= comment.contains(is_line_terminator);
            after
        } else {
            return rest;
        };
    }
}
