//! Changing which values are used, and their types.

use alloc::{format, vec::Vec};

use super::Editor;
use super::change::Change;
use super::handles::misuse;
use crate::ir::error::Error;
use crate::ir::{Definition, Dialect, Inst, StoredKind, Use, Value};

/// Uses and types.
impl<D: Dialect> Editor<'_, D> {
    /// Puts `value` in one operand or argument.
    #[track_caller]
    pub fn set_use(&mut self, place: Use, value: Value) -> Result<(), Error> {
        self.edit(|editor| {
            let (count, position) = match place {
                Use::Operand(inst, at) => (editor.operands(editor.own(inst)?).len(), at),
                Use::Argument(edge, at) => (editor.args(editor.own(edge)?).len(), at),
            };
            if position >= count {
                return Err(misuse(format!(
                    "{place:?} is out of range, since the count is {count}"
                )));
            }
            editor.change(Change::SetUse(place, editor.own_value(value)?));
            Ok(())
        })
    }

    /// Makes every use of `old` a use of `new`.
    ///
    /// ```
    #[doc = super::example!()]
    /// # let mut editor = sealant::edit::Editor::new(&mut function)?;
    /// editor.replace_all_uses(sum, x)?;
    /// assert_eq!(editor.uses_of(sum).len(), 0);
    /// # Ok::<(), sealant::Error>(())
    /// ```
    #[track_caller]
    pub fn replace_all_uses(&mut self, old: Value, new: Value) -> Result<(), Error> {
        self.edit(|editor| {
            editor.move_uses(editor.own_value(old)?, editor.own_value(new)?);
            Ok(())
        })
    }

    /// Changes the type of a result or a phi. The types around a loop may fit only together, so
    /// change those in one [`transaction`](Self::transaction).
    #[track_caller]
    pub fn set_type(&mut self, value: Value, ty: D::Type) -> Result<(), Error> {
        self.edit(|editor| {
            let value = editor.own_value(value)?;
            let reason = match editor.definition(value) {
                _ if editor.ty(value) == ty => return Ok(()),
                Some(Definition::Undefined) => "all undefined values of its type share it",
                Some(Definition::Param(block, _)) if block == editor.entry() => {
                    "it is part of the function's signature"
                }
                _ => {
                    editor.retype(value, ty);
                    return Ok(());
                }
            };
            let value = editor.show_value(value);
            Err(misuse(format!("the type of {value} cannot change, since {reason}")))
        })
    }

    /// Changes the type that a guard tests or an assertion states. Its result keeps its own type.
    #[track_caller]
    pub fn set_stated_type(&mut self, inst: Inst, ty: D::Type) -> Result<(), Error> {
        self.edit(|editor| {
            let stated = editor.intern(ty);
            let kind = match editor.stored_kind(editor.own(inst)?) {
                StoredKind::Assert(_) => StoredKind::Assert(stated),
                StoredKind::Guard { exit, .. } => StoredKind::Guard { ty: stated, exit },
                _ => return Err(misuse("only a guard or an assertion states a type").on_inst(inst)),
            };
            editor.change(Change::SetInst(inst, kind, editor.operands(inst).to_vec()));
            Ok(())
        })
    }

    pub(super) fn move_uses(&mut self, old: Value, new: Value) {
        if old != new {
            for place in self.uses_of(old).collect::<Vec<_>>() {
                self.change(Change::SetUse(place, new));
            }
            self.move_marks(old, Some(new));
        }
    }

    pub(super) fn retype(&mut self, value: Value, ty: D::Type) {
        if self.ty(value) != ty {
            self.change(Change::SetType(value, ty));
        }
    }
}
