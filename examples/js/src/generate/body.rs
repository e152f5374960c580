//! A function's control flow, from what `sealant::emit` recovers.

use sealant::emit::{Place, Scope, Slot, Slots, Source, Step, Structure, Test};
use sealant::entity::EntityRef;
use sealant::{Block, Edge, Function, Inst, Kind, Label, Value};

use crate::dialect::{Js, Type};

/// Engines overflow their stacks on deep nests, such as the blocks around a very long switch. A
/// function that would be deeper than this is written as one flat loop instead.
const DEEPEST_NEST: usize = 200;

/// Indentation stops growing here, so that the output's size stays linear.
const DEEPEST_INDENT: usize = 20;

pub(super) struct Body<'a> {
    pub(super) function: &'a Function<Js>,
    pub(super) prefix: &'a str,
    slots: &'a Slots<'a, Js>,
    out: String,
    depth: usize,
    /// Whether the last step was one that control does not run on from.
    has_jumped: bool,
}

impl<'a> Body<'a> {
    pub(super) fn write(slots: &'a Slots<'a, Js>, inputs: &[String], prefix: &'a str) -> String {
        let function = slots.function();
        let mut body =
            Self { function, prefix, slots, out: String::new(), depth: 1, has_jumped: false };
        let variables = slots.types().map(|(slot, _)| match inputs.get(slot.index()) {
            Some(input) => format!("{} = {input}", body.slot(slot)),
            None => body.slot(slot),
        });
        let variables = variables.collect::<Vec<_>>().join(", ");
        if !variables.is_empty() {
            body.line(format!("var {variables};"));
        }
        let structure = Structure::new(slots);
        if structure.depth() > DEEPEST_NEST || structure.uses_label() {
            body.flat();
        } else {
            structure.steps().iter().for_each(|step| body.step(step));
        }
        body.out
    }

    fn step(&mut self, step: &Step<Type>) {
        match *step {
            Step::Code(block) => self.code(block),
            Step::Copies(edge) => self.copies(edge),
            Step::Block(scope) => self.open(scope, ""),
            Step::Loop(scope) => self.open(scope, "for (;;) "),
            Step::If { scope, test, expected } => {
                self.open(scope, &format!("if ({}) ", self.test(test, expected)));
            }
            Step::Else => self.between_arms("} else {"),
            Step::Try(scope, inst) => {
                self.open(scope, "try ");
                self.instruction(inst);
            }
            Step::Catch(exception) => self.catch(exception),
            Step::End(scope) => {
                if scope.is_loop && !self.has_jumped {
                    self.line("break;");
                }
                self.close();
            }
            Step::Jump(scope) => self.line(jump(scope)),
            Step::JumpIf { scope, test, expected } => {
                self.line(format!("if ({}) {}", self.test(test, expected), jump(scope)));
            }
            Step::Switch { selector, ref cases, default } => {
                self.line(format!("switch ({}) {{", self.value(selector)));
                for &(key, scope) in cases {
                    self.line(format!("  case {key}: {}", jump(scope)));
                }
                self.line(format!("  default: {}", jump(default)));
                self.line("}");
            }
            Step::Exit(inst) => self.exit(inst),
            Step::Throw(value) => self.line(format!("throw {};", self.value(value))),
            Step::SetLabel(_) => unreachable!("a function with a label is written flat"),
        }
        self.has_jumped = matches!(step, Step::Jump(_) | Step::Exit(_) | Step::Throw(_));
    }

