//! Random functions, written straight in SSA form.
//!
//! Their edges pass any values that are at hand, so swaps and lost copies are far more common than
//! in code built from variables. They have every kind of instruction and edge, and dead blocks.

use std::fmt::Write;

use sealant_proptests::emit::mixer::Type;
use sealant_proptests::{Rng, reachable};

/// The text of a function of two `Word`s.
pub fn function(seed: u64, block_count: usize) -> String {
    let mut rng = Rng::new(seed);
    let successors = graph(&mut rng, block_count);
    let mut writer = Writer {
        text: "function @random(%p.0: Word, %q.1: Word) -> Word {\n".into(),
        params: (0..block_count).map(|_| param_types(&mut rng)).collect(),
        at_hand: vec![("%p.0".into(), Type::Word), ("%q.1".into(), Type::Word)],
        value_count: 4,
        rng,
    };
    writer.text += "%2: Word = undefined\n%3: Odd = undefined\n";
    let mut pending = vec![(0, 2)];
    let parents = dominator_parents(&successors);
    while let Some((block, inherited)) = pending.pop() {
        writer.at_hand.truncate(inherited);
        writer.block(block, &successors[block]);
        let children = (1..block_count).filter(|&child| parents[child] == block);
        pending.extend(children.map(|child| (child, writer.at_hand.len())));
    }
    writer.text + "}"
}

/// Edges mostly lead a little way on. How often they lead anywhere varies from graph to graph.
fn graph(rng: &mut Rng, count: usize) -> Vec<Vec<usize>> {
    let wildness = [2, 5, 20][rng.below(3)];
    let successors = |block: usize| {
        let degree = [0, 1, 1, 1, 1, 2, 2, 2, 2, 2, 2, 3, 3, 5][rng.below(14)];
        let target = |_| match rng.one_in(wildness) || block + 1 == count {
            true => 1 + rng.below(count - 1),
            false => (block + 1 + rng.below(3)).min(count - 1),
        };
        (0..degree.max(usize::from(block < 2))).map(target).collect()
    };
    (0..count).map(successors).collect()
}

/// Each block's immediate dominator, by trying every block in turn. A dead block has the entry.
fn dominator_parents(successors: &[Vec<usize>]) -> Vec<usize> {
    let reached_without = |avoided: usize| {
        let mut seen = reachable(successors, |block| block == avoided);
        if let Some(avoided) = seen.get_mut(avoided) {
            *avoided = false;
        }
        seen
    };
    let blocks = 0..successors.len();
    let reached = reached_without(usize::MAX);
    let spared: Vec<_> = blocks.clone().map(reached_without).collect();
    let spared_count = |block: &usize| spared[*block].iter().filter(|&&it| it).count();
    let parent = |block: usize| {
        let dominates = |&other: &usize| other != block && reached[block] && !spared[other][block];
        let dominators = blocks.clone().filter(dominates);
        dominators.max_by_key(spared_count).unwrap_or(0)
    };
    blocks.clone().map(parent).collect()
}

fn param_types(rng: &mut Rng) -> Vec<Type> {
    let count = [0, 0, 1, 2, 3, 4][rng.below(6)];
    let ty = |_| [Type::Word, Type::Word, Type::Word, Type::Odd][rng.below(4)];
    (0..count).map(ty).collect()
}

struct Writer {
    rng: Rng,
    text: String,
    params: Vec<Vec<Type>>,
    /// The values that dominate the end of the text.
    at_hand: Vec<(String, Type)>,
    value_count: usize,
}

impl Writer {
    fn block(&mut self, block: usize, successors: &[usize]) {
        write!(self.text, "b.{block}").unwrap();
        if block != 0 && !self.params[block].is_empty() {
            let params = self.define(&self.params[block].clone());
            write!(self.text, "({params})").unwrap();
        }
        self.text += ":\n";
        if block == 0 {
            self.line(&[Type::Odd], "MixOdd".into());
        }
        for _ in 0..self.rng.below(4) {
            self.instruction();
        }
        // A choice depends on the log, so that a loop does not repeat one path.
        if successors.len() > 1 {
            let operands = self.operands();
            self.line(&[Type::Word], format!("Log {operands}"));
        }
        self.terminator(successors);
    }

