//! What native code calls for memory, printing and errors. The rules are `sealant-bril`'s.

use std::io::{self, Stdout};
use std::{process, slice};

use sealant::Span;
use sealant_bril::runtime::{Datum, Machine, Pointer};
use sealant_bril::{Fault, Op, Source, Type};

/// What kind of datum a variable holds. An unwritten variable's zero means unset.
#[derive(Clone, Copy)]
#[repr(u64)]
pub(crate) enum Tag {
    #[expect(dead_code, reason = "only native code makes it")]
    Unset = 0,
    Undef,
    Int,
    Bool,
    Float,
    Char,
    Ptr,
}

impl Tag {
    /// The tag of every defined value of type `ty`, if they share one.
    pub(crate) fn of(ty: Type) -> Option<Self> {
        match ty {
            Type::ANY => None,
            Type::INT => Some(Self::Int),
            Type::BOOL => Some(Self::Bool),
            Type::FLOAT => Some(Self::Float),
            Type::CHAR => Some(Self::Char),
            _ => Some(Self::Ptr),
        }
    }
}

/// A datum as native code stores it.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Words {
    tag: Tag,
    /// A number, a character or a pointer's offset.
    bits: u64,
    allocation: u64,
}

impl Words {
    fn decode(&self) -> Option<Datum> {
        let Self {
            tag,
            bits,
            allocation,
        } = *self;
        Some(match tag {
            Tag::Unset => return None,
            Tag::Undef => Datum::Undef,
            Tag::Int => Datum::Int(bits as i64),
            Tag::Bool => Datum::Bool(bits != 0),
            Tag::Float => Datum::Float(f64::from_bits(bits)),
            Tag::Char => Datum::Char(char::from_u32(bits as u32)?),
            Tag::Ptr => Datum::Ptr(Pointer {
                allocation,
                offset: bits as i64,
            }),
        })
    }

    pub(crate) fn encode(datum: Datum) -> Self {
        let (tag, bits, allocation) = match datum {
            Datum::Undef => (Tag::Undef, 0, 0),
            Datum::Int(int) => (Tag::Int, int as u64, 0),
            Datum::Bool(flag) => (Tag::Bool, flag.into(), 0),
            Datum::Float(float) => (Tag::Float, float.to_bits(), 0),
            Datum::Char(c) => (Tag::Char, c.into(), 0),
            Datum::Ptr(ptr) => (Tag::Ptr, ptr.offset as u64, ptr.allocation),
        };
        Self {
            tag,
            bits,
            allocation,
        }
    }

    pub(crate) fn to_array(self) -> [u64; 3] {
        [self.tag as u64, self.bits, self.allocation]
    }
}

/// A place where native code calls the runtime.
pub(crate) struct Site {
    pub(crate) request: Request,
    pub(crate) span: Span,
}

pub(crate) enum Request {
    /// Run an op on this many operands.
    Apply(Op, usize),
    Fail(String),
}

pub(crate) struct Runtime<'a> {
    source: &'a Source,
    sites: Vec<Site>,
    machine: Machine<Stdout>,
    operands: Vec<Datum>,
}

impl<'a> Runtime<'a> {
    pub(crate) fn new(source: &'a Source, sites: Vec<Site>) -> Self {
        Self {
            source,
            sites,
            machine: Machine::new(io::stdout()),
            operands: Vec::new(),
        }
    }

    pub(crate) fn finish(&mut self, result: Result<(), Fault>) -> anyhow::Result<()> {
        self.machine.finish(result).map(drop)
    }

    /// Serves a site's request, and leaves any result in `words`. A fault ends the process, since
    /// native frames cannot be unwound.
    ///
    /// # Safety
    ///
    /// `words` must hold the site's operands, and have room for one result.
    pub(crate) unsafe extern "C" fn serve(&mut self, site: usize, words: *mut Words) {
        let Site { request, span } = &self.sites[site];
        let outcome = match request {
            Request::Fail(message) => Err(message.clone()),
            Request::Apply(op, count) => {
                // SAFETY: the caller has stored the operands.
                let operands = unsafe { slice::from_raw_parts(words, *count) };
                // Only a check can have an unset operand, and takes a missing one to mean that.
                self.operands.clear();
                self.operands
                    .extend(operands.iter().filter_map(Words::decode));
                self.machine.apply(op, &self.operands)
            }
        };
        match outcome {
            // SAFETY: the caller has left room.
            Ok(Some(result)) => unsafe { words.write(Words::encode(result)) },
            Ok(None) => {}
            Err(message) => {
                let result = self.finish(Err(Fault::at(*span, message)));
                process::exit(self.source.report(result).into());
            }
        }
    }
}