    /// Writes each block as a case of one switch, which a loop repeats.
    fn flat(&mut self) {
        let (function, prefix) = (self.function, self.prefix);
        self.line(format!("for (var {prefix}block = 0;;) switch ({prefix}block) {{"));
        for block in self.slots.blocks() {
            self.line(format!("case {}:", block.index()));
            self.depth += 1;
            self.code(block);
            let last = function.terminator(block).expect("the function is finished");
            let operand = || function.operands(last)[0];
            match (function.kind(last), function.outgoing(block)) {
                (Kind::Throw, []) => self.step(&Step::Throw(operand())),
                (_, []) => self.exit(last),
                (Kind::Op(_), &[normal, handler, ..]) => {
                    self.line("try {");
                    self.depth += 1;
                    self.instruction(last);
                    self.catch(function.results(last).next_back().expect("it has an exception"));
                    self.go_along(handler);
                    self.close();
                    self.go_along(normal);
                }
                (Kind::Branch, &[then, otherwise]) => {
                    self.go_along_if(&self.value(operand()), then);
                    self.go_along(otherwise);
                }
                (_, &[default, ref cases @ ..]) => {
                    for &edge in cases {
                        if let Label::Case(key) = function.label(edge) {
                            self.go_along_if(&format!("{} === {key}", self.value(operand())), edge);
                        }
                    }
                    self.go_along(default);
                }
            }
            self.depth -= 1;
        }
        self.line("}");
    }

    fn go_along_if(&mut self, condition: &str, edge: Edge) {
        self.line(format!("if ({condition}) {{"));
        self.depth += 1;
        self.go_along(edge);
        self.close();
    }

    fn go_along(&mut self, edge: Edge) {
        self.copies(edge);
        let target = self.function.target(edge).index();
        self.line(format!("{}block = {target}; continue;", self.prefix));
    }

    fn code(&mut self, block: Block) {
        for inst in self.function.insts(block) {
            if !self.function.is_terminator(inst) && !self.slots.is_inline(inst) {
                self.instruction(inst);
            }
        }
    }

    fn instruction(&mut self, inst: Inst) {
        let exceptions = usize::from(self.function.is_terminator(inst));
        let result = self.function.results(inst).rev().nth(exceptions);
        let text = self.operation(inst);
        match result.map(|it| self.slots.place(it)) {
            Some(Place::Slot(slot)) => self.line(format!("{} = {text};", self.slot(slot))),
            Some(_) if self.is_pure(inst) => {}
            Some(_) => self.line(format!("void ({text});")),
            None => self.line(text),
        }
    }

    fn copies(&mut self, edge: Edge) {
        for copy in self.slots.copies(edge) {
            let from = match copy.from {
                Source::Slot(slot) => self.slot(slot),
                Source::Inline(inst) => self.operation(inst),
            };
            self.line(format!("{} = {from};", self.slot(copy.to)));
        }
    }

    fn catch(&mut self, exception: Value) {
        let prefix = self.prefix;
        self.between_arms(&format!("}} catch ({prefix}exception) {{"));
        if let Place::Slot(slot) = self.slots.place(exception) {
            self.line(format!("{} = {prefix}exception;", self.slot(slot)));
        }
    }

    fn exit(&mut self, inst: Inst) {
        let result = self.function.operands(inst).first();
        self.line(result.map_or("return;".into(), |&it| format!("return {};", self.value(it))));
    }

    fn test(&self, test: Test<Type>, expected: bool) -> String {
        let Test::Value(value) = test else {
            unreachable!("every handler catches all, and a function with a label is written flat")
        };
        format!("{}{}", if expected { "" } else { "!" }, self.value(value))
    }

    pub(super) fn value(&self, value: Value) -> String {
        match self.slots.place(value) {
            Place::Slot(slot) => self.slot(slot),
            Place::Inline(inst) => self.operation(inst),
            Place::Unused | Place::Undefined => "(void 0)".into(),
        }
    }

    fn slot(&self, slot: Slot) -> String {
        format!("{}{}", self.prefix, slot.index())
    }

    fn open(&mut self, scope: Scope, head: &str) {
        self.line(format!("L{}: {head}{{", scope.depth));
        self.depth += 1;
    }

    fn between_arms(&mut self, text: &str) {
        self.depth -= 1;
        self.line(text);
        self.depth += 1;
    }

    fn close(&mut self) {
        self.depth -= 1;
        self.line("}");
    }

    fn line(&mut self, text: impl AsRef<str>) {
        self.out.extend(std::iter::repeat_n("  ", self.depth.min(DEEPEST_INDENT)));
        self.out.extend([text.as_ref(), "\n"]);
    }
}

fn jump(scope: Scope) -> String {
    format!("{} L{};", if scope.is_loop { "continue" } else { "break" }, scope.depth)
}
