//! Turning an op or a call into a terminator that can have handlers, and back, and keeping
//! its results available.
//!
//! The two forms differ in their results, so each change makes a new instruction.

use alloc::vec::Vec;

use super::Editor;
use super::change::Change;
use super::edges::NewEdge;
use super::handles::misuse;
use crate::ir::error::Error;
use crate::ir::{Dialect, Inst, Kind, Label, Use, Value};
use crate::verify::rules;

/// Handlers.
impl<D: Dialect> Editor<'_, D> {
    /// Replaces an op or a call by one that ends its block, and returns that.
    ///
    /// The rest of the block moves to a new one, and the new results take over the uses of the old.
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
            types.push(rules::exception_type(&editor.terms)?);
            let head = editor.inst_block(inst);
            let new = editor.remake_inst(inst, &types, true);

            let rest = editor.next_inst(inst).expect("a terminator follows");
            let target = editor.move_to_new_block(rest);
            for (old, result) in editor.results(inst).zip(editor.results(new)) {
                editor.move_uses(old, result);
            }
            // An instruction may use its own result, but only in unreachable code, which is exempt
            // from the dominance check.
            let operands = editor.operands(inst).to_vec();
            editor.function.skeleton.set_operands(new, &operands);
            editor.change(Change::UnplaceInst(inst));
            editor.terminate(
                head,
                new,
                &[NewEdge { label: Label::Plain, target, args: Vec::new() }],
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
            let block = editor.inst_block(inst);
            let normal = editor.edges_of(inst)[0];
            let mut types = editor.types_of(editor.results(inst));
            types.pop();
            let new = editor.remake_inst(inst, &types, false);

            let target = editor.target(normal);
            let args = editor.args(normal).to_vec();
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
        Err(misuse(message).on_inst(inst).in_block(self.inst_block(inst)))
    }

    /// The uses of `value`, apart from those as an argument on the edges of the terminator that
    /// defines it.
    pub(super) fn uses_past_edges(&self, value: Value) -> impl Iterator<Item = Use> {
        self.uses_of(value).filter(move |&place| match place {
            Use::Argument(edge, _) => !self.is_own_result(self.edge_inst(edge), value),
            Use::Operand(..) => true,
        })
    }

    /// Passes a terminator's results to new parameters of its normal target, and makes their uses
    /// take those parameters. Other edges may then enter the target.
    pub(super) fn pass_results_as_args(&mut self, inst: Inst) {
        for result in self.normal_results(inst) {
            let Some(home) = self.home(result) else {
                return;
            };
            let uses: Vec<Use> = self.uses_past_edges(result).collect();
            if !uses.is_empty() {
                let param = self.make_value_like(result);
                self.push_param(home, param, alloc::vec![result]);
                uses.into_iter().for_each(|place| self.change(Change::SetUse(place, param)));
                self.move_marks(result, Some(param));
            }
        }
    }

    /// Splits the normal edge of a terminator whose result is `value`, unless it is alone already.
    pub(super) fn give_home(&mut self, value: Value) {
        if let Some(edge) = self.normal_edge(value).filter(|_| self.home(value).is_none()) {
            self.interpose_block(edge);
        }
    }
}
