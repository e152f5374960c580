//! Writing each kind of line of a function.

use super::words::Words;
use crate::ir::{
    AnyFunction, Block, Edge, InlinedCall, Inst, Label, SourceVar, Span, StoredKind as Kind, Ty,
    Value,
};

pub(super) struct Lines<'a> {
    function: AnyFunction<'a>,
    shows_spans: bool,
    pub(super) words: Words<'a>,
}

impl<'a> Lines<'a> {
    pub(super) fn new(function: AnyFunction<'a>, shows_spans: bool) -> Self {
        Self { function, shows_spans, words: Words::new(function.terms) }
    }

    /// `function @name(%x.0: int) -> int`
    pub(super) fn signature(&mut self) {
        self.words.push("function @");
        self.words.name(self.function.name());
        self.params(self.function.entry());
        self.words.returns(self.function.return_types());
    }

    /// `%2: int = undefined`
    pub(super) fn undefined(&mut self, value: Value) {
        self.definition(value, true);
        self.words.push(" = undefined");
    }

    /// `%2: int -> nowhere`
    pub(super) fn missing(&mut self, value: Value) {
        self.definition(value, false);
        self.words.push(" -> nowhere");
    }

    /// `loop.1(%i.3: int): merge exit.3, continue latch.2`
    pub(super) fn block(&mut self, block: Block) {
        let function = self.function;
        self.block_ref(block);
        if block != function.entry() && !function.params(block).is_empty() {
            self.params(block);
        }
        self.words.push(":");
        if let Some(merge) = function.merge(block) {
            self.words.push(" merge ");
            self.block_ref(merge.block);
            if let Some(target) = merge.continue_target {
                self.words.push(", continue ");
                self.block_ref(target);
            }
        }
    }

    /// `%4: bool = lt %i.3, %n.0`
    #[inline]
    pub(super) fn inst(&mut self, inst: Inst) {
        let results = self.function.results(inst);
        let span = self.shows_spans.then(|| self.function.inst_span(inst)).flatten();
        if results.len() > 0 {
            for (position, result) in results.enumerate() {
                self.words.comma_unless_first(position);
                self.definition(result, span.is_none());
            }
            self.words.push(" = ");
        }
        self.action(inst);
        if self.function.is_terminator(inst) {
            self.edges(inst);
        }
        self.span(span);
        if self.shows_debug_info() {
            self.inlined_at(self.function.inlined_at(inst));
        }
    }

    /// `#inlined square.0 #10..19` and `#variable x.0: int #4..5`, each on a new line.
    pub(super) fn declarations(&mut self) {
        let function = self.function;
        for call in function.inlined_calls() {
            let site = function.inlining(call);
            self.words.push("\n    #inlined ");
            self.numbered(site.callee, call.as_u32());
            self.span(site.span);
            self.inlined_at(site.inlined_at);
        }
        for var in function.source_vars() {
            let declaration = function.declaration(var);
            self.words.push("\n    #variable ");
            self.source_var(var);
            self.words.push(": ");
            self.words.ty(declaration.ty);
            self.span(declaration.span);
            self.inlined_at(declaration.inlined_at);
        }
    }

    /// `#set x.0 = %3` on a new line, for each mark in front of `inst`.
    pub(super) fn marks(&mut self, inst: Inst) {
        for (var, value) in self.function.marks(inst) {
            self.words.push("\n    #set ");
            self.source_var(var);
            self.words.push(" = ");
            match value {
                Some(value) => self.value(value),
                None => self.words.push("none"),
            }
        }
    }

    #[inline]
    pub(super) fn shows_debug_info(&self) -> bool {
        self.shows_spans && self.function.has_debug_info()
    }

    fn inlined_at(&mut self, call: Option<InlinedCall>) {
        if let Some(call) = call {
            self.words.push(" #in ");
            self.numbered(self.function.inlining(call).callee, call.as_u32());
        }
    }

    fn source_var(&mut self, var: SourceVar) {
        self.numbered(self.function.declaration(var).name, var.as_u32());
    }

    fn numbered(&mut self, name: &str, number: u32) {
        self.words.name(name);
        self.words.push(".");
        self.words.number(number.into());
    }

    /// `case 1`, `catch Error` or `catch`, and nothing for a plain edge.
    pub(super) fn label(&mut self, label: Label<Ty>) {
        match label {
            Label::Plain => {}
            Label::Case(key) => {
                self.words.push(if key < 0 { "case -" } else { "case " });
                self.words.number(key.unsigned_abs());
            }
            Label::Catch(caught) => {
                self.words.push("catch ");
                self.words.ty(caught);
            }
            Label::CatchAll => self.words.push("catch"),
        }
    }

