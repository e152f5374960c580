//! One run: the loop over instructions, and the call stack.

use alloc::{borrow::Cow, format, string::String, vec::Vec};
use core::{mem, ptr};

use hashbrown::{HashMap, HashSet};

use super::frame::{Caller, Frame};
use super::{Interpreter, Interrupt, Outcome, Semantics, Site};
use crate::verify::counted;
use crate::{Dialect, Error, ErrorKind, Function, Inst, Kind, Label, Value};

/// The most values that the active calls' functions may have together.
const SLOT_LIMIT: usize = 1 << 25;

type Find<'p, D> = dyn Fn(&str) -> Option<&'p Function<D>> + 'p;

/// The position of each case's edge, so that a huge switch takes constant time.
type CasePositions = HashMap<i64, usize>;

/// The outcome, if a step has ended the run.
type Step<S> = Result<Option<Outcome<<S as Semantics>::Datum>>, Error>;

pub(super) struct Execution<'r, 'a, 'p, S: Semantics> {
    interpreter: &'r mut Interpreter<'a, S>,
    find: &'r Find<'p, S::Dialect>,
    frame: Frame<'p, S::Dialect, S::Datum>,
    callers: Vec<Caller<'p, S::Dialect>>,
    /// The parsed functions that have passed the verifier in this run.
    verified: HashSet<*const Function<S::Dialect>>,
    /// The cases of each switch that has run.
    cases: HashMap<(*const Function<S::Dialect>, Inst), CasePositions>,

    operands: Vec<S::Datum>,
    results: Vec<S::Datum>,
    /// Arguments and results on their way, which may be undefined.
    passing: Vec<Option<S::Datum>>,
}

impl<'r, 'a, 'p, S: Semantics> Execution<'r, 'a, 'p, S> {
    pub(super) fn run(
        interpreter: &'r mut Interpreter<'a, S>,
        find: &'r Find<'p, S::Dialect>,
        function: &'p Function<S::Dialect>,
        args: &[S::Datum],
    ) -> Result<Outcome<S::Datum>, Error> {
        interpreter.steps = 0;
        let mut verified = HashSet::new();
        verify_once(function, find, &mut verified)?;
        let mut passing = args.iter().cloned().map(Some).collect();
        let mut execution = Self {
            interpreter,
            find,
            frame: Frame::new(function, &mut passing)?,
            callers: Vec::new(),
            verified,
            cases: HashMap::new(),
            operands: Vec::new(),
            results: Vec::new(),
            passing,
        };
        loop {
            match execution.step() {
                Ok(None) => {}
                Ok(Some(outcome)) => return Ok(outcome),
                Err(error) => return Err(execution.locate(error)),
            }
        }
    }

    fn step(&mut self) -> Step<S> {
        self.count_step()?;
        let function = self.frame.function;
        let operands = function.operands(self.frame.inst);
        match function.kind(self.frame.inst) {
            Kind::Op(op) => self.eval(op, operands),
            Kind::Call(callee) => {
                self.frame.copy(operands, &mut self.passing)?;
                self.call(callee)
            }
            Kind::Assert(ty) => self.assert(operands[0], ty),
            Kind::Guard { ty, exit } => self.guard(operands, ty, exit),
            Kind::ExitUnless { exit } => {
                if self.is_true(operands[0])? {
                    self.frame.advance().map(|()| None)
                } else {
                    self.exit(exit, &operands[1..])
                }
            }
            Kind::Exit { exit } => self.exit(exit, operands),
            Kind::Jump => self.take_edge(0),
            Kind::Branch => self.take_edge(usize::from(!self.is_true(operands[0])?)),
            Kind::Switch => self.switch(operands[0]),
            Kind::Return => self.ret(operands),
            Kind::Throw => self.throw(self.datum(operands[0])?.into_owned()),
            Kind::Unreachable => Err(trap("`unreachable` was reached".into())),
        }
    }

