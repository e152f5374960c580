//! Bril's text form.

use sealant::Span;

use super::span_of;
use crate::ast::{Function, Instr, Item, Program};
use crate::types::ESCAPES;
use crate::{Fault, Literal, Opcode, Type};

pub(super) fn parse(file: &str, content: &str) -> Result<Program, Fault> {
    let mut parser = Parser { file, rest: content };
    parser.advance(0);
    let mut functions = Vec::new();
    while !parser.rest.is_empty() {
        functions.push(parser.function()?);
    }
    Ok(Program { functions })
}

struct Parser<'a> {
    file: &'a str,
    /// Begins at a token.
    rest: &'a str,
}

impl<'a> Parser<'a> {
    fn function(&mut self) -> Result<Function, Fault> {
        let start = self.rest;
        self.expect("@", "a function, which begins with `@`")?;
        let name = self.name("the function's name")?;
        let span = self.span_from(start);
        let mut params = Vec::new();
        if self.eat("(") && !self.eat(")") {
            params.push(self.param()?);
            while self.eat(",") {
                params.push(self.param()?);
            }
            self.expect(")", "`,` or `)`")?;
        }
        let returns = self.annotation()?;
        self.expect("{", "`{`")?;
        let mut items = Vec::new();
        while !self.eat("}") {
            items.push(self.item()?);
        }
        Ok(Function { name: name.into(), params, returns, items, span })
    }

    fn param(&mut self) -> Result<(String, Type), Fault> {
        let name = self.name("a parameter")?;
        self.expect(":", "`:` and the parameter's type")?;
        Ok((name.into(), self.ty()?))
    }

    fn item(&mut self) -> Result<Item, Fault> {
        let start = self.rest;
        if self.eat(".") {
            let name = self.name("a label")?;
            self.expect(":", "`:` after the label")?;
            return Ok(Item::Label(name.into(), self.span_from(start)));
        }
        let mut word = self.name("an instruction, a label or `}`")?;
        let mut dest = None;
        if self.rest.starts_with([':', '=']) {
            dest = Some((word.into(), self.annotation()?.unwrap_or(Type::ANY)));
            self.expect("=", "`=`")?;
            word = self.name("an operation")?;
        }
        let opcode = word.parse().map_err(|cause| self.fault(word, cause))?;
        let mut instr = Instr { dest, ..Instr::new(opcode) };
        if opcode == Opcode::Const {
            let ty = instr.dest.as_ref().map_or(Type::ANY, |&(_, ty)| ty);
            instr.value = Some(self.literal(ty)?);
            self.expect(";", "`;`")?;
        } else {
            self.operands(&mut instr)?;
        }
        instr.span = self.span_from(start);
        Ok(Item::Instr(instr))
    }

    fn operands(&mut self, instr: &mut Instr) -> Result<(), Fault> {
        while !self.eat(";") {
            let (list, what) = if self.eat("@") {
                (&mut instr.funcs, "a function's name")
            } else if self.eat(".") {
                (&mut instr.labels, "a label")
            } else {
                (&mut instr.args, "an operand or `;`")
            };
            list.push(self.name(what)?.into());
        }
        instr.args.shrink_to_fit();
        Ok(())
    }

    fn annotation(&mut self) -> Result<Option<Type>, Fault> {
        self.eat(":").then(|| self.ty()).transpose()
    }

    fn ty(&mut self) -> Result<Type, Fault> {
        let mut pointers = 0;
        let mut word = self.name("a type")?;
        while word == "ptr" {
            self.expect("<", "`<`")?;
            pointers += 1;
            word = self.name("a type")?;
        }
        let base = Type::named(word).map_err(|cause| self.fault(word, cause))?;
        (0..pointers).try_fold(base, |ty, _| self.expect(">", "`>`").map(|()| ty.pointer()))
    }

    fn literal(&mut self, ty: Type) -> Result<Literal, Fault> {
        if self.rest.starts_with('\'') {
            return self.character().map(Literal::Char);
        }
        let word = self.run_of(|c| c.is_alphanumeric() || matches!(c, '+' | '-' | '.'));
        if word.is_empty() {
            return Err(self.unexpected("a literal"));
        }
        self.advance(word.len());
        // A whole number is an integer before it becomes a float, and the integer 0 has no sign.
        let value = if word.parse() == Ok(0) { "0" } else { word };
        Literal::parse_constant(value, ty).map_err(|cause| self.fault(word, cause))
    }

    fn character(&mut self) -> Result<char, Fault> {
        let ahead: Vec<char> = self.rest.chars().skip(1).take(3).collect();
        let (c, length) = match ahead[..] {
            [c, '\'', ..] => Some((c, c.len_utf8() + 2)),
            ['\\', letter, '\''] => {
                let escape = ESCAPES.iter().find(|&&(listed, _)| listed == letter);
                escape.map(|&(_, c)| (c, 4))
            }
            _ => None,
        }
        .ok_or_else(|| self.fault(self.rest, "quotes must hold one character or escape".into()))?;
        self.advance(length);
        Ok(c)
    }

    fn name(&mut self, what: &str) -> Result<&'a str, Fault> {
        let name = self.run_of(is_name_char);
        if name.is_empty() || name.starts_with(|c: char| c.is_ascii_digit() || c == '.') {
            return Err(self.unexpected(what));
        }
        self.advance(name.len());
        Ok(name)
    }

    fn run_of(&self, belongs: impl Fn(char) -> bool) -> &'a str {
        let end = self.rest.find(|c| !belongs(c));
        &self.rest[..end.unwrap_or(self.rest.len())]
    }

    fn eat(&mut self, token: &str) -> bool {
        let is_next = self.rest.starts_with(token);
        if is_next {
            self.advance(token.len());
        }
        is_next
    }

    fn expect(&mut self, token: &str, what: &str) -> Result<(), Fault> {
        match self.eat(token) {
            true => Ok(()),
            false => Err(self.unexpected(what)),
        }
    }

    /// Passes `length` bytes, and then any whitespace and comments.
    fn advance(&mut self, length: usize) {
        self.rest = self.rest[length..].trim_start();
        while self.rest.starts_with('#') {
            let comment = self.run_of(|c| !matches!(c, '\n' | '\r'));
            self.rest = self.rest[comment.len()..].trim_start();
        }
    }

    fn span_from(&self, start: &str) -> Span {
        span_of(self.file, &start[..start.len() - self.rest.len()])
    }

    fn unexpected(&self, what: &str) -> Fault {
        let found = match (self.run_of(is_name_char), self.rest.chars().next()) {
            (_, None) => "the end of the file".into(),
            ("", Some(c)) => format!("{c:?}"),
            (word, _) => format!("`{word}`"),
        };
        self.fault(self.rest, format!("expected {what}, but found {found}"))
    }

    fn fault(&self, place: &str, cause: String) -> Fault {
        Fault::at(span_of(self.file, place), cause)
    }
}

fn is_name_char(c: char) -> bool {
    unicode_ident::is_xid_continue(c) || c.is_alphanumeric() || matches!(c, '%' | '.')
}
