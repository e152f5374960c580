//! Random edits of every kind. Most are valid, so that the editor's tree gathers deleted edges.

use proptest::prelude::*;
use sealant::basic::{Basic, Op, Type};
use sealant::edit::At;
use sealant::{Block, Edge, Error, Function, Inst, Label, Merge, Use, Value};
use sealant_proptests::Rng;

use crate::{Editor, defined_in, oracle, parse};

/// Random choices among the parts of a function.
pub struct Dice(Rng);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(Rng::new(seed))
    }

    pub fn below(&mut self, bound: usize) -> usize {
        self.0.below(bound)
    }

    pub fn pick<T>(&mut self, items: impl IntoIterator<Item = T>) -> Option<T> {
        let mut items = Vec::from_iter(items);
        (!items.is_empty()).then(|| items.swap_remove(self.below(items.len())))
    }

    pub fn inst(&mut self, function: &Function<Basic>) -> Inst {
        let block = self.block(function);
        self.pick(function.insts(block)).unwrap()
    }

    pub fn block(&mut self, function: &Function<Basic>) -> Block {
        self.pick(function.blocks()).unwrap()
    }

    pub fn edge(&mut self, function: &Function<Basic>) -> Option<Edge> {
        self.pick(function.blocks().flat_map(|it| function.outgoing(it)).copied())
    }

    /// Mostly an integer that is available at `user`.
    fn value(&mut self, function: &Function<Basic>, user: Inst) -> Value {
        for _ in 0..20 {
            let block = self.block(function);
            let Some(value) = self.pick(defined_in(function, block)) else {
                continue;
            };
            let fits =
                function.ty(value) == Type::Int && oracle::is_available(function, value, user);
            if fits || self.below(60) == 0 {
                return value;
            }
        }
        function.params(function.entry())[0]
    }

    /// A target for an edge that leaves `block`, with its arguments.
    fn target(&mut self, function: &Function<Basic>, block: Block) -> (Block, Vec<Value>) {
        // Short edges keep the dominator tree deep.
        let near = function.blocks().skip_while(|&it| it != block).skip(1).take(3);
        let target = self.pick(near).filter(|_| self.below(3) > 0);
        let target = target.unwrap_or_else(|| self.block(function));
        let end = function.terminator(block).unwrap();
        let args = function.params(target).iter().map(|_| match self.pick(function.results(end)) {
            Some(result) if self.below(2) == 0 => result,
            _ => self.value(function, end),
        });
        (target, args.collect())
    }
}

pub fn seeds(most: usize) -> impl Strategy<Value = Vec<u64>> {
    prop::collection::vec(any::<u64>(), 1..most)
}

/// A line of blocks, each of which defines a value.
pub fn chain(length: usize) -> Function<Basic> {
    let mut source = String::from("function @f(%x.0: int, %flag.1: bool) {\n");
    for block in 0..length {
        let (value, next) = (block + 2, block + 1);
        source += &format!("b.{block}:\n%{value}: int = add %x.0, %x.0\njump b.{next}\n");
    }
    parse(&format!("{source}b.{length}:\nreturn\n}}"))
}

/// A valid function with any graph, handlers and unreachable code included.
pub fn function(length: usize, seeds: &[u64]) -> Function<Basic> {
    let mut function = chain(length);
    let mut editor = Editor::new(&mut function).unwrap();
    for &seed in seeds {
        let _rejected = edit(&mut editor, &mut Dice::new(seed));
    }
    function
}

pub fn edit(editor: &mut Editor, dice: &mut Dice) -> Result<(), Error> {
    match (dice.below(10), dice.edge(editor)) {
        (0..3, _) => edit_inst(editor, dice),
        (3..5, _) => edit_block(editor, dice),
        (5..7, _) | (_, None) => edit_terminator(editor, dice),
        (_, Some(edge)) => edit_edge(editor, dice, edge),
    }
}

