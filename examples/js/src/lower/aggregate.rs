//! Array and object literals.
//!
//! An op's operands are all live at once, and each that is not a constant takes a local in the
//! output. So a long literal is made with placeholders, which are overwritten one by one. Nothing
//! else can see the object until then, and no inherited setter runs, since the properties exist.

use oxc::ast::ast::*;
use sealant::Value;

use super::Lowering;
use crate::dialect::{Form, Op};
use crate::literal::Literal;

/// A literal with more computed values than this is long.
const MOST_COMPUTED_OPERANDS: usize = 16;

const PLACEHOLDER: Literal = Literal::Number(0.0);

impl<'a> Lowering<'a> {
    pub(super) fn array(&mut self, array: &'a ArrayExpression<'a>) -> Value {
        let elements = array.elements.iter().map(|it| it.as_expression());
        let is_long = is_long(elements.clone().flatten());
        let (mut values, mut later) = (Vec::new(), Vec::new());
        for (index, element) in elements.enumerate() {
            values.push(match element {
                None => self.constant(Literal::Hole),
                Some(element) if is_long && Literal::of(element).is_none() => {
                    later.push((index, element));
                    self.constant(PLACEHOLDER)
                }
                Some(element) => self.expression(element),
            });
        }
        let array = self.b.op(Op::Array, values);
        for (index, element) in later {
            let value = self.expression(element);
            self.initialize(array, Literal::Number(index as f64), value);
        }
        array
    }

    pub(super) fn object(&mut self, object: &'a ObjectExpression<'a>) -> Value {
        let properties = object.properties.iter().filter_map(|it| it.as_property());
        let is_long = is_long(properties.clone().map(|it| &it.value))
            && properties.clone().all(allows_placeholders);
        let (mut keys, mut values, mut later) = (Vec::new(), Vec::new(), Vec::new());
        for property in properties {
            keys.push((property.kind, key(property)));
            // Constants wait too, since one may replace an earlier value of the same key.
            values.push(if is_long && !sets_prototype(property) {
                later.push(property);
                self.constant(PLACEHOLDER)
            } else {
                self.property_value(property)
            });
        }
        let object = self.b.op(Op::Object(keys.into()), values);
        for property in later {
            let value = self.property_value(property);
            self.initialize(object, key(property), value);
        }
        object
    }

    fn property_value(&mut self, property: &'a ObjectProperty<'a>) -> Value {
        match (property.kind, &property.value) {
            (PropertyKind::Get, Expression::FunctionExpression(it)) => {
                self.function(it, key(property), Form::Getter)
            }
            (PropertyKind::Set, Expression::FunctionExpression(it)) => {
                self.function(it, key(property), Form::Setter)
            }
            // This is no property to take a name from.
            (_, value) if sets_prototype(property) => self.expression(value),
            (_, value) => self.named_expression(value, Some(key(property))),
        }
    }

    fn initialize(&mut self, object: Value, key: Literal, value: Value) {
        let key = self.constant(key);
        self.b.emit(Op::Initialize, [object, key, value]);
    }
}

fn is_long<'a>(values: impl Iterator<Item = &'a Expression<'a>>) -> bool {
    values.filter(|it| Literal::of(it).is_none()).count() > MOST_COMPUTED_OPERANDS
}

/// An assignment makes neither an accessor nor a prototype, and only a constant may run early.
fn allows_placeholders(property: &ObjectProperty<'_>) -> bool {
    property.kind == PropertyKind::Init
        && (!sets_prototype(property) || Literal::of(&property.value).is_some())
}

fn sets_prototype(property: &ObjectProperty<'_>) -> bool {
    property.key.is_specific_static_name("__proto__")
}

fn key(property: &ObjectProperty<'_>) -> Literal {
    match &property.key {
        PropertyKey::StaticIdentifier(it) => it.name.as_str().into(),
        PropertyKey::StringLiteral(it) => (&**it).into(),
        PropertyKey::NumericLiteral(it) => Literal::Number(it.value),
        _ => unreachable!("other keys have been refused"),
    }
}
