//! Random graphs with arbitrary exception tables, filled in any order, against a direct evaluator.

use std::ops::Range;

use proptest::prelude::*;
use sealant::edit::Editor;
use sealant::{Block, Builder, Function, Label, Module, Var, passes};
use sealant_proptests::lang::{Behaviour, LANG, Lang, Op, Type, World, has_type, run};
use sealant_proptests::{Rng, config, random_budgets};

const VARIABLES: usize = 3;

/// Numbers name variables, except for the blocks that a terminator goes to.
#[derive(Clone, Copy, Debug)]
enum Code {
    Copy(usize, usize),
    /// Mixes the second into the first, and prints that.
    Mix(usize, usize),
    Risk(usize, usize),
    Jump(usize),
    Branch(usize, usize),
    Throw(usize),
    Return(usize),
}

#[derive(Debug)]
struct Row {
    covered: Range<usize>,
    label: Label<Type>,
    handler: usize,
}

#[derive(Debug)]
struct Method {
    code: Vec<Code>,
    /// Where each block lies in `code`.
    blocks: Vec<Range<usize>>,
    /// The variable that gets each block's parameter. A jump passes the first variable.
    receivers: Vec<Option<usize>>,
    table: Vec<Row>,
}

impl Method {
    fn random(rng: &mut Rng) -> Self {
        let count = 1 + rng.below(7);
        let (mut code, mut blocks) = (Vec::new(), Vec::new());
        for _ in 0..count {
            let start = code.len();
            for _ in 0..rng.below(4) {
                let kind = rng.pick(&[Code::Copy, Code::Mix, Code::Risk]);
                code.push(kind(rng.below(VARIABLES), rng.below(VARIABLES)));
            }
            code.push(match rng.below(7) {
                0 => Code::Jump(rng.below(count)),
                1 | 2 => Code::Branch(rng.below(count), rng.below(count)),
                3..6 => Code::Throw(rng.below(VARIABLES)),
                _ => Code::Return(rng.below(VARIABLES)),
            });
            blocks.push(start..code.len());
        }
        let typed = |divisor| Label::Catch(Type::Multiple(divisor));
        let table = Vec::from_iter((0..rng.below(7)).map(|_| {
            let ends = [rng.below(code.len()), rng.below(code.len())];
            Row {
                covered: ends[0].min(ends[1])..ends[0].max(ends[1]) + 1,
                label: rng.pick(&[Label::CatchAll, typed(2), typed(3)]),
                handler: rng.below(count),
            }
        }));
        let is_handler = |block| table.iter().any(|row| row.handler == block);
        let receivers = (0..count)
            .map(|block| (is_handler(block) && !rng.one_in(4)).then(|| rng.below(VARIABLES)))
            .collect();
        Self { code, blocks, receivers, table }
    }

    fn rows_at(&self, pc: usize) -> impl Iterator<Item = &Row> {
        (self.table.iter()).filter(move |row| row.covered.contains(&pc))
    }

    /// `None` if the method does not end soon.
    fn evaluate(&self, seed: i64) -> Option<Behaviour> {
        let mut world = World::with_seed(seed);
        let mut variables = [1, 2, 3];
        let mut entering = Some((0, variables[0]));
        let mut pc = 0;
        for _ in 0..200 {
            if let Some((block, arg)) = entering.take() {
                pc = self.blocks[block].start;
                self.receivers[block].inspect(|&it| variables[it] = arg);
            }
            let mut thrown = None;
            match self.code[pc] {
                Code::Copy(to, from) => variables[to] = variables[from],
                Code::Mix(to, from) => {
                    variables[to] = world.apply(Op::Mix, &[variables[to], variables[from]]).ok()?;
                    world.printed.push(variables[to]);
                }
                Code::Risk(to, from) => match world.apply(Op::Risk, &[variables[from]]) {
                    Ok(result) => variables[to] = result,
                    Err(exception) => thrown = Some(exception),
                },
                Code::Jump(block) => entering = Some((block, variables[0])),
                Code::Branch(yes, no) => {
                    let is_true = world.apply(Op::Input, &[]) != Ok(0);
                    entering = Some((if is_true { yes } else { no }, variables[0]));
                }
                Code::Throw(from) => thrown = Some(variables[from]),
                Code::Return(from) => return Some((Ok(variables[from]), world.printed)),
            }
            if let Some(exception) = thrown {
                let Some(row) = self.rows_at(pc).find(|row| match row.label {
                    Label::Catch(ty) => has_type(exception, ty),
                    _ => true,
                }) else {
                    return Some((Err(exception), world.printed));
                };
                entering = Some((row.handler, exception));
            }
            pc += 1;
        }
        None
    }

    /// Cuts each block into stretches that one list of handlers covers.
    fn stretches(&self, rng: &mut Rng) -> Vec<Vec<Range<usize>>> {
        let covering = |pc| Vec::from_iter(self.table.iter().map(|it| it.covered.contains(&pc)));
        let mut cut = |block: &Range<usize>| {
            let mut stretches: Vec<Range<usize>> = Vec::new();
            for pc in block.clone() {
                match stretches.last_mut() {
                    Some(last) if covering(last.start) == covering(pc) && !rng.one_in(4) => {
                        last.end += 1;
                    }
                    _ => stretches.push(pc..pc + 1),
                }
            }
            stretches
        };
        self.blocks.iter().map(&mut cut).collect()
    }

    /// One for each jump, and one for each time that a stretch names the block.
    fn edge_count(&self, block: usize, stretches: &[Vec<Range<usize>>]) -> usize {
        let jumps = self.code.iter().flat_map(|&code| match code {
            Code::Jump(target) => vec![target],
            Code::Branch(yes, no) => vec![yes, no],
            _ => vec![],
        });
        let rows = stretches.iter().flatten().flat_map(|it| self.rows_at(it.start));
        let targets = jumps.chain(rows.map(|row| row.handler)).chain([0]);
        targets.filter(|&it| it == block).count()
    }
}