    fn count_step(&mut self) -> Result<(), Error> {
        let limit = self.interpreter.step_limit;
        if self.interpreter.steps == limit {
            let message = format!("the run exceeds the limit of {limit} steps");
            return Err(Error::new(ErrorKind::Limit, message));
        }
        self.interpreter.steps += 1;
        Ok(())
    }

    /// What `value` holds, for a use that needs a datum.
    #[inline]
    fn datum(&self, value: Value) -> Result<Cow<'_, S::Datum>, Error> {
        match self.frame.get(value)? {
            Some(datum) => Ok(Cow::Borrowed(datum)),
            None => self.undefined(value).map(Cow::Owned),
        }
    }

    #[cold]
    fn undefined(&self, value: Value) -> Result<S::Datum, Error> {
        let function = self.frame.function;
        self.interpreter.semantics.undefined(function.ty(value)).ok_or_else(|| {
            let message = format!("{} is used, but is undefined", function.show_value(value));
            Error::new(ErrorKind::UndefinedValue, message)
        })
    }

    fn take_edge(&mut self, position: usize) -> Step<S> {
        self.frame.take_edge(position, &mut self.passing)?;
        Ok(None)
    }

    fn eval(&mut self, op: &<S::Dialect as Dialect>::Op, operands: &[Value]) -> Step<S> {
        self.operands.clear();
        for &operand in operands {
            self.operands.push(self.datum(operand)?.into_owned());
        }
        self.results.clear();
        self.passing.clear();
        let semantics = &mut self.interpreter.semantics;
        let at =
            Site { function: self.frame.function, inst: self.frame.inst, callers: &self.callers };
        match semantics.eval_at(&at, op, &self.operands, &mut self.results) {
            Ok(()) => {
                self.passing.extend(self.results.drain(..).map(Some));
                self.complete()
            }
            Err(Interrupt::Trap(reason)) => Err(trap(reason)),
            Err(Interrupt::Throw(exception)) => self.throw(exception),
            Err(Interrupt::Call { function, args }) => {
                self.passing.extend(args.into_iter().map(Some));
                self.call(&function)
            }
        }
    }

    /// Makes `passing` the current instruction's results, and goes on in the normal way.
    fn complete(&mut self) -> Step<S> {
        let (function, inst) = (self.frame.function, self.frame.inst);
        let has_handlers = function.is_terminator(inst);
        let mut results = function.results(inst);
        if has_handlers {
            results.next_back();
        }
        let (expected, given) = (results.len(), self.passing.len());
        if expected != given {
            let expected = counted(expected, "result");
            let message = format!("the instruction needs {expected}, but gets {given}");
            return Err(Error::new(ErrorKind::CountMismatch, message));
        }
        for (result, datum) in results.zip(self.passing.drain(..)) {
            self.frame.set(result, datum);
        }
        if has_handlers { self.take_edge(0) } else { self.frame.advance().map(|()| None) }
    }

    fn is_true(&self, condition: Value) -> Result<bool, Error> {
        let answer = self.interpreter.semantics.is_true(&*self.datum(condition)?);
        answer.ok_or_else(|| untestable("whether this datum is true"))
    }

    fn has_type(&self, datum: &S::Datum, ty: <S::Dialect as Dialect>::Type) -> Result<bool, Error> {
        let answer = self.interpreter.semantics.has_type(datum, ty);
        answer.ok_or_else(|| untestable("this datum's type"))
    }

    fn assert(&mut self, value: Value, ty: <S::Dialect as Dialect>::Type) -> Step<S> {
        if let Some(datum) = self.frame.get(value)?
            && !self.has_type(datum, ty)?
        {
            let function = self.frame.function;
            let (value, ty) =
                (function.show_value(value), crate::ir::show_type(function.dialect(), ty));
            return Err(trap(format!("{value} lacks its asserted type {ty}")));
        }
        self.frame.copy(&[value], &mut self.passing)?;
        self.complete()
    }

    fn guard(
        &mut self,
        operands: &[Value],
        ty: <S::Dialect as Dialect>::Type,
        exit: u32,
    ) -> Step<S> {
        if self.has_type(&*self.datum(operands[0])?, ty)? {
            self.frame.copy(&operands[..1], &mut self.passing)?;
            return self.complete();
        }
        self.exit(exit, &operands[1..])
    }

    fn exit(&mut self, exit: u32, state: &[Value]) -> Step<S> {
        self.frame.copy(state, &mut self.passing)?;
        Ok(Some(Outcome::Exited {
            function: self.frame.function.name().into(),
            exit,
            values: mem::take(&mut self.passing),
        }))
    }

    fn switch(&mut self, selector: Value) -> Step<S> {
        let case = self.interpreter.semantics.case(&*self.datum(selector)?);
        let case = case.ok_or_else(|| untestable("which case this datum selects"))?;
        let (function, inst) = (self.frame.function, self.frame.inst);
        let positions = self.cases.entry((ptr::from_ref(function), inst));
        let positions = positions.or_insert_with(|| {
            let edges = function.edges_of(inst).iter().enumerate();
            let cases = edges.filter_map(|(position, &edge)| match function.label(edge) {
                Label::Case(case) => Some((case, position)),
                _ => None,
            });
            cases.collect()
        });
        let position = positions.get(&case).copied().unwrap_or(0);
        self.take_edge(position)
    }
}

