//! Copying, filling and comparing memory: by a call to the C library, or in line if it is small.

use alloc::vec::Vec;
use core::num::NonZeroU8;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I32};
use cranelift_codegen::ir::{
    AbiParam, ExtFuncData, ExternalName, InstBuilder, LibCall, MemFlagsData, Signature, Type, Value,
};
use cranelift_codegen::isa::TargetFrontendConfig;

use super::FunctionBuilder;
use crate::ErrorKind;

/// A range that takes more accesses than this is left to the C library. cranelift-frontend draws
/// the same line, so a program that links without that library there does so here.
const MOST_ACCESSES: u64 = 4;

/// Memory. A size that is a [`Value`] has the pointer's type, and an alignment is in bytes.
#[allow(clippy::too_many_arguments, reason = "the signatures are cranelift-frontend's")]
impl FunctionBuilder<'_> {
    /// Calls `memcpy`, so the two ranges must not overlap.
    #[track_caller]
    pub fn call_memcpy(
        &mut self,
        config: TargetFrontendConfig,
        dest: Value,
        src: Value,
        size: Value,
    ) {
        self.call_library(config, LibCall::Memcpy, [dest, src, size]);
    }

    /// Calls `memmove`, so the two ranges may overlap.
    #[track_caller]
    pub fn call_memmove(
        &mut self,
        config: TargetFrontendConfig,
        dest: Value,
        source: Value,
        size: Value,
    ) {
        self.call_library(config, LibCall::Memmove, [dest, source, size]);
    }

    /// Calls `memset` with `ch`, which is an `i8`.
    #[track_caller]
    pub fn call_memset(
        &mut self,
        config: TargetFrontendConfig,
        buffer: Value,
        ch: Value,
        size: Value,
    ) {
        let ch = self.ins().uextend(I32, ch);
        self.call_library(config, LibCall::Memset, [buffer, ch, size]);
    }

    /// Calls `memcmp`. The result is an `i32`, which is negative if `left` sorts first.
    #[track_caller]
    pub fn call_memcmp(
        &mut self,
        config: TargetFrontendConfig,
        left: Value,
        right: Value,
        size: Value,
    ) -> Value {
        self.call_library(config, LibCall::Memcmp, [left, right, size])
    }

    /// Copies `size` bytes. The ranges may overlap unless `non_overlapping` is true.
    #[track_caller]
    pub fn emit_small_memory_copy(
        &mut self,
        config: TargetFrontendConfig,
        dest: Value,
        src: Value,
        size: u64,
        dest_align: u8,
        src_align: u8,
        non_overlapping: bool,
        flags: MemFlagsData,
    ) {
        let Some((ty, offsets)) = accesses(size) else {
            let size = self.ins().iconst(config.pointer_type(), size as i64);
            let callee = if non_overlapping { LibCall::Memcpy } else { LibCall::Memmove };
            self.call_library(config, callee, [dest, src, size]);
            return;
        };
        // Every load comes before the first store, in case the ranges overlap.
        let (flags, mut loaded) = (aligned(flags, ty, dest_align.min(src_align)), Vec::new());
        for offset in offsets {
            loaded.push((self.ins().load(ty, flags, src, offset), offset));
        }
        for (value, offset) in loaded {
            self.ins().store(flags, value, dest, offset);
        }
    }

    /// Sets `size` bytes to `ch`.
    #[track_caller]
    pub fn emit_small_memset(
        &mut self,
        config: TargetFrontendConfig,
        buffer: Value,
        ch: u8,
        size: u64,
        buffer_align: u8,
        flags: MemFlagsData,
    ) {
        if size == 0 {
            return;
        }
        let Some((ty, offsets)) = accesses(size) else {
            let ch = self.ins().iconst(I8, i64::from(ch));
            let size = self.ins().iconst(config.pointer_type(), size as i64);
            return self.call_memset(config, buffer, ch, size);
        };
        let pattern = u64::from_ne_bytes([ch; 8]) >> (64 - ty.bits());
        let pattern = self.ins().iconst(ty, pattern as i64);
        for offset in offsets {
            self.ins().store(aligned(flags, ty, buffer_align), pattern, buffer, offset);
        }
    }

    /// Compares two ranges of `size` bytes as `memcmp` does, and gives an `i8` that is 1 if
    /// `int_cc` holds. Bytes are unsigned, so a signed condition is an error.
    #[track_caller]
    pub fn emit_small_memory_compare(
        &mut self,
        config: TargetFrontendConfig,
        int_cc: IntCC,
        left: Value,
        right: Value,
        size: u64,
        left_align: NonZeroU8,
        right_align: NonZeroU8,
        flags: MemFlagsData,
    ) -> Value {
        let (on_sign, holds_if_equal) = match int_cc {
            IntCC::Equal => (int_cc, true),
            IntCC::NotEqual => (int_cc, false),
            IntCC::UnsignedLessThan => (IntCC::SignedLessThan, false),
            IntCC::UnsignedLessThanOrEqual => (IntCC::SignedLessThanOrEqual, true),
            IntCC::UnsignedGreaterThan => (IntCC::SignedGreaterThan, false),
            IntCC::UnsignedGreaterThanOrEqual => (IntCC::SignedGreaterThanOrEqual, true),
            _ => {
                let message = format_args!("memory cannot be compared with the signed `{int_cc}`");
                self.fail(ErrorKind::Misuse, message);
                return self.placeholder(I8);
            }
        };
        if size == 0 {
            return self.ins().iconst(I8, i64::from(holds_if_equal));
        }
        // The order of wider integers depends on the order of their bytes, but equality does not.
        let whole = size.try_into().ok().and_then(Type::int_with_byte_size);
        if let Some(ty) = whole.filter(|&ty| ty == I8 || on_sign == int_cc) {
            let left = self.ins().load(ty, aligned(flags, ty, left_align.get()), left, 0);
            let right = self.ins().load(ty, aligned(flags, ty, right_align.get()), right, 0);
            return self.ins().icmp(int_cc, left, right);
        }
        let size = self.ins().iconst(config.pointer_type(), size as i64);
        let sign = self.call_memcmp(config, left, right, size);
        let zero = self.ins().iconst(I32, 0);
        self.ins().icmp(on_sign, sign, zero)
    }

    #[track_caller]
    fn call_library(
        &mut self,
        config: TargetFrontendConfig,
        callee: LibCall,
        args: [Value; 3],
    ) -> Value {
        let pointer = config.pointer_type();
        let second = if callee == LibCall::Memset { I32 } else { pointer };
        let result = if callee == LibCall::Memcmp { I32 } else { pointer };
        let mut signature = Signature::new(config.default_call_conv);
        signature.params.extend([pointer, second, pointer].map(AbiParam::new));
        signature.returns.push(AbiParam::new(result));
        let (name, signature) = (ExternalName::LibCall(callee), self.import_signature(signature));
        let data = ExtFuncData { name, signature, colocated: false, patchable: false };
        let callee = self.import_function(data);
        let call = self.ins().call(callee, &args);
        self.inst_results(call)[0]
    }
}

/// The widest integer of up to 64 bits that divides `size` bytes evenly, and the offset of each
/// one, unless they are too many.
fn accesses(size: u64) -> Option<(Type, impl Iterator<Item = i32>)> {
    let width = 1 << size.trailing_zeros().min(3);
    let ty =
        Type::int_with_byte_size(width).filter(|_| size / u64::from(width) <= MOST_ACCESSES)?;
    Some((ty, (0..size as i32).step_by(width.into())))
}

fn aligned(mut flags: MemFlagsData, ty: Type, alignment: u8) -> MemFlagsData {
    if u32::from(alignment) >= ty.bytes() {
        // This is the one way to set it that all versions of Cranelift have in common.
        flags.set_by_name("aligned").expect("it conflicts with no other flag");
    }
    flags
}