struct Lowering<'a> {
    method: &'a Method,
    b: Builder<Lang>,
    variables: [Var; VARIABLES],
    blocks: Vec<Block>,
}

impl Lowering<'_> {
    fn args(&mut self, block: usize) -> Vec<sealant::Value> {
        Vec::from_iter(self.method.receivers[block].map(|_| self.b.read(self.variables[0])))
    }

    fn code(&mut self, code: Code) {
        let (b, variables) = (&mut self.b, self.variables);
        match code {
            Code::Copy(to, from) => {
                let value = b.read(variables[from]);
                b.write(variables[to], value);
            }
            Code::Mix(to, from) => {
                let operands = [b.read(variables[to]), b.read(variables[from])];
                let value = b.op(Op::Mix, operands);
                b.write(variables[to], value);
                b.emit(Op::Print, [value]);
            }
            Code::Risk(to, from) => {
                let operand = b.read(variables[from]);
                let value = b.op(Op::Risk, [operand]);
                b.write(variables[to], value);
            }
            Code::Jump(block) => {
                let args = self.args(block);
                self.b.jump(self.blocks[block].with(&args));
            }
            Code::Branch(yes, no) => {
                let condition = b.op(Op::Input, []);
                let args = [self.args(yes), self.args(no)];
                let (yes, no) = (self.blocks[yes], self.blocks[no]);
                (self.b).branch(condition, yes.with(&args[0]), no.with(&args[1]));
            }
            Code::Throw(from) => {
                let exception = b.read(variables[from]);
                b.throw(exception);
            }
            Code::Return(from) => {
                let value = b.read(variables[from]);
                b.ret([value]);
            }
        }
    }
}

/// Goes back and forth between half-filled blocks, and gives their counts at any time or never.
fn lower(method: &Method, rng: &mut Rng) -> (Function<Lang>, Vec<Block>) {
    let mut b = Builder::new(LANG, "main");
    random_budgets(rng).set();
    b.returns([Type::Int]);
    let variables = [1, 2, 3].map(|int| {
        let (variable, value) = (b.var("", Type::Int), b.op(Op::Int(int), []));
        b.write(variable, value);
        variable
    });
    let blocks = Vec::from_iter(method.blocks.iter().map(|_| b.block("")));
    let mut received = Vec::from_iter(
        blocks
            .iter()
            .zip(&method.receivers)
            .map(|(&block, to)| to.map(|to| (variables[to], b.block_param(block, "", Type::Int)))),
    );
    let mut it = Lowering { method, b, variables, blocks: blocks.clone() };
    it.code(Code::Jump(0));

    let (mut stretches, mut tails) = (method.stretches(rng), blocks.clone());
    let counts =
        Vec::from_iter((0..blocks.len()).map(|block| method.edge_count(block, &stretches)));
    let is_counted = !rng.one_in(3);
    let mut uncounted = Vec::from_iter((0..blocks.len()).filter(|_| is_counted));
    let mut open = Vec::from_iter(0..blocks.len());
    while !open.is_empty() || !uncounted.is_empty() {
        if !uncounted.is_empty() && (open.is_empty() || !rng.one_in(3)) {
            let block = uncounted.swap_remove(rng.below(uncounted.len()));
            it.b.seal_after(blocks[block], counts[block]);
            continue;
        }
        let block = rng.pick(&open);
        it.b.switch_to(tails[block]);
        if let Some((variable, param)) = received[block].take() {
            it.b.write(variable, param);
        }
        let stretch = stretches[block].remove(0);
        let rows = method.rows_at(stretch.start);
        (it.b).set_handlers(rows.map(|row| (row.label, blocks[row.handler])));
        stretch.for_each(|pc| it.code(method.code[pc]));
        tails[block] = it.b.current_block().unwrap_or(tails[block]);
        open.retain(|&block| !stretches[block].is_empty());
    }
    it.b.set_handlers([]);
    assert_eq!(it.b.to_string().contains("unsealed"), !is_counted, "{}", it.b);
    (it.b.finish().unwrap(), blocks)
}

fn behaves(method: &Method, function: &Function<Lang>) -> Result<(), TestCaseError> {
    let mut module = Module::new(LANG);
    module.add(function.clone()).unwrap();
    module.verify().unwrap();
    for input in 0..4 {
        if let Some(expected) = method.evaluate(input) {
            prop_assert_eq!(run(&module, input), expected, "{:?}\n{}", method, function);
        }
    }
    Ok(())
}

proptest! {
    #![proptest_config(config(1000))]

    #[test]
    fn tables_behave_as_the_evaluator_says_and_need_no_cleaning(seed: u64) {
        let rng = &mut Rng::new(seed);
        let method = Method::random(rng);
        let (mut function, blocks) = lower(&method, rng);
        let shown = format!("{method:?}\n{function}");
        let edges = function.blocks().flat_map(|it| function.outgoing(it));
        for &edge in edges.filter(|&&it| function.label(it) != Label::Plain) {
            prop_assert!(blocks.contains(&function.target(edge)), "a landing pad in {}", shown);
        }

        behaves(&method, &function)?;
        let mut editor = Editor::new(&mut function).unwrap();
        let phi_count = editor.phi_count();
        passes::remove_redundant_phis(&mut editor).unwrap();
        passes::remove_dead_instructions(&mut editor).unwrap();
        prop_assert_eq!(editor.phi_count(), phi_count, "{}", shown);

        passes::resolve_throws(&mut editor).unwrap();
        passes::split_critical_edges(&mut editor).unwrap();
        behaves(&method, &editor)?;
    }
}