/// Calls and exceptions.
impl<'p, S: Semantics> Execution<'_, '_, 'p, S> {
    /// Calls a function or import with the arguments in `passing`.
    fn call(&mut self, callee: &str) -> Step<S> {
        let mut forwarded: Option<String> = None;
        loop {
            let name = forwarded.as_deref().unwrap_or(callee);
            if let Some(function) = (self.find)(name) {
                return self.enter(function).map(|()| None);
            }
            let import = self.interpreter.imports.get_mut(name);
            let import = import.ok_or_else(|| trap(format!("`{name}` is not defined")))?;
            // Only a call instruction passes undefined arguments, and they are its operands.
            let (function, semantics) = (self.frame.function, &self.interpreter.semantics);
            let operands = function.operands(self.frame.inst);
            let args = self.passing.drain(..).enumerate().map(|(position, datum)| {
                datum.or_else(|| semantics.undefined(function.ty(operands[position])))
            });
            let args: Option<Vec<_>> = args.collect();
            let args = args.ok_or_else(|| {
                let message = format!("an argument of the import `{name}` is undefined");
                Error::new(ErrorKind::UndefinedValue, message)
            })?;
            match import(&mut self.interpreter.semantics, &args) {
                Ok(results) => {
                    self.passing.extend(results.into_iter().map(Some));
                    return self.complete();
                }
                Err(Interrupt::Trap(reason)) => return Err(trap(reason)),
                Err(Interrupt::Throw(exception)) => return self.throw(exception),
                Err(Interrupt::Call { function, args }) => {
                    // Imports that call each other without end must meet the limit too.
                    self.count_step()?;
                    self.passing.extend(args.into_iter().map(Some));
                    forwarded = Some(function);
                }
            }
        }
    }

    fn enter(&mut self, function: &'p Function<S::Dialect>) -> Result<(), Error> {
        let limit = self.interpreter.depth_limit;
        if self.callers.len() + 1 >= limit {
            let message = format!("calls nest deeper than the limit of {limit}");
            return Err(Error::new(ErrorKind::Limit, message));
        }
        if self.frame.slot_count() + function.value_bound() > SLOT_LIMIT {
            let message = format!("the active calls exceed the limit of {SLOT_LIMIT} values");
            return Err(Error::new(ErrorKind::Limit, message));
        }
        verify_once(function, self.find, &mut self.verified)?;
        let caller = self.frame.enter(function, &mut self.passing)?;
        self.callers.push(caller);
        Ok(())
    }

    /// Goes back to the caller, if there is one.
    fn leave(&mut self) -> bool {
        let caller = self.callers.pop();
        caller.map(|it| self.frame.return_to(it)).is_some()
    }

