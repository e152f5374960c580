//! Shared variables, which live in cells.
//!
//! An access reads the variable for its cell and then appends an op. So the op is checked first, on
//! the types alone.

use alloc::format;

use smallvec::SmallVec;

use super::indirect::Indirect;
use super::{Bodies, Closures, Scope};
use crate::builder::{Body, Builder, Var};
use crate::draft::Draft;
use crate::ir::error::{Error, ErrorKind};
use crate::ir::{CellOps, Dialect, OpId, Ty, Value};

#[derive(Clone, Copy)]
pub(super) struct Cell {
    ty: Ty,
    pub(super) content: Ty,
    new: OpId,
    load: OpId,
    store: OpId,
}

impl<D: Dialect> Builder<D> {
    /// Declares a variable that [closures](Self::begin_closure) share with this function, so that
    /// each sees the others' writes. It lives in a [cell](Dialect::cell_ops), which is made here.
    ///
    /// ```
    /// use sealant::basic::{Basic, Datum::Int, Machine, Op, Type};
    /// use sealant::interpret::{Interpreter, Outcome};
    /// use sealant::{Builder, Module};
    ///
    /// // x = 1; get = || x; x = 2; return get()
    /// let (mut b, mut module) = (Builder::new(Basic, "main"), Module::new(Basic));
    /// let (one, two) = (b.op(Op::Int(1), []), b.op(Op::Int(2), []));
    /// let x = b.shared_var("x", Type::Int, one);
    /// let nested = b.begin_closure("get");
    /// let now = b.read(x);
    /// b.ret([now]);
    /// let get = b.end_closure(nested, &mut module);
    /// b.write(x, two);
    /// let results: Vec<_> = b.call(&get.signature, get.captures).collect();
    /// b.ret(results);
    /// module.add(b.finish()?)?;
    ///
    /// let outcome = Interpreter::new(Machine::default()).call(&module, "main", &[])?;
    /// assert_eq!(outcome, Outcome::Returned(vec![Int(2)]));
    /// # Ok::<(), sealant::Error>(())
    /// ```
    #[track_caller]
    pub fn shared_var(&mut self, name: &str, ty: D::Type, initial: Value) -> Var {
        let declared = self.attempt(|b| {
            let terms = b.terms();
            let ops = terms.dialect().cell_ops(ty).map(|CellOps { new, load, store }| CellOps {
                new: terms.add_op(new),
                load: terms.add_op(load),
                store: terms.add_op(store),
            });
            let ty = terms.intern(ty);
            b.closures.scope.declare_shared(&mut b.body, (name, ty), initial, ops)
        });
        declared.unwrap_or(Var::PLACEHOLDER)
    }

    /// Moves a [shared](Self::shared_var) variable to a new cell with the same value, and leaves the
    /// old one to the closures that were made so far. For any other variable this does nothing.
    ///
    /// Call it in a loop's [update](Self::begin_update) to give each iteration its own variable.
    #[track_caller]
    pub fn fresh_cell(&mut self, var: Var) {
        self.attempt(|b| b.with_bodies(|closures, bodies| closures.fresh_cell(bodies, var)));
    }
}

impl Scope {
    fn declare_shared(
        &mut self,
        body: &mut Body<'_>,
        (name, content): (&str, Ty),
        initial: Value,
        ops: Option<CellOps<OpId>>,
    ) -> Result<Var, Error> {
        let CellOps { new, load, store } = ops.ok_or_else(|| {
            let message =
                format!("the dialect has no cells for {}", body.draft.terms().show_type(content));
            Error::new(ErrorKind::Misuse, message).note("implement `Dialect::cell_ops`")
        })?;
        body.check_stored(initial, content, &format_args!("variable `{name}`"))?;
        // If the initial value's type is only an upper bound so far, the cell's type cannot be
        // derived from it. It is derived from the variable's declared type instead.
        let mut declared = None;
        if body.typing.any_provisional(&[initial]) {
            declared = check_op(body, new, &[Some(content)], Some(1))?;
        }
        let made = body.value(new, &[initial])?;
        let ty = declared.unwrap_or(body.draft.function().ty(made));
        let var = body.draft.make_var(name, ty);
        body.write(var, made)?;
        body.note_stored(var, content, initial);
        let cell = Cell { ty, content, new, load, store };
        self.set_indirect(&mut body.draft, var, Some(Indirect::Shared(cell)));
        Ok(var)
    }
}

