//! Which tests can fail and which reads can find nothing, by following each variable through the
//! syntax until nothing changes. A `finally` is walked once for each way through it.

use std::collections::{BTreeMap, BTreeSet};

use super::syntax::{Exit, Sections, Stmt, VARIABLES};

const UNWRITTEN: u8 = 1;
const WRITTEN: u8 = 2;

/// What each variable can be.
type State = [u8; VARIABLES];
type Exits = BTreeMap<Exit, State>;

#[derive(Default, Clone, PartialEq)]
pub struct Paths {
    pub can_fail: BTreeSet<i64>,
    can_pass: BTreeSet<i64>,
    pub unwritten_reads: BTreeSet<i64>,
    pub written_reads: BTreeSet<i64>,
}

impl Paths {
    pub fn of(program: &Sections) -> Self {
        let mut paths = Self::default();
        paths.function(program);
        paths
    }

    fn function(&mut self, sections: &Sections) {
        // A closure is built even if no run gets to it.
        sections.iter().for_each(|it| self.closures(it));
        let mut tops = Exits::from([(Exit::Goto(0), [UNWRITTEN; VARIABLES])]);
        loop {
            let before = (tops.clone(), self.clone());
            for (position, section) in sections.iter().enumerate() {
                if let Some(&top) = tops.get(&Exit::Goto(position)) {
                    let exits = self.block(section, top, 0);
                    merge(&mut tops, rename(exits, Exit::Normal, Exit::Goto(position + 1)));
                }
            }
            if before == (tops.clone(), self.clone()) {
                return;
            }
        }
    }

    fn closures(&mut self, block: &[Stmt]) {
        for statement in block {
            match statement {
                Stmt::Closure(_, _, sections) => self.function(sections),
                Stmt::Loop(body) | Stmt::IfThrown(body) => self.closures(body),
                Stmt::Test(_, _, [a, b])
                | Stmt::If([a, b])
                | Stmt::Catch(a, _, b)
                | Stmt::Finally(a, b) => [a, b].into_iter().for_each(|it| self.closures(it)),
                _ => {}
            }
        }
    }

    fn block(&mut self, block: &[Stmt], state: State, loops: usize) -> Exits {
        let mut exits = Exits::from([(Exit::Normal, state)]);
        for statement in block {
            if let Some(state) = exits.remove(&Exit::Normal) {
                merge(&mut exits, self.statement(statement, state, loops));
            }
        }
        exits
    }

    fn statement(&mut self, statement: &Stmt, state: State, loops: usize) -> Exits {
        let with =
            |var: usize, bits| std::array::from_fn(|it| if it == var { bits } else { state[it] });
        let all = |exits: &[Exit]| exits.iter().map(|&it| (it, state)).collect();
        let mut exits = Exits::new();
        match *statement {
            Stmt::Write(var, _) => return [(Exit::Normal, with(var, WRITTEN))].into(),
            Stmt::Unwrite(var) => return [(Exit::Normal, with(var, UNWRITTEN))].into(),
            Stmt::Read(var, number) => {
                self.unwritten_reads.extend((state[var] & UNWRITTEN != 0).then_some(number));
                self.written_reads.extend((state[var] & WRITTEN != 0).then_some(number));
                return all(&[Exit::Normal]);
            }
            Stmt::Test(var, number, ref arms) => {
                for (arm, bit) in arms.iter().zip([UNWRITTEN, WRITTEN]) {
                    let live = if bit == WRITTEN { &mut self.can_pass } else { &mut self.can_fail };
                    live.extend((state[var] & bit != 0).then_some(number));
                    if live.contains(&number) {
                        merge(&mut exits, self.block(arm, with(var, state[var] & bit), loops));
                    }
                }
            }
            Stmt::Risk(_) => return all(&[Exit::Normal, Exit::Throw(0)]),
            Stmt::If(ref arms) => {
                arms.iter().for_each(|arm| merge(&mut exits, self.block(arm, state, loops)));
            }
            Stmt::Loop(ref body) => {
                exits = all(&[Exit::Normal]);
                let mut top = None;
                while top.replace(exits[&Exit::Normal]) != Some(exits[&Exit::Normal]) {
                    merge(&mut exits, self.block(body, top.unwrap(), loops + 1));
                }
                return rename(exits, Exit::Break(loops), Exit::Normal);
            }
            Stmt::Break(target) => return all(&[Exit::Break(target)]),
            Stmt::Return => return all(&[Exit::Return]),
            Stmt::Throw(_) => return all(&[Exit::Throw(0)]),
            Stmt::MaybeGoto(target) => return all(&[Exit::Normal, Exit::Goto(target)]),
            Stmt::Catch(ref body, ref divisors, ref handler) => {
                exits = self.block(body, state, loops);
                if let Some(&thrown) = exits.get(&Exit::Throw(0)) {
                    exits.retain(|&exit, _| exit != Exit::Throw(0) || !divisors.is_empty());
                    merge(&mut exits, self.block(handler, thrown, loops));
                }
            }
            Stmt::Finally(ref body, ref cleanup) => {
                for (exit, state) in self.block(body, state, loops) {
                    merge(
                        &mut exits,
                        rename(self.block(cleanup, state, loops), Exit::Normal, exit),
                    );
                }
            }
            Stmt::IfThrown(_) => unreachable!("the program does not ask"),
            Stmt::Closure(var, number, _) => {
                let test = Stmt::Test(var, number, [vec![], vec![Stmt::Risk(0)]]);
                return self.statement(&test, state, loops);
            }
        }
        exits
    }
}

fn merge(into: &mut Exits, more: impl IntoIterator<Item = (Exit, State)>) {
    for (exit, state) in more {
        into.entry(exit).or_default().iter_mut().zip(state).for_each(|(bits, more)| *bits |= more);
    }
}

fn rename(mut exits: Exits, from: Exit, to: Exit) -> Exits {
    let moved = exits.remove(&from).map(|state| (to, state));
    merge(&mut exits, moved);
    exits
}
