//! Short ways to the function's own tables.

use cranelift_codegen::ir::{
    DynamicStackSlot, DynamicStackSlotData, ExtFuncData, FuncRef, GlobalValue, GlobalValueData,
    JumpTable, JumpTableData, SigRef, Signature, StackSlot, StackSlotData,
};

use super::FunctionBuilder;

/// What instructions refer to. Each call does the same as the one on [`func`](Self::func).
impl FunctionBuilder<'_> {
    /// Adds the table for one `br_table`.
    pub fn create_jump_table(&mut self, data: JumpTableData) -> JumpTable {
        self.func.create_jump_table(data)
    }

    /// Adds a stack slot of a fixed size.
    pub fn create_sized_stack_slot(&mut self, data: StackSlotData) -> StackSlot {
        self.func.create_sized_stack_slot(data)
    }

    /// Adds a stack slot for a dynamic vector.
    pub fn create_dynamic_stack_slot(&mut self, data: DynamicStackSlotData) -> DynamicStackSlot {
        self.func.create_dynamic_stack_slot(data)
    }

    /// Adds a global value.
    pub fn create_global_value(&mut self, data: GlobalValueData) -> GlobalValue {
        self.func.create_global_value(data)
    }

    /// Adds a signature, for an indirect call or an imported function.
    pub fn import_signature(&mut self, signature: Signature) -> SigRef {
        self.func.import_signature(signature)
    }

    /// Adds a function that this one may call.
    pub fn import_function(&mut self, data: ExtFuncData) -> FuncRef {
        self.func.import_function(data)
    }

    /// A signature that has been imported.
    pub fn signature(&self, sigref: SigRef) -> Option<&Signature> {
        self.func.dfg.signatures.get(sigref)
    }
}
