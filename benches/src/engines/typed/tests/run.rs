//! Runs the typed front-end's functions in Cranelift's IR, and lists what they do.
//!
//! The integer instructions that folding and the lowering of switches rely on are exact. Any other
//! result is a hash of the instruction and its inputs.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{ExternalName, Function, Inst, InstructionData, Opcode, Value};

const MOST_BLOCKS: usize = 2000;

/// A hash of each load, store, call, return and trap, in order.
#[derive(Debug)]
pub(super) struct Run {
    pub(super) effects: Vec<u64>,
    has_ended: bool,
}

impl Run {
    /// Routes may differ in their blocks, so two runs that were cut short need not be as long.
    pub(super) fn agrees_with(&self, other: &Self) -> bool {
        let covers = |a: &Self, b: &Self| !b.has_ended && a.effects.starts_with(&b.effects);
        self.effects == other.effects || covers(self, other) || covers(other, self)
    }
}

pub(super) fn run(function: &Function, seed: u64) -> Run {
    let (dfg, layout) = (&function.dfg, &function.layout);
    let mut block = layout.entry_block().unwrap();
    let mut args: Vec<_> = (0..dfg.num_block_params(block)).map(|it| small((seed, it))).collect();
    let (mut values, mut effects) = (HashMap::new(), Vec::new());
    for _ in 0..MOST_BLOCKS {
        values.extend(dfg.block_params(block).iter().copied().zip(args.drain(..)));
        for inst in layout.block_insts(block) {
            let get = |value: Value| values[&dfg.resolve_aliases(value)];
            let inputs: Vec<u64> = dfg.inst_args(inst).iter().copied().map(get).collect();
            let taken = match dfg.insts[inst] {
                InstructionData::Jump { destination, .. } => destination,
                InstructionData::Brif { blocks, .. } => blocks[usize::from(inputs[0] == 0)],
                InstructionData::BranchTable { table, .. } => {
                    let table = &dfg.jump_tables[table];
                    *table.as_slice().get(inputs[0] as usize).unwrap_or(&table.default_block())
                }
                data => {
                    let opcode = data.opcode();
                    let mut result = compute(function, inst, &inputs);
                    if opcode.can_load() || opcode.can_store() || opcode.is_call() {
                        effects.push(result);
                        result = small((result, seed, effects.len()));
                    } else if opcode.is_terminator() {
                        effects.push(result);
                        return Run { effects, has_ended: true };
                    }
                    for (position, &value) in (0..).zip(dfg.inst_results(inst)) {
                        let mask = u64::MAX >> (64 - dfg.value_type(value).bits());
                        values.insert(value, result.wrapping_add(position) & mask);
                    }
                    continue;
                }
            };
            block = taken.block(&dfg.value_lists);
            args.extend(taken.args(&dfg.value_lists).map(|it| get(it.as_value().unwrap())));
        }
    }
    Run { effects, has_ended: false }
}

fn compute(function: &Function, inst: Inst, inputs: &[u64]) -> u64 {
    let (dfg, data) = (&function.dfg, function.dfg.insts[inst]);
    let signed = |position: usize| {
        let unused = 64 - dfg.value_type(dfg.inst_args(inst)[position]).bits();
        (inputs[position] << unused) as i64 >> unused
    };
    let detail = match (data, data.opcode(), inputs) {
        (InstructionData::UnaryImm { imm, .. }, ..) => return imm.bits() as u64,
        (_, Opcode::Iadd, &[x, y]) => return x.wrapping_add(y),
        (_, Opcode::Isub, &[x, y]) => return x.wrapping_sub(y),
        (_, Opcode::Uextend | Opcode::Ireduce, &[x]) => return x,
        (_, Opcode::Sextend, _) => return signed(0) as u64,
        // The back-end copies a value in this way, to give it a label.
        (_, Opcode::Bor, &[x, y]) if x == y => return x,
        (_, Opcode::Select, &[condition, x, y]) => return if condition == 0 { y } else { x },
        (InstructionData::IntCompare { cond, .. }, _, &[x, y]) => {
            return u64::from(match cond {
                IntCC::Equal => x == y,
                IntCC::NotEqual => x != y,
                IntCC::UnsignedLessThan => x < y,
                IntCC::UnsignedLessThanOrEqual => x <= y,
                IntCC::UnsignedGreaterThan => x > y,
                IntCC::UnsignedGreaterThanOrEqual => x >= y,
                IntCC::SignedLessThan => signed(0) < signed(1),
                IntCC::SignedLessThanOrEqual => signed(0) <= signed(1),
                IntCC::SignedGreaterThan => signed(0) > signed(1),
                IntCC::SignedGreaterThanOrEqual => signed(0) >= signed(1),
            });
        }
        (InstructionData::UnaryIeee32 { imm, .. }, ..) => imm.bits().into(),
        (InstructionData::UnaryIeee64 { imm, .. }, ..) => imm.bits(),
        (InstructionData::Call { func_ref, .. }, ..) => {
            let ExternalName::User(name) = dfg.ext_funcs[func_ref].name else { panic!("{data:?}") };
            function.params.user_named_funcs()[name].index.into()
        }
        _ => hash((data.load_store_offset(), data.fp_cond_code())),
    };
    hash((data.opcode(), detail, inputs))
}

fn hash(it: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    it.hash(&mut hasher);
    hasher.finish()
}

/// A number that is often zero or a case of a switch, so that runs take many paths.
fn small(it: impl Hash) -> u64 {
    hash(it) % 4
}
