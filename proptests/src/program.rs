//! Random programs over mutable integer variables, and what they do.

use proptest::prelude::{Strategy, any};

use crate::Rng;

/// Block 0 is the entry, which no edge enters. An unwritten variable holds its own index.
#[derive(Clone, Debug)]
pub struct Program {
    pub variable_count: usize,
    pub blocks: Vec<BasicBlock>,
}

#[derive(Clone, Debug)]
pub struct BasicBlock {
    pub statements: Vec<Statement>,
    pub exit: Exit,
}

/// The numbers are variables, the written one first.
#[derive(Clone, Copy, Debug)]
pub enum Statement {
    Set(usize, i64),
    Copy(usize, usize),
    /// `a = b * 31 + c`, wrapping.
    Mix(usize, usize, usize),
    Print(usize),
    /// Reads the variable and drops the value.
    Touch(usize),
}

#[derive(Clone, Debug)]
pub enum Exit {
    Jump(usize),
    /// Takes the first target if the variable's remainder by 5 is below 2.
    Branch(usize, [usize; 2]),
    /// Takes the target that the variable's remainder by their count selects, or else the first.
    Switch(usize, Vec<usize>),
    Return(usize),
}

/// What a program printed, and its result unless it was cut short.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Run {
    pub output: String,
    pub result: Option<i64>,
}

/// Programs of up to about `size` blocks. Their graphs are structured, deep or arbitrary, with
/// irreducible loops, unreachable cycles and duplicate edges. Many never end.
pub fn programs(size: usize) -> impl Strategy<Value = Program> {
    (1..=size, any::<u64>()).prop_map(|(size, seed)| Program::random(size, &mut Rng::new(seed)))
}

impl Statement {
    pub fn reads(self) -> Vec<usize> {
        match self {
            Self::Set(..) => vec![],
            Self::Copy(_, source) | Self::Print(source) | Self::Touch(source) => vec![source],
            Self::Mix(_, left, right) => vec![left, right],
        }
    }

    pub fn written(self) -> Option<usize> {
        match self {
            Self::Set(variable, _) | Self::Copy(variable, _) | Self::Mix(variable, ..) => {
                Some(variable)
            }
            Self::Print(_) | Self::Touch(_) => None,
        }
    }
}

impl Exit {
    pub fn targets(&self) -> &[usize] {
        match self {
            Self::Jump(target) => std::slice::from_ref(target),
            Self::Branch(_, targets) => targets,
            Self::Switch(_, targets) => targets,
            Self::Return(_) => &[],
        }
    }

    pub fn read(&self) -> Option<usize> {
        match *self {
            Self::Jump(_) => None,
            Self::Branch(variable, _) | Self::Switch(variable, _) | Self::Return(variable) => {
                Some(variable)
            }
        }
    }
}

impl Program {
    pub fn random(size: usize, rng: &mut Rng) -> Self {
        let graph = random_graph(size, rng);
        let variable_count = 1 + rng.below(4);
        // Sparse writes leave regions for look-ups to skip.
        let write_odds = rng.pick(&[1, 2, 4, 8]);
        let blocks = graph.into_iter().map(|targets| {
            let statements = (0..rng.below(4)).map(|_| {
                let [a, b, c] = [(); 3].map(|()| rng.below(variable_count));
                match (rng.one_in(write_odds), rng.below(4)) {
                    (true, 0) => Statement::Set(a, rng.below(100) as i64),
                    (true, 1) => Statement::Copy(a, b),
                    (true, 2) => Statement::Mix(a, b, c),
                    (false, 0) => Statement::Touch(a),
                    _ => Statement::Print(a),
                }
            });
            let (statements, variable) = (statements.collect(), rng.below(variable_count));
            let exit = match targets[..] {
                [] => Exit::Return(variable),
                [target] => Exit::Jump(target),
                [then, otherwise] => Exit::Branch(variable, [then, otherwise]),
                _ => Exit::Switch(variable, targets),
            };
            BasicBlock { statements, exit }
        });
        Self { variable_count, blocks: blocks.collect() }
    }

    /// The source of each edge into `block`.
    pub fn predecessors(&self, block: usize) -> Vec<usize> {
        let edges =
            self.blocks.iter().enumerate().flat_map(|(source, it)| {
                it.exit.targets().iter().map(move |&target| (source, target))
            });
        edges.filter(|&(_, target)| target == block).map(|(source, _)| source).collect()
    }

