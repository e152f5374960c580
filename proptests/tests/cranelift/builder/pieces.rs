//! Blocks are filled in pieces and in any order, while seals come and edges move. A plain model of
//! the program says what each read gives on a walk, and whether a definition dominates its uses.

use std::collections::HashMap;

use cranelift_codegen::ir::types::I32;
use cranelift_codegen::ir::{
    Block, Function, InstBuilder, InstructionData, JumpTableData, Opcode, Value,
};
use fastrand::Rng;
use sealant::ErrorKind;
use sealant::cranelift::{FunctionBuilder, FunctionBuilderContext, Variable};

use super::{blank, enter, is_valid, move_by_hand, target};
use crate::seeds;

const VARIABLES: usize = 3;

#[derive(Clone, Copy)]
enum Step {
    Write(usize, i64),
    Copy(usize, usize),
    /// An `ineg` of the variable.
    Show(usize),
    /// A `bnot` of a constant of this block.
    Use(usize),
}

#[derive(Clone, Default)]
struct Model {
    steps: Vec<Step>,
    targets: Option<Vec<usize>>,
    is_sealed: bool,
}

struct Writer<'a> {
    b: FunctionBuilder<'a>,
    rng: Rng,
    param: Value,
    variables: [Variable; VARIABLES],
    blocks: Vec<Model>,
    constants: Vec<(usize, Value)>,
}

fn block(index: usize) -> Block {
    Block::from_u32(index as u32)
}

impl Writer<'_> {
    fn unsealed(&mut self) -> Option<usize> {
        self.rng
            .choice(Vec::from_iter((1..self.blocks.len()).filter(|&it| !self.blocks[it].is_sealed)))
    }

    fn write(&mut self, here: usize, variable: usize) -> Step {
        let number = self.constants.len() as i64 + 1;
        let constant = self.b.ins().iconst(I32, number);
        self.constants.push((here, constant));
        self.b.def_var(self.variables[variable], constant);
        Step::Write(variable, number)
    }

    fn step(&mut self, here: usize) {
        let [x, y] = [(); 2].map(|()| self.rng.usize(..VARIABLES));
        let step = match self.rng.u8(..40) {
            0 if !self.constants.is_empty() => {
                let (home, constant) = self.constants[self.rng.usize(..self.constants.len())];
                self.b.ins().bnot(constant);
                Step::Use(home)
            }
            0..12 => self.write(here, x),
            12..22 => {
                let value = self.b.use_var(self.variables[y]);
                self.b.def_var(self.variables[x], value);
                Step::Copy(x, y)
            }
            _ => {
                let value = self.b.use_var(self.variables[x]);
                self.b.ins().ineg(value);
                Step::Show(x)
            }
        };
        self.blocks[here].steps.push(step);
    }

    fn end(&mut self, here: usize) {
        let count = self.rng.usize(1..4);
        let targets = Vec::from_iter((0..count).filter_map(|_| self.unsealed()));
        match targets[..] {
            [] => self.b.ins().return_(&[self.param]),
            [only] => self.b.ins().jump(block(only), &[]),
            [yes, no] => self.b.ins().brif(self.param, block(yes), &[], block(no), &[]),
            _ => {
                let call = |&it: &usize| self.b.func.dfg.block_call(block(it), &[]);
                let calls = Vec::from_iter(targets.iter().map(call));
                let table = self.b.create_jump_table(JumpTableData::new(calls[0], &calls[1..]));
                self.b.ins().br_table(self.param, table)
            }
        };
        self.blocks[here].targets = Some(targets);
    }

    /// Writes after the terminator, unless a read may have missed that.
    fn write_late(&mut self, here: usize, targets: &[usize]) {
        let is_begun = |it| self.b.func.layout.is_block_inserted(block(it));
        let own = self.constants.iter().position(|it| it.0 == here);
        if let Some(own) = own
            && !targets.iter().any(|&it| self.blocks[it].is_sealed && is_begun(it))
        {
            let variable = self.rng.usize(..VARIABLES);
            self.b.def_var(self.variables[variable], self.constants[own].1);
            self.blocks[here].steps.push(Step::Write(variable, own as i64 + 1));
        }
    }

    fn move_edges(&mut self, here: usize, targets: &[usize], by_hand: bool) {
        let (Some(old), Some(new)) = (self.unsealed(), self.unsealed()) else { return };
        let branch = self.b.func.layout.last_inst(block(here)).unwrap();
        match by_hand {
            true => move_by_hand(&mut self.b, branch, block(old), block(new)),
            false => self.b.change_jump_destination(branch, block(old), block(new)),
        }
        let moved = targets.iter().map(|&it| if it == old { new } else { it });
        self.blocks[here].targets = Some(moved.collect());
    }

    /// An edge that is moved by hand needs a target that stays unsealed.
    fn fill(&mut self, by_hand: bool) {
        while self.blocks.iter().any(|it| it.targets.is_none()) {
            let here = self.rng.usize(..self.blocks.len());
            self.b.switch_to_block(block(here));
            match (self.rng.u8(..10), self.blocks[here].targets.clone()) {
                (0, _) if !self.blocks[here].is_sealed && !by_hand => {
                    self.b.seal_block(block(here));
                    self.blocks[here].is_sealed = true;
                }
                (0..4, None) => self.end(here),
                (_, None) => (0..2).for_each(|_| self.step(here)),
                (1, Some(targets)) => self.move_edges(here, &targets, by_hand),
                (2, Some(targets)) => self.write_late(here, &targets),
                _ => {}
            }
        }
    }
}

