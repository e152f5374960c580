//! Runs traces on plain mutable variables, and functions on their SSA values.
//!
//! A run lists every op's result and every terminator's operands. A seeded generator picks the
//! edges, so that different seeds cover different paths whatever the values are.

use std::collections::HashMap;

use fastrand::Rng;
use sealant::{Definition, Kind};

use crate::dialect::{Arithmetic, Op};
use crate::trace::{BlockId, Call, Trace};

const PARAM: u32 = 0x5eed;
const UNDEFINED: u32 = 0xdead;
const MOST_BLOCKS: usize = 300;

/// Runs a trace without building anything.
pub(super) fn directly(trace: &Trace, seed: u64) -> Vec<u32> {
    let (blocks, mut rng, mut seen) = (steps_by_block(trace), Rng::with_seed(seed), Vec::new());
    let (mut results, mut vars) =
        (vec![0; trace.calls.len()], vec![UNDEFINED; trace.vars as usize]);
    let mut next = Some(0);
    for _ in 0..MOST_BLOCKS {
        let Some(block) = next else { break };
        for Step { position, inputs } in &blocks[block as usize] {
            let inputs: Vec<u32> = inputs.iter().map(|&it| results[it]).collect();
            match trace.calls[*position] {
                Call::Param(_) => results[*position] = PARAM + *position as u32,
                Call::Read(_, var) => results[*position] = vars[var as usize],
                Call::Write(var, _) => vars[var as usize] = inputs[0],
                Call::Const(_, bits) => results[*position] = observe(bits, &mut seen),
                Call::Negate(_) | Call::Subtract(..) => {
                    results[*position] = observe(compute(&inputs), &mut seen);
                }
                terminator => {
                    seen.extend(inputs);
                    next = rng.choice(successors(trace, terminator));
                }
            }
        }
    }
    seen
}

/// A call's position in the trace, and the positions of the calls that yield its inputs.
struct Step {
    position: usize,
    inputs: Vec<usize>,
}

fn steps_by_block(trace: &Trace) -> Vec<Vec<Step>> {
    let mut blocks: Vec<_> = (0..trace.blocks).map(|_| Vec::new()).collect();
    let (mut current, mut filled_by) = (0, HashMap::new());
    for (position, &call) in trace.calls.iter().enumerate() {
        let (output, inputs) = match call {
            Call::SwitchTo(block) => {
                current = block as usize;
                continue;
            }
            Call::Seal(_) | Call::SealRest => continue,
            Call::Param(slot) | Call::Const(slot, _) | Call::Read(slot, _) => (Some(slot), vec![]),
            Call::Negate(slot) => (Some(slot), vec![slot]),
            Call::Subtract(left, right) => (Some(left), vec![left, right]),
            Call::Write(_, slot) | Call::Branch(slot, _) | Call::Switch(slot, _) => {
                (None, vec![slot])
            }
            Call::Return(first) => (None, (first..first + trace.results).collect()),
            Call::Jump(_) | Call::Unreachable => (None, vec![]),
        };
        let inputs = inputs.iter().map(|slot| filled_by[slot]).collect();
        blocks[current].push(Step { position, inputs });
        filled_by.extend(output.map(|slot| (slot, position)));
    }
    blocks
}

fn successors(trace: &Trace, terminator: Call) -> Vec<BlockId> {
    match terminator {
        Call::Jump(target) => vec![target],
        Call::Branch(_, position) => trace.targets[position as usize..][..2].into(),
        Call::Switch(_, position) => {
            let (default, cases) = trace.switch_targets(position);
            [&[default], cases].concat()
        }
        _ => vec![],
    }
}

/// Stands in for an op. Unlike a difference, a hash does not lose equal inputs.
fn compute(inputs: &[u32]) -> u32 {
    inputs.iter().fold(1, |hash: u32, &it| (hash ^ it).wrapping_mul(0x9e37_79b9).rotate_left(13))
}

fn observe(result: u32, seen: &mut Vec<u32>) -> u32 {
    seen.push(result);
    result
}

#[derive(PartialEq, Eq, Debug)]
pub(super) struct Size {
    pub(super) blocks: usize,
    pub(super) insts: usize,
    pub(super) phis: usize,
}

pub(super) trait Runs {
    fn run(&self, seed: u64) -> Vec<u32>;
    fn size(&self) -> Size;
}

impl Runs for sealant::Function<Arithmetic> {
    fn run(&self, seed: u64) -> Vec<u32> {
        let (mut rng, mut seen, mut block) = (Rng::with_seed(seed), Vec::new(), self.entry());
        // A trace writes each parameter to a variable before it asks for the next.
        let params = self.params(block).iter().copied();
        let mut values: HashMap<_, _> = params.zip((PARAM..).step_by(2)).collect();
        let get_all = |values: &HashMap<_, u32>, names: &[_]| -> Vec<u32> {
            let get = |name| match self.definition(name) {
                Some(Definition::Undefined) => UNDEFINED,
                _ => values[&name],
            };
            names.iter().copied().map(get).collect()
        };
        for _ in 0..MOST_BLOCKS {
            for inst in self.insts(block) {
                let inputs = get_all(&values, self.operands(inst));
                let result = match self.kind(inst) {
                    Kind::Op(&Op::Const(_, bits)) => Some(bits as u32),
                    Kind::Op(_) => Some(compute(&inputs)),
                    _ => None,
                };
                seen.extend(result.map_or(inputs, |it| vec![it]));
                values.extend(self.results(inst).zip(result));
            }
            let Some(&edge) = rng.choice(self.outgoing(block)) else {
                break;
            };
            let args = get_all(&values, self.args(edge));
            block = self.target(edge);
            assert_eq!(args.len(), self.params(block).len());
            values.extend(self.params(block).iter().copied().zip(args));
        }
        seen
    }

    fn size(&self) -> Size {
        Size {
            blocks: self.blocks().count(),
            insts: self.blocks().flat_map(|block| self.insts(block)).count(),
            phis: self.phi_count(),
        }
    }
}
