//! Slow and obvious answers, which share no code with the library.

use std::collections::BTreeSet;

use crate::{Program, Statement};

/// The `starts`, and all that any number of steps to `next` nodes lead to from them.
pub fn search<Node: Copy + Ord, Next: IntoIterator<Item = Node>>(
    starts: impl IntoIterator<Item = Node>,
    next: impl Fn(Node) -> Next,
) -> BTreeSet<Node> {
    let (mut seen, mut pending) = (BTreeSet::new(), Vec::from_iter(starts));
    while let Some(node) = pending.pop() {
        if seen.insert(node) {
            pending.extend(next(node));
        }
    }
    seen
}

/// Which nodes a path from node 0 reaches, if it may end in an `avoided` node but not pass one.
///
/// This is [`search`] on dense tables, for oracles that search once for every node.
pub fn reachable(successors: &[Vec<usize>], avoided: impl Fn(usize) -> bool) -> Vec<bool> {
    let (mut seen, mut pending) = (vec![false; successors.len()], vec![0]);
    while let Some(node) = pending.pop() {
        if !std::mem::replace(&mut seen[node], true) && !avoided(node) {
            pending.extend(&successors[node]);
        }
    }
    seen
}

fn graph(program: &Program) -> Vec<Vec<usize>> {
    program.blocks.iter().map(|block| block.exit.targets().to_vec()).collect()
}

/// The phi count of minimal, pruned SSA, if each unwritten variable has a value of its own.
///
/// Every variable gets a phi in every reachable block, and a root flows into all other values. A
/// phi counts if nothing but the root lies on every flow into it, and an instruction depends on it.
pub fn minimal_phi_count(program: &Program) -> usize {
    let (variable_count, is_live) = (program.variable_count, reachable(&graph(program), |_| false));
    let phi = |block: usize, variable: usize| 1 + block * variable_count + variable;
    let mut flows: Vec<Vec<usize>> = vec![Vec::new(); phi(program.blocks.len(), 0)];
    flows[0].extend((0..variable_count).map(|variable| phi(0, variable)));
    let mut operands: Vec<usize> = Vec::new();
    for (index, block) in program.blocks.iter().enumerate().filter(|(index, _)| is_live[*index]) {
        let mut held: Vec<usize> =
            (0..variable_count).map(|variable| phi(index, variable)).collect();
        for &statement in &block.statements {
            match statement {
                Statement::Copy(target, source) => held[target] = held[source],
                Statement::Touch(_) => {}
                _ => {
                    operands.extend(statement.reads().iter().map(|&variable| held[variable]));
                    if let Some(variable) = statement.written() {
                        held[variable] = flows.len();
                        flows[0].push(held[variable]);
                        flows.push(Vec::new());
                    }
                }
            }
        }
        operands.extend(block.exit.read().map(|variable| held[variable]));
        for &target in block.exit.targets() {
            (0..variable_count)
                .for_each(|variable| flows[held[variable]].push(phi(target, variable)));
        }
    }

    let mut counts = vec![false; flows.len()];
    let mut inputs: Vec<Vec<usize>> = vec![Vec::new(); flows.len()];
    flows
        .iter()
        .enumerate()
        .for_each(|(from, users)| users.iter().for_each(|&user| inputs[user].push(from)));
    inputs[0] = operands;
    counts.copy_from_slice(&reachable(&inputs, |_| false));
    for suspect in 1..flows.len() {
        let without = reachable(&flows, |node| node == suspect);
        counts.iter_mut().zip(without).for_each(|(counts, is_reached)| *counts &= is_reached);
    }
    counts[phi(1, 0)..phi(program.blocks.len(), 0)].iter().filter(|&&counts| counts).count()
}

/// The block, position and variable of each read that a path reaches before any write.
pub fn undefined_reads(program: &Program) -> Vec<(usize, usize, usize)> {
    let mut found = Vec::new();
    for variable in 0..program.variable_count {
        let writes =
            |statements: &[Statement]| statements.iter().any(|it| it.written() == Some(variable));
        let is_exposed =
            reachable(&graph(program), |block| writes(&program.blocks[block].statements));
        for (index, block) in
            program.blocks.iter().enumerate().filter(|(index, _)| is_exposed[*index])
        {
            let exit_reads: Vec<usize> = block.exit.read().into_iter().collect();
            let reads = block.statements.iter().map(|it| it.reads()).chain([exit_reads]);
            for (position, reads) in
                reads.enumerate().filter(|(at, _)| !writes(&block.statements[..*at]))
            {
                found.extend(
                    reads.iter().filter(|&&it| it == variable).map(|_| (index, position, variable)),
                );
            }
        }
    }
    found.sort_unstable();
    found
}
