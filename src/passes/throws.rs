//! Turning a throw whose handler is known into a jump.

use alloc::vec::Vec;

use super::{remove_dead_instructions, remove_redundant_phis, remove_unreachable_blocks};
use crate::analysis::Origins;
use crate::budgets::MOST_VIEWS;
use crate::edit::{At, Editor};
use crate::{Block, Definition, Dialect, Edge, Error, Function, Inst, Kind, Label, Value};

/// A dialect that can sometimes tell which handler catches an exception.
///
/// With no method overridden, only a throw whose first handler catches all is resolved.
pub trait Throws: Dialect {
    /// Whether a handler for the type `handler` catches `exception`.
    ///
    /// Look at the value's type or definition: a fresh allocation has an exact class, for example.
    fn catches(
        &self,
        _function: &Function<Self>,
        _exception: Value,
        _handler: Self::Type,
    ) -> Catches {
        Catches::Unknown
    }

    /// Whether the pass may add an [assertion](Kind::Assert), to give an exception the type of its
    /// handler. If not, it leaves a throw that would need one.
    ///
    /// An assertion's result is its operand under another name. So say yes only if your later
    /// passes, such as one that counts references, and your back-end know of assertions.
    fn allows_assertions(&self) -> bool {
        false
    }

    /// Whether `throw` must run because it does more than jump, such as recording a stack trace.
    fn has_visible_effect(&self, _function: &Function<Self>, _throw: Inst) -> bool {
        false
    }
}

/// Whether a handler catches an exception.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Catches {
    /// It always does.
    Yes,
    /// It never does.
    No,
    /// That depends on the run.
    Unknown,
}

/// Turns each throw into a jump if one handler is sure to catch it, and no earlier one might.
///
/// The handler gets the same values as before, and other instructions keep their edges to it. If a
/// throw was resolved, the module's three `remove_` passes then drop what only served it.
///
/// A typed handler narrows the exception, which a jump cannot do. Where no value has the narrower
/// type already, the throw stays, unless the dialect [allows an assertion](Throws::allows_assertions).
/// The pass adds no other instruction.
///
/// Returns the number of throws resolved.
///
/// ```
/// use sealant::{Kind, basic::Basic, edit::Editor, passes, text};
///
/// let module = text::parse(
///     Basic,
///     "function @f(%code.0: int) -> int {
///      entry.0:
///          throw %code.0, catch: handler.1(%code.0)
///      handler.1(%caught.1: int):
///          return %caught.1
///      }",
/// )?;
/// let mut function = module.functions()[0].clone();
/// assert_eq!(passes::resolve_throws(&mut Editor::new(&mut function)?)?, 1);
/// let end = function.terminator(function.entry()).unwrap();
/// assert!(matches!(function.kind(end), Kind::Jump));
/// assert_eq!(function.phi_count(), 0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[track_caller]
pub fn resolve_throws<D: Throws>(editor: &mut Editor<'_, D>) -> Result<usize, Error> {
    let mut count = 0;
    let mut origins = Origins::new(editor);
    // In reverse postorder, the throws into a handler are resolved before the handler's own rethrow
    // is examined. By then more is known about the exception that it rethrows.
    for block in editor.reverse_postorder() {
        if let Some(edge) = known_handler(editor, block, &mut origins) {
            count += usize::from(jump_along(editor, edge, &mut origins)?);
        }
    }
    if count > 0 {
        remove_unreachable_blocks(editor)?;
        remove_redundant_phis(editor)?;
        remove_dead_instructions(editor)?;
    }
    Ok(count)
}

/// Replaces a throw by a jump along `edge`, if its arguments can be given the types that the handler
/// gave them. Returns whether it has.
#[track_caller]
fn jump_along<D: Throws>(
    editor: &mut Editor<'_, D>,
    edge: Edge,
    origins: &mut Origins,
) -> Result<bool, Error> {
    let (block, handler) = (editor.source(edge), editor.target(edge));
    let mut args = editor.args(edge).to_vec();
    let mut assertions = Vec::new();
    for (position, arg) in args.iter_mut().enumerate() {
        let needed = editor.ty(editor.params(handler)[position]);
        match fitting_view(editor, *arg, needed, origins) {
            Some(view) => *arg = view,
            None => assertions.push((position, needed)),
        }
    }
    if !assertions.is_empty() && !editor.dialect().allows_assertions() {
        return Ok(false);
    }
    for (position, needed) in assertions {
        args[position] = editor.insert_assert(At::End(block), args[position], needed)?;
    }
    editor.set_jump(block, handler.with(&args)).map(|()| true)
}

/// A value that equals `value`, is available wherever that is, and may go where `ty` is expected.
fn fitting_view<D: Dialect>(
    function: &Function<D>,
    value: Value,
    ty: D::Type,
    origins: &mut Origins,
) -> Option<Value> {
    let fits = |it| function.ty(it) == ty || function.dialect().assignable(function.ty(it), ty);
    if fits(value) {
        return Some(value);
    }
    // The result of an op with handlers has no home if other edges enter the block after that op.
    let is_available = |it| match function.definition(it) {
        Some(Definition::Result(inst, _)) if function.is_terminator(inst) => {
            let next = function.successors(function.inst_block(inst)).next();
            next.is_some_and(|next| function.incoming(next).nth(1).is_none())
        }
        _ => true,
    };
    views_of(function, value, origins).into_iter().find(|&it| fits(it) && is_available(it))
}

/// The edge that is sure to be taken, if `block` ends in a throw that may be skipped.
fn known_handler<D: Throws>(
    function: &Function<D>,
    block: Block,
    origins: &mut Origins,
) -> Option<Edge> {
    let dialect = function.dialect();
    let throw = function.terminator(block)?;
    if !matches!(function.kind(throw), Kind::Throw) || dialect.has_visible_effect(function, throw) {
        return None;
    }
    let views = views_of(function, function.operands(throw)[0], origins);
    // Throwing an undefined value is an error, which a jump would hide.
    if views.iter().any(|&it| function.definition(it) == Some(Definition::Undefined)) {
        return None;
    }
    for &edge in function.outgoing(block) {
        let answer = match function.label(edge) {
            Label::Catch(handler) => views
                .iter()
                .map(|&exception| dialect.catches(function, exception, handler))
                .find(|&answer| answer != Catches::Unknown)
                .unwrap_or(Catches::Unknown),
            _ => Catches::Yes,
        };
        match answer {
            Catches::Yes => return Some(edge),
            Catches::No => {}
            Catches::Unknown => break,
        }
    }
    None
}

/// The origin of `value`, and then those behind a few assertions, such as [`jump_along`] leaves.
fn views_of<D: Dialect>(function: &Function<D>, value: Value, origins: &mut Origins) -> Vec<Value> {
    let mut views = Vec::new();
    let mut next = Some(value);
    while let Some(value) = next.filter(|_| views.len() < MOST_VIEWS.get()) {
        let origin = origins.of(function, value);
        views.push(origin);
        next = match function.definition(origin) {
            Some(Definition::Result(inst, _)) if matches!(function.kind(inst), Kind::Assert(_)) => {
                Some(function.operands(inst)[0])
            }
            _ => None,
        };
    }
    views
}
