//! Switches whose cases fall through.

use alloc::{format, vec::Vec};
use core::iter::once;

use hashbrown::HashSet;

use super::tokens::{Switch, Token};
use super::{Construct, Control, Frame, check_header, fall_into, run_on_to, state};
use crate::builder::{Body, Builder};
use crate::draft::Draft;
use crate::ir::error::Error;
use crate::ir::{Block, Dialect, Label, StoredKind, Value};
use crate::verify::rules;

/// The cases of all the switches that have not ended.
#[derive(Default)]
pub(super) struct Cases {
    /// The cases that were listed and are not begun yet, with the next one last.
    awaited: Vec<(i64, Block)>,
    /// The cases that open switches have so far, by header and key.
    taken: HashSet<(Block, i64)>,
}

#[derive(Clone, Copy)]
pub(super) struct SwitchState {
    /// How many of the awaited cases belong to outer switches.
    outer_cases: usize,
    /// The default, until it is begun.
    default: Option<Block>,
    /// The header, if the switch is open to new cases.
    open_header: Option<Block>,
}

impl Cases {
    pub(super) fn reset(&mut self) {
        self.awaited.clear();
        self.taken.clear();
    }
}

impl<D: Dialect> Builder<D> {
    /// Begins a switch over distinct `keys`, whose cases must then be begun in this order.
    ///
    /// A case falls into the next unless it breaks. The default may stand anywhere, or nowhere.
    ///
    /// ```
    /// use sealant::Builder;
    /// use sealant::basic::{self, Basic, Datum::Int, Op, Type};
    ///
    /// // switch n { case 1: case 2: break; default: return 0 } return n
    /// let mut b = Builder::new(Basic, "small_or_zero");
    /// let n = b.param("n", Type::Int);
    /// let switch = b.begin_switch(n, [1, 2]);
    /// b.begin_case(&switch, 1);
    /// b.begin_case(&switch, 2);
    /// b.break_from(&switch);
    /// b.begin_default(&switch);
    /// let zero = b.op(Op::Int(0), []);
    /// b.ret([zero]);
    /// b.end_switch(switch);
    /// b.ret([n]);
    /// assert_eq!(basic::run(&b.finish()?, &[Int(1)])?, [Int(1)]);
    /// # Ok::<(), sealant::Error>(())
    /// ```
    #[inline(never)]
    #[track_caller]
    pub fn begin_switch(&mut self, selector: Value, keys: impl IntoIterator<Item = i64>) -> Switch {
        Switch(self.begin(|control, body| {
            let awaited = &mut control.cases.awaited;
            let outer_cases = awaited.len();
            awaited.extend(keys.into_iter().map(|key| (key, Block::PLACEHOLDER)));
            let token = control.begin_switch(body, selector, outer_cases, false);
            token.inspect_err(|_| control.cases.awaited.truncate(outer_cases))
        }))
    }

    /// Begins a switch that takes its keys as its cases come, as C's does.
    ///
    /// Its cases and its default may also be begun inside the constructs that it holds. It is never
    /// [folded](Self::set_folding).
    ///
    /// ```
    /// use sealant::Builder;
    /// use sealant::basic::{self, Basic, Datum, Op, Type};
    ///
    /// // switch n { default: if flag { case 7: return true } } return false
    /// let mut b = Builder::new(Basic, "f");
    /// let (n, flag) = (b.param("n", Type::Int), b.param("flag", Type::Bool));
    /// let [no, yes] = [false, true].map(|it| b.op(Op::Bool(it), []));
    /// let switch = b.begin_open_switch(n);
    /// b.begin_default(&switch);
    /// let branch = b.begin_if(flag);
    /// b.begin_case(&switch, 7);
    /// b.ret([yes]);
    /// b.end_if(branch);
    /// b.end_switch(switch);
    /// b.ret([no]);
    /// let args = [Datum::Int(7), Datum::Bool(false)];
    /// assert_eq!(basic::run(&b.finish()?, &args)?, [Datum::Bool(true)]);
    /// # Ok::<(), sealant::Error>(())
    /// ```
    #[inline(never)]
    #[track_caller]
    pub fn begin_open_switch(&mut self, selector: Value) -> Switch {
        Switch(self.begin(|control, body| {
            control.begin_switch(body, selector, control.cases.awaited.len(), true)
        }))
    }

    /// Begins the case for `key`, which must be the next of the switch's keys or, in an
    /// [open switch](Self::begin_open_switch), any new one.
    #[inline(never)]
    #[track_caller]
    pub fn begin_case(&mut self, switch: &Switch, key: i64) {
        self.within(switch.0, |control, body| control.begin_case(body, switch.0, key));
    }

    /// Begins the case for every other key.
    #[inline(never)]
    #[track_caller]
    pub fn begin_default(&mut self, switch: &Switch) {
        self.within(switch.0, |control, body| control.begin_default(body, switch.0));
    }

