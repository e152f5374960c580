//! Printing functions and modules, malformed ones included: which lines there are, in what order.

use alloc::{string::ToString, vec::Vec};
use core::fmt::{self, Display, Formatter, from_fn};

use cranelift_entity::EntitySet;

use super::VERSION;
use super::lines::Lines;
use super::spelling;
use super::words::Words;
use crate::ir::{
    AnyFunction, AnyTerms, Block, Definition, Dialect, Edge, Function, Inst, Module, Terms, Types,
    Value,
};

/// A line of a printed function that can have comments below it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Line {
    Function,
    Block(Block),
    Inst(Inst),
}

/// Spells a function, whole or line by line.
pub(crate) struct Printer<'a> {
    function: AnyFunction<'a>,
    shows_spans: bool,
}

impl<'a> Printer<'a> {
    /// A printer that leaves out spans and other debug information if `f` has the flag `#`.
    pub(crate) fn new(function: AnyFunction<'a>, f: &Formatter<'_>) -> Self {
        Self { function, shows_spans: !f.alternate() }
    }

    /// Writes the function with these blocks, and lets `annotate` add to the end of each line.
    pub(crate) fn write(
        &self,
        f: &mut Formatter<'_>,
        blocks: &[Block],
        annotate: &mut dyn FnMut(&mut Formatter<'_>, Line) -> fmt::Result,
    ) -> fmt::Result {
        self.write_lines(f, blocks.iter().copied(), |words, f, line| {
            words.flush(f)?;
            annotate(f, line)
        })
    }

    fn write_lines(
        &self,
        f: &mut Formatter<'_>,
        blocks: impl Iterator<Item = Block> + Clone,
        mut end_line: impl FnMut(&mut Words<'a>, &mut Formatter<'_>, Line) -> fmt::Result,
    ) -> fmt::Result {
        let mut lines = self.lines();
        lines.words.reserve_for(self.function.inst_bound());
        lines.signature();
        lines.words.push(" {");
        end_line(&mut lines.words, f, Line::Function)?;
        if lines.shows_debug_info() {
            lines.declarations();
        }
        for value in self.undefined_in(blocks.clone()) {
            lines.words.push("\n    ");
            lines.undefined(value);
        }
        for (position, block) in blocks.clone().enumerate() {
            lines.words.push(if position == 0 { "\n" } else { "\n\n" });
            lines.block(block);
            end_line(&mut lines.words, f, Line::Block(block))?;
            for inst in self.function.insts(block) {
                if lines.shows_debug_info() {
                    lines.marks(inst);
                }
                lines.words.push("\n    ");
                lines.inst(inst);
                end_line(&mut lines.words, f, Line::Inst(inst))?;
            }
        }
        // The printout has named no type, but the parser needs one for a value that is used and
        // defined nowhere. So a line is added that names a type.
        if !lines.words.has_named_a_type()
            && let Some((_, value)) = blocks.flat_map(|it| self.function.uses_in(it)).next()
        {
            lines.words.push("\n    ");
            lines.missing(self.function.resolve(value));
        }
        lines.words.push("\n}");
        lines.words.flush(f)
    }

    /// `function @name(%x.0: int) -> int`
    pub(crate) fn signature(&self) -> impl Display {
        self.show(|lines| lines.signature())
    }

    /// `loop.1(%i.3: int): merge exit.3, continue latch.2`
    pub(crate) fn block(&self, block: Block) -> impl Display {
        self.show(move |lines| lines.block(block))
    }

    /// `%4: bool = lt %i.3, %n.0`
    pub(crate) fn inst(&self, inst: Inst) -> impl Display {
        self.show(move |lines| lines.inst(inst))
    }

    /// `case 1`, `catch Error` or `catch`, and nothing for a plain edge.
    pub(crate) fn label(&self, edge: Edge) -> impl Display {
        self.show(move |lines| lines.label(self.function.label(edge)))
    }

    /// A line for each undefined value that `blocks` use, in the order of their first uses.
    pub(crate) fn undefined_values(
        &self,
        blocks: impl Iterator<Item = Block>,
    ) -> impl Iterator<Item = impl Display> {
        let values = self.undefined_in(blocks).into_iter();
        values.map(|value| self.show(move |lines| lines.undefined(value)))
    }

    fn undefined_in(&self, blocks: impl Iterator<Item = Block>) -> Vec<Value> {
        let (function, mut seen) = (self.function, EntitySet::new());
        if !function.may_have_undefined_values() {
            return Vec::new();
        }
        blocks
            .flat_map(|block| function.uses_in(block))
            .map(|(_, value)| function.resolve(value))
            .filter(|&value| function.definition(value) == Some(Definition::Undefined))
            .filter(|&value| seen.insert(value))
            .collect()
    }

    fn lines(&self) -> Lines<'a> {
        Lines::new(self.function, self.shows_spans)
    }

    fn show(&self, write: impl Fn(&mut Lines<'a>)) -> impl Display {
        from_fn(move |f| {
            let mut lines = self.lines();
            write(&mut lines);
            lines.words.flush(f)
        })
    }
}

fn write_function(function: AnyFunction<'_>, f: &mut Formatter<'_>) -> fmt::Result {
    let printer = Printer::new(function, f);
    printer.write_lines(f, function.blocks(), |words, f, _| words.flush_if_full(f))
}

/// `import @name(int) -> bool`
fn write_import(
    terms: &dyn AnyTerms,
    name: &str,
    [params, returns]: [Types; 2],
    f: &mut Formatter<'_>,
) -> fmt::Result {
    let mut words = Words::new(terms);
    words.push("import @");
    words.name(name);
    words.push("(");
    words.types(&params);
    words.push(")");
    words.returns(&returns);
    words.flush(f)
}

/// Writes `text` as comments, each on a new line.
pub(crate) fn write_comment(
    f: &mut Formatter<'_>,
    indent: &str,
    text: fmt::Arguments<'_>,
) -> fmt::Result {
    let text = text.to_string();
    spelling::lines(&text).try_for_each(|line| write!(f, "\n{indent}; {line}"))
}

/// The [text form](crate::text), without a final newline. `{:#}` leaves out the debug information.
impl<D: Dialect> Display for Function<D> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write_function(self.erased(), f)
    }
}

/// The [text form](crate::text), without a final newline. `{:#}` leaves out the debug information.
impl<D: Dialect> Display for Module<D> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "sealant {VERSION}")?;
        let mut terms = Terms::new(self.dialect().clone());
        for (position, import) in self.imports().iter().enumerate() {
            f.write_str(if position == 0 { "\n\n" } else { "\n" })?;
            let lists = [&import.params, &import.returns];
            let types = lists.map(|list| terms.intern_all(list));
            write_import(&terms, &import.name, types, f)?;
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
