//! Bril's opcodes and their names.

use std::{fmt, str::FromStr};

macro_rules! opcodes {
    ($($variant:ident $name:literal)*) => {
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
        pub enum Opcode { $($variant),* }

        impl FromStr for Opcode {
            type Err = String;
            fn from_str(name: &str) -> Result<Self, String> {
                match name {
                    $($name => Ok(Self::$variant),)*
                    _ => Err(format!("there is no operation `{name}`")),
                }
            }
        }

        impl fmt::Display for Opcode {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(match self { $(Self::$variant => $name),* })
            }
        }
    };
}

opcodes! {
    Const "const"  Id "id"  Nop "nop"  Print "print"
    Jmp "jmp"  Br "br"  Ret "ret"  Call "call"
    Add "add"  Sub "sub"  Mul "mul"  Div "div"
    Eq "eq"  Lt "lt"  Gt "gt"  Le "le"  Ge "ge"
    Not "not"  And "and"  Or "or"
    Fadd "fadd"  Fsub "fsub"  Fmul "fmul"  Fdiv "fdiv"
    Feq "feq"  Flt "flt"  Fgt "fgt"  Fle "fle"  Fge "fge"
    Ceq "ceq"  Clt "clt"  Cgt "cgt"  Cle "cle"  Cge "cge"
    CharToInt "char2int"  IntToChar "int2char"  FloatToBits "float2bits"  BitsToFloat "bits2float"
    Alloc "alloc"  Free "free"  Load "load"  Store "store"  PtrAdd "ptradd"
    Set "set"  Get "get"  Undef "undef"
}
