//! A program on cranelift-frontend's API alone, for check-cranelift-versions. Its sum is never set to
//! zero, so it also shows that the stand-in allows that.

use cranelift_codegen::ir::{AbiParam, InstBuilder, types::I64};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{Module, default_libcall_names};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut jit = JITModule::new(JITBuilder::new(default_libcall_names())?);
    let (mut context, mut memory) = (jit.make_context(), FunctionBuilderContext::new());
    context.func.signature.params.push(AbiParam::new(I64));
    context.func.signature.returns.push(AbiParam::new(I64));

    // do { sum += n; n -= 1 } while n != 0; return sum
    let mut b = FunctionBuilder::new(&mut context.func, &mut memory);
    let [entry, body, exit] = [(); 3].map(|()| b.create_block());
    let [n, sum] = [(); 2].map(|()| b.declare_var(I64));
    b.append_block_params_for_function_params(entry);
    b.switch_to_block(entry);
    b.def_var(n, b.block_params(entry)[0]);
    b.ins().jump(body, &[]);
    b.switch_to_block(body);
    let (count, total, one) = (b.use_var(n), b.use_var(sum), b.ins().iconst(I64, 1));
    let (total, count) = (b.ins().iadd(total, count), b.ins().isub(count, one));
    b.def_var(sum, total);
    b.def_var(n, count);
    b.ins().brif(count, body, &[], exit, &[]);
    b.switch_to_block(exit);
    b.ins().return_(&[total]);
    b.seal_all_blocks();
    b.finalize(jit.target_config());

    let id = jit.declare_anonymous_function(&context.func.signature)?;
    jit.define_function(id, &mut context)?;
    jit.finalize_definitions()?;
    let code = jit.get_finalized_function(id);
    // SAFETY: the function has this signature, and the module outlives the call.
    let triangle = unsafe { std::mem::transmute::<*const u8, extern "C" fn(i64) -> i64>(code) };
    println!("triangle(100) = {}", triangle(100));
    Ok(())
}
