//! How a function's arguments, results and exceptions cross a native call.

use cranelift_codegen::ir::{self, AbiParam, types};
use cranelift_codegen::isa::CallConv;

use super::Backend;
use crate::{Dialect, Signature};

/// The type of the result that says whether a function has thrown.
pub(super) const STATUS: ir::Type = types::I8;

/// How an exception leaves a native function. [`Backend::exceptions`] chooses.
///
/// Handlers, typed catches and `finally` work alike both ways. The
/// [manual](crate::manual::cranelift#exceptions) has an example.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Exceptions {
    /// [`Backend::throw`] calls your unwinder, which resumes at a `try_call` with two words for
    /// [`Backend::caught`]. A call that does not throw tests nothing.
    Unwind,
    /// Each function has one more result, an `i8` that is 1 if it has thrown and otherwise 0, and
    /// each call tests it. [`Backend::throw`] stores the exception where [`Backend::caught`] loads
    /// it. This needs no unwinder, and works on every target.
    Status,
}

/// The Cranelift signature that passes the [parts](Backend::parts) of each parameter and result,
/// each with its [extension](Backend::extension). With [`Exceptions::Status`], the status is the
/// last result; remove it for a function that never throws.
///
/// You may add a parameter with the purpose [`VMContext`](ir::ArgumentPurpose::VMContext). Calls
/// then pass the caller's on, and [`Site::context`](super::Site::context) gives it.
pub fn signature<D: Dialect>(
    backend: &impl Backend<D>,
    of: &Signature<D::Type>,
    call_conv: CallConv,
) -> ir::Signature {
    let mut signature = ir::Signature::new(call_conv);
    let lists = [(&of.params, &mut signature.params), (&of.returns, &mut signature.returns)];
    for (types, list) in lists {
        for &ty in types {
            list.extend(backend.parts(ty).iter().enumerate().map(|(position, &part)| AbiParam {
                extension: backend.extension(ty, position),
                ..AbiParam::new(part)
            }));
        }
    }
    if backend.exceptions() == Exceptions::Status {
        signature.returns.push(AbiParam::new(STATUS).uext());
    }
    signature
}

/// Whether `signature` returns a status after `count` ordinary parts.
pub(super) fn has_status_after(signature: &ir::Signature, count: usize) -> bool {
    matches!(signature.returns.get(count..), Some([status]) if status.value_type == STATUS)
}
