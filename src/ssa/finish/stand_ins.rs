//! Values that only `finish` knows of. They are numbered after the IR's own.

use alloc::vec::Vec;

use hashbrown::HashMap;

use crate::ssa::engine::{Engine, Ir};
use crate::ssa::ids::{Value, Variable};
use crate::ssa::phis::Fate;

#[derive(Clone, Default)]
pub(super) struct StandIns {
    /// How many values the IR had, and how many of them were phis. Later ones are stand-ins.
    pub(super) ir_value_count: usize,
    pub(super) ir_phi_count: usize,
    /// The stand-in for each unwritten value that the IR has made since.
    pub(super) unwritten: HashMap<Value, Value>,
}

impl StandIns {
    pub(super) fn start(&mut self, engine: &mut Engine, value_count: usize) {
        self.ir_value_count = value_count;
        self.ir_phi_count = engine.phis.phis.len();
        self.unwritten.clear();
        if self.ir_phi_count > 0 {
            // A stand-in's number is its place in this table, so that must end where the IR's do.
            engine.phis.fates.truncate(value_count);
            engine.phis.fates.extend_to(value_count, Fate::STAYS);
        }
    }

    /// `value`, unless it is a stand-in.
    pub(super) fn as_real(&self, value: Value) -> Option<Value> {
        Some(value).filter(|it| (it.0 as usize) < self.ir_value_count)
    }

    /// What `variable` holds before any write.
    ///
    /// Two variables may share one unwritten value, and a phi of the two is then trivial. So they
    /// must share their stand-in too.
    #[cold]
    pub(super) fn for_unwritten(
        &mut self,
        engine: &mut Engine,
        ir: &mut dyn Ir,
        variable: Variable,
    ) -> Value {
        let value = ir.unwritten(variable);
        self.as_real(value).unwrap_or_else(|| {
            let stand_in = self.unwritten.entry(value);
            *stand_in.or_insert_with(|| engine.phis.fates.push(Fate::STAYS))
        })
    }

    pub(super) fn remove_from(&self, engine: &mut Engine) {
        let real: HashMap<Value, Value> = self.unwritten.iter().map(|(&a, &b)| (b, a)).collect();
        let variables = (0..engine.variable_count() as u32).map(Variable);
        let unwritten: Vec<_> = variables
            .filter_map(|variable| {
                let value = engine.recall(engine.cfg.entry(), variable)?;
                let value = real.get(&value).copied().or(self.as_real(value))?;
                Some((variable, value))
            })
            .collect();
        engine.phis.go_back_to(self.ir_phi_count);
        engine.forget_memos(&unwritten);
    }
}