    #[inline]
    fn action(&mut self, inst: Inst) {
        let operands = self.function.operands(inst);
        let kind = self.function.stored_kind(inst);
        match kind {
            Kind::Op(op) => self.words.op(op),
            Kind::Call(callee) => {
                return self
                    .call(self.function.skeleton.symbol_name(callee).unwrap_or(""), operands);
            }
            Kind::Guard { ty, exit } => return self.guard(operands, Some(ty), exit),
            Kind::ExitUnless { exit } => return self.guard(operands, None, exit),
            Kind::Exit { exit } => {
                self.words.push("return");
                return self.exit(exit, operands);
            }
            Kind::Assert(_) => self.words.push("assert"),
            Kind::Jump => self.words.push("jump"),
            Kind::Branch => self.words.push("branch"),
            Kind::Switch => self.words.push("switch"),
            Kind::Return => self.words.push("return"),
            Kind::Throw => self.words.push("throw"),
            Kind::Unreachable => self.words.push("unreachable"),
        }
        if !operands.is_empty() {
            self.words.push(" ");
            self.values(operands);
        }
        if let Kind::Assert(ty) = kind {
            self.words.push(" is ");
            self.words.ty(ty);
        }
    }

    fn call(&mut self, callee: &str, args: &[Value]) {
        self.words.push("call @");
        self.words.name(callee);
        self.words.push("(");
        self.values(args);
        self.words.push(")");
    }

    fn guard(&mut self, operands: &[Value], ty: Option<Ty>, exit: u32) {
        let (tested, state) = operands.split_at(operands.len().min(1));
        self.words.push("guard ");
        self.values(tested);
        if let Some(ty) = ty {
            self.words.push(" is ");
            self.words.ty(ty);
        }
        self.words.push(",");
        self.exit(exit, state);
    }

    fn exit(&mut self, exit: u32, state: &[Value]) {
        self.words.push(" exit ");
        self.words.number(exit.into());
        self.args(state);
    }

    fn edges(&mut self, inst: Inst) {
        let (function, edges) = (self.function, self.function.edges_of(inst));
        if matches!(function.stored_kind(inst), Kind::Op(_) | Kind::Call(_)) {
            self.words.push(" ->");
        } else if !edges.is_empty() && !function.operands(inst).is_empty() {
            self.words.push(",");
        }
        for (position, &edge) in edges.iter().enumerate() {
            if position > 0 {
                self.words.push(",");
            }
            self.words.push(" ");
            self.edge(edge);
        }
    }

    fn edge(&mut self, edge: Edge) {
        let label = self.function.label(edge);
        if label != Label::Plain {
            self.label(label);
            self.words.push(": ");
        }
        self.block_ref(self.function.target(edge));
        self.args(self.function.args(edge));
    }

    fn params(&mut self, block: Block) {
        self.words.push("(");
        for (position, &param) in self.function.params(block).iter().enumerate() {
            self.words.comma_unless_first(position);
            self.definition(param, true);
        }
        self.words.push(")");
    }

    /// Writes a definition, such as `%i.3: int`. A result needs no span of its own if its
    /// instruction has one.
    #[inline]
    fn definition(&mut self, value: Value, with_span: bool) {
        self.value(value);
        self.words.push(": ");
        self.words.ty(self.function.ty(value));
        if with_span && self.shows_spans {
            self.span(self.function.declaration_span(value));
        }
    }

    #[inline]
    fn span(&mut self, span: Option<Span>) {
        if let Some(Span { start, end }) = span {
            self.words.push(" #");
            self.words.number(start.into());
            self.words.push("..");
            self.words.number(end.into());
        }
    }

    fn args(&mut self, values: &[Value]) {
        if !values.is_empty() {
            self.words.push("(");
            self.values(values);
            self.words.push(")");
        }
    }

    #[inline]
    fn values(&mut self, values: &[Value]) {
        for (position, &value) in values.iter().enumerate() {
            self.words.comma_unless_first(position);
            self.value(self.function.resolve(value));
        }
    }

    /// As [`Function::show_value`](crate::Function::show_value) has it.
    #[inline]
    fn value(&mut self, value: Value) {
        self.words.push("%");
        if let Some(name) = self.function.value_name(value) {
            self.words.name(name);
            self.words.push(".");
        }
        self.words.number(self.function.value_number(value));
    }

    /// As [`Function::show_block`](crate::Function::show_block) has it.
    fn block_ref(&mut self, block: Block) {
        match self.function.block_name(block) {
            Some(name) => self.words.name(name),
            None => self.words.push("block"),
        }
        self.words.push(".");
        self.words.number(self.function.block_number(block));
    }
}
