//! Random structured modules, with the shapes that shader compilers write and the helpers do not.

use std::fmt::Write;

use sealant::basic::Basic;
use sealant::{Module, text};
use sealant_proptests::Rng;

use crate::graph::{Ending, Graph, Node};

/// Where the statements of a region may go, apart from its end.
#[derive(Clone, Copy, Default)]
struct Exits {
    /// The innermost loop's merge and continue target.
    of_loop: Option<[usize; 2]>,
    of_switch: Option<usize>,
    /// Nothing in a continue construct may end the function.
    is_continuing: bool,
}

/// Writes a graph. A merge that nothing reaches keeps the code behind it.
struct Writer<'r> {
    rng: &'r mut Rng,
    nodes: Vec<Node>,
}

pub fn graph(rng: &mut Rng, depth: usize) -> Graph {
    let mut writer = Writer { rng, nodes: Vec::new() };
    let entry = writer.block();
    let last = writer.statements(entry, depth, Exits::default());
    writer.end(last, Ending::Return, &[]);
    Graph(writer.nodes)
}

impl Writer<'_> {
    fn block(&mut self) -> usize {
        self.nodes.push(Node {
            kind: Ending::Unreachable,
            to: Vec::new(),
            merge: None,
            continue_target: None,
        });
        self.nodes.len() - 1
    }

    fn end(&mut self, block: usize, kind: Ending, to: &[usize]) {
        self.nodes[block].kind = kind;
        self.nodes[block].to = to.to_vec();
    }

    fn branch(&mut self, block: usize, [a, b]: [usize; 2]) {
        let to = if self.rng.one_in(2) { [a, b] } else { [b, a] };
        self.end(block, Ending::Branch, &to);
    }

    /// Begins in `block`, and returns the block in which the statements end.
    fn statements(&mut self, mut block: usize, depth: usize, exits: Exits) -> usize {
        for _ in 0..if depth == 0 { 0 } else { self.rng.below(3) } {
            block = match self.rng.below(6) {
                0..3 => self.selection(block, depth - 1, exits),
                3 => self.switch(block, depth - 1, exits),
                _ => self.repeat(block, depth - 1, exits),
            };
        }
        block
    }

    /// Fills a region that begins in `first`, and that goes on at `end` unless it leaves.
    fn region(&mut self, first: usize, end: usize, depth: usize, exits: Exits) {
        let ways = Vec::from_iter(exits.of_loop.into_iter().flatten().chain(exits.of_switch));
        let mut last = self.statements(first, depth, exits);
        if !ways.is_empty() && self.rng.one_in(4) {
            let (way, rest) = (self.rng.pick(&ways), self.block());
            self.branch(last, [way, rest]);
            last = self.statements(rest, depth, exits);
        }
        match self.rng.below(12) {
            0..3 if !exits.is_continuing => self.end(last, Ending::Return, &[]),
            3 if !exits.is_continuing && self.rng.one_in(3) => {
                self.end(last, Ending::Unreachable, &[])
            }
            4 | 5 if !ways.is_empty() => {
                let way = self.rng.pick(&ways);
                self.end(last, Ending::Jump, &[way]);
            }
            _ => self.end(last, Ending::Jump, &[end]),
        }
    }

    fn selection(&mut self, header: usize, depth: usize, exits: Exits) -> usize {
        let (then, merge) = (self.block(), self.block());
        let otherwise = if self.rng.one_in(2) { merge } else { self.block() };
        self.nodes[header].merge = Some(merge);
        self.branch(header, [then, otherwise]);
        for arm in [then, otherwise].into_iter().filter(|&it| it != merge) {
            self.region(arm, merge, depth, exits);
        }
        merge
    }

    fn switch(&mut self, header: usize, depth: usize, outer: Exits) -> usize {
        let merge = self.block();
        let cases = Vec::from_iter((0..1 + self.rng.below(3)).map(|_| self.block()));
        let mut targets = vec![if self.rng.one_in(3) { merge } else { cases[0] }];
        for (position, &case) in cases.iter().enumerate() {
            let is_default = targets[0] == case;
            let key_count = if is_default { 0 } else { 1 + self.rng.below(2) };
            targets.extend(std::iter::repeat_n(case, key_count));
            let next = cases.get(position + 1).filter(|_| self.rng.one_in(2));
            self.region(
                case,
                next.copied().unwrap_or(merge),
                depth,
                Exits { of_switch: Some(merge), ..outer },
            );
        }
        targets.extend(self.rng.one_in(4).then_some(merge));
        self.nodes[header].merge = Some(merge);
        self.end(header, Ending::Switch, &targets);
        merge
    }

    fn repeat(&mut self, before: usize, depth: usize, outer: Exits) -> usize {
        // A merge or a case may head a loop, as it does once blocks have been merged.
        let is_free = before != 0 && self.nodes.iter().all(|it| it.continue_target != Some(before));
        let header = if is_free && self.rng.one_in(3) { before } else { self.block() };
        self.end(before, Ending::Jump, &[header]);
        let merge = self.block();
        let (mut update, mut latch) = (header, header);
        if !self.rng.one_in(4) {
            let body = self.block();
            update = self.block();
            self.nodes[header].continue_target = Some(update);
            match self.rng.one_in(2) {
                true => self.branch(header, [body, merge]),
                false => self.end(header, Ending::Jump, &[body]),
            }
            self.region(
                body,
                update,
                depth,
                Exits { of_loop: Some([merge, update]), of_switch: None, ..outer },
            );
            latch = self.statements(
                update,
                depth.min(2),
                Exits { is_continuing: true, ..Exits::default() },
            );
        }
        match self.rng.one_in(if latch == header { 8 } else { 2 }) {
            true => self.end(latch, Ending::Jump, &[header]),
            false => self.branch(latch, [header, merge]),
        }
        self.nodes[header].merge = Some(merge);
        self.nodes[header].continue_target = Some(update);
        merge
    }
}

