//! The operands of the tests that remain.
//!
//! A variable's *flag* says at run time whether it is written. No write has set one, since nobody
//! knew then that it would be needed. But the engine still knows where the variable is written, so
//! the flag is made afterwards: from two constants, and a phi wherever paths that may differ meet.

use alloc::{collections::VecDeque, format, vec::Vec};

use cranelift_entity::EntitySet;
use hashbrown::HashMap;

use super::Tests;
use crate::builder::control::finally::selector_type;
use crate::builder::{Body, Var};
use crate::draft::{Draft, Known, Presence, Skipper};
use crate::ir::error::{Error, ErrorKind};
use crate::ir::{Block, Edge, StoredKind, Ty, Value};
use crate::prune;

/// The value of a flag.
pub(super) fn key(presence: Presence) -> i64 {
    match presence {
        Presence::Unwritten => 0,
        Presence::Written => 1,
    }
}

/// Checks that the dialect has constants for a flag, and returns a type that holds both.
pub(super) fn check_type(body: &mut Body<'_>) -> Result<Ty, Error> {
    let mut type_of = |it| selector_type(&mut body.draft, key(it), "begin_if_unwritten");
    let (unwritten, written) = (type_of(Presence::Unwritten)?, type_of(Presence::Written)?);
    if body.draft.terms().fits(written, unwritten) {
        return Ok(unwritten);
    }
    if body.typing.infers_types() {
        return Ok(body.draft.language_mut().lattice().join(unwritten, written));
    }
    let [found, needed] = [written, unwritten].map(|it| body.draft.terms().show_type(it));
    let message = format!("the dialect's selector for 1 has type {found}, but must fit {needed}");
    Err(Error::new(ErrorKind::TypeMismatch, message))
}

pub(super) fn place(tests: &Tests, draft: &mut Draft<'_>, ty: Ty, fixed: &EntitySet<Value>) {
    let mut flags = Flags {
        tests,
        ty,
        constants: [Presence::Unwritten, Presence::Written].map(|it| add_constant(draft, it)),
        skipper: draft.skipper(),
        at_tops: HashMap::new(),
        without_inputs: VecDeque::new(),
    };
    for &(block, var) in &tests.open {
        let flag = flags.at_end(draft, var, block);
        let (function, _) = draft.placed_function();
        function.set_operands(function.terminator(block).expect("it ends in a test"), &[flag]);
    }
    // The phis get their inputs in the order in which they were made, so that each edge's arguments
    // are in the order of its target's parameters.
    while let Some((var, block)) = flags.without_inputs.pop_front() {
        for edge in Vec::<Edge>::from_iter(draft.function().incoming(block)) {
            let source = draft.function().source(edge);
            let input = flags.at_end(draft, var, source);
            let (function, _) = draft.placed_function();
            function.insert_arg(edge, function.args(edge).len(), input);
        }
    }
    let (function, terms) = draft.placed_function();
    prune::remove_redundant_phis(function, terms, fixed);
}

/// Puts one of the values of a flag at the start of the entry.
fn add_constant(draft: &mut Draft<'_>, presence: Presence) -> Value {
    let checked = "the first test has checked the selector";
    let op = draft.language_mut().selector(key(presence)).expect(checked);
    let (ty, line) = (draft.check_constant(op).expect(checked), draft.line());
    let (function, _) = draft.placed_function();
    let inst = function.make_inst(None, StoredKind::Op(op), &[], &[ty], false, Some(line));
    function.place_inst(inst, function.entry(), function.insts(function.entry()).next());
    function.results(inst).first()
}

struct Flags<'a> {
    tests: &'a Tests,
    ty: Ty,
    /// The constants for a flag's two values, indexed by their keys.
    constants: [Value; 2],
    skipper: Skipper,
    at_tops: HashMap<(Var, Block), Value>,
    without_inputs: VecDeque<(Var, Block)>,
}

impl Flags<'_> {
    fn at_end(&mut self, draft: &mut Draft<'_>, var: Var, block: Block) -> Value {
        let (mut known, mut passed) = (draft.known_at_end(var, block), Vec::new());
        let flag = loop {
            let top = match self.tests.refine(var, known) {
                Known::Always(presence) => break self.constants[key(presence) as usize],
                Known::AsAtTop(top) => top,
            };
            if let Some(&flag) = self.at_tops.get(&(var, top)) {
                break flag;
            }
            passed.push(top);
            known = draft.known_at_top(&mut self.skipper, var, top);
            if known == Known::AsAtTop(top) {
                self.without_inputs.push_back((var, top));
                let name = format!("{}_written", draft.var_name(var).unwrap_or("is"));
                break draft.add_param(top, &name, self.ty);
            }
        };
        self.at_tops.extend(passed.into_iter().map(|top| ((var, top), flag)));
        flag
    }
}
