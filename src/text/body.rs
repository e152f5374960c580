//! Reading the lines of one function. Whatever has the right syntax is kept for the verifier.

use alloc::{vec, vec::Vec};

use super::Parse;
use super::cursor::{Cursor, Parsed, Spelled};
use super::parse::Types;
use super::scope::Scope;
use super::spelling::Phrase;
use crate::ir::{Block, Function, Inst, Label, Merge, Span, StoredKind, Use, Value};

/// `%x.1: int`
struct Declared<'a, Type> {
    value: Spelled<'a>,
    ty: Type,
    span: Option<Span>,
}

/// `case 1: exit.2(%x.1)`
struct Target<'a, Type> {
    label: Label<Type>,
    block: Block,
    args: Vec<Spelled<'a>>,
}

/// An instruction without its results.
struct Action<'a, D: Parse> {
    kind: StoredKind<D::Op, D::Type>,
    operands: Vec<Spelled<'a>>,
    targets: Vec<Target<'a, D::Type>>,
    has_handlers: bool,
}

pub(super) struct Body<'a, 'b, D: Parse> {
    types: &'b Types<D>,
    function: Function<D>,
    scope: Scope<'a>,
    /// The function's parameters, until the entry takes them.
    params: Vec<Value>,
    current: Option<Block>,
}

impl<'a, 'b, D: Parse> Body<'a, 'b, D> {
    /// Reads what follows `function` on its line.
    pub(super) fn open(types: &'b Types<D>, line: &mut Cursor<'a>) -> Parsed<Self> {
        let mut body = Self {
            types,
            function: Function::new(types.dialect.clone(), &line.function_name()?),
            scope: Scope::default(),
            params: Vec::new(),
            current: None,
        };
        body.params = body.params(line)?;
        body.function.set_return_types(types.returns(line)?);
        line.expect("{")?;
        Ok(body)
    }

    pub(super) fn read_line(&mut self, line: &mut Cursor<'a>) -> Parsed<()> {
        if line.is_at_block() {
            self.block(line)
        } else {
            self.inst(line)
        }
    }

    pub(super) fn close(mut self, brace: Cursor<'a>) -> Parsed<Function<D>> {
        if self.current.is_none() {
            return Err(brace.expected("the entry block, such as `entry.0:`"));
        }
        self.function.set_span(None);
        self.scope
            .close(&mut self.function, self.types.last_read())?;
        Ok(self.function)
    }

    fn block(&mut self, line: &mut Cursor<'a>) -> Parsed<()> {
        let block = self.scope.define_block(&mut self.function, line.block()?)?;
        let params = match (line.is_at("("), self.current.replace(block)) {
            (true, None) => return Err(line.error("the entry's parameters go after `function @…`")),
            (true, Some(_)) => self.params(line)?,
            (false, _) => core::mem::take(&mut self.params),
        };
        self.function.append_params(block, params.into_iter());
        line.expect(":")?;
        if line.eat_keyword("merge") {
            let mut merge = Merge {
                block: self.block_ref(line)?,
                continue_target: None,
            };
            if line.eat(",") {
                line.expect_keyword("continue")?;
                merge.continue_target = Some(self.block_ref(line)?);
            }
            self.function.set_merge(block, Some(merge));
        }
        Ok(())
    }

    fn params(&mut self, line: &mut Cursor<'a>) -> Parsed<Vec<Value>> {
        let mut params = Vec::new();
        line.tuple(|line| {
            let Declared { value, ty, span } = self.declared(line)?;
            let name = self.function.add_symbol(&value.name, span);
            let param = self.function.make_value(ty, name);
            params.push(param);
            self.scope.define_value(param, value)
        })?;
        Ok(params)
    }

