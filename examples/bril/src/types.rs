//! Bril's types and literals, and their spelling.

use std::fmt;

/// A base type behind some number of pointers.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Type {
    base: Base,
    pointers: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
enum Base {
    Int,
    Bool,
    Float,
    Char,
    Any,
}

impl Type {
    pub const INT: Self = Self::of(Base::Int);
    pub const BOOL: Self = Self::of(Base::Bool);
    pub const FLOAT: Self = Self::of(Base::Float);
    pub const CHAR: Self = Self::of(Base::Char);
    /// Bril's `any`, which is checked at run time. A variable that is declared with no type, or with
    /// several, has it too.
    pub const ANY: Self = Self::of(Base::Any);

    const fn of(base: Base) -> Self {
        Self { base, pointers: 0 }
    }

    pub(crate) fn named(name: &str) -> Result<Self, String> {
        match name {
            "int" => Ok(Self::INT),
            "bool" => Ok(Self::BOOL),
            "float" => Ok(Self::FLOAT),
            "char" => Ok(Self::CHAR),
            "any" => Ok(Self::ANY),
            _ => Err(format!("there is no type `{name}`")),
        }
    }

    /// A pointer to this type.
    pub fn pointer(self) -> Self {
        let pointers = self.pointers + 1;
        Self { pointers, ..self }
    }

    /// What this points to, if it is a pointer or may be one.
    pub fn pointee(self) -> Option<Self> {
        match self.pointers.checked_sub(1) {
            Some(pointers) => Some(Self { pointers, ..self }),
            None => (self == Self::ANY).then_some(self),
        }
    }

    /// Whether this is `any`, or leads to it through pointers.
    pub fn is_dynamic(self) -> bool {
        self.base == Base::Any
    }

    /// Whether a value may have both types.
    pub fn fits(self, other: Self) -> bool {
        let covers = |a: Self, b: Self| a.is_dynamic() && a.pointers <= b.pointers;
        self == other || covers(self, other) || covers(other, self)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let base = format!("{:?}", self.base).to_lowercase();
        let depth = self.pointers as usize;
        write!(f, "{}{base}{}", "ptr<".repeat(depth), ">".repeat(depth))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Literal {
    Int(i64),
    Bool(bool),
    /// A double's bits, so that literals can be compared and hashed.
    Float(u64),
    Char(char),
    /// `nullptr`, with its pointer type.
    Null(Type),
}

/// The letter after a backslash, and the character that the two stand for.
pub(crate) const ESCAPES: [(char, char); 8] = [
    ('0', '\0'),
    ('a', '\x07'),
    ('b', '\x08'),
    ('t', '\t'),
    ('n', '\n'),
    ('v', '\x0b'),
    ('f', '\x0c'),
    ('r', '\r'),
];

impl Literal {
    pub fn ty(self) -> Type {
        match self {
            Self::Int(_) => Type::INT,
            Self::Bool(_) => Type::BOOL,
            Self::Float(_) => Type::FLOAT,
            Self::Char(_) => Type::CHAR,
            Self::Null(ty) => ty,
        }
    }

    /// Reads a number or a boolean. The type decides, so `1` can be a float.
    pub(crate) fn parse(word: &str, ty: Type) -> Result<Self, String> {
        let literal = match ty {
            Type::INT => word.parse().ok().map(Self::Int),
            Type::BOOL => word.parse().ok().map(Self::Bool),
            Type::FLOAT => word.parse().ok().map(f64::to_bits).map(Self::Float),
            Type::ANY if matches!(word, "true" | "false") => Self::parse(word, Type::BOOL).ok(),
            Type::ANY if word.contains(['.', 'e', 'E']) => Self::parse(word, Type::FLOAT).ok(),
            Type::ANY => Self::parse(word, Type::INT).ok(),
            _ => None,
        };
        literal.ok_or_else(|| format!("`{word}` is not a value of type {ty}"))
    }

    /// Reads the value of a `const`, which may be a null pointer too. JSON spells that `0`.
    pub(crate) fn parse_constant(word: &str, ty: Type) -> Result<Self, String> {
        match word {
            "nullptr" | "0" if ty.pointers > 0 => Ok(Self::Null(ty)),
            _ => Self::parse(word, ty),
        }
    }

    /// Reads a character that has no quotes around it.
    pub(crate) fn parse_char(word: &str) -> Result<Self, String> {
        let literal = word.parse().map(Self::Char);
        let count = word.chars().count();
        literal.map_err(|_| format!("`{word}` is not one character, but {count} code points"))
    }
}

impl fmt::Display for Literal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Int(int) => write!(f, "{int}"),
            Self::Bool(flag) => write!(f, "{flag}"),
            Self::Null(_) => write!(f, "nullptr"),
            Self::Float(bits) => match f64::from_bits(bits) {
                f64::INFINITY => write!(f, "1e999"),
                f64::NEG_INFINITY => write!(f, "-1e999"),
                nan if nan.is_nan() && nan.is_sign_negative() => write!(f, "-NaN"),
                float => write!(f, "{float:?}"),
            },
            Self::Char(c) => match ESCAPES.iter().find(|&&(_, escaped)| escaped == c) {
                Some((letter, _)) => write!(f, "'\\{letter}'"),
                None => write!(f, "'{c}'"),
            },
        }
    }
}
