//! What both forms share: labels, jumps, and the Bril instruction for each of ours.

use sealant::{Block, Function, Inst, Kind};

use super::names::Renaming;
use crate::ast::{self, Instr, Item};
use crate::{Bril, Op, Opcode, Type};

/// A variable's name and type.
pub(super) type Variable = (String, Type);

/// The items of a function that is being written.
pub(super) struct Listing<'a> {
    pub(super) function: &'a Function<Bril>,
    /// The labels of blocks, and that of the function's end.
    pub(super) labels: Renaming<Option<Block>>,
    callees: &'a Renaming<&'a str>,
    items: Vec<Item>,
    may_run_off: bool,
}

impl<'a> Listing<'a> {
    pub(super) fn new(function: &'a Function<Bril>, callees: &'a Renaming<&'a str>) -> Self {
        let wish = |block| (Some(block), function.block_name(block).unwrap_or("block"));
        Self {
            function,
            labels: Renaming::new(function.blocks().skip(1).map(wish).chain([(None, "end")])),
            callees,
            items: Vec::new(),
            may_run_off: false,
        }
    }

    pub(super) fn begin(&mut self, block: Block) {
        if block != self.function.entry() {
            self.label(self.labels.get(Some(block)));
        }
    }

    /// Adds a label, and drops a jump to it from just above.
    pub(super) fn label(&mut self, name: String) {
        self.drop_last(|it| it.opcode == Opcode::Jmp && it.labels[0] == name);
        self.items.push(Item::Label(name, (0..0).into()));
    }

    pub(super) fn push(&mut self, opcode: Opcode, dest: Option<Variable>, args: Vec<String>) {
        self.push_instr(Instr { dest, args, ..Instr::new(opcode) });
    }

    pub(super) fn jump(&mut self, label: String) {
        self.go(Opcode::Jmp, Vec::new(), vec![label]);
    }

    pub(super) fn go(&mut self, opcode: Opcode, args: Vec<String>, labels: Vec<String>) {
        self.push_instr(Instr { args, labels, ..Instr::new(opcode) });
    }

    pub(super) fn op(&mut self, op: &Op, dest: Option<Variable>, args: Vec<String>) {
        match *op {
            Op::Const(literal) => {
                self.push_instr(Instr { dest, value: Some(literal), ..Instr::new(Opcode::Const) })
            }
            Op::Plain(opcode) | Op::Typed(opcode, _) => self.push(opcode, dest, args),
            Op::Check(_) | Op::Count(_) => {}
        }
    }

    /// Adds `inst` with these variables. Its edges go to `labels`.
    pub(super) fn inst(
        &mut self,
        inst: Inst,
        dest: Option<Variable>,
        args: Vec<String>,
        labels: Vec<String>,
    ) {
        match self.function.kind(inst) {
            Kind::Op(op) => self.op(op, dest, args),
            Kind::Call(callee) => self.push_instr(Instr {
                dest,
                args,
                funcs: vec![self.callees.get(callee)],
                ..Instr::new(Opcode::Call)
            }),
            Kind::Jump => self.go(Opcode::Jmp, args, labels),
            Kind::Branch => self.go(Opcode::Br, args, labels),
            Kind::Return => self.push(Opcode::Ret, None, args),
            // This stands for running off the end of a function that must return a value.
            Kind::Unreachable => {
                self.may_run_off = true;
                self.jump(self.labels.get(None));
            }
            kind => unreachable!("Bril is never lowered to {kind:?}"),
        }
    }

    pub(super) fn finish(mut self, params: Vec<Variable>) -> ast::Function {
        self.drop_last(|it| it.opcode == Opcode::Ret && it.args.is_empty());
        if self.may_run_off {
            self.label(self.labels.get(None));
        }
        ast::Function {
            name: self.callees.get(self.function.name()),
            params,
            returns: self.function.return_types().first().copied(),
            items: self.items,
            span: (0..0).into(),
        }
    }

    fn push_instr(&mut self, instr: Instr) {
        self.items.push(Item::Instr(instr));
    }

    fn drop_last(&mut self, is_needless: impl Fn(&Instr) -> bool) {
        let is_needless = |item: &mut Item| matches!(item, Item::Instr(it) if is_needless(it));
        self.items.pop_if(is_needless);
    }
}
