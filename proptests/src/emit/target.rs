//! A machine with nothing but slots, as the target of a back-end is. It never looks at a phi.

use std::collections::HashMap;

use sealant::emit::{Place, Scope, Slot, Slots, Source, Step, Structure, Test};
use sealant::interpret::{Interrupt, Outcome, Semantics};
use sealant::{Block, Dialect, Edge, Function, Inst, Kind, Label, Value};

type TypeOf<S> = <<S as Semantics>::Dialect as Dialect>::Type;
type ResultsOrException<Datum> = Result<Vec<Datum>, Datum>;

/// How a run ends: with an outcome, or with none after a trap or when the fuel is spent.
pub type Ending<S> = Option<Outcome<<S as Semantics>::Datum>>;

pub struct Target<'a, S: Semantics> {
    pub semantics: S,
    function: &'a Function<S::Dialect>,
    slots: &'a Slots<'a, S::Dialect>,
    memory: HashMap<Slot, Option<S::Datum>>,
    fuel: u64,
}

impl<'a, S: Semantics> Target<'a, S> {
    pub fn new(semantics: S, slots: &'a Slots<S::Dialect>, args: &[S::Datum], fuel: u64) -> Self {
        let params = slots.types().map(|(slot, _)| slot);
        Self {
            semantics,
            function: slots.function(),
            slots,
            memory: params.zip(args.iter().cloned().map(Some)).collect(),
            fuel,
        }
    }

    /// Runs as a target with `goto` does.
    pub fn follow_edges(&mut self) -> Ending<S> {
        let mut block = self.function.entry();
        loop {
            match self.run_block(block) {
                Ok(edge) => {
                    self.copy(edge);
                    block = self.function.target(edge);
                }
                Err(ending) => return ending,
            }
        }
    }

    /// Runs as a target with nested scopes does.
    pub fn follow_steps(&mut self, structure: &Structure<TypeOf<S>>) -> Ending<S> {
        let Err(ending) = self.run_steps(structure.steps());
        ending
    }

    fn run_block(&mut self, block: Block) -> Result<Edge, Ending<S>> {
        self.code(block)?;
        let (function, edges) = (self.function, self.function.outgoing(block));
        let inst = function.terminator(block).unwrap();
        let labelled = |label| edges.iter().find(|&&edge| function.label(edge) == label);
        let exception = match function.kind(inst) {
            Kind::Jump => return Ok(edges[0]),
            Kind::Branch => {
                let holds = self.holds(Test::Value(function.operands(inst)[0]), 0)?;
                return Ok(edges[usize::from(!holds)]);
            }
            Kind::Switch => {
                let key = self.key(function.operands(inst)[0])?;
                return Ok(*labelled(Label::Case(key)).unwrap_or(&edges[0]));
            }
            Kind::Throw => self.read(function.operands(inst)[0])?,
            Kind::Return | Kind::Exit { .. } | Kind::Unreachable => return Err(self.exit(inst)?),
            _ => {
                let Some(exception) = self.attempt(inst)? else {
                    return Ok(edges[0]);
                };
                self.write(function.results(inst).next_back().unwrap(), exception.clone());
                exception
            }
        };
        let handler = edges.iter().find(|&&edge| match function.label(edge) {
            Label::Catch(ty) => self.semantics.has_type(&exception, ty).unwrap(),
            label => label == Label::CatchAll,
        });
        handler.copied().ok_or(Some(Outcome::Threw(exception)))
    }

