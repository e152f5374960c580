//! Turning an op or a call into a terminator that can have handlers, and back.
//!
//! The two forms differ in their results, so each change makes a new instruction.

use alloc::vec::Vec;

use super::Editor;
use super::change::Change;
use super::edges::NewEdge;
use super::handles::misuse;
use crate::ir::error::Error;
use crate::ir::{Definition, Dialect, Inst, Kind, Label, Value};
use crate::verify::rules;

/// Handlers.
impl<D: Dialect> Editor<'_, D> {
    /// Replaces an op or a call by one that ends its block, and returns that.
    ///
    /// The rest of the block moves to a new one, whose parameters take over the results' uses.
    /// [`add_edge`](Self::add_edge) can then add handlers.
    ///
    /// ```
    #[doc = super::example!()]
    /// # use sealant::edit::{At, Editor};
    /// # let mut editor = Editor::new(&mut function)?;
    /// let divide = editor.insert(At::Start(then), Op::Div, [x, x])?;
    /// let divide = editor.enable_handlers(divide)?;
    /// let exception = editor.results(divide).next_back().unwrap();
    /// editor.add_edge(then, sealant::Label::CatchAll, join.with(&[exception]))?;
    ///
    /// let divide = editor.remove_handlers(divide)?;
    /// assert!(!editor.is_terminator(divide));
    /// # Ok::<(), sealant::Error>(())
    /// ```
    #[track_caller]
    pub fn enable_handlers(&mut self, inst: Inst) -> Result<Inst, Error> {
        self.edit(|editor| {
            editor.check_op_or_call(inst, false)?;
            let mut types = editor.types_of(editor.results(inst));
            types.push(rules::exception_type(editor.dialect())?);
            let (head, new) = (
                editor.inst_block(inst),
                editor.remake_inst(inst, &types, true),
            );

            let rest = editor.next_inst(inst).expect("a terminator follows");
            let target = editor.move_to_new_block(rest);
            let mut args = Vec::new();
            for (old, result) in editor.results(inst).zip(editor.results(new)) {
                let param = editor.add_param_like(target, old);
                editor.move_uses(old, param);
                args.push(result);
            }
            // Only unreachable code can use its own result.
            let operands = editor.operands(inst).to_vec();
            editor.function.set_operands(new, &operands);
            editor.change(Change::UnplaceInst(inst));
            editor.terminate(
                head,
                new,
                &[NewEdge {
                    label: Label::Plain,
                    target,
                    args,
                }],
            );
            Ok(new)
        })
    }

    /// Replaces an op or a call that ends its block by one without handlers, and returns that.
    /// A jump takes the place of its normal edge.
    #[track_caller]
    pub fn remove_handlers(&mut self, inst: Inst) -> Result<Inst, Error> {
        self.edit(|editor| {
            editor.check_op_or_call(inst, true)?;
            let (block, normal) = (editor.inst_block(inst), editor.edges_of(inst)[0]);
            let mut types = editor.types_of(editor.results(inst));
            types.pop();
            let new = editor.remake_inst(inst, &types, false);

            let (target, args) = (editor.target(normal), editor.args(normal).to_vec());
            let provenance = editor.remove_terminator(block);
            editor.change(Change::PlaceInst(new, block, None));
            editor.terminate_with_jump(block, target, args, provenance);
            for (old, result) in editor.results(inst).zip(editor.results(new)) {
                editor.move_uses(old, result);
            }
            Ok(new)
        })
    }

    fn check_op_or_call(&self, inst: Inst, is_terminator: bool) -> Result<(), Error> {
        let message = match self.kind(self.own(inst)?) {
            Kind::Op(_) | Kind::Call(_) if self.is_terminator(inst) == is_terminator => {
                return Ok(());
            }
            Kind::Op(_) | Kind::Call(_) if is_terminator => "the instruction has no handlers",
            Kind::Op(_) | Kind::Call(_) => "the instruction can have handlers already",
            _ => "the instruction is neither an op nor a call",
        };
        Err(misuse(message)
            .on_inst(inst)
            .in_block(self.inst_block(inst)))
    }

    pub(super) fn is_result_of(&self, value: Value, inst: Inst) -> bool {
        matches!(self.definition(value), Some(Definition::Result(it, _)) if it == inst)
    }
}
