//! Showing a function that is half built.
//!
//! Until `finish`, the construction keeps phis and their inputs to itself. So this module asks a
//! copy of it for them, and writes them into a copy of the function.

use alloc::{format, string::String, vec::Vec};
use core::{fmt, panic::Location};

use cranelift_entity::{EntityRef, SecondaryMap};

use super::host::FunctionHost;
use super::{Builder, Var};
use crate::ir::{Block, Definition, Dialect, Function, Value};
use crate::ssa::Engine;
use crate::text::{Line, Printer, write_comment};

/// A builder's function with its phis in place.
struct Snapshot<'a, D: Dialect> {
    function: Function<D>,
    engine: Engine,
    builder: &'a Builder<D>,
    /// Each variable's value in the current block, if there is one.
    current_values: Vec<Value>,
}

/// A phi, with a value for each incoming edge once its block is sealed.
#[derive(Clone)]
struct Phi {
    value: Value,
    inputs: Vec<Value>,
}

impl<'a, D: Dialect> Snapshot<'a, D> {
    /// None if the builder has handed over its function.
    fn of(builder: &'a Builder<D>) -> Option<Self> {
        builder.function.blocks().next()?;
        let mut snapshot = Self {
            function: builder.function.clone(),
            engine: builder.engine.clone(),
            builder,
            current_values: Vec::new(),
        };
        if let Some(block) = builder.current_block() {
            let variables = (0..builder.variables.len()).map(Var::new);
            snapshot.current_values = variables.map(|var| snapshot.read(block, var)).collect();
        }
        let phis = snapshot.find_phis();
        snapshot.forward_folded_phis();
        for block in snapshot.function.all_blocks() {
            snapshot.place_phis(block, &phis[block]);
        }
        Some(snapshot)
    }

    fn read(&mut self, block: Block, var: Var) -> Value {
        let variables = &self.builder.variables;
        // A `finish` that failed has made the construction forget unreachable blocks.
        if self.builder.is_finished && !self.builder.is_reachable(block) {
            return self.function.undefined(variables[var].ty);
        }
        self.engine.enter(block.index);
        let host = &mut FunctionHost::new(&mut self.function, variables);
        Value::new(self.engine.read(host, var.index, Location::caller(), 0) as usize)
    }

    /// Reading one phi's inputs can bring more phis to light, which the loop then reaches.
    fn find_phis(&mut self) -> SecondaryMap<Block, Vec<Phi>> {
        let mut phis = SecondaryMap::<Block, Vec<Phi>>::new();
        for position in 0.. {
            let Some((block, var, value)) = self.engine.announced_phi(position) else {
                break;
            };
            let (block, var, value) = (Block::new(block), Var::new(var), Value::new(value));
            if !self.function.is_pending(value) || self.engine.resolve(value.index) != value.index {
                continue;
            }
            let sources: Vec<Block> = match self.engine.is_sealed(block.index) {
                true => self.function.predecessors(block).collect(),
                false => Vec::new(),
            };
            let inputs = sources.into_iter().map(|it| self.read(it, var)).collect();
            phis[block].push(Phi { value, inputs });
        }
        phis
    }

    fn forward_folded_phis(&mut self) {
        for value in (0..self.function.value_bound()).map(Value::new) {
            if self.function.is_pending(value) {
                let replacement = Value::new(self.engine.resolve(value.index) as usize);
                if replacement != value {
                    self.function.alias(value, replacement);
                }
            }
        }
    }

    fn place_phis(&mut self, block: Block, phis: &[Phi]) {
        let function = &mut self.function;
        let phis: Vec<&Phi> = phis
            .iter()
            .filter(|it| function.is_pending(it.value))
            .collect();
        function.append_params(block, phis.iter().map(|phi| phi.value));
        if self.engine.is_sealed(block.index) {
            let edges: Vec<_> = function.incoming(block).collect();
            for (position, edge) in edges.into_iter().enumerate() {
                function.append_args(edge, phis.iter().map(|phi| phi.inputs[position]));
            }
        }
    }
}

impl<D: Dialect> Builder<D> {
    /// The function so far, unless `finish` has returned it.
    pub(crate) fn snapshot(&self) -> Option<Function<D>> {
        Snapshot::of(self).map(|snapshot| snapshot.function)
    }

    /// The ways in which `block` is not done, given the `snapshot` that has its phis.
    fn remarks(&self, snapshot: &Function<D>, block: Block) -> Vec<String> {
        let is_sealed = self.engine.is_sealed(block.index);
        let states = [
            (self.current_block() == Some(block), "current"),
            (!self.function.contains(block), "not begun"),
            (!self.is_reachable(block), "unreachable"),
            (!is_sealed, "unsealed"),
        ];
        let states = states.into_iter().filter(|&(holds, _)| holds);
        let phis = snapshot.params(block)[self.function.params(block).len()..].iter();
        let incomplete = phis.filter(|_| !is_sealed);
        (states.map(|(_, state)| state.into()))
            .chain(incomplete.map(|&phi| format!("{} is incomplete", snapshot.show_value(phi))))
            .collect()
    }
}

/// The function so far in the [text form](crate::text), then each variable's current value.
///
/// Comments mark unsealed blocks and their incomplete phis, for which edges have no arguments yet.
/// Printing changes nothing, and works after an error too.
///
/// ```
/// use sealant::Builder;
/// use sealant::basic::{Basic, Type};
///
/// let mut b = Builder::new(Basic, "f");
/// let (n, i) = (b.param("n", Type::Int), b.var("i", Type::Int));
/// b.write(i, n);
/// let header = b.block("loop");
/// b.jump(header);
/// b.switch_to(header);
/// b.read(i);
/// let expected = "\
/// function @f(%n.0: int) {
/// entry.0:
///     jump loop.1
///
/// loop.1(%i.1: int): ; current, unsealed, %i.1 is incomplete
/// }
/// ; variables in loop.1:
/// ;   i = %i.1";
/// assert_eq!(b.to_string(), expected);
/// ```
impl<D: Dialect> fmt::Display for Builder<D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(Snapshot {
            function,
            current_values,
            ..
        }) = Snapshot::of(self)
        else {
            return f.write_str("; the function is finished");
        };
        let not_begun = function.all_blocks().filter(|&it| !function.contains(it));
        let blocks: Vec<Block> = function.blocks().chain(not_begun).collect();
        Printer::new(&function, f).write(f, blocks.into_iter(), |f, line| match line {
            Line::Block(block) => match self.remarks(&function, block).join(", ").as_str() {
                "" => Ok(()),
                remarks => write!(f, " ; {remarks}"),
            },
            Line::Function | Line::Inst(_) => Ok(()),
        })?;
        if !current_values.is_empty() {
            write!(f, "\n; variables in {}:", function.show_block(self.current))?;
        }
        current_values
            .into_iter()
            .enumerate()
            .try_for_each(|(index, value)| {
                let (name, value) = (self.show_var(Var::new(index)), function.resolve(value));
                match function.definition(value) {
                    Some(Definition::Undefined) => {
                        write_comment(f, "", format_args!("  {name} is undefined"))
                    }
                    _ => write_comment(
                        f,
                        "",
                        format_args!("  {name} = {}", function.show_value(value)),
                    ),
                }
            })
    }
}

impl<D: Dialect> fmt::Debug for Builder<D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
