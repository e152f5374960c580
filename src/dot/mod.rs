//! Pictures of functions, in Graphviz's DOT language.

mod drawing;
mod markup;

use alloc::{borrow::Cow, vec::Vec};
use core::fmt;

use crate::builder::Builder;
use crate::ir::error::Error;
use crate::ir::{Dialect, Function, Module};
use drawing::Drawing;

/// A control-flow graph or a dominator tree, which `Display` writes as DOT.
///
/// Render the text with `dot -Tsvg`. The function may be malformed. `{:#}` leaves out the spans.
///
/// ```
/// use sealant::{basic::Basic, dot::Dot, text};
///
/// let module = text::parse(Basic, "function @f() {\nentry.0:\n}")?;
/// let function = &module.functions()[0];
/// let report = function.verify().unwrap_err();
/// let picture = Dot::function(function).highlight(&report.errors()[0]).to_string();
/// assert!(picture.contains("entry.0 does not end in a terminator"));
/// # Ok::<(), text::ParseError>(())
/// ```
#[must_use]
pub struct Dot<'a, D: Dialect> {
    functions: Cow<'a, [Function<D>]>,
    shows_dominators: bool,
    error: Option<&'a Error>,
}

impl<'a, D: Dialect> Dot<'a, D> {
    /// The function's control-flow graph, with each block's code.
    pub fn function(function: &'a Function<D>) -> Self {
        Self::of(core::slice::from_ref(function))
    }

    /// The graphs of all the module's functions, side by side.
    pub fn module(module: &'a Module<D>) -> Self {
        Self::of(module.functions())
    }

    /// The graph of a half-built function, with the builder's error highlighted if it has one.
    pub fn builder(builder: &'a Builder<D>) -> Self {
        Self { error: builder.error(), ..Self::of(Vec::from_iter(builder.snapshot())) }
    }

    /// Draws an arrow from each block's immediate dominator, in place of the edges.
    pub fn dominator_tree(self) -> Self {
        Self { shows_dominators: true, ..self }
    }

    /// Marks the error's line and path in the function that it is about, and adds its message.
    ///
    /// A step of the path that is no arrow of the picture, such as a rejected edge, is dashed.
    pub fn highlight(self, error: &'a Error) -> Self {
        Self { error: Some(error), ..self }
    }

    fn of(functions: impl Into<Cow<'a, [Function<D>]>>) -> Self {
        Self { functions: functions.into(), shows_dominators: false, error: None }
    }
}

impl<D: Dialect> fmt::Display for Dot<'_, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        markup::open_graph(f, self.error.map(Error::message))?;
        for (number, function) in self.functions.iter().enumerate() {
            let is_about_it = |error: &&Error| {
                let mut blocks = error.block().into_iter().chain(error.path().iter().copied());
                blocks.all(|block| function.made(block))
            };
            Drawing::new(function.erased(), number, self.error.filter(is_about_it))
                .write(f, self.shows_dominators)?;
        }
        f.write_str("}")
    }
}
