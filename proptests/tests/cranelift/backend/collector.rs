//! Stack maps hold every live reference, and no other.

use std::collections::{HashMap, HashSet};

use cranelift_codegen::{dominator_tree::DominatorTree, flowgraph::ControlFlowGraph, ir};
use sealant::control::Clause;
use sealant::cranelift::Exceptions;
use sealant::edit::Editor;
use sealant::{Block, Builder, Definition, Edge, Function, Inst, Kind, Label, Module, Value};

use super::dialect::{Op, Tagged, Type, interpret};
use super::lowering::compile;
use super::programs::{self, Debugging};
use crate::machine::{Jit, STALE};
use crate::seeds;

fn cell(b: &mut Builder<Tagged>, content: i64) -> Value {
    let content = b.op(Op::Const(content), []);
    b.op(Op::New, [content])
}

/// References live as a parameter, in a caller, around a loop, in a union, and into a handler. Each
/// call that is made while one lives can collect, and each one is read at the end.
fn program() -> Module<Tagged> {
    let mut b = Builder::new(Tagged, "allocate_and_throw");
    let thrown = b.param("thrown", Type::Any);
    cell(&mut b, 1);
    b.throw(thrown);
    let callee = b.finish().unwrap();

    let mut b = Builder::new(Tagged, "root");
    let [older, newer] = ["older", "newer"].map(|name| b.var(name, Type::Ref));
    let (caught, kept) = (b.var("caught", Type::Any), cell(&mut b, 10));
    let first = cell(&mut b, 20);
    b.write(newer, first);
    let the_loop = b.begin_loop();
    let previous = b.read(newer);
    b.write(older, previous);
    let content = b.op(Op::Get, [previous]);
    let content = b.op(Op::Mix, [content, content]);
    let next = b.op(Op::New, [content]);
    b.write(newer, next);
    let more = b.op(Op::Low(3), [content]);
    b.break_unless(more, &the_loop);
    b.end_loop(the_loop);

    let region = b.begin_try([Clause::CatchAll]);
    let (argument, latest) = (b.read(older), b.read(newer));
    b.write(caught, argument);
    b.call(&callee.signature(), [argument]);
    b.write(caught, latest);
    let exception = b.begin_catch(&region);
    b.write(caught, exception);
    b.end_try(region);
    cell(&mut b, 2);

    let (latest, caught) = (b.read(newer), b.read(caught));
    let caught = b.assert(caught, Type::Ref);
    let contents = [kept, latest, caught].map(|cell| b.op(Op::Get, [cell]));
    for content in contents {
        b.emit(Op::Print, [content]);
    }
    b.ret([]);

    let mut module = Module::new(Tagged);
    module.add(callee).unwrap();
    module.add(b.finish().unwrap()).unwrap();
    module
}

#[test]
fn a_moving_collector_needs_each_reference_in_the_maps_and_no_more() {
    let module = program();
    let expected = interpret(&module).log;
    assert!(expected.iter().all(|entry| entry[1] != STALE));
    for optimizes in [false, true] {
        let mut jit = Jit::new(optimizes);
        let root = compile(&mut jit, &module, Exceptions::Unwind).pop().unwrap().id;
        assert_eq!(jit.run(root).log, expected);

        let mut tried = 0;
        for site in 0..jit.sites.len() {
            for position in 0..jit.sites[site].2.references.len() {
                let left_out = jit.sites[site].2.references.remove(position);
                assert_ne!(jit.run(root).log, expected, "call {site}, entry {position}");
                jit.sites[site].2.references.insert(position, left_out);
                tried += 1;
            }
        }
        // One in the callee, and then 1, 2, 2 and 3 at the root's calls.
        assert_eq!(tried, 9);
    }
}

type Live = HashSet<Value>;

/// Which references are live, by plain iteration. It knows what the lowering does with the parts of
/// an `Any`: narrowing it to a `Ref` keeps its reference, and narrowing it to a number drops that.
struct Liveness<'f> {
    f: &'f Function<Tagged>,
    at_top: HashMap<Block, Live>,
    across: HashMap<Inst, usize>,
}

