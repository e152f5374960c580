//! The metadata from which LLVM makes DWARF.

use std::{collections::HashSet, env, fmt};

use anyhow::Context;
use sealant::entity::EntityRef;
use sealant::{Declaration, Function, Inst, Kind, SourceVar, Use, Value};

use super::quoted;
use crate::{Bril, Op, Opcode::Undef, Type};

/// Numbered nodes. The file is `!0`, and the compile unit is `!1`.
pub(super) struct DebugInfo {
    nodes: Vec<String>,
}

#[derive(Clone, Copy)]
pub(super) struct Node(usize);

impl DebugInfo {
    pub(super) fn new(file: &str) -> anyhow::Result<Self> {
        let folder = env::current_dir().map_err(|error| anyhow::anyhow!("{error}"));
        let folder = folder.context("cannot find the current folder")?;
        let (file, folder) = (quoted(file), quoted(&folder.to_string_lossy()));
        let unit = "language: DW_LANG_C99, file: !0, emissionKind: FullDebug";
        let nodes = vec![
            format!("!DIFile(filename: {file}, directory: {folder})"),
            format!("distinct !DICompileUnit({unit}, producer: \"sealant-bril\")"),
            "!{i32 2, !\"Debug Info Version\", i32 3}".into(),
        ];
        Ok(Self { nodes })
    }

    /// The function's own node, and those of its source variables.
    pub(super) fn function(&mut self, function: &Function<Bril>, line: usize) -> (Node, Vec<Node>) {
        let signature = function.signature();
        let scope = Node(self.nodes.len() + function.source_vars().len());
        let describe = |var: SourceVar| {
            let Declaration { name, ty: of, .. } = function.declaration(var);
            // The parameters come first. LLVM has 16 bits for a position, and takes 0 for none.
            let position = Some(var.index() + 1).filter(|&it| it <= signature.params.len());
            let position = position.and_then(|it| u16::try_from(it).ok()).unwrap_or(0);
            let (name, ty) = (quoted(name), ty(of));
            self.add(format!(
                "!DILocalVariable(name: {name}, arg: {position}, scope: {scope}, file: !0, type: {ty})"
            ))
        };
        let variables: Vec<_> = function.source_vars().map(describe).collect();
        // These are described even if they never have a location.
        let retained: Vec<_> = variables.iter().map(Node::to_string).collect();

        let result = signature.returns.first().map_or("null".into(), |&it| ty(it));
        let params = signature.params.iter().map(|&it| ty(it));
        let types: Vec<_> = [result].into_iter().chain(params).collect();
        let (name, types, retained) =
            (quoted(&signature.name), types.join(", "), retained.join(", "));
        self.add(format!(
            "distinct !DISubprogram(name: {name}, file: !0, line: {line}, scopeLine: {line}, \
             type: !DISubroutineType(types: !{{{types}}}), spFlags: DISPFlagDefinition, unit: !1, \
             retainedNodes: !{{{retained}}})"
        ));
        (scope, variables)
    }

    pub(super) fn location(&mut self, scope: Node, (line, column): (usize, usize)) -> Node {
        // LLVM has 16 bits for a column, and takes 0 for none.
        let column = u16::try_from(column).unwrap_or(0);
        self.add(format!("!DILocation(line: {line}, column: {column}, scope: {scope})"))
    }

    fn add(&mut self, node: String) -> Node {
        self.nodes.push(node);
        Node(self.nodes.len() - 1)
    }
}

/// The results of Bril's `undef`, and the phis that they flow into. LLVM gets zeros for them, which
/// a debugger must not show.
pub(super) fn undefined_values(function: &Function<Bril>) -> HashSet<Value> {
    let insts = function.blocks().flat_map(|block| function.insts(block));
    let is_undef = |&inst: &Inst| matches!(function.kind(inst), Kind::Op(Op::Typed(Undef, _)));
    let mut pending = Vec::from_iter(insts.filter(is_undef).flat_map(|it| function.results(it)));
    let (uses, mut undefined) = (function.uses(), HashSet::new());
    while let Some(value) = pending.pop() {
        if undefined.insert(value) {
            pending.extend(uses.of(value).iter().filter_map(|&place| match place {
                Use::Argument(edge, at) => Some(function.params(function.target(edge))[at]),
                Use::Operand(..) => None,
            }));
        }
    }
    undefined
}

fn ty(of: Type) -> String {
    let (size, encoding) = match of {
        Type::INT => (64, "signed"),
        Type::BOOL => (8, "boolean"),
        Type::FLOAT => (64, "float"),
        Type::CHAR => (32, "UTF"),
        _ => return "!DIDerivedType(tag: DW_TAG_pointer_type, baseType: null, size: 64)".into(),
    };
    format!("!DIBasicType(name: \"{of}\", size: {size}, encoding: DW_ATE_{encoding})")
}

impl fmt::Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "!{}", self.0)
    }
}

impl fmt::Display for DebugInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "!llvm.dbg.cu = !{{!1}}\n!llvm.module.flags = !{{!2}}")?;
        let mut nodes = self.nodes.iter().enumerate();
        nodes.try_for_each(|(number, node)| writeln!(f, "!{number} = {node}"))
    }
}