    fn instruction(&mut self) {
        let (value, operands) = (self.pick(Type::Word), self.operands());
        match self.rng.below(12) {
            0 => self.line(&[Type::Word], format!("assert {value} is Word")),
            1 => self.line(
                &[Type::Common],
                format!("guard {value} is Common, exit 7({value}, %2, %q.1)"),
            ),
            2 => self.line(&[Type::Word; 2], format!("Pair {operands}")),
            3..=5 => self.line(&[Type::Word], format!("Log {operands}")),
            6..=7 => self.line(&[Type::Odd], format!("MixOdd {operands}")),
            _ => self.line(&[Type::Word], format!("Mix {operands}")),
        }
    }

    fn terminator(&mut self, successors: &[usize]) {
        let (value, latest) = (self.pick(Type::Word), self.at_hand.len());
        let choice = self.at_hand[latest - 1].0.clone();
        let line = match (successors, self.rng.below(8)) {
            ([], 0) => format!("throw {value}"),
            ([], 1) => "unreachable".into(),
            ([], _) => format!("return {value}"),
            ([_] | [_, _], 0) => format!("throw {value}, {}", self.handlers(successors, &value)),
            ([only], _) => format!("jump {}", self.edge(*only, None)),
            ([normal, handlers @ ..], 1..=2) if handlers.len() < 3 => {
                let (operands, results) = (self.operands(), self.define(&[Type::Word; 2]));
                let [result, thrown] = [(); 2].map(|()| self.at_hand.remove(latest).0);
                let normal = self.edge(*normal, Some(&result));
                let handlers = self.handlers(handlers, &thrown);
                format!("{results} = Risky {operands} -> {normal}, {handlers}")
            }
            (&[then, otherwise], _) => {
                let (then, otherwise) = (self.edge(then, None), self.edge(otherwise, None));
                format!("branch {choice}, {then}, {otherwise}")
            }
            ([default, cases @ ..], _) => {
                let mut line = format!("switch {choice}, {}", self.edge(*default, None));
                for (key, &target) in cases.iter().enumerate() {
                    write!(line, ", case {key}: {}", self.edge(target, None)).unwrap();
                }
                line
            }
        };
        writeln!(self.text, "{line}").unwrap();
    }

    fn handlers(&mut self, targets: &[usize], exception: &str) -> String {
        let last = ["catch", "catch Common"][self.rng.below(2)];
        let labels = &["catch Odd", last][2 - targets.len()..];
        let edges = labels.iter().zip(targets);
        let edges =
            edges.map(|(label, &to)| format!("{label}: {}", self.edge(to, Some(exception))));
        edges.collect::<Vec<_>>().join(", ")
    }

    /// An edge, which is likely to pass `own` if its terminator has such a `Word`.
    fn edge(&mut self, target: usize, own: Option<&str>) -> String {
        let types = self.params[target].clone();
        let arg = |ty| match own {
            Some(own) if ty == Type::Word && self.rng.one_in(2) => own.into(),
            _ if self.rng.one_in(40) => ["%3", "%2"][usize::from(ty == Type::Word)].into(),
            _ => self.pick(ty),
        };
        let args: Vec<String> = types.into_iter().map(arg).collect();
        match args.is_empty() {
            true => format!("b.{target}"),
            false => format!("b.{target}({})", args.join(", ")),
        }
    }

    fn line(&mut self, types: &[Type], action: String) {
        let results = self.define(types);
        writeln!(self.text, "{results} = {action}").unwrap();
    }

    fn define(&mut self, types: &[Type]) -> String {
        let mut definitions = Vec::new();
        for &ty in types {
            let name = format!("%v.{}", self.value_count);
            definitions.push(format!("{name}: {ty:?}"));
            self.at_hand.push((name, ty));
            self.value_count += 1;
        }
        definitions.join(", ")
    }

    fn operands(&mut self) -> String {
        let operands = (0..self.rng.below(4)).map(|_| self.pick(Type::Word));
        operands.collect::<Vec<_>>().join(", ")
    }

    /// A value that may go where `ty` is expected, most often a recent one.
    fn pick(&mut self, ty: Type) -> String {
        let fits = |(_, own): &&(String, Type)| ty == Type::Word || *own == ty;
        let fitting: Vec<_> = self.at_hand.iter().rev().filter(fits).collect();
        let reach = [4, 8, fitting.len()][self.rng.below(3)];
        fitting[self.rng.below(reach.min(fitting.len()))].0.clone()
    }
}