    /// Ends a switch, all of whose cases must have been begun.
    #[inline(never)]
    #[track_caller]
    pub fn end_switch(&mut self, switch: Switch) {
        self.within(switch.0, |control, body| control.end_switch(body, switch.0));
    }
}

impl Control {
    /// The awaited cases after `outer_cases` have their keys, and get their blocks here.
    fn begin_switch(
        &mut self,
        body: &mut Body<'_>,
        selector: Value,
        outer_cases: usize,
        is_open: bool,
    ) -> Result<Token, Error> {
        let cases = &mut self.cases.awaited[outer_cases..];
        check_header(body)?;
        body.draft.check_switch(
            selector,
            cases.iter().map(|case| case.0),
            body.typing.provisional(),
        )?;

        body.open_past_header();
        let draft = &mut body.draft;
        for case in cases.iter_mut() {
            case.1 = draft.make_block("case");
        }
        let (default, exit) = (draft.make_block("default"), draft.make_block("exit"));
        let listed = cases.iter().map(|&(key, to)| (Label::Case(key), to.into()));
        let edges = once((Label::Plain, default.into())).chain(listed);
        if is_open {
            // An open switch is never folded: its keys are not known yet, so neither is the edge
            // that a constant would take.
            body.terminate(StoredKind::Switch, &[selector], edges)?;
        } else {
            body.fork(StoredKind::Switch, selector, edges)?;
        }
        cases.reverse();

        let header = body.draft.current();
        body.declare(header, exit, None);
        let draft = &mut body.draft;
        draft.leave();
        let state = SwitchState {
            outer_cases,
            default: Some(default),
            open_header: is_open.then_some(header),
        };
        Ok(self.push_frame(draft, exit, Construct::Switch(state)))
    }

    /// The frame of a switch, if one of its cases may begin here.
    #[inline]
    fn switch_frame(&mut self, token: Token) -> Result<&mut Frame, Error> {
        if state!(self.frame(token)?, Switch).open_header.is_none() {
            return self.innermost(token);
        }
        match self.in_cleanup.last() {
            Some(&depth) if depth > token.depth => {
                Err(self.frame(token)?.misuse("cannot have a case inside a `finally`"))
            }
            _ => self.frame(token),
        }
    }

    #[inline]
    fn begin_listed_case(
        &mut self,
        body: &mut Body<'_>,
        token: Token,
        state: SwitchState,
        key: i64,
    ) -> Result<(), Error> {
        let complaint = match self.cases.awaited[state.outer_cases..].last() {
            Some(&(next, block)) if next == key => {
                self.cases.awaited.pop();
                return fall_into(body, block);
            }
            Some((next, _)) => format!("has case {next} next, not {key}"),
            None => format!("has no key left for case {key}"),
        };
        Err(self.frame(token)?.misuse(&complaint))
    }

    fn begin_case(&mut self, body: &mut Body<'_>, token: Token, key: i64) -> Result<(), Error> {
        let state = *state!(self.switch_frame(token)?, Switch);
        match state.open_header {
            Some(header) => self.cases.begin_new(body, header, key),
            None => self.begin_listed_case(body, token, state, key),
        }
    }

    fn begin_default(&mut self, body: &mut Body<'_>, token: Token) -> Result<(), Error> {
        let frame = self.switch_frame(token)?;
        let default = state!(frame, Switch).default;
        let default = default.ok_or_else(|| frame.misuse("has a default already"))?;
        fall_into(body, default)?;
        state!(frame, Switch).default = None;
        Ok(())
    }

    fn end_switch(&mut self, body: &mut Body<'_>, token: Token) -> Result<(), Error> {
        let frame = self.innermost(token)?;
        let (exit, state) = (frame.exit, *state!(frame, Switch));
        if let Some(&(key, _)) = self.cases.awaited[state.outer_cases..].last() {
            let complaint = format!("ends before case {key} is begun");
            return Err(self.frame(token)?.misuse(&complaint));
        }
        if let Some(header) = state.open_header {
            self.cases.forget(&body.draft, header);
        }
        if let Some(default) = state.default {
            run_on_to(body, exit)?;
            body.draft.seal_and_enter(default);
        }
        self.pop_frame(body)
    }
}

impl Cases {
    /// The header gets its edge at once, so the case is sealed and reachable from its start.
    fn begin_new(&mut self, body: &mut Body<'_>, header: Block, key: i64) -> Result<(), Error> {
        if !self.taken.insert((header, key)) {
            return Err(rules::duplicate_case(key));
        }
        let block = body.draft.make_block("case");
        run_on_to(body, block)?;
        body.draft.add_case(header, key, block);
        body.draft.seal_and_enter(block);
        Ok(())
    }

    /// Clearing the set instead would cost as much as the largest switch that it has seen.
    fn forget(&mut self, draft: &Draft<'_>, header: Block) {
        for &edge in draft.function().outgoing(header) {
            if let Label::Case(key) = draft.function().label(edge) {
                self.taken.remove(&(header, key));
            }
        }
    }
}
