//! Plain Bril: a variable for each slot, and an `id` for each copy.
//!
//! Blocks keep the source's order, so that what fell through there still does.

use std::collections::BTreeSet;

use sealant::emit::{Place, Slot, Slots, Source};
use sealant::entity::EntityRef;
use sealant::{Block, Definition, Edge, Inst, Kind, Value};

use super::listing::{Listing, Variable};
use super::names::Renaming;
use crate::{Bril, Literal, Op, Opcode, Type, ast};

/// What a Bril variable is for.
#[derive(PartialEq, Eq, Hash)]
enum Role {
    Slot(Slot),
    /// It receives results that nothing reads.
    Sink(Type),
}

struct Writer<'a> {
    out: Listing<'a>,
    slots: Slots<'a, Bril>,
    types: Vec<Type>,
    names: Renaming<Role>,
}

pub(super) fn write(out: Listing<'_>) -> ast::Function {
    let function = out.function;
    let slots = Slots::new(function).expect("the builder has checked the function");
    let mut writer = Writer {
        types: slots.types().map(|(_, ty)| ty).collect(),
        names: Renaming::new([]),
        slots,
        out,
    };
    let params = function.params(function.entry()).iter();
    let params = params.map(|&param| writer.variable(param)).collect();
    for slot in slots_to_fill(&writer.slots) {
        let variable = writer.slot(slot, "v");
        writer.fill(variable);
    }
    for block in function.blocks() {
        writer.out.begin(block);
        for inst in function.insts(block) {
            writer.inst(block, inst);
        }
    }
    writer.out.finish(params)
}

/// Bril refuses to copy an unset variable, and a phi with an undefined input may be one.
fn slots_to_fill(slots: &Slots<'_, Bril>) -> BTreeSet<Slot> {
    let function = slots.function();
    let edges = slots.blocks().flat_map(|block| function.outgoing(block));
    let mut args = edges.clone().flat_map(|&edge| function.args(edge));
    if !args.any(|&arg| slots.place(arg) == Place::Undefined) {
        return BTreeSet::new();
    }
    let param_count = function.params(function.entry()).len();
    let copies = edges.flat_map(|&edge| slots.copies(edge));
    let copied = copies.map(|copy| source(copy.from));
    copied.filter(|slot| slot.index() >= param_count).collect()
}

impl Writer<'_> {
    /// Sets a variable to anything of its type.
    fn fill(&mut self, variable: Variable) {
        let literal = match variable.1 {
            Type::INT | Type::ANY => Literal::Int(0),
            Type::BOOL => Literal::Bool(false),
            Type::FLOAT => Literal::Float(0),
            Type::CHAR => Literal::Char('0'),
            // Not every Bril tool knows `nullptr`, but all copy a pointer that has been freed.
            _ => {
                let (one, pointer) = (self.sink(Type::INT), variable.0.clone());
                let count = vec![one.0.clone()];
                self.out.op(&Op::Const(Literal::Int(1)), Some(one), vec![]);
                self.out.push(Opcode::Alloc, Some(variable), count);
                return self.out.push(Opcode::Free, None, vec![pointer]);
            }
        };
        self.out.op(&Op::Const(literal), Some(variable), vec![]);
    }

    fn inst(&mut self, block: Block, inst: Inst) {
        let function = self.out.function;
        let (operands, result) = (function.operands(inst), function.results(inst).next());
        let is_unused = result.is_some_and(|it| self.slots.place(it) == Place::Unused);
        let args = operands.iter().map(|&it| self.variable(it).0).collect();
        let dest = result.map(|result| self.variable(result));
        match (function.kind(inst), dest) {
            (Kind::Op(Op::Const(_) | Op::Typed(Opcode::Undef, _)), _) if is_unused => {}
            (Kind::Op(Op::Typed(Opcode::Undef, _)), Some(dest)) => self.fill(dest),
            (Kind::Op(Op::Check(check)), _) => self.check(operands[0], &check.variable),
            (Kind::Jump, _) => self.take(function.outgoing(block)[0]),
            (Kind::Branch, _) => self.branch(args, function.outgoing(block)),
            // An inlined function has run off its end, which this one may do without an error.
            (Kind::Unreachable, _) if function.return_types().is_empty() => {
                self.read_unset("result");
            }
            (_, dest) => self.out.inst(inst, dest, args, Vec::new()),
        }
    }

    /// Reads an unset variable unless `flag` is true.
    fn check(&mut self, flag: Value, variable: &str) {
        let function = self.out.function;
        if let Some(Definition::Result(inst, _)) = function.definition(flag)
            && let Kind::Op(Op::Const(Literal::Bool(true))) = function.kind(inst)
        {
            return;
        }
        let [set, unset] = ["set", "unset"].map(|wish| self.out.labels.fresh(wish));
        let args = vec![self.variable(flag).0];
        self.out.go(Opcode::Br, args, vec![set.clone(), unset.clone()]);
        self.out.label(unset);
        self.read_unset(variable);
        self.out.label(set);
    }

    /// Makes the program fail.
    fn read_unset(&mut self, wish: &str) {
        let never_set = self.names.fresh(wish);
        self.out.push(Opcode::Print, None, vec![never_set]);
    }

    /// An edge with copies gets a label of its own.
    fn branch(&mut self, args: Vec<String>, edges: &[Edge]) {
        let (mut labels, mut detours) = (Vec::new(), Vec::new());
        for &edge in edges {
            let mut label = self.target(edge);
            if !self.slots.copies(edge).is_empty() {
                label = self.out.labels.fresh(&format!("to.{label}"));
                detours.push((edge, label.clone()));
            }
            labels.push(label);
        }
        self.out.go(Opcode::Br, args, labels);
        for (edge, label) in detours {
            self.out.label(label);
            self.take(edge);
        }
    }

    fn take(&mut self, edge: Edge) {
        for copy in self.slots.copies(edge).to_vec() {
            let (to, from) = (self.slot(copy.to, "v"), self.slot(source(copy.from), "v"));
            self.out.push(Opcode::Id, Some(to), vec![from.0]);
        }
        self.out.jump(self.target(edge));
    }

    fn target(&self, edge: Edge) -> String {
        self.out.labels.get(Some(self.out.function.target(edge)))
    }

    fn variable(&mut self, value: Value) -> Variable {
        let function = self.out.function;
        let (wish, ty) = (function.value_name(value).unwrap_or("v"), function.ty(value));
        match self.slots.place(value) {
            Place::Slot(slot) => self.slot(slot, wish),
            Place::Unused => self.sink(ty),
            Place::Undefined => (self.names.fresh("unset"), ty),
            Place::Inline(_) => unreachable!("no value was asked to be inline"),
        }
    }

    fn slot(&mut self, slot: Slot, wish: &str) -> Variable {
        let name = self.names.name(Role::Slot(slot), wish);
        (name, self.types[slot.index()])
    }

    fn sink(&mut self, ty: Type) -> Variable {
        (self.names.name(Role::Sink(ty), "unused"), ty)
    }
}

fn source(source: Source) -> Slot {
    match source {
        Source::Slot(slot) => slot,
        Source::Inline(_) => unreachable!("no value was asked to be inline"),
    }
}
