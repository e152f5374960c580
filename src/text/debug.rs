//! Reading debug information: the lines that begin with `#`, and `#in` at the end of others.

use alloc::{format, vec::Vec};

use cranelift_entity::EntityRef;

use super::Parse;
use super::cursor::{Cursor, Parsed, Spelled};
use super::parse::Types;
use super::scope::Scope;
use crate::ir::{
    Anchor, Declaration, Dialect, Function, InlinedCall, Inlining, Inst, Mark, MarkList, SourceVar,
};

/// The marks of the function that is being read.
#[derive(Default)]
pub(super) struct Marks<'a> {
    /// The marks that wait for an instruction, and the line of the first of them.
    waiting: Option<(MarkList, Cursor<'a>)>,
    /// Their values may be defined further down, so they are filled in at the end.
    values: Vec<(Mark, Spelled<'a>)>,
}

impl<'a> Marks<'a> {
    /// Reads a line that begins with `#`.
    pub(super) fn read_line<D: Parse>(
        &mut self,
        types: &Types<D>,
        function: &mut Function<D>,
        line: &mut Cursor<'a>,
    ) -> Parsed<()> {
        let start = *line;
        line.expect("#")?;
        if line.eat_keyword("inlined") {
            let callee = next_in_order(line, function.inlined_calls().len())?;
            let site = Inlining {
                callee: &callee.name,
                span: line.span()?,
                inlined_at: inlined_at(function, line)?,
            };
            function.skeleton.add_inlined_call(site);
        } else if line.eat_keyword("variable") {
            let var = next_in_order(line, function.source_vars().len())?;
            line.expect(":")?;
            let declaration = Declaration {
                name: &var.name,
                ty: function.terms.intern(types.read(line)?),
                span: line.span()?,
                inlined_at: inlined_at(function, line)?,
            };
            function.skeleton.add_source_var(declaration);
        } else if line.eat_keyword("set") {
            let name = |it| function.declaration(SourceVar::new(it)).name;
            let var = declared(line, "variable", function.source_vars().len(), name)?;
            line.expect("=")?;
            let (list, _) = self.waiting.get_or_insert((MarkList::default(), start));
            let mark = function.skeleton.push_mark(list, SourceVar::new(var), None);
            if !line.eat_keyword("none") {
                self.values.push((mark, line.value()?));
            }
        } else {
            return Err(line.expected("`inlined`, `variable` or `set`"));
        }
        Ok(())
    }

    /// Puts the marks that wait in front of `inst`.
    #[inline]
    pub(super) fn anchor<D: Dialect>(&mut self, function: &mut Function<D>, inst: Inst) {
        if let Some((list, _)) = self.waiting.take() {
            function.skeleton.anchor_marks(Anchor::Inst(inst), list);
        }
    }

    #[inline]
    pub(super) fn check_none_wait(&self) -> Parsed<()> {
        self.waiting.map_or(Ok(()), |(_, line)| {
            Err(line.error("`#set` must stand in a block, in front of an instruction"))
        })
    }

    pub(super) fn close<D: Dialect>(
        self,
        function: &mut Function<D>,
        scope: &Scope<'a>,
    ) -> Parsed<()> {
        self.check_none_wait()?;
        for (mark, spelled) in self.values {
            let Some(value) = scope.value(function, &spelled)? else {
                let message = format!("no line defines value {}", spelled.number);
                return Err(spelled.place.error(message));
            };
            function.skeleton.replace_marked(mark, Some(value));
        }
        Ok(())
    }
}

/// `#in square.0`, if it comes next.
#[inline]
pub(super) fn inlined_at<D: Dialect>(
    function: &Function<D>,
    line: &mut Cursor<'_>,
) -> Parsed<Option<InlinedCall>> {
    if !line.eat("#in") {
        return Ok(None);
    }
    let name = |it| function.inlining(InlinedCall::new(it)).callee;
    let call = declared(line, "inlined", function.inlined_calls().len(), name)?;
    Ok(Some(InlinedCall::new(call)))
}

/// Reads the name and number of a declaration that has `count` others of its kind above it.
fn next_in_order<'a>(line: &mut Cursor<'a>, count: usize) -> Parsed<Spelled<'a>> {
    let spelled = line.numbered("a numbered name, such as `x.0`")?;
    if spelled.number as usize != count {
        let message = format!("these lines are numbered in order, so this must be number {count}");
        return Err(spelled.place.error(message));
    }
    Ok(spelled)
}

/// Reads the name and number of one of the `count` lines above that begin with `keyword`.
fn declared<'f>(
    line: &mut Cursor<'_>,
    keyword: &str,
    count: usize,
    name: impl Fn(usize) -> &'f str,
) -> Parsed<usize> {
    let spelled = line.numbered("a numbered name, such as `x.0`")?;
    let number = spelled.number as usize;
    if number >= count || name(number) != spelled.name {
        let message = format!("no `#{keyword}` line above has this name and number");
        return Err(spelled.place.error(message));
    }
    Ok(number)
}
