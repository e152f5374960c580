//! Reading the lines of one function. Whatever has the right syntax is kept for the verifier.

use alloc::vec::Vec;
use core::ops::Range;

use super::Parse;
use super::cursor::{Cursor, Parsed, Spelled};
use super::debug::{self, Marks};
use super::parse::Types;
use super::scope::Scope;
use super::spelling::Phrase;
use crate::ir::{
    Block, Function, Inst, Label, Merge, Provenance, Span, StoredKind, Ty, Use, Value,
};

/// An edge as the text spells it, such as `case 1: exit.2(%x.1)`.
struct Target<Type> {
    label: Label<Type>,
    block: Block,
    /// Its part of [`Buffers::used`].
    args: Range<usize>,
}

/// Memory that serves one function after another.
pub(super) struct Buffers<'a, Type> {
    scope: Scope<'a>,
    /// The values that the line defines, and their types.
    declared: Vec<(Spelled<'a>, Option<Span>)>,
    declared_types: Vec<Ty>,
    /// The line's operands and then its arguments, with a placeholder for each of `early`.
    used: Vec<Value>,
    /// The positions in `used` of the values that are not defined yet.
    early: Vec<(usize, Spelled<'a>)>,
    targets: Vec<Target<Type>>,
    /// A block's parameters or, until the entry takes them, the function's.
    params: Vec<Value>,
}

impl<Type> Default for Buffers<'_, Type> {
    fn default() -> Self {
        Self {
            scope: Scope::default(),
            declared: Vec::new(),
            declared_types: Vec::new(),
            used: Vec::new(),
            early: Vec::new(),
            targets: Vec::new(),
            params: Vec::new(),
        }
    }
}

pub(super) struct Body<'a, 'b, D: Parse> {
    types: &'b Types<D>,
    buffers: &'b mut Buffers<'a, D::Type>,
    function: Function<D>,
    current: Option<Block>,
    marks: Marks<'a>,
}

impl<'a, 'b, D: Parse> Body<'a, 'b, D> {
    /// Reads what follows `function` on its line.
    pub(super) fn open(
        types: &'b Types<D>,
        buffers: &'b mut Buffers<'a, D::Type>,
        line: &mut Cursor<'a>,
    ) -> Parsed<Self> {
        let mut body = Self {
            types,
            buffers,
            function: Function::new(types.dialect.clone(), &line.function_name()?),
            current: None,
            marks: Marks::default(),
        };
        body.params(line)?;
        body.function.set_return_types(types.returns(line)?);
        line.expect("{")?;
        Ok(body)
    }

    pub(super) fn read_line(&mut self, line: &mut Cursor<'a>) -> Parsed<()> {
        if line.is_at("#") {
            self.marks.read_line(self.types, &mut self.function, line)
        } else if !line.is_at("%") && line.is_at_block() {
            self.marks.check_none_wait()?;
            self.block(line)
        } else {
            self.inst(line)
        }
    }

    pub(super) fn close(mut self, brace: Cursor<'a>) -> Parsed<Function<D>> {
        if self.current.is_none() {
            return Err(brace.expected("the entry block, such as `entry.0:`"));
        }
        self.function.skeleton.set_provenance(Provenance::default());
        self.marks.close(&mut self.function, &self.buffers.scope)?;
        let any_type = self.types.last_read();
        self.buffers.scope.close(&mut self.function, any_type)?;
        Ok(self.function)
    }

    fn block(&mut self, line: &mut Cursor<'a>) -> Parsed<()> {
        let block = self.buffers.scope.define_block(&mut self.function, line.block()?)?;
        match (line.is_at("("), self.current.replace(block)) {
            (true, None) => return Err(line.error("the entry's parameters go after `function @…`")),
            (true, Some(_)) => self.params(line)?,
            (false, _) => {}
        }
        self.function.skeleton.append_params(block, self.buffers.params.drain(..));
        line.expect(":")?;
        if line.eat_keyword("merge") {
            let mut merge = Merge { block: self.block_ref(line)?, continue_target: None };
            if line.eat(",") {
                line.expect_keyword("continue")?;
                merge.continue_target = Some(self.block_ref(line)?);
            }
            self.function.skeleton.set_merge(block, Some(merge));
        }
        Ok(())
    }

