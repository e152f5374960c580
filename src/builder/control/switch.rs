//! Switches whose cases fall through.

use alloc::{format, vec::Vec};
use core::iter::once;

use super::tokens::{Switch, Token};
use super::{State, state};
use crate::builder::{Builder, Cursor};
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
        let token = self.attempt(|b, at| {
            b.open_header(at)?;
            let cases = keys.into_iter().map(|key| (key, b.make_block("case", at)));
            let mut cases: Vec<_> = cases.collect();
            let (default, exit) = (b.make_block("default", at), b.make_block("exit", at));
            let edges = cases
                .iter()
                .map(|&(key, block)| (Label::Case(key), block.into()));
            b.try_switch(
                selector,
                once((Label::Plain, default.into())).chain(edges),
                at,
            )?;
            b.declare(b.current, exit, None);
            b.cursor = Cursor::Left;
            cases.reverse();
            Ok(b.push_frame(
                exit,
                State::Switch(SwitchState {
                    cases,
                    default: Some(default),
                }),
                at,
            ))
        });
        Switch(token.unwrap_or(Token::PLACEHOLDER))
    }

    /// Begins the case for `key`, which must be the next of the switch's keys.
    #[track_caller]
    pub fn begin_case(&mut self, switch: &Switch, key: i64) {
        self.attempt(|b, at| {
            let frame = b.innermost(switch.0)?;
            match state!(frame, Switch).cases.last().copied() {
                Some((next, block)) if next == key => b.fall_into(block, at)?,
                Some((next, _)) => {
                    return Err(frame.misuse(&format!("has case {next} next, not {key}")));
                }
                None => return Err(frame.misuse(&format!("has no key left for case {key}"))),
            }
            state!(b.innermost(switch.0)?, Switch).cases.pop();
            Ok(())
        });
    }

    /// Begins the case for every other key.
    #[track_caller]
    pub fn begin_default(&mut self, switch: &Switch) {
        self.attempt(|b, at| {
            let frame = b.innermost(switch.0)?;
            let default = state!(frame, Switch).default;
            let default = default.ok_or_else(|| frame.misuse("has a default already"))?;
            b.fall_into(default, at)?;
            state!(b.innermost(switch.0)?, Switch).default = None;
            Ok(())
        });
    }

    /// Ends a switch, all of whose cases must have been begun.
    #[track_caller]
    pub fn end_switch(&mut self, switch: Switch) {
        self.attempt(|b, at| {
            let frame = b.innermost(switch.0)?;
            let exit = frame.exit;
            let state = state!(frame, Switch);
            if let Some(&(key, _)) = state.cases.last() {
                return Err(frame.misuse(&format!("ends before case {key} is begun")));
            }
            if let Some(default) = state.default {
                b.run_on_to(exit, at)?;
                b.seal_and_enter(default, at);
            }
            b.pop_frame(at)
        });
    }
}
