//! Bril's JSON form. Each part stays raw until its turn, so that it keeps its place in the file.

use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::span_of;
use crate::ast::{Function, Instr, Item, Program};
use crate::{Fault, Literal, Type};

#[derive(Deserialize)]
#[serde(expecting = "a program")]
struct JsonProgram<'a> {
    #[serde(borrow, deserialize_with = "list")]
    functions: Vec<&'a RawValue>,
}

#[derive(Deserialize)]
#[serde(expecting = "a function")]
struct JsonFunction<'a> {
    name: String,
    #[serde(default, deserialize_with = "list")]
    args: Vec<JsonParam>,
    r#type: Option<JsonType>,
    #[serde(default, borrow, deserialize_with = "list")]
    instrs: Vec<&'a RawValue>,
}

#[derive(Deserialize)]
#[serde(expecting = "a parameter")]
struct JsonParam {
    name: String,
    r#type: JsonType,
}

#[derive(Deserialize, Default)]
#[serde(default, expecting = "a label or an instruction")]
struct JsonItem<'a> {
    label: Option<String>,
    op: Option<String>,
    dest: Option<String>,
    r#type: Option<JsonType>,
    #[serde(deserialize_with = "list")]
    args: Vec<String>,
    #[serde(deserialize_with = "list")]
    funcs: Vec<String>,
    #[serde(deserialize_with = "list")]
    labels: Vec<String>,
    #[serde(borrow)]
    value: Option<&'a RawValue>,
}

/// A list, which is `null` where the writer's language tells no empty list from none.
fn list<'de, D: Deserializer<'de>, T: Deserialize<'de>>(json: D) -> Result<Vec<T>, D::Error> {
    Option::deserialize(json).map(Option::unwrap_or_default)
}

#[derive(Deserialize)]
#[serde(try_from = "TypeSyntax")]
struct JsonType(Type);

impl TryFrom<TypeSyntax> for JsonType {
    type Error = String;

    fn try_from(syntax: TypeSyntax) -> Result<Self, String> {
        syntax.resolve().map(Self)
    }
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a type is a name, or an object with the key `ptr`")]
enum TypeSyntax {
    Name(String),
    Pointer { ptr: Box<TypeSyntax> },
}

impl TypeSyntax {
    fn resolve(self) -> Result<Type, String> {
        match self {
            Self::Name(name) => Type::named(&name),
            Self::Pointer { ptr } => ptr.resolve().map(Type::pointer),
        }
    }
}

pub(super) fn parse(file: &str, content: &str) -> Result<Program, Fault> {
    let program: JsonProgram = decode(file, content)?;
    let functions = program.functions.iter().map(|it| function(file, it.get()));
    let functions = functions.collect::<Result<_, _>>()?;
    Ok(Program { functions })
}

fn function(file: &str, part: &str) -> Result<Function, Fault> {
    let json: JsonFunction = decode(file, part)?;
    let params = json.args.into_iter().map(|it| (it.name, it.r#type.0));
    let items = json.instrs.iter().map(|it| item(file, it.get()));
    Ok(Function {
        name: json.name,
        params: params.collect(),
        returns: json.r#type.map(|ty| ty.0),
        items: items.collect::<Result<_, _>>()?,
        span: span_of(file, part),
    })
}

fn item(file: &str, part: &str) -> Result<Item, Fault> {
    let json: JsonItem = decode(file, part)?;
    let span = span_of(file, part);
    let op = match (json.label, json.op) {
        (Some(label), None) => return Ok(Item::Label(label, span)),
        (None, Some(op)) => op,
        _ => return Err(Fault::at(span, "an item needs either `op` or `label`")),
    };
    let ty = json.r#type.map_or(Type::ANY, |ty| ty.0);
    let value = json.value.map(|value| literal(file, value.get(), ty));
    Ok(Item::Instr(Instr {
        opcode: op.parse().map_err(|cause| Fault::at(span, cause))?,
        dest: json.dest.map(|name| (name, ty)),
        args: json.args,
        funcs: json.funcs,
        labels: json.labels,
        value: value.transpose()?,
        span,
    }))
}

fn literal(file: &str, part: &str, ty: Type) -> Result<Literal, Fault> {
    let literal = match part.starts_with('"') {
        true => Literal::parse_char(&decode::<String>(file, part)?),
        false => match whole_number(part).filter(|_| ty == Type::INT) {
            Some(int) => Ok(Literal::Int(int)),
            None => Literal::parse_constant(part, ty),
        },
    };
    literal.map_err(|cause| Fault::at(span_of(file, part), cause))
}

/// The exact value of a JSON number such as `5`, `5.0` or `0.5e1`, if an int can hold it.
fn whole_number(number: &str) -> Option<i64> {
    let (decimal, exponent) = number.split_once(['e', 'E']).unwrap_or((number, "0"));
    let (whole, fraction) = decimal.split_once('.').unwrap_or((decimal, ""));
    let digits = format!("{whole}{fraction}");
    let significant = digits.trim_end_matches('0');
    if matches!(significant, "" | "-") {
        return Some(0);
    }
    let shift = whole.len() as i64 - significant.len() as i64;
    let zeros = shift.checked_add(exponent.parse().ok()?)?;
    let scale = 10_i64.checked_pow(zeros.try_into().ok()?)?;
    scale.checked_mul(significant.parse().ok()?)
}

/// Decodes a slice of `file`. An error's position is moved from the slice to the file.
fn decode<'a, T: Deserialize<'a>>(file: &str, part: &'a str) -> Result<T, Fault> {
    serde_json::from_str(part).map_err(|error| {
        let (line, column) = (error.line(), error.column());
        let earlier_lines = part.split_inclusive('\n').take(line.saturating_sub(1));
        let offset = earlier_lines.map(str::len).sum::<usize>() + column.saturating_sub(1);
        let rest = &part[part.floor_char_boundary(offset)..];
        let position = format!(" at line {line} column {column}");
        Fault::at(span_of(file, rest), error.to_string().replace(&position, ""))
    })
}