    fn run_steps(&mut self, steps: &[Step<TypeOf<S>>]) -> Result<Never, Ending<S>> {
        let ends = ends_of_arms(steps);
        let (mut at, mut label, mut exception) = (0, u32::MAX, None);
        // The position of the step that opened each open scope.
        let mut open: Vec<usize> = Vec::new();
        loop {
            self.fuel = self.fuel.checked_sub(1).ok_or(None)?;
            let mut jump = None;
            match steps[at] {
                Step::Code(block) => self.code(block)?,
                Step::Copies(edge) => self.copy(edge),
                Step::Block(_) | Step::Loop(_) => open.push(at),
                Step::If { test, expected, .. } => {
                    open.push(at);
                    if self.holds(test, label)? != expected {
                        at = ends[at] - usize::from(steps[ends[at]] != Step::Else);
                    }
                }
                Step::Try(_, inst) => {
                    open.push(at);
                    exception = self.attempt(inst)?;
                    at = if exception.is_some() { ends[at] - 1 } else { at };
                }
                Step::Catch(value) if exception.is_some() => {
                    self.write(value, exception.take().unwrap());
                }
                Step::Else | Step::Catch(_) => at = ends[at] - 1,
                Step::End(_) => open.truncate(open.len() - 1),
                Step::Jump(scope) => jump = Some(scope),
                Step::JumpIf { scope, test, expected } => {
                    jump = (self.holds(test, label)? == expected).then_some(scope)
                }
                Step::Switch { selector, ref cases, default } => {
                    let key = self.key(selector)?;
                    let case = cases.iter().find(|case| case.0 == key);
                    jump = Some(case.map_or(default, |case| case.1));
                }
                Step::SetLabel(number) => label = number,
                Step::Exit(inst) => return Err(self.exit(inst)?),
                Step::Throw(value) => return Err(Some(Outcome::Threw(self.read(value)?))),
            }
            if let Some(Scope { depth, is_loop }) = jump {
                at = open[depth as usize];
                open.truncate(depth as usize + usize::from(is_loop));
                while !is_loop && !matches!(steps[at], Step::End(_)) {
                    at = ends[at];
                }
            }
            at += 1;
        }
    }

    fn code(&mut self, block: Block) -> Result<(), Ending<S>> {
        self.fuel = self.fuel.checked_sub(1).ok_or(None)?;
        for inst in self.function.insts(block) {
            if !self.function.is_terminator(inst)
                && !self.slots.is_inline(inst)
                && let Some(exception) = self.attempt(inst)?
            {
                return Err(Some(Outcome::Threw(exception)));
            }
        }
        Ok(())
    }

    /// Runs an instruction and stores its results, or returns its exception.
    fn attempt(&mut self, inst: Inst) -> Result<Option<S::Datum>, Ending<S>> {
        let operands = self.function.operands(inst);
        let results = match self.function.kind(inst) {
            Kind::Op(_) => match self.eval(inst)? {
                Ok(results) => results.into_iter().map(Some).collect(),
                Err(exception) => return Ok(Some(exception)),
            },
            Kind::Guard { ty, exit } if !self.holds(Test::Catches(ty, operands[0]), 0)? => {
                return Err(self.side_exit(exit, &operands[1..]));
            }
            Kind::ExitUnless { exit } => match self.holds(Test::Value(operands[0]), 0)? {
                true => Vec::new(),
                false => return Err(self.side_exit(exit, &operands[1..])),
            },
            Kind::Guard { .. } | Kind::Assert(_) => vec![self.read(operands[0]).ok()],
            kind => panic!("{kind:?} is not in the test programs"),
        };
        for (value, datum) in self.function.results(inst).zip(results) {
            self.write(value, datum);
        }
        Ok(None)
    }

    fn eval(&mut self, inst: Inst) -> Result<ResultsOrException<S::Datum>, Ending<S>> {
        let Kind::Op(op) = self.function.kind(inst) else {
            panic!("only ops are inline in the tests");
        };
        let (operands, mut results) = (self.read_operands(inst)?, Vec::new());
        match self.semantics.eval(op, &operands, &mut results) {
            Ok(()) => Ok(Ok(results)),
            Err(Interrupt::Throw(exception)) => Ok(Err(exception)),
            Err(_) => Err(None),
        }
    }

    fn side_exit(&mut self, exit: u32, state: &[Value]) -> Ending<S> {
        Some(Outcome::Exited {
            function: self.function.name().into(),
            exit,
            values: state.iter().map(|&it| self.read(it).ok()).collect(),
        })
    }

