//! Inserting, moving, replacing and deleting instructions other than terminators.

use alloc::{format, vec::Vec};

use super::Editor;
use super::change::Change;
use super::handles::misuse;
use crate::ir::error::{Error, ErrorKind};
use crate::ir::{Block, Dialect, Inst, Provenance, Signature, StoredKind, Ty, Value, show_op};
use crate::verify::types::{self, Receiver};

/// A place for an instruction.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum At {
    /// In front of a block's first instruction.
    Start(Block),
    /// In front of a block's terminator.
    End(Block),
    /// In front of an instruction.
    Before(Inst),
    /// Behind an instruction that is not a terminator.
    After(Inst),
}

/// Instructions. A new one takes the span and the chain of inlined calls of the instruction that it
/// is put in front of.
impl<D: Dialect> Editor<'_, D> {
    /// Inserts an op with any number of results.
    ///
    /// While a function is still being built, use [`Builder::emit`](crate::Builder::emit). To write a
    /// finished function out, see the module [`emit`](crate::emit).
    ///
    /// ```
    #[doc = super::example!()]
    /// # use sealant::edit::{At, Editor};
    /// # let mut editor = Editor::new(&mut function)?;
    /// editor.insert(At::End(then), Op::Print, [sum])?;
    /// assert!(editor.insert(At::Start(then), Op::Print, [sum]).is_err());
    /// # Ok::<(), sealant::Error>(())
    /// ```
    #[track_caller]
    pub fn insert(
        &mut self,
        at: At,
        op: D::Op,
        operands: impl AsRef<[Value]>,
    ) -> Result<Inst, Error> {
        self.edit(|editor| editor.insert_checked(at, op, operands.as_ref()))
    }

    /// Inserts an op that has exactly one result, and returns that.
    #[track_caller]
    pub fn insert_op(
        &mut self,
        at: At,
        op: D::Op,
        operands: impl AsRef<[Value]>,
    ) -> Result<Value, Error> {
        self.edit(|editor| {
            let inst = editor.insert_checked(at, op, operands.as_ref())?;
            let mut results = editor.results(inst);
            let count = results.len();
            results.next().filter(|_| count == 1).ok_or_else(|| {
                let message = format!("the op yields {count} results, so it needs `insert`");
                Error::new(ErrorKind::CountMismatch, message)
            })
        })
    }

    /// Inserts a call.
    #[track_caller]
    pub fn insert_call(
        &mut self,
        at: At,
        callee: &Signature<D::Type>,
        args: impl AsRef<[Value]>,
    ) -> Result<Inst, Error> {
        self.edit(|editor| {
            let args = editor.own_values(args.as_ref())?;
            let callee = editor.function.terms.intern_callee(callee);
            let receiver = Receiver::Callee(callee.name);
            let params = callee.params.iter().copied();
            types::check_count(editor, receiver, args.len(), params.len())?;
            types::mismatches(editor.erased(), receiver, &args, params).try_for_each(Err)?;
            let kind = StoredKind::Call(editor.function.skeleton.add_symbol(callee.name, None));
            editor.insert_kind(at, kind, &args, &callee.returns)
        })
    }

    /// Inserts a [`Kind::Assert`](crate::Kind::Assert), and returns its result, of type `ty`.
    #[track_caller]
    pub fn insert_assert(&mut self, at: At, value: Value, ty: D::Type) -> Result<Value, Error> {
        let ty = self.intern(ty);
        self.edit(|editor| editor.insert_narrowing(at, StoredKind::Assert(ty), &[value], ty))
    }

    /// Inserts a [`Kind::Guard`](crate::Kind::Guard), and returns its result, of type `ty`.
    /// The side exit has the number `exit`, and carries the `live` values.
    #[track_caller]
    pub fn insert_guard(
        &mut self,
        at: At,
        value: Value,
        ty: D::Type,
        exit: u32,
        live: impl AsRef<[Value]>,
    ) -> Result<Value, Error> {
        let operands = [&[value], live.as_ref()].concat();
        let ty = self.intern(ty);
        self.edit(|editor| {
            editor.insert_narrowing(at, StoredKind::Guard { ty, exit }, &operands, ty)
        })
    }

    /// Inserts a [`Kind::ExitUnless`](crate::Kind::ExitUnless) on `condition`. The side exit has the
    /// number `exit`, and carries the `live` values.
    #[track_caller]
    pub fn insert_exit_unless(
        &mut self,
        at: At,
        condition: Value,
        exit: u32,
        live: impl AsRef<[Value]>,
    ) -> Result<Inst, Error> {
        self.edit(|editor| {
            let operands = editor.own_values(&[&[condition], live.as_ref()].concat())?;
            editor.insert_kind(at, StoredKind::ExitUnless { exit }, &operands, &[])
        })
    }

    /// Moves an instruction that is not a terminator. Its operands and its results' uses are checked.
    ///
    /// ```
    #[doc = super::example!()]
    /// # use sealant::edit::{At, Editor};
    /// # let mut editor = Editor::new(&mut function)?;
    /// let add = editor.insts(then).next().unwrap();
    /// assert!(editor.move_to(add, At::Start(join)).is_err());
    /// editor.move_to(add, At::End(entry))?;
    /// # Ok::<(), sealant::Error>(())
    /// ```
    #[track_caller]
    pub fn move_to(&mut self, inst: Inst, at: At) -> Result<(), Error> {
        self.edit(|editor| {
            let inst = editor.own_inner(inst, "moved")?;
            let before = editor.inst_at(at)?;
            if before != inst {
                editor.change(Change::UnplaceInst(inst));
                editor.place_before(inst, before);
                editor.keep_top_marked(inst, before);
            }
            Ok(())
        })
    }

    /// Makes `inst` another op with as many results, which keep their uses and take the op's types.
    /// An op or call with handlers keeps those.
    ///
    /// ```
    #[doc = super::example!()]
    /// # let mut editor = sealant::edit::Editor::new(&mut function)?;
    /// let add = editor.insts(then).next().unwrap();
    /// editor.replace(add, Op::Int(0), [])?;
    /// assert!(editor.replace(add, Op::Bool(true), []).is_err(), "`join` needs an int");
    /// # Ok::<(), sealant::Error>(())
    /// ```
    #[track_caller]
    pub fn replace(
        &mut self,
        inst: Inst,
        op: D::Op,
        operands: impl AsRef<[Value]>,
    ) -> Result<(), Error> {
        self.edit(|editor| {
            if editor.stored_kind(editor.own(inst)?).always_terminates() {
                return Err(editor.is_a_terminator(inst, "replaced by an op"));
            }
            let operands = editor.own_values(operands.as_ref())?;
            let types = editor.result_types(&op, &operands)?;
            let count = editor.results(inst).len() - usize::from(editor.is_terminator(inst));
            for (result, ty) in editor.results(inst).take(count).zip(types) {
                editor.retype(result, ty);
            }
            let op = editor.function.terms.add_op(op);
            editor.change(Change::SetInst(inst, StoredKind::Op(op), operands));
            Ok(())
        })
    }

    /// Deletes an instruction that is not a terminator. Its results must have no uses, even in
    /// unreachable blocks, since an edge may yet reach those.
    #[track_caller]
    pub fn delete(&mut self, inst: Inst) -> Result<(), Error> {
        self.edit(|editor| {
            editor.change(Change::UnplaceInst(editor.own_inner(inst, "deleted")?));
            Ok(())
        })
    }

    fn insert_checked(&mut self, at: At, op: D::Op, operands: &[Value]) -> Result<Inst, Error> {
        let operands = self.own_values(operands)?;
        let results = self.result_types(&op, &operands)?;
        let terms = &mut self.function.terms;
        let (op, results) = (terms.add_op(op), terms.intern_all(&results));
        self.insert_kind(at, StoredKind::Op(op), &operands, &results)
    }

    fn insert_narrowing(
        &mut self,
        at: At,
        kind: StoredKind,
        operands: &[Value],
        ty: Ty,
    ) -> Result<Value, Error> {
        let inst = self.insert_kind(at, kind, &self.own_values(operands)?, &[ty])?;
        Ok(self.results(inst).next().expect("it has one result"))
    }

    fn insert_kind(
        &mut self,
        at: At,
        kind: StoredKind,
        operands: &[Value],
        results: &[Ty],
    ) -> Result<Inst, Error> {
        let before = self.inst_at(at)?;
        let inst = self.make_inst(kind, operands, results, self.provenance(before));
        self.place_before(inst, before);
        self.put_behind_marks(at, inst, before);
        Ok(inst)
    }

    /// Makes an unplaced instruction that has no handlers.
    pub(super) fn make_inst(
        &mut self,
        kind: StoredKind,
        operands: &[Value],
        results: &[Ty],
        provenance: Provenance,
    ) -> Inst {
        self.function.skeleton.set_provenance(provenance);
        self.function.skeleton.make_inst(None, kind, operands, results, false, self.pending.caller)
    }

    /// Makes an unplaced instruction like `inst`, with no edges. Results take the names of its own.
    pub(super) fn remake_inst(&mut self, inst: Inst, results: &[Ty], has_handlers: bool) -> Inst {
        let kind = self.stored_kind(inst);
        let operands = self.operands(inst).to_vec();
        let origin = self.origin(inst);
        let function = &mut self.function.skeleton;
        function.set_provenance(function.provenance(inst));
        let new = function.make_inst(None, kind, &operands, results, has_handlers, origin);
        for (old, new) in function.results(inst).zip(function.results(new)) {
            function.offer_name(new, function.value_symbol(old));
        }
        new
    }

    pub(super) fn place_before(&mut self, inst: Inst, before: Inst) {
        self.change(Change::PlaceInst(inst, self.inst_block(before), Some(before)));
    }

    pub(super) fn types_of(&self, values: impl IntoIterator<Item = Value>) -> Vec<Ty> {
        values.into_iter().map(|it| self.type_of(it)).collect()
    }

    fn result_types(&self, op: &D::Op, operands: &[Value]) -> Result<Vec<D::Type>, Error> {
        let types: Vec<_> = operands.iter().map(|&it| self.ty(it)).collect();
        let mut results = Vec::new();
        let outcome = self.dialect().check(op, &types, &mut results);
        outcome.map_err(|reason| {
            types::invalid_op(self.erased(), &show_op(self.dialect(), op), operands, &reason)
        })?;
        Ok(results)
    }

    /// The instruction that `at` is in front of.
    pub(super) fn inst_at(&self, at: At) -> Result<Inst, Error> {
        let inst = match at {
            At::Start(block) => self.insts(self.own(block)?).next(),
            At::End(block) => self.terminator(self.own(block)?),
            At::Before(inst) => Some(self.own(inst)?),
            At::After(inst) => self.next_inst(self.own(inst)?),
        };
        inst.ok_or_else(|| {
            Error::new(ErrorKind::AfterTerminator, "nothing may follow a terminator")
        })
    }

    fn own_inner(&self, inst: Inst, action: &str) -> Result<Inst, Error> {
        if self.is_terminator(self.own(inst)?) {
            Err(self.is_a_terminator(inst, action))
        } else {
            self.own(inst)
        }
    }

    fn is_a_terminator(&self, inst: Inst, action: &str) -> Error {
        let block = self.show_block(self.inst_block(inst));
        let advice = if self.stored_kind(inst).always_terminates() {
            "`set_jump` and its like put another there"
        } else {
            "call `remove_handlers` on it first"
        };
        misuse(format!("the terminator of {block} cannot be {action}; {advice}")).on_inst(inst)
    }
}
