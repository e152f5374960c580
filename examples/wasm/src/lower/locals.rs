//! The variable of each local.
//!
//! A few bytes can declare 50,000 locals, so a local gets its variable only when code names it.

use sealant::Var;

/// One table serves all functions, and clearing it takes a step for each local that was used.
#[derive(Default)]
pub(super) struct Locals {
    vars: Vec<Option<Var>>,
    used: Vec<usize>,
}

impl Locals {
    pub(super) fn get_or_declare(&mut self, index: usize, declare: impl FnOnce() -> Var) -> Var {
        if index >= self.vars.len() {
            self.vars.resize(index + 1, None);
        }
        *self.vars[index].get_or_insert_with(|| {
            self.used.push(index);
            declare()
        })
    }

    pub(super) fn clear(&mut self) {
        for index in self.used.drain(..) {
            self.vars[index] = None;
        }
    }
}
