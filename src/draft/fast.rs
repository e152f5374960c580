//! The fast path: the commonest calls, in their commonest case.
//!
//! Each method here first tests that nothing about the call is out of the ordinary: the handles are
//! this function's, the values are available without a look at the graph, no layer above wants to
//! see the call, and no audit of the size is due. Then it makes the change by the same steps as the
//! general method. Otherwise it changes nothing and says so, and the general method takes the call,
//! and finds the fault if there is one.
//!
//! So nothing here words an error, and the compiler can keep it all in a few registers.

use core::hint::cold_path;

use super::{Caller, Draft, DraftIn, Var};
use crate::ir::{Block, Dialect, Label, OpId, Signature, StoredKind, Ty, Value, Values};
use crate::language::Language;

/// The reasons why a call cannot take the fast path, all in one byte so that it tests them once.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct SlowFlags(u8);

impl SlowFlags {
    pub(super) const NONE: Self = Self(0);
    /// The current block has ended, and another instruction is an error.
    pub(super) const TERMINATED: Self = Self(1);
    /// Control has left, as after a return. Another instruction begins an unreachable block.
    pub(super) const LEFT: Self = Self(2);
    pub(super) const TOO_LARGE: Self = Self(4);
    /// The layers above have halted the builder, so no call may take the fast path.
    pub(crate) const HALTED: Self = Self(8);
    /// The layers above want to see every instruction, read and write.
    pub(crate) const WATCH_ALL: Self = Self(16);
    /// The layers above want to see every call, and every op that may throw.
    pub(crate) const WATCH_THROWS: Self = Self(32);
    /// The layers above want to see every branch, and every op that is pure or has one result.
    pub(crate) const WATCH_OPS: Self = Self(64);

    pub(super) const ENDED: Self = Self::TERMINATED.or(Self::LEFT);
    /// The flags that keep every kind of call off the fast path.
    pub(crate) const OF_ANY_CALL: Self = Self::TOO_LARGE.or(Self::HALTED);
    const OF_READS: Self = Self::OF_ANY_CALL.or(Self::LEFT).or(Self::WATCH_ALL);
    pub(crate) const OF_CHANGES: Self = Self::OF_READS.or(Self::TERMINATED);
    const OF_CALLS: Self = Self::OF_CHANGES.or(Self::WATCH_THROWS);
    pub(crate) const OF_OPS: Self = Self::OF_CHANGES.or(Self::WATCH_OPS);

    const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl<L: ?Sized> DraftIn<L> {
    #[inline(always)]
    pub(crate) fn has_flag(&self, any_of: SlowFlags) -> bool {
        self.flags.0 & any_of.0 != 0
    }

    #[inline(always)]
    pub(crate) fn set_flag(&mut self, flags: SlowFlags, on: bool) {
        self.flags.0 = self.flags.0 & !flags.0 | if on { flags.0 } else { 0 };
    }

    #[inline(always)]
    pub(super) fn is_audit_due(&self) -> bool {
        self.function.inst_bound() >= self.next_audit
    }

    /// The type of `value`, if it is known to be available here whatever edges follow.
    #[inline(always)]
    fn local_type(&self, value: Value) -> Option<Ty> {
        self.function.type_if_available(value, self.current())
    }
}

/// Ops and calls. These ask the dialect directly, so each user's crate compiles them.
impl<D: Dialect> DraftIn<Language<D>> {
    /// The type of the result of a valid op that has exactly one, if the op can take the fast path.
    #[inline(always)]
    pub(crate) fn fast_result_type(&mut self, op: &D::Op, operands: &[Value]) -> Option<Ty> {
        let &[ty] = self.fast_check(op, operands, SlowFlags::OF_OPS)? else { return None };
        Some(self.language.terms.intern(ty))
    }

    /// Appends a checked op whose one result has type `ty`.
    #[inline(always)]
    pub(crate) fn push_op(&mut self, op: OpId, operands: &[Value], ty: Ty, line: Caller) -> Value {
        let result = self.function.push_inst(StoredKind::Op(op), operands, &[ty], Some(line));
        Value::of(result, self.function.owner())
    }

    /// Appends an op with any number of results, or gives it back.
    #[inline(always)]
    pub(crate) fn fast_emit(
        &mut self,
        op: D::Op,
        operands: &[Value],
        line: Caller,
    ) -> Result<Values, D::Op> {
        let Some(count) = self.fast_check(&op, operands, SlowFlags::OF_CHANGES).map(<[_]>::len)
        else {
            return Err(op);
        };
        // The features that watch ops care only about those that can be folded or shared. Any other
        // op, such as a store, stays on the fast path.
        if self.has_flag(SlowFlags::WATCH_OPS)
            && (count == 1 || self.language.terms.dialect().is_pure(&op))
        {
            return Err(op);
        }
        let Language { terms, result_types, .. } = &mut self.language;
        self.result_types.clear();
        for &ty in &*result_types {
            self.result_types.push(terms.intern(ty));
        }
        let kind = StoredKind::Op(terms.add_op(op));
        Ok(self.erased().push_checked(kind, operands, line))
    }