    /// Runs at most `block_limit` blocks, on plain mutable variables.
    pub fn run(&self, block_limit: usize) -> Run {
        self.trace(block_limit, |_, _, _| {})
    }

    /// Like [`run`](Self::run), and shows the variables at each block and position that it reaches.
    pub fn trace(&self, block_limit: usize, mut show: impl FnMut(usize, usize, &[i64])) -> Run {
        let mut variables: Vec<i64> = (0..self.variable_count as i64).collect();
        let (mut output, mut block) = (String::new(), 0);
        for _ in 0..block_limit {
            for (position, &statement) in self.blocks[block].statements.iter().enumerate() {
                show(block, position, &variables);
                match statement {
                    Statement::Set(a, constant) => variables[a] = constant,
                    Statement::Copy(a, b) => variables[a] = variables[b],
                    Statement::Mix(a, b, c) => {
                        variables[a] = variables[b].wrapping_mul(31).wrapping_add(variables[c])
                    }
                    Statement::Print(a) => output += &format!("{}\n", variables[a]),
                    Statement::Touch(_) => {}
                }
            }
            show(block, self.blocks[block].statements.len(), &variables);
            block = match self.blocks[block].exit {
                Exit::Jump(target) => target,
                Exit::Branch(a, targets) => targets[usize::from(variables[a] % 5 >= 2)],
                Exit::Switch(a, ref targets) => {
                    targets[(variables[a] % targets.len() as i64).max(0) as usize]
                }
                Exit::Return(a) => {
                    return Run { output, result: Some(variables[a]) };
                }
            };
        }
        Run { output, result: None }
    }
}

/// Each block's targets.
fn random_graph(size: usize, rng: &mut Rng) -> Vec<Vec<usize>> {
    let family = rng.below(4);
    if size == 1 {
        return vec![vec![]];
    }
    if family < 2 {
        let mut graph = structured_graph(size, rng);
        for _ in 0..family * (1 + rng.below(3)) {
            let (source, target) = (rng.below(graph.len()), 1 + rng.below(graph.len() - 1));
            graph[source].push(target);
        }
        return graph;
    }
    let is_deep = family == 2;
    let targets_of = |block: usize| {
        let count = if is_deep || block == 0 {
            rng.pick(&[1, 1, 2, 2, 3])
        } else {
            rng.pick(&[0, 1, 1, 2, 2, 2, 4])
        };
        let target = |position: usize| match is_deep {
            true if position == 0 => block + 1,
            true if !rng.one_in(4) => (block + rng.below(8)).saturating_sub(3).clamp(1, size - 1),
            _ => 1 + rng.below(size - 1),
        };
        (0..count).map(target).filter(|&target| target < size).collect()
    };
    (0..size).map(targets_of).collect()
}

/// Nested ifs and while loops, with early returns.
fn structured_graph(size: usize, rng: &mut Rng) -> Vec<Vec<usize>> {
    /// Fills code from `block` on, and returns the block that it ends in.
    fn sequence(
        graph: &mut Vec<Vec<usize>>,
        mut block: usize,
        limit: usize,
        rng: &mut Rng,
    ) -> usize {
        while graph.len() < limit {
            let inner_limit = graph.len() + rng.below(limit - graph.len());
            let first = add_block(graph);
            graph[block] = vec![first];
            block = if rng.one_in(2) {
                let body = add_block(graph);
                let latch = sequence(graph, body, inner_limit, rng);
                let exit = add_block(graph);
                (graph[first], graph[latch]) = (vec![body, exit], vec![first]);
                exit
            } else {
                let mut ends = vec![sequence(graph, first, inner_limit, rng)];
                let second = add_block(graph);
                graph[block].push(second);
                ends.push(sequence(graph, second, inner_limit + 2, rng));
                let join = add_block(graph);
                ends.into_iter().filter(|_| !rng.one_in(8)).for_each(|end| graph[end] = vec![join]);
                join
            };
        }
        block
    }

    fn add_block(graph: &mut Vec<Vec<usize>>) -> usize {
        graph.push(Vec::new());
        graph.len() - 1
    }

    let mut graph = vec![Vec::new()];
    sequence(&mut graph, 0, size, rng);
    graph
}
