//! What native code calls for memory, printing and errors. The rules are `sealant-bril`'s.

use std::io::{self, Stdout};
use std::{process, slice};

use sealant::Span;
use sealant_bril::runtime::{Datum, Machine, Pointer};
use sealant_bril::{Fault, Op, Source, Type};

use crate::unit::parts;

/// The [`parts`] of a datum as native code stores them, and zero if it has no second one.
pub(crate) fn words(datum: Datum) -> [u64; 2] {
    match datum {
        Datum::Undef => [0, 0],
        Datum::Int(int) => [int as u64, 0],
        Datum::Bool(flag) => [flag.into(), 0],
        Datum::Float(float) => [float.to_bits(), 0],
        Datum::Char(c) => [c.into(), 0],
        Datum::Ptr(ptr) => [ptr.offset as u64, ptr.allocation],
    }
}

fn datum(ty: Type, words: &[u64]) -> Datum {
    match ty {
        Type::INT => Datum::Int(words[0] as i64),
        Type::BOOL => Datum::Bool(words[0] != 0),
        Type::FLOAT => Datum::Float(f64::from_bits(words[0])),
        Type::CHAR => Datum::Char(char::from_u32(words[0] as u32).expect("`int2char` checks")),
        _ => Datum::Ptr(Pointer { offset: words[0] as i64, allocation: words[1] }),
    }
}

/// A place where native code calls the runtime.
pub(crate) struct Site {
    pub(crate) request: Request,
    pub(crate) span: Span,
}

pub(crate) enum Request {
    /// Run an op on operands of these types.
    Apply(Op, Vec<Type>),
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
        Self { source, sites, machine: Machine::new(io::stdout()), operands: Vec::new() }
    }

    pub(crate) fn finish(&mut self, result: Result<(), Fault>) -> anyhow::Result<()> {
        self.machine.finish(result).map(drop)
    }

    /// Serves a site's request, and leaves any result in `slot`. A fault ends the process, since
    /// native frames cannot be unwound.
    ///
    /// # Safety
    ///
    /// `slot` must hold the parts of the site's operands, and have room for two words.
    pub(crate) unsafe extern "C" fn serve(&mut self, site: usize, slot: *mut u64) {
        let Site { request, span } = &self.sites[site];
        let outcome = match request {
            Request::Fail(message) => Err(message.clone()),
            Request::Apply(op, types) => {
                let count = types.iter().map(|&ty| parts(ty).len()).sum();
                // SAFETY: the caller has stored the operands.
                let mut rest = unsafe { slice::from_raw_parts(slot, count) };
                self.operands.clear();
                for &ty in types {
                    self.operands.push(datum(ty, rest));
                    rest = &rest[parts(ty).len()..];
                }
                self.machine.apply(op, &self.operands)
            }
        };
        match outcome {
            // SAFETY: the caller has left room.
            Ok(Some(result)) => unsafe { slot.cast::<[u64; 2]>().write(words(result)) },
            Ok(None) => {}
            Err(message) => {
                let result = self.finish(Err(Fault::at(*span, message)));
                process::exit(self.source.report(result).into());
            }
        }
    }
}