fn edit_inst(editor: &mut Editor, dice: &mut Dice) -> Result<(), Error> {
    let inst = dice.inst(editor);
    let operands = [dice.value(editor, inst), dice.value(editor, inst)];
    let result = editor.results(inst).next();
    match (dice.below(14), result) {
        (0, _) => editor.move_to(inst, At::Before(dice.inst(editor))),
        (1, _) => editor.delete(inst),
        (2, _) => editor.replace(inst, dice.pick([Op::Sub, Op::Sub, Op::Lt]).unwrap(), operands),
        (3, _) => editor.set_use(Use::Operand(inst, 0), operands[0]),
        (4, Some(result)) => editor.replace_all_uses(result, operands[0]),
        (5, Some(result)) => editor.set_type(result, dice.pick([Type::Int, Type::Bool]).unwrap()),
        (6, Some(result)) => {
            let other = dice.inst(editor);
            editor.repair(result, [(editor.inst_block(other), dice.value(editor, other))])
        }
        (7, _) if editor.is_terminator(inst) => editor.remove_handlers(inst).map(drop),
        (7 | 8, _) => editor.enable_handlers(inst).map(drop),
        _ => editor.insert(At::Before(inst), Op::Div, operands).map(drop),
    }
}

fn edit_block(editor: &mut Editor, dice: &mut Dice) -> Result<(), Error> {
    let (block, other) = (dice.block(editor), dice.block(editor));
    match dice.below(9) {
        0 => editor.delete_blocks([block, other]),
        1 => editor.delete_blocks([block]),
        2 => editor.remove_params(Vec::from_iter(dice.pick(editor.params(block).to_vec()))),
        3 => {
            let arg =
                |f: &Function<Basic>, edge| dice.value(f, f.terminator(f.source(edge)).unwrap());
            editor.add_param(block, "p", Type::Int, arg).map(drop)
        }
        4 => {
            let continue_target = dice.pick([None, Some(block), Some(other)]).unwrap();
            editor.set_merge(block, Some(Merge { block: other, continue_target }))
        }
        5 => {
            let copies = editor.clone_blocks([block, other])?;
            if let Some(edge) = dice.pick(editor.incoming(block)) {
                let args = editor.args(edge).to_vec();
                editor.redirect_edge(edge, copies.block(block).with(&args))?;
            }
            editor.repair_copies(&copies)
        }
        _ => editor.split_block(At::Before(dice.inst(editor))).map(drop),
    }
}

fn edit_terminator(editor: &mut Editor, dice: &mut Dice) -> Result<(), Error> {
    let block = dice.block(editor);
    let &[x, flag] = editor.params(editor.entry()) else { unreachable!() };
    let (target, args) = dice.target(editor, block);
    // Keeping one edge keeps most of the function reachable.
    let (kept, kept_args) = match editor.outgoing(block).first() {
        Some(&edge) => (editor.target(edge), editor.args(edge).to_vec()),
        None => dice.target(editor, block),
    };
    let (new, kept) = (target.with(&args), kept.with(&kept_args));
    match dice.below(20) {
        0 => editor.set_return(block, []),
        1 => editor.set_throw(block, x),
        2 => editor.set_jump(block, new),
        3..8 => editor.set_branch(block, flag, kept, new),
        8..11 => editor.set_switch(block, x, kept, [(0, new)]),
        11..15 => editor.add_edge(block, Label::Case(dice.below(5) as i64), new).map(drop),
        _ => editor.add_edge(block, Label::CatchAll, new).map(drop),
    }
}

fn edit_edge(editor: &mut Editor, dice: &mut Dice, edge: Edge) -> Result<(), Error> {
    let is_one_of_several = editor.outgoing(editor.source(edge)).len() > 1;
    match dice.below(8) {
        0 => editor.split_edge(edge).map(drop),
        1 | 2 => {
            let (target, args) = dice.target(editor, editor.source(edge));
            editor.redirect_edge(edge, target.with(&args))
        }
        3 if dice.below(4) == 0 => editor.delete_edge(edge),
        _ if is_one_of_several => editor.delete_edge(edge),
        _ => editor.merge_blocks(edge),
    }
}
