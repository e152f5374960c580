//! Reading a module: its sections, its signatures and its function bodies.

use std::borrow::Cow;

use anyhow::{Error, Result, ensure};
use sealant::Signature;
use wasmparser::types::CoreTypeId;
use wasmparser::{
    BlockType, FuncToValidate, FuncValidator, FunctionBody, Parser, Payload, ValidPayload,
    Validator, ValidatorResources, WasmFeatures,
};

use crate::dialect::{Type, Wasm};

const FEATURES: WasmFeatures = WasmFeatures::WASM2;

/// A valid WebAssembly 2.0 module.
pub struct Module<'a> {
    pub(crate) bytes: &'a [u8],
    pub(crate) sections: Vec<Payload<'a>>,
    pub(crate) types: Vec<Signature<Type>>,
    /// Every function by index, imported ones included. A function's name is its index.
    pub(crate) signatures: Vec<Signature<Type>>,
    pub(crate) bodies: Vec<Body<'a>>,
}

/// The code of a function that the module defines.
pub(crate) struct Body<'a> {
    pub(crate) code: FunctionBody<'a>,
    context: FuncToValidate<ValidatorResources>,
}

impl<'a> Module<'a> {
    /// Reads and validates a module in the binary format.
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        ensure!(bytes.starts_with(b"\0asm"), "not a WebAssembly module in the binary format");
        Self::read(bytes).map_err(|error| explain(bytes, error))
    }

    pub(crate) fn dialect(&self) -> Wasm<'_> {
        Wasm { types: &self.types }
    }

    /// The parameters and results of a `block`, `loop` or `if`.
    pub(crate) fn block_type(&self, ty: BlockType) -> (&[Type], Cow<'_, [Type]>) {
        match ty {
            BlockType::Empty => (&[], Cow::Borrowed(&[])),
            BlockType::Type(result) => (&[], vec![result.into()].into()),
            BlockType::FuncType(index) => {
                let Signature { params, returns, .. } = &self.types[index as usize];
                (params, returns.into())
            }
        }
    }

    fn read(bytes: &'a [u8]) -> Result<Self> {
        let (mut sections, mut bodies) = (Vec::new(), Vec::new());
        let (mut types, mut signatures) = (Vec::new(), Vec::new());
        let mut validator = Validator::new_with_features(FEATURES);
        let mut parser = Parser::new(0);
        parser.set_features(FEATURES);

        for payload in parser.parse_all(bytes) {
            let payload = payload?;
            match validator.payload(&payload)? {
                ValidPayload::Func(context, code) => {
                    let body = Body { code, context };
                    body.validator().validate(&body.code)?;
                    bodies.push(body);
                }
                ValidPayload::End(all) => {
                    let all = all.as_ref();
                    let signature = |index, id: CoreTypeId| signature(index, all[id].unwrap_func());
                    types.extend(
                        (0..all.core_type_count_in_module())
                            .map(|index| signature(index, all.core_type_at_in_module(index))),
                    );
                    signatures.extend(
                        (0..all.function_count())
                            .map(|index| signature(index, all.core_function_at(index))),
                    );
                }
                _ => sections.push(payload),
            }
        }
        Ok(Self { bytes, sections, types, signatures, bodies })
    }
}

impl Body<'_> {
    /// The function's index in its module.
    pub(crate) fn index(&self) -> usize {
        self.context.index as usize
    }

    /// A validator at the start of the function.
    pub(crate) fn validator(&self) -> FuncValidator<&ValidatorResources> {
        let FuncToValidate { ref resources, index, ty, features } = self.context;
        FuncToValidate { resources, index, ty, features }.into_validator(Default::default())
    }
}

fn signature(index: u32, ty: &wasmparser::FuncType) -> Signature<Type> {
    let [params, returns] =
        [ty.params(), ty.results()].map(|list| list.iter().map(|&ty| ty.into()));
    Signature::new(&index.to_string(), params, returns)
}

/// Tells a broken module from one that is too new, and names the proposals that the latter needs.
fn explain(bytes: &[u8], error: Error) -> Error {
    let is_valid = |features| Validator::new_with_features(features).validate_all(bytes).is_ok();
    let mut needed = WasmFeatures::all();
    if !is_valid(needed) {
        return error.context("invalid module");
    }
    let mut names = Vec::new();
    for (name, proposal) in needed.difference(FEATURES).iter_names() {
        if is_valid(needed - proposal) {
            needed -= proposal;
        } else {
            names.push(name.to_lowercase().replace('_', "-"));
        }
    }
    error.context(format!("needs a proposal newer than WebAssembly 2.0 ({})", names.join(", ")))
}