impl Closures {
    fn fresh_cell(&mut self, bodies: &mut dyn Bodies, var: Var) -> Result<(), Error> {
        let (_, Some(Indirect::Shared(cell))) = self.indirect(bodies, var)? else {
            return Ok(());
        };
        cell.check_copy(bodies.current())?;
        let (local, body) = (self.local(bodies, var)?, bodies.current());
        let value = cell.load(body, local)?;
        let made = body.value(cell.new, &[value])?;
        body.write(local, made)
    }

    /// Checks that `var`, which is this function's, can be unwritten at all.
    pub(in crate::builder) fn check_not_shared(
        &self,
        draft: &Draft<'_>,
        var: Var,
    ) -> Result<(), Error> {
        if !matches!(self.scope.indirect.get(&var), Some(Indirect::Shared(_))) {
            return Ok(());
        }
        let name = draft.show_var(var);
        let message = format!("`{name}` is shared, so it has no cell where it is unwritten");
        let advice = "call `shared_var` earlier, with the default as its initial value";
        Err(Error::new(ErrorKind::Misuse, message).note(advice))
    }
}

impl Cell {
    /// The same cell, in the numbers of another function.
    pub(super) fn carry(self, bodies: &mut dyn Bodies, from_to: [usize; 2]) -> Self {
        let [ty, content] = [self.ty, self.content].map(|it| bodies.carry_type(it, from_to));
        let [new, load, store] =
            [self.new, self.load, self.store].map(|it| bodies.carry_op(it, from_to));
        Self { ty, content, new, load, store }
    }

    /// Returns the type of what is loaded, if that is known.
    pub(super) fn check_load(&self, body: &mut Body<'_>) -> Result<Option<Ty>, Error> {
        check_op(body, self.load, &[Some(self.ty)], Some(1))
    }

    pub(super) fn check_store(&self, body: &mut Body<'_>, value: Value) -> Result<(), Error> {
        let stored =
            (!body.typing.any_provisional(&[value])).then(|| body.draft.function().ty(value));
        check_op(body, self.store, &[Some(self.ty), stored], None).map(drop)
    }

    /// Checks that the content can move to a new cell of the same type.
    fn check_copy(&self, body: &mut Body<'_>) -> Result<(), Error> {
        let loaded = self.check_load(body)?;
        let made = check_op(body, self.new, &[loaded], Some(1))?;
        let terms = body.draft.terms();
        let Some(made) = made.filter(|&it| !terms.fits(it, self.ty)) else {
            return Ok(());
        };
        let (made, needed) = (terms.show_type(made), terms.show_type(self.ty));
        let message = format!("a new cell has type {made}, but the variable needs {needed}");
        Err(Error::new(ErrorKind::TypeMismatch, message))
    }

    pub(super) fn load(&self, body: &mut Body<'_>, var: Var) -> Result<Value, Error> {
        let cell = body.read(var);
        body.value(self.load, &[cell])
    }

    pub(super) fn store(self, body: &mut Body<'_>, var: Var, value: Value) -> Result<(), Error> {
        let cell = body.read(var);
        body.op(self.store, &[cell, value], None)?;
        body.note_stored(var, self.content, value);
        Ok(())
    }
}

/// Checks that `op` can be appended here. If the types of its operands are all known, it checks
/// those too, and returns that of the first result.
pub(super) fn check_op(
    body: &mut Body<'_>,
    op: OpId,
    operands: &[Option<Ty>],
    result_count: Option<usize>,
) -> Result<Option<Ty>, Error> {
    let draft = &mut body.draft;
    draft.check_open()?;
    if body.handlers.are_active() && draft.terms().may_throw(op) {
        body.handlers.check_later_throw(draft)?;
    }
    let Some(types) = operands.iter().copied().collect::<Option<SmallVec<[_; 2]>>>() else {
        return Ok(None);
    };
    draft.check_op_on_types(op, &types)?;
    draft.check_result_count(op, result_count)?;
    Ok(draft.result_types().first().copied())
}