    fn declared(&self, line: &mut Cursor<'a>) -> Parsed<Declared<'a, D::Type>> {
        let value = line.value()?;
        if !line.eat(":") {
            return Err(line.expected("`:` and the value's type"));
        }
        Ok(Declared {
            value,
            ty: self.types.read(line)?,
            span: line.span()?,
        })
    }

    fn inst(&mut self, line: &mut Cursor<'a>) -> Parsed<()> {
        let (start, mut results) = (*line, Vec::new());
        if line.is_at("%") {
            line.list(|line| self.declared(line).map(|it| results.push(it)))?;
            line.expect("=")?;
        }
        if line.eat_keyword("undefined") {
            return self.undefined(start, results);
        }
        let Some(block) = self.current else {
            return Err(start.expected("the entry block, such as `entry.0:`"));
        };
        let action = self.action(line)?;
        self.function.set_span(line.span()?);
        let types: Vec<D::Type> = results.iter().map(|it| it.ty).collect();
        let inst = self.append(block, action, &types);
        for (result, Declared { value, span, .. }) in self.function.results(inst).zip(results) {
            let name = self.function.add_symbol(&value.name, span);
            self.function.offer_name(result, name);
            self.scope.define_value(result, value)?;
        }
        Ok(())
    }

    fn undefined(&mut self, start: Cursor<'a>, results: Vec<Declared<'a, D::Type>>) -> Parsed<()> {
        match <[_; 1]>::try_from(results) {
            Ok(
                [
                    Declared {
                        value,
                        ty,
                        span: None,
                    },
                ],
            ) if value.name.is_empty() => self
                .scope
                .define_value(self.function.make_undefined(ty), value),
            _ => Err(start.error("`undefined` defines one value, with no name or span")),
        }
    }

    fn action(&mut self, line: &mut Cursor<'a>) -> Parsed<Action<'a, D>> {
        let terminators = [
            ("jump", StoredKind::Jump),
            ("branch", StoredKind::Branch),
            ("switch", StoredKind::Switch),
            ("return", StoredKind::Return),
            ("throw", StoredKind::Throw),
            ("unreachable", StoredKind::Unreachable),
        ];
        if let Some((_, kind)) = terminators.into_iter().find(|(it, _)| line.eat_keyword(it)) {
            return self.terminator(kind, line);
        }
        let (kind, operands) = if line.eat_keyword("call") {
            let callee = self.function.add_symbol(&line.function_name()?, None);
            (StoredKind::Call(callee), args(line)?)
        } else if line.eat_keyword("assert") {
            let operands = operands(line)?;
            line.expect_keyword("is")?;
            (StoredKind::Assert(self.types.read(line)?), operands)
        } else if line.eat_keyword("guard") {
            self.guard(line)?
        } else {
            let op = line.phrase(Phrase::Op, |text| self.types.dialect.parse_op(text))?;
            (StoredKind::Op(op), operands(line)?)
        };
        let has_handlers =
            matches!(kind, StoredKind::Op(_) | StoredKind::Call(_)) && line.eat("->");
        let mut targets = Vec::new();
        if has_handlers && !is_at_end_of_action(line) {
            line.list(|line| self.target(line).map(|it| targets.push(it)))?;
        }
        Ok(Action {
            kind,
            operands,
            targets,
            has_handlers,
        })
    }

    fn terminator(&mut self, kind: KindOf<D>, line: &mut Cursor<'a>) -> Parsed<Action<'a, D>> {
        let (mut operands, mut targets) = (Vec::new(), Vec::new());
        if !is_at_end_of_action(line) {
            line.list(|line| match targets.is_empty() && line.is_at("%") {
                true => line.value().map(|it| operands.push(it)),
                false => self.target(line).map(|it| targets.push(it)),
            })?;
        }
        Ok(Action {
            kind,
            operands,
            targets,
            has_handlers: false,
        })
    }

    fn guard(&self, line: &mut Cursor<'a>) -> Parsed<(KindOf<D>, Vec<Spelled<'a>>)> {
        let mut operands = vec![line.value()?];
        line.expect_keyword("is")?;
        let ty = self.types.read(line)?;
        line.expect(",")?;
        line.expect_keyword("exit")?;
        let exit = line.number()?;
        operands.extend(optional_args(line)?);
        Ok((StoredKind::Guard { ty, exit }, operands))
    }

    fn target(&mut self, line: &mut Cursor<'a>) -> Parsed<Target<'a, D::Type>> {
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
        Ok(Target {
            label,
            block: self.block_ref(line)?,
            args: optional_args(line)?,
        })
    }

    fn block_ref(&mut self, line: &mut Cursor<'a>) -> Parsed<Block> {
        self.scope.block(&mut self.function, line.block()?)
    }

    fn append(&mut self, block: Block, action: Action<'a, D>, results: &[D::Type]) -> Inst {
        let Action {
            kind,
            operands,
            targets,
            has_handlers,
        } = action;
        let longest = targets
            .iter()
            .fold(operands.len(), |max, it| max.max(it.args.len()));
        let blanks = vec![Value::PLACEHOLDER; longest];
        let (function, blank_operands) = (&mut self.function, &blanks[..operands.len()]);
        let inst = function.make_inst(
            Some(block),
            kind,
            blank_operands,
            results,
            has_handlers,
            None,
        );
        self.scope
            .add_uses(operands, |position| Use::Operand(inst, position));
        if function.is_terminator(inst) {
            let edges = targets
                .iter()
                .map(|it| (it.label, it.block, &blanks[..it.args.len()]));
            function.make_edges(inst, edges);
        }
        for (&edge, target) in function.edges_of(inst).iter().zip(targets) {
            self.scope
                .add_uses(target.args, |position| Use::Argument(edge, position));
        }
        inst
    }
}

type KindOf<D> = StoredKind<<D as crate::Dialect>::Op, <D as crate::Dialect>::Type>;

fn is_at_end_of_action(line: &Cursor<'_>) -> bool {
    line.is_at_end() || line.is_at("#")
}

/// `%1, %2`, or nothing.
fn operands<'a>(line: &mut Cursor<'a>) -> Parsed<Vec<Spelled<'a>>> {
    let mut values = Vec::new();
    if line.is_at("%") {
        line.list(|line| line.value().map(|it| values.push(it)))?;
    }
    Ok(values)
}

/// `(%1, %2)`
fn args<'a>(line: &mut Cursor<'a>) -> Parsed<Vec<Spelled<'a>>> {
    let mut values = Vec::new();
    line.tuple(|line| line.value().map(|it| values.push(it)))?;
    Ok(values)
}

fn optional_args<'a>(line: &mut Cursor<'a>) -> Parsed<Vec<Spelled<'a>>> {
    if line.is_at("(") {
        args(line)
    } else {
        Ok(Vec::new())
    }
}