/// A module of the functions `f0`, `f1` and so on, with these graphs. Each calls earlier ones, keeps
/// three variables in cells, and takes most decisions from the import `next`.
pub fn module(rng: &mut Rng, graphs: &[Graph]) -> Module<Basic> {
    let mut code = Code { text: "import @next() -> int\n".into(), rng, count: 0 };
    for (index, graph) in graphs.iter().enumerate() {
        code.function(index, graph);
    }
    text::parse(Basic, &code.text).unwrap_or_else(|error| panic!("{error}\n{}", code.text))
}

struct Code<'r> {
    text: String,
    rng: &'r mut Rng,
    /// The number of the last value.
    count: usize,
}

impl Code<'_> {
    fn function(&mut self, index: usize, graph: &Graph) {
        writeln!(self.text, "function @f{index}(%0: int) -> int {{").unwrap();
        self.count = 0;
        let effects = self.rng.pick(&[2, 4, 12]);
        for (number, node) in graph.0.iter().enumerate() {
            writeln!(self.text, "{}", node.label(number)).unwrap();
            if number == 0 {
                (0..3).for_each(|_| _ = self.value("ptr", "cell %0".into()));
            }
            while self.rng.one_in(2) {
                self.statement(index, effects);
            }
            let operand = match node.kind {
                Ending::Branch => self.condition(),
                Ending::Switch => self.selector(),
                Ending::Return => self.load(),
                Ending::Jump | Ending::Unreachable => String::new(),
            };
            writeln!(self.text, "{}", node.terminator(&operand)).unwrap();
        }
        self.text.push_str("}\n");
    }

    fn statement(&mut self, callee_count: usize, effects: usize) {
        let operand = self.load();
        let result = match self.rng.below(effects + 1) {
            0 => return writeln!(self.text, "print {operand}").unwrap(),
            1 if callee_count > 0 => {
                let callee = self.rng.below(callee_count);
                self.value("int", format!("call @f{callee}({operand})"))
            }
            _ => {
                let step = self.constant(9);
                self.value("int", format!("add {operand}, {step}"))
            }
        };
        writeln!(self.text, "store %{}, {result}", 1 + self.rng.below(3)).unwrap();
    }

    fn condition(&mut self) -> String {
        let (left, right) = (self.selector(), self.constant(4));
        self.value("bool", format!("le {left}, {right}"))
    }

    fn selector(&mut self) -> String {
        match self.rng.below(6) {
            0 => self.constant(4),
            1 => self.load(),
            _ => self.value("int", "call @next()".into()),
        }
    }

    fn constant(&mut self, bound: usize) -> String {
        let constant = self.rng.below(bound);
        self.value("int", format!("const {constant}"))
    }

    fn load(&mut self) -> String {
        let cell = 1 + self.rng.below(3);
        self.value("int", format!("load int %{cell}"))
    }

    fn value(&mut self, ty: &str, op: String) -> String {
        self.count += 1;
        writeln!(self.text, "%{}: {ty} = {op}", self.count).unwrap();
        format!("%{}", self.count)
    }
}