fn is_reached(blocks: &[Model], goal: usize, avoided: usize) -> bool {
    let (mut seen, mut pending) = (vec![avoided], vec![0]);
    while let Some(next) = pending.pop() {
        if !seen.contains(&next) {
            seen.push(next);
            pending.extend(blocks[next].targets.iter().flatten());
        }
    }
    seen[1..].contains(&goal)
}

/// Follows random edges through the function and its model.
fn walk(func: &Function, blocks: &[Model], rng: &mut Rng) {
    let (dfg, mut here) = (&func.dfg, 0);
    let (mut variables, mut values) = ([0; VARIABLES], HashMap::new());
    for _ in 0..20 {
        let (mut expected, mut shown) = (Vec::new(), Vec::new());
        for &step in &blocks[here].steps {
            match step {
                Step::Write(x, number) => variables[x] = number,
                Step::Copy(x, y) => variables[x] = variables[y],
                Step::Show(x) => expected.push(variables[x]),
                Step::Use(_) => {}
            }
        }
        for inst in func.layout.block_insts(block(here)) {
            match dfg.insts[inst] {
                InstructionData::UnaryImm { imm, .. } => {
                    values.insert(dfg.first_result(inst), imm.bits());
                }
                InstructionData::Unary { opcode: Opcode::Ineg, arg } => {
                    shown.push(values[&dfg.resolve_aliases(arg)]);
                }
                _ => {}
            }
        }
        assert_eq!(shown, expected, "block{here} of {func}");

        let branch = dfg.insts[func.layout.last_inst(block(here)).unwrap()];
        let calls = branch.branch_destination(&dfg.jump_tables, &dfg.exception_tables);
        let Some(position) = rng.choice(0..calls.len()) else { return };
        here = blocks[here].targets.as_ref().unwrap()[position];
        let args = calls[position].args(&dfg.value_lists);
        let args = args.map(|it| values[&dfg.resolve_aliases(it.as_value().unwrap())]);
        let args = Vec::from_iter(args);
        values.extend(dfg.block_params(block(here)).iter().copied().zip(args));
    }
}

#[test]
fn any_order_of_calls_gives_the_models_values_or_its_fault() {
    // One context serves all functions, also after an error.
    let (mut context, target, mut faults) = (FunctionBuilderContext::new(), target(), 0);
    context.allow_unwritten();
    for seed in seeds(1500) {
        let (mut func, mut rng) = (blank(), Rng::with_seed(seed));
        let mut b = FunctionBuilder::new(&mut func, &mut context);
        let param = enter!(b);
        b.ensure_inserted_block();
        let blocks = vec![Model::default(); rng.usize(2..9)];
        blocks[1..].iter().for_each(|_| _ = b.create_block());
        let variables = [(); VARIABLES].map(|()| b.declare_var(I32));
        let mut writer = Writer { b, rng, param, variables, blocks, constants: Vec::new() };
        writer.fill(seed % 5 == 0);
        let Writer { b, blocks, mut rng, .. } = writer;
        if seed % 16 == 1 {
            // This builder is abandoned.
            continue;
        }

        let has_fault = blocks.iter().enumerate().any(|(here, it)| {
            let is_wrong =
                |step: &Step| matches!(*step, Step::Use(home) if is_reached(&blocks, here, home));
            it.steps.iter().any(is_wrong)
        });
        let found = b.try_finalize(target).err();
        let expected = has_fault.then_some(ErrorKind::Dominance);
        assert_eq!(found.as_ref().map(|it| it.kind()), expected, "seed {seed}: {found:?}\n{func}");
        faults += usize::from(has_fault);
        if !has_fault {
            assert!(is_valid(&func), "seed {seed}:\n{func}");
            (0..4).for_each(|_| walk(&func, &blocks, &mut rng));
        }
    }
    assert!(faults > 20, "{faults}");
}
