//! Chooses the steps for the operators that neither branch nor touch a local.
//!
//! A step has the kind, operands and types of its operator, but not always its meaning: a division
//! becomes a subtraction, for example, which costs a builder the same.

use std::mem::{Discriminant, discriminant};

use hashbrown::HashMap;
use sealant::Signature;
use smallvec::SmallVec;
use wasmparser::Operator;

use super::{Binary, CalleeId, Comparison, Step, Type};
use crate::trace::Slot;

pub(super) type Types = SmallVec<[Type; 8]>;

/// What an operator takes from the stack and leaves there.
pub(super) struct Effect {
    /// The slot of the first operand, and of the first result.
    pub(super) first: Slot,
    pub(super) operands: Types,
    pub(super) results: Types,
}

/// What is known of one module's operators so far.
#[derive(Default)]
pub(super) struct Operators<'a> {
    families: HashMap<Discriminant<Operator<'a>>, Family>,
    callee_ids: HashMap<(Option<u32>, Types, Types), CalleeId>,
    pub(super) callees: Vec<Signature<Type>>,
}

impl<'a> Operators<'a> {
    pub(super) fn decode(&mut self, operator: &Operator<'a>, effect: Effect, to: &mut Vec<Step>) {
        use Operator::*;
        let slot = effect.first;
        let step = match (operator, &effect.operands[..], &effect.results[..]) {
            (&I32Const { value }, _, &[ty]) => Step::Const(slot, ty, value as u32),
            (&I64Const { value }, _, &[ty]) => Step::Const(slot, ty, value as u32),
            (F32Const { value }, _, &[ty]) => Step::Const(slot, ty, value.bits()),
            (F64Const { value }, _, &[ty]) => Step::Const(slot, ty, (value.bits() >> 32) as u32),
            (&GlobalGet { global_index }, _, &[ty]) => Step::GlobalGet(slot, ty, global_index),
            (&GlobalSet { global_index }, ..) => Step::GlobalSet(slot, global_index),
            (Select | TypedSelect { .. }, ..) => Step::Select(slot),
            (I32Eqz | I64Eqz, &[ty], _) => {
                to.push(Step::Const(slot + 1, ty, 0));
                Step::Compare(slot, ty, Comparison::Equal)
            }
            (&(Call { function_index } | ReturnCall { function_index }), ..) => {
                Step::Call(slot, self.callee(Some(function_index), effect))
            }
            (CallIndirect { .. } | ReturnCallIndirect { .. }, ..) => {
                Step::CallIndirect(slot, self.callee(None, effect))
            }
            // Whatever is neither an access nor arithmetic calls a helper in the runtime.
            _ => (access(operator, &effect).or_else(|| self.arithmetic(operator, &effect)))
                .unwrap_or_else(|| Step::Call(slot, self.callee(None, effect))),
        };
        to.push(step);
    }

    fn arithmetic(&mut self, operator: &Operator<'a>, effect: &Effect) -> Option<Step> {
        let family = self.families.entry(discriminant(operator));
        let (family, slot) = (*family.or_insert_with(|| Family::of(operator)), effect.first);
        match (family, &effect.operands[..], &effect.results[..]) {
            (Family::Arithmetic(_), &[from], &[to]) => Some(Step::Unary(slot, from, to)),
            (Family::Arithmetic(binary), &[left, right], &[ty]) if [left, right] == [ty; 2] => {
                Some(Step::Binary(slot, ty, binary))
            }
            (Family::Comparison(it), &[ty, _], _) => Some(Step::Compare(slot, ty, it)),
            _ => None,
        }
    }

    fn callee(&mut self, function: Option<u32>, effect: Effect) -> CalleeId {
        let entry = self.callee_ids.entry((function, effect.operands, effect.results));
        *entry.or_insert_with_key(|(_, operands, results)| {
            let (id, params) = (self.callees.len(), [&[Type::I64], &operands[..]].concat());
            self.callees.push(Signature::new(&format!("callee_{id}"), params, results.to_vec()));
            id as CalleeId
        })
    }
}

/// The step for a load or a store of a number, if its address has 32 bits.
fn access(operator: &Operator<'_>, effect: &Effect) -> Option<Step> {
    use Operator::*;
    #[rustfmt::skip]
    let (I32Load { memarg } | I32Load8S { memarg } | I32Load8U { memarg } | I32Load16S { memarg }
        | I32Load16U { memarg } | I64Load { memarg } | I64Load8S { memarg } | I64Load8U { memarg }
        | I64Load16S { memarg } | I64Load16U { memarg } | I64Load32S { memarg }
        | I64Load32U { memarg } | F32Load { memarg } | F64Load { memarg } | I32Store { memarg }
        | I32Store8 { memarg } | I32Store16 { memarg } | I64Store { memarg } | I64Store8 { memarg }
        | I64Store16 { memarg } | I64Store32 { memarg } | F32Store { memarg }
        | F64Store { memarg }) = operator else { return None };
    match (&effect.operands[..], &effect.results[..]) {
        ([Type::I32], &[ty]) => Some(Step::Load(effect.first, ty, memarg.offset as u32)),
        ([Type::I32, _], []) => Some(Step::Store(effect.first, memarg.offset as u32)),
        _ => None,
    }
}

#[derive(Clone, Copy)]
enum Family {
    /// Has the op to use if the operator takes two operands.
    Arithmetic(Binary),
    Comparison(Comparison),
    Other,
}

impl Family {
    /// Reads the family from a name such as `I32LtU`, which spares a list of some 130 operators.
    fn of(operator: &Operator<'_>) -> Self {
        let name = format!("{operator:?}");
        let prefixes = ["I32", "I64", "F32", "F64"];
        let Some(verb) = prefixes.iter().find_map(|it| name.strip_prefix(it)) else {
            return Self::Other;
        };
        match verb.trim_end_matches(['S', 'U']) {
            "Eq" => Self::Comparison(Comparison::Equal),
            "Ne" => Self::Comparison(Comparison::NotEqual),
            "Lt" => Self::Comparison(Comparison::Less),
            "Le" => Self::Comparison(Comparison::LessOrEqual),
            "Gt" => Self::Comparison(Comparison::Greater),
            "Ge" => Self::Comparison(Comparison::GreaterOrEqual),
            "Add" => Self::Arithmetic(Binary::Add),
            "Mul" => Self::Arithmetic(Binary::Multiply),
            "And" => Self::Arithmetic(Binary::And),
            "Or" => Self::Arithmetic(Binary::Or),
            "Xor" => Self::Arithmetic(Binary::Xor),
            "Shl" => Self::Arithmetic(Binary::ShiftLeft),
            "Shr" => Self::Arithmetic(Binary::ShiftRight),
            _ => Self::Arithmetic(Binary::Subtract),
        }
    }
}