impl Liveness<'_> {
    /// How many references live across each instruction.
    fn counts(f: &Function<Tagged>) -> HashMap<Inst, usize> {
        let mut liveness = Liveness { f, at_top: HashMap::new(), across: HashMap::new() };
        loop {
            let before = liveness.at_top.clone();
            f.reverse_postorder().into_iter().rev().for_each(|block| liveness.visit(block));
            if liveness.at_top == before {
                return liveness.across;
            }
        }
    }

    fn has_reference(&self, value: Value) -> bool {
        matches!(self.f.ty(value), Type::Ref | Type::Any)
            && self.f.definition(value) != Some(Definition::Undefined)
    }

    /// The value whose reference `value` shares, if it has one.
    fn origin(&self, value: Value) -> Option<Value> {
        let narrowed = match self.f.definition(value) {
            Some(Definition::Result(inst, _)) if narrows(self.f.kind(inst)) => {
                self.origin(self.f.operands(inst)[0])
            }
            _ => None,
        };
        self.has_reference(value).then(|| narrowed.unwrap_or(value))
    }

    fn along(&self, edge: Edge) -> impl Iterator<Item = Value> {
        let target = self.f.target(edge);
        let args = self.f.args(edge).iter().zip(self.f.params(target));
        let args = args.filter(|(_, param)| self.has_reference(**param));
        let args = args.filter_map(|(&arg, _)| self.origin(arg));
        args.chain(self.at_top.get(&target).into_iter().flatten().copied())
    }

    fn visit(&mut self, block: Block) {
        let (f, mut live) = (self.f, Live::new());
        for inst in f.insts(block).rev() {
            let edges = if f.is_terminator(inst) { f.outgoing(block) } else { &[] };
            let always_throws = matches!(f.kind(inst), Kind::Op(Op::Raise));
            if always_throws {
                live.clear();
            }
            let taken = edges.iter().skip(always_throws.into());
            live.extend(taken.flat_map(|&edge| self.along(edge)));
            f.results(inst).for_each(|result| _ = live.remove(&result));
            self.across.insert(inst, live.len());

            let is_caught = edges.iter().any(|&edge| f.label(edge) == Label::CatchAll);
            let only_passes_on =
                narrows(f.kind(inst)) || matches!(f.kind(inst), Kind::Throw) && is_caught;
            let used = f.operands(inst).iter().skip(only_passes_on.into());
            live.extend(used.filter_map(|&value| self.origin(value)));
        }
        f.params(block).iter().for_each(|param| _ = live.remove(param));
        self.at_top.insert(block, live);
    }
}

fn narrows(kind: Kind<'_, Tagged>) -> bool {
    matches!(kind, Kind::Assert(_) | Kind::Guard { .. })
}

/// Gives each instruction the span that starts at its position in the list that this returns.
fn number(function: &mut Function<Tagged>) -> Vec<Inst> {
    let insts = Vec::from_iter(function.blocks().flat_map(|block| function.insts(block)));
    let mut editor = Editor::new(function).unwrap();
    for (start, &inst) in (0..).zip(&insts) {
        editor.set_span(inst, Some((start..start + 1).into())).unwrap();
    }
    insts
}

#[test]
fn each_stack_map_has_as_many_entries_as_there_are_live_references() {
    let mut entries = 0;
    for seed in seeds(30) {
        let mut module = programs::module(seed, Debugging::None);
        let numbered = Vec::from_iter(module.functions_mut().map(number));
        let compiled = compile(&mut Jit::new(false), &module, Exceptions::Unwind);
        for ((function, insts), compiled) in module.functions().iter().zip(numbered).zip(compiled) {
            let (func, mut expected) = (compiled.translated, Liveness::counts(function));
            let tree = DominatorTree::with_function(&func, &ControlFlowGraph::with_function(&func));
            let can_run = |&it: &ir::Inst| tree.is_reachable(func.layout.inst_block(it).unwrap());
            let calls = (0..func.dfg.num_insts() as u32).map(ir::Inst::from_u32);
            for call in calls.filter(|&it| func.dfg.insts[it].opcode().is_call()).filter(can_run) {
                // Any later call for the same instruction passes an exception on.
                let inst = insts[func.srcloc(call).bits() as usize];
                if let Kind::Call(_) | Kind::Op(Op::New | Op::Tick) = function.kind(inst)
                    && let Some(expected) = expected.remove(&inst)
                {
                    let found = func.dfg.user_stack_map_entries(call).map_or(0, <[_]>::len);
                    assert_eq!(found, expected, "seed {seed}, {inst:?}:\n{function}\n{func}");
                    entries += found;
                }
            }
        }
    }
    assert!(entries > 1000, "{entries}");
}
