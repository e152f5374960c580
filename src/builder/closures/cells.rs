//! Shared variables, which live in cells.
//!
//! An access reads the variable for its cell and then appends an op. So the op is checked first, on
//! the types alone.

use alloc::format;

use smallvec::SmallVec;

use super::Closures;
use super::indirect::Indirect;
use crate::builder::{Body, Builder, Var};
use crate::draft::Draft;
use crate::ir::error::{Error, ErrorKind};
use crate::ir::{CellOps, Dialect, Value};
use crate::verify::types;

#[derive(Clone)]
pub(super) struct Cell<Op, Type> {
    ty: Type,
    pub(super) content: Type,
    ops: CellOps<Op>,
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
            let body = &mut b.body;
            let function = body.draft.function();
            let ops = function.dialect().cell_ops(ty).ok_or_else(|| {
                let message = format!("the dialect has no cells for {}", function.show_type(ty));
                Error::new(ErrorKind::Misuse, message).note("implement `Dialect::cell_ops`")
            })?;
            body.draft.check_stored(initial, ty, format_args!("variable `{name}`"))?;
            // A type that is only an upper bound so far says nothing of the cell's.
            let declared = match body.draft.any_provisional(&[initial]) {
                true => check_op(body, &ops.new, &[Some(ty)], Some(1))?,
                false => None,
            };
            let made = body.value(ops.new.clone(), &[initial])?;
            let cell =
                Cell { ty: declared.unwrap_or(body.draft.function().ty(made)), content: ty, ops };
            let var = body.draft.make_var(name, cell.ty);
            body.write(var, made)?;
            body.note_stored(var, ty, initial);
            let shared = Some(Indirect::Shared(cell));
            b.closures.scope.set_indirect(&mut body.draft, var, shared);
            Ok(var)
        });
        declared.unwrap_or(Var::PLACEHOLDER)
    }

    /// Moves a [shared](Self::shared_var) variable to a new cell with the same value, and leaves the
    /// old one to the closures that were made so far. For any other variable this does nothing.
    ///
    /// Call it in a loop's [update](Self::begin_update) to give each iteration its own variable.
    #[track_caller]
    pub fn fresh_cell(&mut self, var: Var) {
        self.attempt(|b| {
            let (body, closures) = (&mut b.body, &mut b.closures);
            let home = closures.home(&body.draft, var)?;
            let Some(Indirect::Shared(cell)) = closures.indirect(home, &body.draft, var) else {
                return Ok(());
            };
            cell.check_copy(body)?;
            let local = closures.local(&mut body.draft, var)?;
            let value = cell.load(body, local)?;
            let made = body.value(cell.ops.new, &[value])?;
            body.write(local, made)
        });
    }
}

impl<D: Dialect> Closures<D> {
    /// Checks that `var`, which is this function's, can be unwritten at all.
    pub(in crate::builder) fn check_not_shared(
        &self,
        draft: &Draft<D>,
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

impl<Op: Clone, Type: Copy> Cell<Op, Type> {
    /// Returns the type of what is loaded, if that is known.
    pub(super) fn check_load<D: Dialect<Op = Op, Type = Type>>(
        &self,
        body: &mut Body<D>,
    ) -> Result<Option<Type>, Error> {
        check_op(body, &self.ops.load, &[Some(self.ty)], Some(1))
    }

    pub(super) fn check_store<D: Dialect<Op = Op, Type = Type>>(
        &self,
        body: &mut Body<D>,
        value: Value,
    ) -> Result<(), Error> {
        let draft = &body.draft;
        let stored = (!draft.any_provisional(&[value])).then(|| draft.function().ty(value));
        check_op(body, &self.ops.store, &[Some(self.ty), stored], None).map(drop)
    }

    /// Checks that the content can move to a new cell of the same type.
    fn check_copy<D: Dialect<Op = Op, Type = Type>>(
        &self,
        body: &mut Body<D>,
    ) -> Result<(), Error> {
        let loaded = self.check_load(body)?;
        let made = check_op(body, &self.ops.new, &[loaded], Some(1))?;
        let function = body.draft.function();
        let Some(made) = made.filter(|&it| !types::fits(function.dialect(), it, self.ty)) else {
            return Ok(());
        };
        let (made, needed) = (function.show_type(made), function.show_type(self.ty));
        let message = format!("a new cell has type {made}, but the variable needs {needed}");
        Err(Error::new(ErrorKind::TypeMismatch, message))
    }

    pub(super) fn load<D: Dialect<Op = Op, Type = Type>>(
        &self,
        body: &mut Body<D>,
        var: Var,
    ) -> Result<Value, Error> {
        let cell = body.read(var);
        body.value(self.ops.load.clone(), &[cell])
    }

    pub(super) fn store<D: Dialect<Op = Op, Type = Type>>(
        self,
        body: &mut Body<D>,
        var: Var,
        value: Value,
    ) -> Result<(), Error> {
        let cell = body.read(var);
        body.op(self.ops.store, &[cell, value], None)?;
        body.note_stored(var, self.content, value);
        Ok(())
    }
}

/// Checks that `op` can be appended here. If the types of its operands are all known, it checks
/// those too, and returns that of the first result.
pub(super) fn check_op<D: Dialect>(
    body: &mut Body<D>,
    op: &D::Op,
    operands: &[Option<D::Type>],
    result_count: Option<usize>,
) -> Result<Option<D::Type>, Error> {
    let draft = &mut body.draft;
    draft.check_open()?;
    if body.handlers.are_active() && draft.dialect().may_throw(op) {
        body.handlers.check_later_throw(draft)?;
    }
    let Some(types) = operands.iter().copied().collect::<Option<SmallVec<[_; 2]>>>() else {
        return Ok(None);
    };
    draft.check_op_on_types(op, &types)?;
    draft.check_result_count(op, result_count)?;
    Ok(draft.result_types().first().copied())
}
