//! The naive construction: a phi for every variable wherever control flow may join.

use super::draft::Draft;
use super::phis::Name;
use super::{Method, refill};
use crate::trace::{BlockId, Trace, VarId};

#[derive(Default)]
pub(in crate::engines) struct PhiEverywhere {
    vars: usize,
    /// For each block that has begun, a row with every variable's latest value there.
    values: Vec<Name>,
    rows: Vec<Option<usize>>,
    current_row: usize,
    /// The blocks with phis, and the phi of their first variable.
    joins: Vec<(BlockId, usize)>,
    predecessor_rows: Vec<usize>,
}

impl PhiEverywhere {
    fn add_row(&mut self, draft: &mut Draft) -> usize {
        let (block, row) = (draft.current, self.values.len());
        match draft.graph.is_sealed(block).then(|| draft.graph.predecessors(block)) {
            Some([]) => self.values.resize(row + self.vars, Name::UNDEFINED),
            Some(&[only]) => {
                let inherited = self.row(only);
                self.values.extend_from_within(inherited..inherited + self.vars);
            }
            _ => {
                let phis = draft.phis.add_many(block, self.vars);
                self.joins.push((block, phis.start));
                self.values.extend(phis.map(Name::of_phi));
            }
        }
        self.rows[block as usize] = Some(row);
        row
    }

    fn row(&self, predecessor: BlockId) -> usize {
        self.rows[predecessor as usize].expect("a block with edges has begun")
    }
}

impl Method for PhiEverywhere {
    fn begin(&mut self, trace: &Trace) {
        self.vars = trace.vars as usize;
        self.values.clear();
        self.joins.clear();
        refill(&mut self.rows, trace.blocks as usize, None);
    }

    #[inline]
    fn read(&mut self, _: &mut Draft, var: VarId) -> Name {
        self.values[self.current_row + var as usize]
    }

    #[inline]
    fn write(&mut self, _: &Draft, var: VarId, value: Name) {
        self.values[self.current_row + var as usize] = value;
    }

    fn switched(&mut self, draft: &mut Draft) {
        self.current_row = self.rows[draft.current as usize].unwrap_or_else(|| self.add_row(draft));
    }

    fn complete(&mut self, draft: &mut Draft) {
        let mut rows = std::mem::take(&mut self.predecessor_rows);
        for &(block, first_phi) in &self.joins {
            rows.clear();
            rows.extend(draft.graph.predecessors(block).iter().map(|&it| self.row(it)));
            for var in 0..self.vars {
                let operands = rows.iter().map(|row| self.values[row + var]);
                draft.phis.set_operands(first_phi + var, operands);
            }
        }
        self.predecessor_rows = rows;
    }
}
