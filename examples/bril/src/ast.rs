//! A Bril program as it is written. `Display` gives Bril text.

use std::fmt;

use sealant::Span;

use crate::{Literal, Opcode, Type};

#[derive(Clone, Debug, Default)]
pub struct Program {
    pub functions: Vec<Function>,
}

#[derive(Clone, Debug)]
pub struct Function {
    pub name: String,
    pub params: Vec<(String, Type)>,
    pub returns: Option<Type>,
    pub items: Vec<Item>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Item {
    Label(String, Span),
    Instr(Instr),
}

#[derive(Clone, Debug)]
pub struct Instr {
    pub opcode: Opcode,
    /// The variable that is written. Its type is [`Type::ANY`] if the program states none.
    pub dest: Option<(String, Type)>,
    pub args: Vec<String>,
    pub funcs: Vec<String>,
    pub labels: Vec<String>,
    /// The value of a `const`.
    pub value: Option<Literal>,
    pub span: Span,
}

impl Instr {
    /// An instruction with no destination, operands or place in a file.
    pub fn new(opcode: Opcode) -> Self {
        Self {
            opcode,
            dest: None,
            args: Vec::new(),
            funcs: Vec::new(),
            labels: Vec::new(),
            value: None,
            span: (0..0).into(),
        }
    }
}

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.functions.iter().try_for_each(|it| writeln!(f, "{it}"))
    }
}

impl fmt::Display for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "@{}", self.name)?;
        if !self.params.is_empty() {
            let params = self.params.iter().map(|(name, ty)| format!("{name}: {ty}"));
            write!(f, "({})", params.collect::<Vec<_>>().join(", "))?;
        }
        if let Some(ty) = self.returns {
            write!(f, ": {ty}")?;
        }
        writeln!(f, " {{")?;
        for item in &self.items {
            match item {
                Item::Label(name, _) => writeln!(f, ".{name}:")?,
                Item::Instr(instr) => writeln!(f, "  {instr}")?,
            }
        }
        write!(f, "}}")
    }
}

impl fmt::Display for Instr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some((name, ty)) = &self.dest {
            write!(f, "{name}: {ty} = ")?;
        }
        write!(f, "{}", self.opcode)?;
        if let Some(literal) = self.value {
            write!(f, " {literal}")?;
        }
        for (sigil, names) in [("@", &self.funcs), ("", &self.args), (".", &self.labels)] {
            names.iter().try_for_each(|it| write!(f, " {sigil}{it}"))?;
        }
        write!(f, ";")
    }
}