    fn exit(&mut self, inst: Inst) -> Result<Ending<S>, Ending<S>> {
        if let Kind::Exit { exit } = self.function.kind(inst) {
            return Ok(self.side_exit(exit, self.function.operands(inst)));
        }
        let returned = Outcome::Returned(self.read_operands(inst)?);
        Ok(matches!(self.function.kind(inst), Kind::Return).then_some(returned))
    }

    fn holds(&mut self, test: Test<TypeOf<S>>, label: u32) -> Result<bool, Ending<S>> {
        Ok(match test {
            Test::Value(value) => {
                let datum = self.read(value)?;
                self.semantics.is_true(&datum).unwrap()
            }
            Test::Catches(ty, value) => {
                let datum = self.read(value)?;
                self.semantics.has_type(&datum, ty).unwrap()
            }
            Test::LabelBelow(number) => label < number,
        })
    }

    fn key(&mut self, selector: Value) -> Result<i64, Ending<S>> {
        let datum = self.read(selector)?;
        Ok(self.semantics.case(&datum).unwrap())
    }

    fn copy(&mut self, edge: Edge) {
        for copy in self.slots.copies(edge) {
            let datum = match copy.from {
                Source::Slot(from) => self.memory.get(&from).cloned().flatten(),
                Source::Inline(inst) => self.compute(inst).ok(),
            };
            self.memory.insert(copy.to, datum);
        }
    }

    fn compute(&mut self, inst: Inst) -> Result<S::Datum, Ending<S>> {
        Ok(self.eval(inst)?.map_err(|_| None)?.remove(0))
    }

    fn read_operands(&mut self, inst: Inst) -> Result<Vec<S::Datum>, Ending<S>> {
        let operands = self.function.operands(inst).iter();
        operands.map(|&operand| self.read(operand)).collect()
    }

    fn read(&mut self, value: Value) -> Result<S::Datum, Ending<S>> {
        match self.slots.place(value) {
            Place::Slot(slot) => self.memory.get(&slot).cloned().flatten().ok_or(None),
            Place::Inline(inst) => self.compute(inst),
            Place::Undefined => Err(None),
            Place::Unused => panic!("{value:?} is read, but is said to be unused"),
        }
    }

    fn write(&mut self, value: Value, datum: impl Into<Option<S::Datum>>) {
        if let Place::Slot(slot) = self.slots.place(value) {
            self.memory.insert(slot, datum.into());
        }
    }
}

enum Never {}

/// For each step that begins an arm, the position of the one that ends it. Checks on the way that
/// the scopes nest, and that every jump names an open one.
pub fn ends_of_arms<Type>(steps: &[Step<Type>]) -> Vec<usize> {
    let mut ends = vec![0; steps.len()];
    let mut open: Vec<(usize, Scope)> = Vec::new();
    for (at, step) in steps.iter().enumerate() {
        let is_open = |scope: &Scope| open[scope.depth as usize].1 == *scope;
        match step {
            Step::Block(scope)
            | Step::Loop(scope)
            | Step::If { scope, .. }
            | Step::Try(scope, _) => {
                assert_eq!(scope.depth as usize, open.len());
                assert_eq!(scope.is_loop, matches!(step, Step::Loop(_)));
                open.push((at, *scope));
            }
            Step::Else | Step::Catch(_) => {
                let start = std::mem::replace(&mut open.last_mut().unwrap().0, at);
                assert!(matches!(
                    (&steps[start..at], step),
                    ([Step::If { .. }, ..], Step::Else)
                        | ([Step::Try(..)] | [Step::Try(..), Step::Jump(_)], Step::Catch(_))
                ));
                ends[start] = at;
            }
            Step::End(scope) => {
                let (start, innermost) = open.pop().unwrap();
                assert!(innermost == *scope && !matches!(steps[start], Step::Try(..)));
                ends[start] = at;
            }
            Step::Jump(scope) | Step::JumpIf { scope, .. } => assert!(is_open(scope)),
            Step::Switch { cases, default, .. } => {
                assert!(is_open(default) && cases.iter().all(|case| is_open(&case.1)));
            }
            _ => {}
        }
    }
    assert!(open.is_empty());
    ends
}
