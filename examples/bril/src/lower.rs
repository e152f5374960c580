//! Lowers Bril through Sealant's builder.

use sealant::{Builder, ErrorKind, Function, Module, Signature, Unwritten, Value};

use crate::flow::{self, Action, Body};
use crate::{Bril, Fault, Op, Type, ast::Program};

#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub struct Options {
    /// Begin each block with an [`Op::Count`] of its Bril instructions.
    pub count_instrs: bool,
    /// Fold constants and share pure ops while building.
    pub fold: bool,
    /// Keep the locations of the program's variables, the parameters first.
    pub track_variables: bool,
}

/// Checks a program, and gives its SSA form. An `id`, `set` or `get` makes no instruction.
pub fn lower(program: Program, options: Options) -> Result<Module<Bril>, Fault> {
    let mut module = Module::new(Bril);
    for (_, function) in lower_functions(program, options)? {
        module.add(function)?;
    }
    Ok(module)
}

/// Checks a program, and gives its functions as they are before SSA, for another back-end.
pub(crate) fn checked_bodies(program: Program) -> Result<Vec<Body>, Fault> {
    let functions = lower_functions(program, Options::default())?;
    Ok(functions.into_iter().map(|(body, _)| body).collect())
}

fn lower_functions(
    program: Program,
    options: Options,
) -> Result<Vec<(Body, Function<Bril>)>, Fault> {
    let bodies = flow::resolve(&program)?;
    // The syntax takes more memory than the SSA, and need not stay beside it.
    drop(program);
    let signatures: Vec<_> = bodies.iter().map(|body| body.signature.clone()).collect();
    let lower_function = |mut body: Body| {
        // Bril allows a read that may precede any write, so long as it never does. The builder's
        // list of such reads says where the program must check.
        let as_written = Options { fold: false, ..options };
        let strict = build(&body, &signatures, Unwritten::Error, as_written);
        let unset = match &strict {
            Ok(_) => &[],
            Err(error) if error.kind() == ErrorKind::UndefinedRead => error.undefined_reads(),
            Err(error) => return Err(error.clone().into()),
        };
        let function = match body.add_checks(unset, &signatures) || options != as_written {
            true => build(&body, &signatures, Unwritten::Undefined, options),
            false => strict,
        };
        Ok((body, function?))
    };
    bodies.into_iter().map(lower_function).collect()
}

pub(crate) fn build(
    body: &Body,
    signatures: &[Signature<Type>],
    unwritten: Unwritten<Op>,
    options: Options,
) -> Result<Function<Bril>, sealant::Error> {
    let mut b = Builder::new(Bril, &body.signature.name);
    b.set_merges(false);
    b.set_folding(options.fold);
    b.returns(body.signature.returns.iter().copied());
    let mut vars = Vec::new();
    for variable in &body.variables {
        let var = b.var(&variable.name, variable.ty);
        b.set_unwritten(var, unwritten.clone());
        if options.track_variables && variable.is_in_source {
            b.track(var);
        }
        vars.push(var);
    }
    for (position, &ty) in body.signature.params.iter().enumerate() {
        let param = b.param(&body.variables[position].name, ty);
        b.write(vars[position], param);
    }
    let mut blocks = Vec::from_iter(b.current_block());
    for block in &body.blocks[1..] {
        let handle = b.block(&block.name);
        b.seal_after(handle, block.incoming);
        blocks.push(handle);
    }

    for (block, &handle) in body.blocks.iter().zip(&blocks) {
        b.switch_to(handle);
        if options.count_instrs {
            b.emit(Op::Count(block.instr_count), []);
        }
        for statement in &block.statements {
            b.set_span(statement.span);
            let args: Vec<Value> = statement.args.iter().map(|&arg| b.read(vars[arg])).collect();
            let mut result = None;
            match statement.action {
                Action::Op(ref op) => result = b.emit(op.clone(), args).next(),
                Action::Copy => result = Some(args[0]),
                Action::Call(callee) => result = b.call(&signatures[callee], args).next(),
                Action::Jump(target) => b.jump(blocks[target]),
                Action::Branch(yes, no) => b.branch(args[0], blocks[yes], blocks[no]),
                Action::Return => b.ret(args),
                Action::NoResult => b.unreachable(),
            }
            if let Some((dest, result)) = statement.dest.zip(result) {
                b.write(vars[dest], result);
            }
        }
    }
    b.finish()
}
