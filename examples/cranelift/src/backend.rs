//! The route through Sealant's IR. The library does blocks, phis and calls.

use cranelift_codegen::ir::{self, FuncRef, Value};
use sealant::cranelift::{Backend, Site};
use sealant::{Signature, Span};
use sealant_bril::{Bril, Op, Type, runtime::NO_RESULT};

use crate::unit::{Unit, parts};

impl Backend<Bril> for Unit<'_> {
    fn parts(&self, ty: Type) -> &[ir::Type] {
        parts(ty)
    }

    fn op(
        &mut self,
        at: &mut Site<Bril>,
        op: &Op,
        operands: &[Value],
        results: &mut Vec<Value>,
    ) -> Result<(), String> {
        let (function, span) = (at.source(), span(at));
        let types = function.operands(at.inst()).iter();
        let types = types.map(|&operand| function.ty(operand)).collect();
        results.extend(self.emit(at, op, operands, types, span));
        Ok(())
    }

    fn callee(
        &mut self,
        at: &mut Site<Bril>,
        name: &str,
    ) -> Result<(FuncRef, Signature<Type>), String> {
        let (callee, span) = (self.positions[name], span(at));
        let imported = self.prepare_call(at, callee, span);
        Ok((imported, self.bodies[callee].signature.clone()))
    }

    fn unreachable(&mut self, at: &mut Site<Bril>) -> Result<(), String> {
        let span = span(at);
        self.fail(at, NO_RESULT, span);
        Ok(())
    }
}

fn span(at: &Site<Bril>) -> Span {
    let span = at.source().inst_span(at.inst());
    span.expect("every Bril instruction has a span")
}
