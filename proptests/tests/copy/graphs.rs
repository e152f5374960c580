//! Random modules with any graph, in which any block may be a handler, and any function a callee.

use sealant::{Block, Builder, ExitState, Label, Module, Signature, Value, Var};
use sealant_proptests::{Program, Rng};

use crate::parity::{Op, Parity, Type};

const FUNCTIONS: usize = 3;

fn signature(index: usize) -> Signature<Type> {
    Signature::new(&format!("f{index}"), [Type::Any], [Type::Any; 2])
}

pub(crate) fn random_module(rng: &mut Rng) -> Module<Parity> {
    let mut module = Module::new(Parity);
    for index in 0..FUNCTIONS {
        let mut generator = Generator {
            b: Builder::new(Parity, &signature(index).name),
            has_exits: rng.one_in(3),
            has_subtypes: rng.one_in(2),
            rng,
            blocks: Vec::new(),
            vars: Vec::new(),
            slots: Vec::new(),
        };
        generator.function();
        module.add(generator.b.finish().unwrap()).unwrap();
    }
    module
}

struct Generator<'a> {
    b: Builder<Parity>,
    rng: &'a mut Rng,
    has_exits: bool,
    /// Whether variables and slots may be given constants, whose types are narrower than theirs.
    has_subtypes: bool,
    /// Each block, with its explicit parameter if it has one.
    blocks: Vec<(Block, Option<Value>)>,
    vars: Vec<Var>,
    /// Variables that hold addresses. One that is written twice keeps its slots in memory.
    slots: Vec<Var>,
}

impl Generator<'_> {
    fn function(&mut self) {
        let graph = Program::random(1 + self.rng.below(12), self.rng);
        let (b, rng) = (&mut self.b, &mut *self.rng);
        let param = b.param("p", Type::Any);
        b.returns([Type::Any; 2]);
        self.blocks.push((b.current_block().unwrap(), None));
        for _ in 1..graph.blocks.len() {
            let block = b.block("");
            let param = rng.one_in(3).then(|| b.block_param(block, "", Type::Any));
            self.blocks.push((block, param));
        }
        for name in ["x", "y", "z"] {
            let (var, slot) = (b.var(name, Type::Any), b.var("slot", Type::Any));
            let address = b.op(Op::NewSlot, [param]);
            b.write(var, param);
            b.write(slot, address);
            self.vars.push(var);
            self.slots.push(slot);
        }
        for (index, source) in graph.blocks.iter().enumerate() {
            let (block, param) = self.blocks[index];
            self.b.switch_to(block);
            param.into_iter().for_each(|it| self.assign(it));
            let input = self.b.op(Op::Input, []);
            if self.rng.one_in(2) {
                self.assign(input);
            }
            let typed_handler = self.set_handlers();
            (0..self.rng.below(5)).for_each(|_| self.statement());
            self.terminator(source.exit.targets());
            self.b.set_handlers([]);
            if let Some((handler, exception)) = typed_handler {
                self.b.switch_to(handler);
                let half = self.b.op(Op::Halve, [exception]);
                self.assign(half);
                let target = self.any_block();
                self.terminator(&[target]);
            }
        }
    }

    fn any_block(&mut self) -> usize {
        1 + self.rng.below(self.blocks.len() - 1)
    }

    /// Returns a new handler that needs an even exception, if it has made one.
    fn set_handlers(&mut self) -> Option<(Block, Value)> {
        if self.blocks.len() == 1 {
            return None;
        }
        let typed = self.rng.one_in(4).then(|| {
            let block = self.b.block("even");
            (block, self.b.block_param(block, "e", Type::Even))
        });
        let mut handlers = Vec::from_iter(typed.map(|it| (Label::Catch(Type::Even), it.0)));
        for label in [Label::Catch(Type::Odd), Label::CatchAll] {
            if self.rng.one_in(3) {
                let index = self.any_block();
                handlers.push((label, self.blocks[index].0));
            }
        }
        self.b.set_handlers(handlers);
        typed
    }

    fn value(&mut self) -> Value {
        if !self.rng.one_in(4) {
            return self.b.read(self.rng.pick(&self.vars));
        }
        let constant = self.b.op(Op::Int(self.rng.below(4) as i64), []);
        match self.has_subtypes {
            true => constant,
            false => self.b.op(Op::Mix, [constant, constant]),
        }
    }

    fn assign(&mut self, value: Value) {
        self.b.write(self.rng.pick(&self.vars), value);
    }

    fn statement(&mut self) {
        let (first, second, slot) = (self.value(), self.value(), self.rng.pick(&self.slots));
        let (b, state) = (&mut self.b, ExitState::from(&self.vars).values([second]));
        let address = b.read(slot);
        let results: Vec<_> = match self.rng.below(14) {
            0 => vec![first],
            1 | 2 => vec![b.op(Op::Mix, [first, second])],
            3..=5 => b.emit(Op::Risk, [first]).collect(),
            6 => (b.call(&signature(self.rng.below(FUNCTIONS)), [first])).collect(),
            7 => vec![b.op(Op::Load, [address])],
            8 => b.emit(Op::Store, [address, first]).collect(),
            9 if self.rng.one_in(3) => {
                let address = b.op(Op::NewSlot, [first]);
                return b.write(slot, address);
            }
            10 if self.has_exits => {
                let even = b.guard(first, Type::Even, 1, state);
                vec![b.op(Op::Halve, [even])]
            }
            11 if self.has_exits => return b.exit_unless(first, 2, state),
            _ => b.emit(Op::Print, [first, second]).collect(),
        };
        results.into_iter().for_each(|it| self.assign(it));
    }

    fn terminator(&mut self, targets: &[usize]) {
        let (first, second) = (self.value(), self.value());
        let args: Vec<_> = targets.iter().map(|_| [self.value()]).collect();
        let targets = targets.iter().zip(&args).map(|(&index, arg)| {
            let (block, param) = self.blocks[index];
            block.with(&arg[..usize::from(param.is_some())])
        });
        match targets.collect::<Vec<_>>()[..] {
            [] if self.has_exits && self.rng.one_in(4) => self.b.exit(3, &self.vars),
            [] | [_] if self.rng.one_in(6) => self.b.throw(first),
            [] => self.b.ret([first, second]),
            [target] => self.b.jump(target),
            [then, otherwise] => self.b.branch(first, then, otherwise),
            [default, ref cases @ ..] => self.b.switch(first, default, (0..).zip(cases.to_vec())),
        }
    }
}
