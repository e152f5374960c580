//! Printing functions and modules, malformed ones included.

use alloc::{string::String, string::ToString};
use core::fmt::{self, Display, Formatter, Write, from_fn};

use cranelift_entity::EntitySet;

use super::VERSION;
use super::spelling::{self, Phrase};
use crate::ir::{
    Block, Definition, Dialect, Edge, Function, Inst, Kind, Label, Module, Signature, Span, Value,
    write_quoted,
};

/// A line of a printed function that can have comments below it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Line {
    Function,
    Block(Block),
    Inst(Inst),
}

/// Spells a function, whole or line by line.
pub(crate) struct Printer<'a, D: Dialect> {
    function: &'a Function<D>,
    shows_spans: bool,
}

impl<'a, D: Dialect> Printer<'a, D> {
    /// A printer that leaves out spans if `f` has the flag `#`.
    pub(crate) fn new(function: &'a Function<D>, f: &Formatter<'_>) -> Self {
        Self {
            function,
            shows_spans: !f.alternate(),
        }
    }

    /// Writes the function with these blocks, and lets `annotate` add to the end of each line.
    pub(crate) fn write(
        &self,
        f: &mut Formatter<'_>,
        blocks: impl Iterator<Item = Block> + Clone,
        mut annotate: impl FnMut(&mut Formatter<'_>, Line) -> fmt::Result,
    ) -> fmt::Result {
        write!(f, "{} {{", self.signature())?;
        annotate(f, Line::Function)?;
        for line in self.undefined_values(blocks.clone()) {
            write!(f, "\n    {line}")?;
        }
        for (position, block) in blocks.enumerate() {
            let gap = if position == 0 { "\n" } else { "\n\n" };
            write!(f, "{gap}{}", self.block(block))?;
            annotate(f, Line::Block(block))?;
            for inst in self.function.insts(block) {
                write!(f, "\n    {}", self.inst(inst))?;
                annotate(f, Line::Inst(inst))?;
            }
        }
        f.write_str("\n}")
    }

    /// `function @name(%x.0: int) -> int`
    pub(crate) fn signature(&self) -> impl Display {
        let function = self.function;
        from_fn(move |f| {
            write!(
                f,
                "function @{}({}){}",
                Function::<D>::show_name(function.name()),
                self.params(function.entry()),
                returns(function.dialect(), function.return_types())
            )
        })
    }

    /// `loop.1(%i.3: int): merge exit.3, continue latch.2`
    pub(crate) fn block(&self, block: Block) -> impl Display {
        let function = self.function;
        from_fn(move |f| {
            write!(f, "{}", function.show_block(block))?;
            if block != function.entry() && !function.params(block).is_empty() {
                write!(f, "({})", self.params(block))?;
            }
            f.write_char(':')?;
            let Some(merge) = function.merge(block) else {
                return Ok(());
            };
            write!(f, " merge {}", function.show_block(merge.block))?;
            merge.continue_target.map_or(Ok(()), |target| {
                write!(f, ", continue {}", function.show_block(target))
            })
        })
    }

    /// `%4: bool = lt %i.3, %n.0`
    pub(crate) fn inst(&self, inst: Inst) -> impl Display {
        from_fn(move |f| {
            let (results, span) = (self.function.results(inst), self.function.inst_span(inst));
            if results.len() > 0 {
                write!(f, "{} = ", list(results, |it| self.definition(it, span)))?;
            }
            self.write_action(f, inst)?;
            self.write_edges(f, inst)?;
            self.write_span(f, span)
        })
    }

    /// `case 1`, `catch Error` or `catch`, and nothing for a plain edge.
    pub(crate) fn label(&self, edge: Edge) -> impl Display {
        from_fn(move |f| match self.function.label(edge) {
            Label::Plain => Ok(()),
            Label::Case(key) => write!(f, "case {key}"),
            Label::Catch(caught) => write!(f, "catch {}", self.ty(caught)),
            Label::CatchAll => f.write_str("catch"),
        })
    }

    /// `%i.3: int`, with the value's span unless its instruction gives the same.
    pub(crate) fn definition(&self, value: Value, inst_span: Option<Span>) -> impl Display {
        let function = self.function;
        from_fn(move |f| {
            let ty = self.ty(function.ty(value));
            write!(f, "{}: {ty}", function.show_value(value))?;
            self.write_span(
                f,
                function.value_span(value).filter(|_| inst_span.is_none()),
            )
        })
    }

    fn write_span(&self, f: &mut Formatter<'_>, span: Option<Span>) -> fmt::Result {
        let shown = span.filter(|_| self.shows_spans);
        shown.map_or(Ok(()), |it| write!(f, " #{}..{}", it.start, it.end))
    }

    fn write_action(&self, f: &mut Formatter<'_>, inst: Inst) -> fmt::Result {
        let operands = self.function.operands(inst);
        let space = if operands.is_empty() { "" } else { " " };
        let all = self.values(operands);
        match self.function.kind(inst) {
            Kind::Op(op) => write!(
                f,
                "{}{space}{all}",
                phrase(Phrase::Op, self.function.show_op(op))
            ),
            Kind::Call(callee) => write!(f, "call @{}({all})", Function::<D>::show_name(callee)),
            Kind::Assert(ty) => write!(f, "assert{space}{all} is {}", self.ty(ty)),
            Kind::Guard { ty, exit } => {
                let (tested, state) = operands.split_at(operands.len().min(1));
                let (tested, ty) = (self.values(tested), self.ty(ty));
                write!(f, "guard {tested} is {ty}, exit {exit}{}", self.args(state))
            }
            Kind::Jump => write!(f, "jump{space}{all}"),
            Kind::Branch => write!(f, "branch{space}{all}"),
            Kind::Switch => write!(f, "switch{space}{all}"),
            Kind::Return => write!(f, "return{space}{all}"),
            Kind::Throw => write!(f, "throw{space}{all}"),
            Kind::Unreachable => write!(f, "unreachable{space}{all}"),
        }
    }

    fn write_edges(&self, f: &mut Formatter<'_>, inst: Inst) -> fmt::Result {
        let (function, edges) = (self.function, self.function.edges_of(inst));
        if function.is_terminator(inst) && !function.stored_kind(inst).always_terminates() {
            f.write_str(" ->")?;
        } else if !edges.is_empty() && !function.operands(inst).is_empty() {
            f.write_char(',')?;
        }
        if edges.is_empty() {
            return Ok(());
        }
        write!(f, " {}", list(edges.iter(), |&edge| self.edge(edge)))
    }

    fn edge(&self, edge: Edge) -> impl Display {
        let function = self.function;
        from_fn(move |f| {
            if function.label(edge) != Label::Plain {
                write!(f, "{}: ", self.label(edge))?;
            }
            let target = function.show_block(function.target(edge));
            write!(f, "{target}{}", self.args(function.args(edge)))
        })
    }

    fn params(&self, block: Block) -> impl Display {
        list(self.function.params(block).iter(), |&it| {
            self.definition(it, None)
        })
    }

    fn args(&self, values: &[Value]) -> impl Display {
        from_fn(move |f| match values {
            [] => Ok(()),
            _ => write!(f, "({})", self.values(values)),
        })
    }

    fn values(&self, values: &[Value]) -> impl Display {
        list(values.iter(), |&it| {
            self.function.show_value(self.function.resolve(it))
        })
    }

    fn ty(&self, ty: D::Type) -> impl Display {
        type_phrase(self.function.dialect(), ty)
    }

    /// A line for each undefined value that `blocks` use, in the order of their first uses.
    pub(crate) fn undefined_values(
        &self,
        blocks: impl Iterator<Item = Block>,
    ) -> impl Iterator<Item = impl Display> {
        let (function, mut seen) = (self.function, EntitySet::new());
        blocks
            .flat_map(|block| function.uses_in(block))
            .map(|(_, value)| function.resolve(value))
            .filter(|&value| function.definition(value) == Some(Definition::Undefined))
            .filter(move |&value| seen.insert(value))
            .map(move |it| from_fn(move |f| write!(f, "{} = undefined", self.definition(it, None))))
    }
}

/// Writes `text` as comments, each on a new line.
pub(crate) fn write_comment(
    f: &mut Formatter<'_>,
    indent: &str,
    text: impl Display,
) -> fmt::Result {
    let text = text.to_string();
    spelling::lines(&text).try_for_each(|line| write!(f, "\n{indent}; {line}"))
}

fn list<T, Shown: Display>(
    items: impl Iterator<Item = T> + Clone,
    show: impl Fn(T) -> Shown,
) -> impl Display {
    from_fn(move |f| {
        items.clone().enumerate().try_for_each(|(position, item)| {
            let comma = if position == 0 { "" } else { ", " };
            write!(f, "{comma}{}", show(item))
        })
    })
}

/// A dialect's text, quoted if it could be misread.
fn phrase(phrase: Phrase, text: impl Display) -> impl Display {
    from_fn(move |f| {
        let mut written = String::new();
        write!(written, "{text}")?;
        if phrase.is_safe_unquoted(&written) {
            f.write_str(&written)
        } else {
            write_quoted(&written, f)
        }
    })
}

fn type_phrase<D: Dialect>(dialect: &D, ty: D::Type) -> impl Display {
    phrase(Phrase::Type, from_fn(move |f| dialect.fmt_type(ty, f)))
}

fn types<D: Dialect>(dialect: &D, types: &[D::Type]) -> impl Display {
    list(types.iter(), |&ty| type_phrase(dialect, ty))
}

fn returns<D: Dialect>(dialect: &D, returned: &[D::Type]) -> impl Display {
    from_fn(move |f| match returned {
        [] => Ok(()),
        _ => write!(f, " -> {}", types(dialect, returned)),
    })
}

fn import<D: Dialect>(dialect: &D, signature: &Signature<D::Type>) -> impl Display {
    from_fn(move |f| {
        write!(
            f,
            "import @{}({}){}",
            Function::<D>::show_name(&signature.name),
            types(dialect, &signature.params),
            returns(dialect, &signature.returns)
        )
    })
}

/// The [text form](crate::text), without a final newline. `{:#}` leaves out the spans.
impl<D: Dialect> Display for Function<D> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        Printer::new(self, f).write(f, self.blocks(), |_, _| Ok(()))
    }
}

/// The [text form](crate::text), without a final newline. `{:#}` leaves out the spans.
impl<D: Dialect> Display for Module<D> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "sealant {VERSION}")?;
        for (position, signature) in self.imports().iter().enumerate() {
            let gap = if position == 0 { "\n\n" } else { "\n" };
            write!(f, "{gap}{}", import(self.dialect(), signature))?;
        }
        self.functions().iter().try_for_each(|function| {
            f.write_str("\n\n")?;
            Display::fmt(function, f)
        })
    }
}

impl<D: Dialect> fmt::Debug for Function<D> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{self}")
    }
}

impl<D: Dialect> fmt::Debug for Module<D> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{self}")
    }
}
