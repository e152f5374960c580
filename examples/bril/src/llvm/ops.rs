//! Bril's ops as LLVM's instructions. Those that can fail or print call `runtime.ll`.

use sealant::{Inst, Value};

use super::{function::Writer, native};
use crate::{Literal, Op, Opcode, Opcode::*, typed};

impl Writer<'_, '_> {
    pub(super) fn op(&mut self, inst: Inst, op: &Op) -> Vec<String> {
        let function = self.function;
        let operands = function.operands(inst);
        let all = self.list(operands);
        let (first, rest) = all.split_once(", ").unwrap_or((&all, ""));
        let mut message = |cause: &str| self.unit.message(function.inst_span(inst), cause);
        vec![match *op {
            Op::Const(literal) => format!("freeze {} {}", native(literal.ty()), constant(literal)),
            Op::Check(ref check) => {
                let message = message(&typed::failure(check));
                format!("call void @rt.require({all}, {message})")
            }
            Op::Count(_) => return Vec::new(),
            Op::Typed(Undef, ty) => format!("freeze {} zeroinitializer", native(ty)),
            Op::Typed(Alloc, _) => format!("call ptr @rt.alloc({all}, {})", message("")),
            Op::Typed(Load, ty) => format!("load {}, {all}", native(ty)),
            Op::Plain(opcode) | Op::Typed(opcode, _) => match opcode {
                Print => return self.print(operands),
                Store => format!("store {rest}, {first}"),
                Free => format!("call void @free({all})"),
                // Every cell has eight bytes.
                PtrAdd => format!("getelementptr i64, {all}"),
                Div => format!("call i64 @rt.div({all}, {})", message("division by zero")),
                IntToChar => format!("call i32 @rt.int2char({all}, {})", message("")),
                CharToInt => format!("zext {all} to i64"),
                FloatToBits => format!("bitcast {all} to i64"),
                BitsToFloat => format!("bitcast {all} to double"),
                Not => format!("xor {all}, true"),
                _ => format!("{} {first}, {}", binary(opcode), self.name(operands[1])),
            },
        }]
    }

    fn print(&self, values: &[Value]) -> Vec<String> {
        let mut lines = Vec::new();
        for &value in values {
            let ty = self.function.ty(value);
            let kind = ty.pointee().map_or(ty.to_string(), |_| "ptr".into());
            let value = self.list(&[value]);
            lines.push(format!("call void @rt.print.{kind}({value})"));
            lines.push("call i32 @putchar(i32 32)".into());
        }
        lines.pop();
        lines.push("call i32 @putchar(i32 10)".into());
        lines
    }
}

fn constant(literal: Literal) -> String {
    match literal {
        Literal::Int(_) | Literal::Bool(_) => literal.to_string(),
        Literal::Float(bits) => format!("0x{bits:016X}"),
        Literal::Char(c) => u32::from(c).to_string(),
        Literal::Null(_) => "null".into(),
    }
}

fn binary(opcode: Opcode) -> String {
    match opcode {
        Add | Sub | Mul | And | Or | Fadd | Fsub | Fmul | Fdiv => return opcode.to_string(),
        Eq | Ceq => "icmp eq",
        Lt | Clt => "icmp slt",
        Gt | Cgt => "icmp sgt",
        Le | Cle => "icmp sle",
        Ge | Cge => "icmp sge",
        Feq => "fcmp oeq",
        Flt => "fcmp olt",
        Fgt => "fcmp ogt",
        Fle => "fcmp ole",
        Fge => "fcmp oge",
        _ => unreachable!("`{opcode}` does not take two operands"),
    }
    .into()
}