    fn params(&mut self, line: &mut Cursor<'a>) -> Parsed<()> {
        line.tuple(|line| {
            let value = line.value()?;
            let ty = self.annotation(line)?;
            let name = self.function.skeleton.add_symbol(&value.name, line.span()?);
            let ty = self.function.terms.intern(ty);
            let param = self.function.skeleton.make_value(ty, name);
            self.buffers.params.push(param);
            self.buffers.scope.define_value(param, value)
        })
    }

    /// Reads a type annotation, such as `: int`.
    fn annotation(&self, line: &mut Cursor<'a>) -> Parsed<D::Type> {
        if !line.eat(":") {
            return Err(line.expected("`:` and the value's type"));
        }
        self.types.read(line)
    }

    fn inst(&mut self, line: &mut Cursor<'a>) -> Parsed<()> {
        let start = *line;
        self.buffers.declared.clear();
        self.buffers.declared_types.clear();
        if line.is_at("%") {
            line.list(|line| self.result(line))?;
            // A line that ends in `-> nowhere` defines nothing. It only names a type, which the
            // values that are defined nowhere can take.
            if line.eat("->") {
                return line.expect_keyword("nowhere");
            }
            line.expect("=")?;
        }
        if line.eat_keyword("undefined") {
            return self.undefined(start);
        }
        let Some(block) = self.current else {
            return Err(start.expected("the entry block, such as `entry.0:`"));
        };
        let (kind, has_handlers) = self.action(line)?;
        let (span, inlined_at) = (line.span()?, debug::inlined_at(&self.function, line)?);
        self.function.skeleton.set_provenance(Provenance { span, inlined_at });
        let inst = self.append(block, kind, has_handlers);
        self.marks.anchor(&mut self.function, inst);
        let declared = self.buffers.declared.drain(..);
        for (result, (value, span)) in self.function.results(inst).zip(declared) {
            let name = self.function.skeleton.add_symbol(&value.name, span);
            self.function.skeleton.offer_name(result, name);
            self.buffers.scope.define_value(result, value)?;
        }
        Ok(())
    }

    /// Reads a definition, such as `%x.1: int`.
    fn result(&mut self, line: &mut Cursor<'a>) -> Parsed<()> {
        let value = line.value()?;
        let ty = self.annotation(line)?;
        self.buffers.declared_types.push(self.function.terms.intern(ty));
        self.buffers.declared.push((value, line.span()?));
        Ok(())
    }

    fn undefined(&mut self, start: Cursor<'a>) -> Parsed<()> {
        match (self.buffers.declared.pop(), &self.buffers.declared_types[..]) {
            (Some((spelled, None)), &[ty]) if spelled.name.is_empty() => {
                let value = self.function.skeleton.make_undefined(ty);
                self.buffers.scope.define_value(value, spelled)
            }
            _ => Err(start.error("`undefined` defines one value, with no name or span")),
        }
    }

    /// Reads an instruction without its results. Returns its kind, and whether it has handlers.
    fn action(&mut self, line: &mut Cursor<'a>) -> Parsed<(StoredKind, bool)> {
        self.buffers.used.clear();
        self.buffers.targets.clear();
        if let Some(kind) = terminator(line) {
            if matches!(kind, StoredKind::Return) && line.eat_keyword("exit") {
                let exit = self.exit(line)?;
                return Ok((StoredKind::Exit { exit }, false));
            }
            if !is_at_end_of_action(line) {
                line.list(|line| {
                    if self.buffers.targets.is_empty() && line.is_at("%") {
                        self.value(line)
                    } else {
                        self.target(line)
                    }
                })?;
            }
            return Ok((kind, false));
        }
        let kind = if line.eat_keyword("call") {
            let callee = self.function.skeleton.add_symbol(&line.function_name()?, None);
            line.tuple(|line| self.value(line))?;
            StoredKind::Call(callee)
        } else if line.eat_keyword("assert") {
            self.operands(line)?;
            line.expect_keyword("is")?;
            return Ok((
                StoredKind::Assert(self.function.terms.intern(self.types.read(line)?)),
                false,
            ));
        } else if line.eat_keyword("guard") {
            return Ok((self.guard(line)?, false));
        } else {
            let op = line.phrase(Phrase::Op, |text| self.types.dialect.parse_op(text))?;
            self.operands(line)?;
            StoredKind::Op(self.function.terms.add_op(op))
        };
        let has_handlers = line.eat("->");
        if has_handlers && !is_at_end_of_action(line) {
            line.list(|line| self.target(line))?;
        }
        Ok((kind, has_handlers))
    }

