//! The callees that one Cranelift function has imported.

use cranelift_codegen::ir::{
    self, ExtFuncData, ExternalName, FuncRef, Function, SigRef, UserExternalName,
};
use cranelift_codegen::isa::CallConv;
use sealant::Signature;

use super::instructions::abi;
use crate::inputs::wasm::{CalleeId, Type};

/// Imports each callee into a function only once, as a careful front-end does.
#[derive(Default)]
pub(in crate::engines::typed) struct Imports {
    callees: &'static [Signature<Type>],
    imported: Vec<Option<(SigRef, FuncRef)>>,
    /// The entries of `imported` that the next function must clear.
    used: Vec<CalleeId>,
}

impl Imports {
    pub(super) fn begin_function(&mut self, callees: &'static [Signature<Type>]) {
        self.used.drain(..).for_each(|id| self.imported[id as usize] = None);
        self.imported.resize(callees.len(), None);
        self.callees = callees;
    }

    pub(super) fn get(&mut self, function: &mut Function, id: CalleeId) -> (SigRef, FuncRef) {
        *self.imported[id as usize].get_or_insert_with(|| {
            self.used.push(id);
            let callee = &self.callees[id as usize];
            let signature = function.import_signature(ir::Signature {
                params: abi(&callee.params).collect(),
                returns: abi(&callee.returns).collect(),
                call_conv: CallConv::Fast,
            });
            let name = function.declare_imported_user_function(UserExternalName::new(0, id));
            let name = ExternalName::user(name);
            let data = ExtFuncData { name, signature, colocated: true, patchable: false };
            (signature, function.import_function(data))
        })
    }
}
