//! What the back-end asks of its caller.

use alloc::{format, string::String, vec::Vec};

use cranelift_codegen::ir::{ArgumentExtension, FuncRef, Type, Value};

use super::{Exceptions, Site};
use crate::{Dialect, Signature};

/// How a dialect's types and ops become Cranelift's.
///
/// A value is held in *parts*, which are Cranelift values: usually one, two for a slice, or none for
/// a unit. Lists of values are passed as all their parts in a row.
///
/// Only [`parts`](Self::parts) and [`op`](Self::op) are required. A function that needs a method
/// which you have not written gets an error that names it.
///
/// ```
/// use sealant::basic::{Basic, Op, Type};
/// use sealant::cranelift::codegen::ir::{self, InstBuilder, Value, types::I64};
/// use sealant::cranelift::codegen::isa::CallConv;
/// use sealant::cranelift::{self, Backend, Site};
///
/// struct Integers;
///
/// impl Backend<Basic> for Integers {
///     fn parts(&self, _: Type) -> &[ir::Type] {
///         &[I64]
///     }
///     fn op(&mut self, at: &mut Site<Basic>, op: &Op, operands: &[Value], results: &mut Vec<Value>)
///     -> Result<(), String> {
///         results.push(match (op, operands) {
///             (&Op::Int(int), []) => at.ins().iconst(I64, int),
///             (Op::Mul, &[a, b]) => at.ins().imul(a, b),
///             _ => return Err("it is not supported".into()),
///         });
///         Ok(())
///     }
/// }
///
/// let mut b = sealant::Builder::new(Basic, "square");
/// let x = b.param("x", Type::Int);
/// let product = b.op(Op::Mul, [x, x]);
/// b.ret([product]);
/// let function = b.finish()?;
///
/// let mut target = ir::Function::new();
/// target.signature = cranelift::signature(&Integers, &function.signature(), CallConv::SystemV);
/// cranelift::translate(&function, &mut Integers, &mut target, I64)?;
/// assert!(target.to_string().contains("v1 = imul v0, v0"));
/// # Ok::<(), sealant::Error>(())
/// ```
#[allow(unused_variables, reason = "the names document the defaults")]
pub trait Backend<D: Dialect> {
    /// The types of the parts that hold a value of type `ty`.
    fn parts(&self, ty: D::Type) -> &[Type];

    /// Emits `op`, and pushes the parts of its results. It may make blocks and variables of its own.
    ///
    /// An op for which [`Dialect::may_throw`] holds throws through [`Site::throw`],
    /// [`Site::throw_if`] or [`Site::call`].
    fn op(
        &mut self,
        at: &mut Site<'_, D>,
        op: &D::Op,
        operands: &[Value],
        results: &mut Vec<Value>,
    ) -> Result<(), String>;

    /// Imports the function `name` for one call, and gives the types that it takes.
    fn callee(
        &mut self,
        at: &mut Site<'_, D>,
        name: &str,
    ) -> Result<(FuncRef, Signature<D::Type>), String> {
        missing("callee")
    }

    /// How this part of a `ty` fills its register as an argument or a result. Code from C or Rust
    /// relies on that.
    ///
    /// By default an integer of fewer than 32 bits is extended with zeros, which is right for
    /// booleans and unsigned numbers. Give `Sext` for a signed one.
    fn extension(&self, ty: D::Type, part: usize) -> ArgumentExtension {
        let part = self.parts(ty)[part];
        if part.is_int() && part.bits() < 32 {
            ArgumentExtension::Uext
        } else {
            ArgumentExtension::None
        }
    }

    /// Whether this part of a `ty` refers to collected memory. It is then in the stack map of each
    /// call that it lives across, and may be moved there. Zero must be a harmless reference.
    fn is_collected(&self, ty: D::Type, part: usize) -> bool {
        false
    }

    /// Pushes the parts that hold `value`, of type `from`, as a `to`.
    ///
    /// This is asked wherever the two differ: on edges, in calls, returns and throws, and after
    /// guards and assertions. By default the parts stay as they are.
    fn convert(
        &mut self,
        at: &mut Site<'_, D>,
        value: &[Value],
        from: D::Type,
        to: D::Type,
        converted: &mut Vec<Value>,
    ) -> Result<(), String> {
        converted.extend(value);
        Ok(())
    }

    /// An integer that is not zero if a branch on `value` takes its first edge. By default this is
    /// the only part.
    fn is_true(
        &mut self,
        at: &mut Site<'_, D>,
        value: &[Value],
        ty: D::Type,
    ) -> Result<Value, String> {
        only_integer(at, value, "is_true")
    }

    /// The signed integer that a switch on `value` looks for. By default this is the only part.
    fn case(
        &mut self,
        at: &mut Site<'_, D>,
        value: &[Value],
        ty: D::Type,
    ) -> Result<Value, String> {
        only_integer(at, value, "case")
    }

    /// An integer that is not zero if `value`, of type `known`, is a `wanted` too. Guards and typed
    /// handlers ask.
    fn has_type(
        &mut self,
        at: &mut Site<'_, D>,
        value: &[Value],
        known: D::Type,
        wanted: D::Type,
    ) -> Result<Value, String> {
        missing("has_type")
    }

    /// Leaves by the side exit `exit`, with values of these `types`: by a return, a tail call, or a
    /// call that does not return. A trap follows whatever does not end the block. With
    /// [`Exceptions::Status`], a return includes the status.
    fn exit(
        &mut self,
        at: &mut Site<'_, D>,
        exit: u32,
        values: &[Value],
        types: &[D::Type],
    ) -> Result<(), String> {
        missing("exit")
    }

    /// How an exception leaves a function. By default it [unwinds](Exceptions::Unwind).
    fn exceptions(&self) -> Exceptions {
        Exceptions::Unwind
    }

    /// Throws `exception` out of the function.
    ///
    /// With [`Exceptions::Unwind`], call your unwinder. With [`Exceptions::Status`], store the
    /// exception for [`caught`](Self::caught); the return follows by itself.
    fn throw(&mut self, at: &mut Site<'_, D>, exception: &[Value]) -> Result<(), String> {
        missing("throw")
    }

    /// Pushes the parts of the exception that a callee threw.
    ///
    /// With [`Exceptions::Unwind`], `payload` is the two words that your unwinder passed, and by
    /// default those are the parts. With [`Exceptions::Status`], it is empty: load what
    /// [`throw`](Self::throw) stored.
    fn caught(
        &mut self,
        at: &mut Site<'_, D>,
        payload: &[Value],
        ty: D::Type,
        exception: &mut Vec<Value>,
    ) -> Result<(), String> {
        let count = self.parts(ty).len();
        if payload.len() < count {
            return missing("caught");
        }
        exception.extend(&payload[..count]);
        Ok(())
    }

    /// Emits what comes before the trap that stands for `unreachable`. By default that is nothing.
    fn unreachable(&mut self, at: &mut Site<'_, D>) -> Result<(), String> {
        Ok(())
    }
}

fn missing<T>(method: &str) -> Result<T, String> {
    Err(format!("it needs `Backend::{method}`"))
}

fn only_integer<D: Dialect>(
    at: &Site<'_, D>,
    value: &[Value],
    method: &str,
) -> Result<Value, String> {
    match *value {
        [part] if at.func.dfg.value_type(part).is_int() => Ok(part),
        _ => missing(method),
    }
}
