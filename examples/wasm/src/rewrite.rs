//! Writing a module back: new code, and the other sections as far as they still hold.

use anyhow::{Context, Result};
use wasm_encoder::{CodeSection, CustomSection, RawSection};
use wasmparser::{BinaryReader, CustomSectionReader, FunctionBody, Payload};

use crate::encode::encode;
use crate::module::Module;

impl Module<'_> {
    /// An equivalent module, in which every function body is regenerated from SSA.
    pub fn rewrite(&self) -> Result<Vec<u8>> {
        let code = self.new_code(self.functions().map(|it| encode(&it?)))?;
        Ok(self.with_code(&code))
    }

    /// Like [`rewrite`](Self::rewrite), with small functions inlined into their callers.
    pub fn rewrite_inlined(&self) -> Result<Vec<u8>> {
        let code = self.new_code(self.inlined()?.functions().iter().map(encode))?;
        Ok(self.with_code(&code))
    }

    fn with_code(&self, code: &CodeSection) -> Vec<u8> {
        let mut output = wasm_encoder::Module::new();
        for section in &self.sections {
            match section {
                Payload::CodeSectionStart { .. } => _ = output.section(code),
                Payload::CustomSection(custom) => {
                    if let Some(kept) = keep_custom(custom) {
                        output.section(&kept);
                    }
                }
                _ => {
                    if let Some((id, range)) = section.as_section() {
                        let data = &self.bytes[range.start as usize..range.end as usize];
                        output.section(&RawSection { id, data });
                    }
                }
            }
        }
        output.finish()
    }

    fn new_code(&self, codes: impl Iterator<Item = Result<Vec<u8>>>) -> Result<CodeSection> {
        let mut section = CodeSection::new();
        for (body, code) in self.bodies.iter().zip(codes) {
            let code = code?;
            // The validator also enforces the engines' limits, such as 50,000 locals.
            body.validator()
                .validate(&FunctionBody::new(BinaryReader::new(&code, 0)))
                .with_context(|| {
                    format!("engines would refuse the new function {}", body.index())
                })?;
            section.raw(&code);
        }
        Ok(section)
    }
}

fn keep_custom<'a>(section: &CustomSectionReader<'a>) -> Option<CustomSection<'a>> {
    let name = section.name();
    let data = match name {
        _ if describes_old_code(name) => return None,
        // Engines ignore a malformed name section, so it is no reason to refuse the module.
        "name" => lasting_names(section.data()).ok()?.into(),
        _ => section.data().into(),
    };
    Some(CustomSection { name: name.into(), data })
}

/// DWARF, source maps, the id that pairs a module with these, branch hints and their kin, and the
/// linker's data. Conventions reserve three whole prefixes, and the other names only as they are.
fn describes_old_code(section: &str) -> bool {
    const NAMES: [&str; 4] = ["external_debug_info", "sourceMappingURL", "build_id", "linking"];
    const PREFIXES: [&str; 3] = [".debug_", "metadata.code.", "reloc."];
    NAMES.contains(&section) || PREFIXES.iter().any(|prefix| section.starts_with(prefix))
}

/// A name section without the names of locals and labels, which are numbered anew.
fn lasting_names(section: &[u8]) -> wasmparser::Result<Vec<u8>> {
    const LOCALS: u8 = 2;
    const LABELS: u8 = 3;
    let mut reader = BinaryReader::new(section, 0);
    let mut kept = Vec::new();
    while !reader.eof() {
        let start = reader.current_position();
        let id = reader.read_u8()?;
        reader.read_reader()?;
        if id != LOCALS && id != LABELS {
            kept.extend(&section[start..reader.current_position()]);
        }
    }
    Ok(kept)
}
