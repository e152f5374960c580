//! Switches whose cases fall through.

use alloc::{format, vec::Vec};
use core::iter::once;

use super::tokens::{Switch, Token};
use super::{Control, State, check_header, declare, fall_into, run_on_to, state};
use crate::builder::{Body, Builder};
use crate::ir::error::Error;
use crate::ir::{Block, Dialect, Label, Value};

pub(super) struct SwitchState {
    /// The cases that are not begun yet, the next one last.
    cases: Vec<(i64, Block)>,
    /// The default, until it is begun.
    default: Option<Block>,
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
    #[track_caller]
    pub fn begin_switch(&mut self, selector: Value, keys: impl IntoIterator<Item = i64>) -> Switch {
        Switch(self.begin(|control, body| {
            let cases = keys.into_iter().map(|key| (key, Block::PLACEHOLDER));
            control.begin_switch(body, selector, cases.collect())
        }))
    }

    /// Begins the case for `key`, which must be the next of the switch's keys.
    #[track_caller]
    pub fn begin_case(&mut self, switch: &Switch, key: i64) {
        self.within(switch.0, |control, body| {
            let frame = control.innermost(switch.0)?;
            match state!(frame, Switch).cases.last().copied() {
                Some((next, block)) if next == key => fall_into(body, block)?,
                Some((next, _)) => {
                    return Err(frame.misuse(&format!("has case {next} next, not {key}")));
                }
                None => return Err(frame.misuse(&format!("has no key left for case {key}"))),
            }
            state!(frame, Switch).cases.pop();
            Ok(())
        });
    }

    /// Begins the case for every other key.
    #[track_caller]
    pub fn begin_default(&mut self, switch: &Switch) {
        self.within(switch.0, |control, body| {
            let frame = control.innermost(switch.0)?;
            let default = state!(frame, Switch).default;
            let default = default.ok_or_else(|| frame.misuse("has a default already"))?;
            fall_into(body, default)?;
            state!(frame, Switch).default = None;
            Ok(())
        });
    }

    /// Ends a switch, all of whose cases must have been begun.
    #[track_caller]
    pub fn end_switch(&mut self, switch: Switch) {
        self.within(switch.0, |control, body| {
            let frame = control.innermost(switch.0)?;
            let (exit, state) = (frame.exit, state!(frame, Switch));
            if let Some(&(key, _)) = state.cases.last() {
                return Err(frame.misuse(&format!("ends before case {key} is begun")));
            }
            if let Some(default) = state.default {
                run_on_to(body, exit)?;
                body.draft.seal_and_enter(default);
            }
            control.pop_frame(body)
        });
    }
}

impl Control {
    /// The `cases` have their keys, and get their blocks here.
    fn begin_switch<D: Dialect>(
        &mut self,
        body: &mut Body<D>,
        selector: Value,
        mut cases: Vec<(i64, Block)>,
    ) -> Result<Token, Error> {
        let draft = &mut body.draft;
        check_header(draft)?;
        draft.check_switch(selector, cases.iter().map(|case| case.0))?;

        draft.open_past_header();
        cases
            .iter_mut()
            .for_each(|case| case.1 = draft.make_block("case"));
        let (default, exit) = (draft.make_block("default"), draft.make_block("exit"));
        let edges = cases
            .iter()
            .map(|&(key, block)| (Label::Case(key), block.into()));
        body.switch_on_list(selector, once((Label::Plain, default.into())).chain(edges))?;

        let (header, draft) = (body.draft.current(), &mut body.draft);
        declare(draft, header, exit, None);
        draft.leave();
        cases.reverse();
        let default = Some(default);
        Ok(self.push_frame(draft, exit, State::Switch(SwitchState { cases, default })))
    }
}
