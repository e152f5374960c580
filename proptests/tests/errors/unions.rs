//! A dialect with subtypes, unions, pairs and literals, in the manner of a typed Python.

use std::fmt;

use sealant::{Dialect, text::Parse};

#[derive(Clone)]
pub struct Unions;

/// A set of the [`MEMBERS`], written `int|none`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Union(u8);

const MEMBERS: [&str; 5] = ["bool", "int", "str", "none", "pair"];

#[derive(Clone, Debug)]
pub enum Op {
    /// `literal int 1`
    Literal(Union, String),
    /// Makes a pair of an int and a str.
    Pair,
}

fn union(text: &str) -> Union {
    Unions.parse_type(text).unwrap()
}

/// Whether `literal`, with the items of a pair such as `(1 'a')`, has type `ty`.
fn literal_fits(literal: &str, ty: Union) -> bool {
    let items = literal.strip_prefix('(').and_then(|it| it.strip_suffix(')')?.split_once(' '));
    let own = match (literal, items) {
        (_, Some((a, b))) if literal_fits(a, union("int")) && literal_fits(b, union("str")) => {
            "pair"
        }
        (_, Some(_)) => return false,
        ("True" | "False", _) => "bool",
        ("None", _) => "none",
        _ if literal.starts_with('\'') => "str",
        _ => "int",
    };
    Unions.assignable(union(own), ty)
}

impl Dialect for Unions {
    type Op = Op;
    type Type = Union;

    fn check(&self, op: &Op, operands: &[Union], results: &mut Vec<Union>) -> Result<(), String> {
        results.push(match (op, operands) {
            (Op::Literal(ty, literal), []) if literal_fits(literal, *ty) => *ty,
            (Op::Literal(..), _) => return Err("the literal does not fit its type".into()),
            (Op::Pair, &[a, b])
                if self.assignable(a, union("int")) && self.assignable(b, union("str")) =>
            {
                union("pair")
            }
            (Op::Pair, _) => return Err("a pair holds an int and a str".into()),
        });
        Ok(())
    }

    /// Every member must fit, and a bool is an int.
    fn assignable(&self, from: Union, to: Union) -> bool {
        let subtypes = if to.0 & union("int").0 == 0 { 0 } else { union("bool").0 };
        from.0 & !(to.0 | subtypes) == 0
    }

    fn fmt_op(&self, op: &Op, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match op {
            Op::Literal(ty, literal) => {
                write!(f, "literal {} {literal}", fmt::from_fn(|f| self.fmt_type(*ty, f)))
            }
            Op::Pair => f.write_str("pair"),
        }
    }

    fn fmt_type(&self, ty: Union, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let members = MEMBERS.into_iter().filter(|&it| ty.0 & union(it).0 != 0);
        f.write_str(&members.collect::<Vec<_>>().join("|"))
    }
}

impl Parse for Unions {
    fn parse_op(&self, text: &str) -> Result<Op, String> {
        match text.splitn(3, ' ').collect::<Vec<_>>()[..] {
            ["pair"] => Ok(Op::Pair),
            ["literal", ty, literal] => Ok(Op::Literal(self.parse_type(ty)?, literal.into())),
            _ => Err("no such op".into()),
        }
    }

    fn parse_type(&self, text: &str) -> Result<Union, String> {
        text.split('|').try_fold(Union(0), |all, name| {
            let bit = MEMBERS.iter().position(|&it| it == name).ok_or("no such type")?;
            Ok(Union(all.0 | 1 << bit))
        })
    }
}
