//! The smallest user crate, once for each library.
//!
//! A program has any number of functions, each with [`CALLS_IN_FUNCTION`] builder calls. Its `main`
//! runs one of them, chosen at run time so that all stay in the binary, and prints the result.

use std::fmt::Write;

/// Two reads, three ops and a write.
pub(super) const CALLS_IN_FUNCTION: u32 = 6;

/// One library's text for a crate. The lower-case words in braces are filled in.
pub(super) struct Template {
    pub(super) library: &'static str,
    pub(super) dependencies: &'static str,
    prelude: &'static str,
    function: &'static str,
    main: &'static str,
}

pub(super) const SEALANT: Template = Template {
    library: "sealant",
    dependencies: "sealant = { path = {checkout} }",
    prelude: "use sealant::{*, basic::*};
type B = Builder<Basic>;
type V = Var;",
    function: "
    let (x, y) = (b.read(v[0]), b.read(v[1]));
    let k = b.op(Op::Int({constant}), []);
    let x = b.op(Op::Add, [x, k]);
    let x = b.op(Op::Mul, [x, y]);
    b.write(v[0], x);",
    main: r#"
    let mut b = Builder::new(Basic, "f");
    let p = b.param("p", Type::Int);
    let v = [b.var("x", Type::Int), b.var("y", Type::Int)];
    b.write(v[0], p);
    b.write(v[1], p);
    ALL[std::env::args().count() % ALL.len()](&mut b, v);
    b.ret([]);
    println!("{}", b.finish().unwrap());"#,
};

pub(super) const CRANELIFT_FRONTEND: Template = Template {
    library: "cranelift-frontend",
    dependencies: r#"cranelift-codegen = "0.135"
cranelift-frontend = "0.135"
target-lexicon = "0.13""#,
    prelude: "use cranelift_frontend::*;
use cranelift_codegen::ir::{*, types::I64};
type B<'a> = FunctionBuilder<'a>;
type V = Variable;",
    function: "
    let (x, y) = (b.use_var(v[0]), b.use_var(v[1]));
    let k = b.ins().iconst(I64, {constant});
    let x = b.ins().iadd(x, k);
    let x = b.ins().imul(x, y);
    b.def_var(v[0], x);",
    main: r#"
    let (mut f, mut c) = (Function::new(), FunctionBuilderContext::new());
    let mut b = FunctionBuilder::new(&mut f, &mut c);
    let e = b.create_block();
    b.switch_to_block(e);
    b.seal_block(e);
    let p = b.append_block_param(e, I64);
    let v = [b.declare_var(I64), b.declare_var(I64)];
    b.def_var(v[0], p);
    b.def_var(v[1], p);
    ALL[std::env::args().count() % ALL.len()](&mut b, v);
    b.ins().return_(&[]);
    b.finalize(cranelift_codegen::isa::TargetFrontendConfig {
        default_call_conv: cranelift_codegen::isa::CallConv::Fast,
        pointer_width: target_lexicon::PointerWidth::U64,
        page_size_align_log2: 12,
    });
    println!("{f}");"#,
};

impl Template {
    /// The program with this many functions. Each `edit` after 0 changes the first one's constant.
    pub(super) fn program(&self, functions: u32, edit: u32) -> String {
        let (mut text, mut names) = (format!("{}\n", self.prelude), String::new());
        for number in 0..functions {
            let constant = if number == 0 { edit * functions } else { number };
            let body = self.function.replace("{constant}", &constant.to_string());
            _ = writeln!(text, "#[inline(never)]\nfn f{number}(b: &mut B, v: [V; 2]) {{{body}\n}}");
            _ = write!(names, "f{number}, ");
        }
        _ = writeln!(text, "static ALL: [fn(&mut B, [V; 2]); {functions}] = [{names}];");
        text + &format!("fn main() {{{}\n}}\n", self.main)
    }
}