    fn ret(&mut self, values: &[Value]) -> Step<S> {
        self.frame.copy(values, &mut self.passing)?;
        if self.leave() {
            return self.complete();
        }
        let data = values.iter().map(|&value| self.datum(value).map(Cow::into_owned));
        Ok(Some(Outcome::Returned(data.collect::<Result<_, _>>()?)))
    }

    fn throw(&mut self, exception: S::Datum) -> Step<S> {
        loop {
            self.check_may_throw()?;
            if let Some(position) = self.handler(&exception)? {
                // `Throw` has no result: its edges carry its operand.
                if let Some(result) = self.frame.function.results(self.frame.inst).next_back() {
                    self.frame.set(result, Some(exception));
                }
                return self.take_edge(position);
            }
            if !self.leave() {
                return Ok(Some(Outcome::Threw(exception)));
            }
        }
    }

    /// The builder gave no handlers to an op that cannot throw, even if a `try` was around it.
    fn check_may_throw(&self) -> Result<(), Error> {
        let (function, inst) = (self.frame.function, self.frame.inst);
        match function.kind(inst) {
            Kind::Op(op) if !function.is_terminator(inst) && !function.dialect().may_throw(op) => {
                let message =
                    format!("{op:?} throws, but `Dialect::may_throw` says that it cannot");
                let note = "the exception would skip the handlers around the op";
                Err(Error::new(ErrorKind::InvalidOp, message).note(note))
            }
            _ => Ok(()),
        }
    }

    /// The position of the current instruction's first edge that catches `exception`.
    fn handler(&self, exception: &S::Datum) -> Result<Option<usize>, Error> {
        let function = self.frame.function;
        for (position, &edge) in function.edges_of(self.frame.inst).iter().enumerate() {
            match function.label(edge) {
                Label::CatchAll => return Ok(Some(position)),
                Label::Catch(ty) if self.has_type(exception, ty)? => return Ok(Some(position)),
                _ => {}
            }
        }
        Ok(None)
    }

    /// Adds the current instruction and the innermost calls to `error`.
    #[cold]
    fn locate(&self, error: Error) -> Error {
        const CALLS_SHOWN: usize = 8;
        let (function, inst) = (self.frame.function, self.frame.inst);
        let mut error = error
            .at(function.origin(inst))
            .with_span(function.inst_span(inst))
            .in_block(function.inst_block(inst))
            .on_inst(inst);
        let calls = Site { function, inst, callers: &self.callers }.frames();
        for (depth, (function, inst)) in calls.take(CALLS_SHOWN).enumerate() {
            let block = function.show_block(function.inst_block(inst));
            let mut relation = if depth == 0 { "in" } else { "called from" };
            for call in function.call_chain(inst).take(CALLS_SHOWN) {
                error = error.note(format!("{relation} `{}`", call.callee));
                relation = "inlined in";
            }
            error = error.note(format!("{relation} {block} of `{}`", function.name()));
        }
        match (self.callers.len() + 1).saturating_sub(CALLS_SHOWN) {
            0 => error,
            hidden => error.note(format!("and {hidden} more")),
        }
    }
}

/// Verifies a parsed function, so that the semantics meets only ops that its dialect accepts.
fn verify_once<D: Dialect>(
    function: &Function<D>,
    find: &Find<'_, D>,
    verified: &mut HashSet<*const Function<D>>,
) -> Result<(), Error> {
    if !function.is_parsed() || !verified.insert(function) {
        return Ok(());
    }
    let Some(error) = function.first_error(|name| find(name).map(Function::signature)) else {
        return Ok(());
    };
    let note = format!("`{}` does not pass `verify`", function.name());
    Err(error.note(note))
}

#[cold]
fn trap(reason: String) -> Error {
    Error::new(ErrorKind::Trap, reason)
}

#[cold]
fn untestable(question: &str) -> Error {
    trap(format!("the semantics cannot tell {question}"))
}