    /// The types of the results of a valid op, unless one of the flags in `stops` is set.
    #[inline(always)]
    pub(crate) fn fast_check(
        &mut self,
        op: &D::Op,
        operands: &[Value],
        stops: SlowFlags,
    ) -> Option<&[D::Type]> {
        if self.has_flag(stops.or(SlowFlags::WATCH_THROWS)) {
            cold_path();
            if self.has_flag(stops) || self.language.terms.dialect().may_throw(op) {
                return None;
            }
        }
        if self.is_audit_due() {
            return None;
        }
        let here = self.current();
        let Language { terms, operand_types, result_types, .. } = &mut self.language;
        let ty = |value| Some(terms.ty(self.function.type_if_available(value, here)?));
        let types: &[D::Type] = match *operands {
            [] => &[],
            [a] => &[ty(a)?],
            [a, b] => &[ty(a)?, ty(b)?],
            _ => {
                operand_types.clear();
                for &operand in operands {
                    operand_types.push(ty(operand)?);
                }
                operand_types
            }
        };
        result_types.clear();
        // Knowing that there is capacity lets the compiler simplify the dialect's `push`.
        if result_types.capacity() == 0 {
            return None;
        }
        terms.dialect().check(op, types, result_types).is_ok().then_some(result_types)
    }

    /// Appends a call that has no handlers, and whose arguments have just the callee's types.
    #[inline(always)]
    pub(crate) fn fast_call(
        &mut self,
        callee: &Signature<D::Type>,
        args: &[Value],
        line: Caller,
    ) -> Option<Values> {
        if self.has_flag(SlowFlags::OF_CALLS)
            || self.is_audit_due()
            || args.len() != callee.params.len()
        {
            return None;
        }
        self.operand_types.clear();
        for (&arg, &param) in args.iter().zip(&callee.params) {
            let ty = self.local_type(arg).filter(|&ty| self.language.terms.ty(ty) == param)?;
            self.operand_types.push(ty);
        }
        self.result_types.clear();
        for &ty in &callee.returns {
            self.result_types.push(self.language.terms.intern(ty));
        }
        Some(self.erased().push_exact_call(&callee.name, args, line))
    }
}

impl Draft<'_> {
    /// Appends an instruction with the [result types](Self::result_types).
    #[inline(never)]
    pub(super) fn push_checked(
        &mut self,
        kind: StoredKind,
        operands: &[Value],
        line: Caller,
    ) -> Values {
        let first = self.function.push_inst(kind, operands, &self.result_types, Some(line));
        Values::new(first, self.result_types.len() as u32, self.function.owner())
    }

    fn push_exact_call(&mut self, callee: &str, args: &[Value], line: Caller) -> Values {
        self.calls.push(self.next_inst(), &self.operand_types);
        let kind = StoredKind::Call(self.function.add_symbol(callee, None));
        self.push_checked(kind, args, line)
    }

    #[inline(always)]
    pub(crate) fn fast_read(&mut self, var: Var, line: Caller) -> Option<Value> {
        if self.has_flag(SlowFlags::OF_READS) || !self.is_plain(var) {
            cold_path();
            return None;
        }
        Some(self.read_at(var, line))
    }

    /// Writes a local value of the variable's own type. Returns whether it did.
    #[inline(always)]
    pub(crate) fn fast_write(&mut self, var: Var, value: Value, line: Caller) -> bool {
        let is_fast = !self.has_flag(SlowFlags::OF_CHANGES)
            && self.is_plain(var)
            && self.local_type(value) == Some(self.var_type(var))
            && !self.engine.are_writes_full();
        if is_fast {
            self.store_in(var, value, line);
        }
        is_fast
    }

    #[inline(always)]
    pub(crate) fn fast_jump(&mut self, target: Block, line: Caller) -> bool {
        self.fast_terminator(StoredKind::Jump, &[], [target], line)
    }

    /// Makes a branch, unless one of the flags in `stops` is set.
    #[inline(always)]
    pub(crate) fn fast_branch(
        &mut self,
        condition: Value,
        targets: [Block; 2],
        line: Caller,
        stops: SlowFlags,
    ) -> bool {
        !self.has_flag(stops)
            && self.local_type(condition).is_some_and(|ty| self.language.is_condition(ty))
            && self.fast_terminator(StoredKind::Branch, &[condition], targets, line)
    }

    /// Ends the block with edges that pass no arguments, seal nothing, and can break no use.
    #[inline(always)]
    fn fast_terminator<const N: usize>(
        &mut self,
        kind: StoredKind,
        operands: &[Value],
        targets: [Block; N],
        line: Caller,
    ) -> bool {
        if self.has_flag(SlowFlags::OF_CHANGES)
            || self.dominance.needs_every_edge()
            || self.is_audit_due()
        {
            cold_path();
            return false;
        }
        for target in targets {
            if self.function.param_count_if_made(target) != Some(0)
                || !self.engine.takes_plain_edges(target.into(), N, || self.dominance.is_idle())
            {
                cold_path();
                return false;
            }
        }
        self.function.push_inst(kind, operands, &[], Some(line));
        for target in targets {
            self.function.push_edge(Label::Plain, target, &[]);
        }
        self.engine.add_plain_edges(&targets);
        self.note_terminator();
        true
    }
}