    fn guard(&mut self, line: &mut Cursor<'a>) -> Parsed<StoredKind> {
        self.value(line)?;
        let mut ty = None;
        if !line.is_at(",") {
            line.expect_keyword("is")?;
            ty = Some(self.function.terms.intern(self.types.read(line)?));
        }
        line.expect(",")?;
        line.expect_keyword("exit")?;
        let exit = self.exit(line)?;
        Ok(match ty {
            Some(ty) => StoredKind::Guard { ty, exit },
            None => StoredKind::ExitUnless { exit },
        })
    }

    /// Reads an exit's number and state, such as `12(%1, %2)`.
    fn exit(&mut self, line: &mut Cursor<'a>) -> Parsed<u32> {
        let exit = line.number()?;
        self.optional_args(line)?;
        Ok(exit)
    }

    fn target(&mut self, line: &mut Cursor<'a>) -> Parsed<()> {
        let label = if line.eat_keyword("case") {
            Label::Case(line.number()?)
        } else if !line.eat_keyword("catch") {
            Label::Plain
        } else if line.is_at(":") {
            Label::CatchAll
        } else {
            Label::Catch(self.types.read(line)?)
        };
        if label != Label::Plain {
            line.expect(":")?;
        }
        let (block, first) = (self.block_ref(line)?, self.buffers.used.len());
        self.optional_args(line)?;
        let args = first..self.buffers.used.len();
        self.buffers.targets.push(Target { label, block, args });
        Ok(())
    }

    fn block_ref(&mut self, line: &mut Cursor<'a>) -> Parsed<Block> {
        self.buffers.scope.block(&mut self.function, line.block()?)
    }

    /// Reads operands, such as `%1, %2`, if there are any.
    fn operands(&mut self, line: &mut Cursor<'a>) -> Parsed<()> {
        if line.is_at("%") {
            line.list(|line| self.value(line))?;
        }
        Ok(())
    }

    /// Reads arguments, such as `(%1, %2)`, if there are any.
    fn optional_args(&mut self, line: &mut Cursor<'a>) -> Parsed<()> {
        if line.is_at("(") {
            line.tuple(|line| self.value(line))?;
        }
        Ok(())
    }

    /// Reads one use.
    fn value(&mut self, line: &mut Cursor<'a>) -> Parsed<()> {
        let (spelled, buffers) = (line.value()?, &mut *self.buffers);
        let value = buffers.scope.value(&self.function, &spelled)?;
        if value.is_none() {
            buffers.early.push((buffers.used.len(), spelled));
        }
        buffers.used.push(value.unwrap_or(Value::PLACEHOLDER));
        Ok(())
    }

    fn append(&mut self, block: Block, kind: StoredKind, has_handlers: bool) -> Inst {
        let (function, buffers) = (&mut self.function, &mut *self.buffers);
        let (used, targets) = (&buffers.used, &buffers.targets);
        let operands = &used[..targets.first().map_or(used.len(), |it| it.args.start)];
        let results = &buffers.declared_types;
        let inst =
            function.skeleton.make_inst(Some(block), kind, operands, results, has_handlers, None);
        if has_handlers || function.is_terminator(inst) {
            let edges = targets.iter();
            let terms = &mut function.terms;
            function.skeleton.make_edges(
                inst,
                edges.map(|it| {
                    (it.label.map(|ty| terms.intern(ty)), it.block, &used[it.args.clone()])
                }),
            );
        }
        for (position, spelled) in buffers.early.drain(..) {
            let place = if position < operands.len() {
                Use::Operand(inst, position)
            } else {
                let edge = targets.partition_point(|it| it.args.end <= position);
                Use::Argument(function.edges_of(inst)[edge], position - targets[edge].args.start)
            };
            buffers.scope.add_early_use(place, spelled);
        }
        inst
    }
}

/// Reads the word of a terminator, if one comes next.
fn terminator(line: &mut Cursor<'_>) -> Option<StoredKind> {
    Some(match () {
        () if line.eat_keyword("jump") => StoredKind::Jump,
        () if line.eat_keyword("branch") => StoredKind::Branch,
        () if line.eat_keyword("switch") => StoredKind::Switch,
        () if line.eat_keyword("return") => StoredKind::Return,
        () if line.eat_keyword("throw") => StoredKind::Throw,
        () if line.eat_keyword("unreachable") => StoredKind::Unreachable,
        () => return None,
    })
}

fn is_at_end_of_action(line: &Cursor<'_>) -> bool {
    line.is_at_end() || line.is_at("#")
}
