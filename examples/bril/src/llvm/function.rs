//! One function's blocks, phis, calls and terminators.
//!
//! No op adds a block, so a phi's predecessors are just those that [`PhiNodes`] names.

use std::collections::{BTreeMap, HashSet};
use std::fmt::{self, Write};

use sealant::analysis::Locations;
use sealant::emit::{Node, PhiNodes};
use sealant::entity::EntityRef;
use sealant::{Block, Definition, Function, Inst, Kind, Value};

use super::{Unit, debug, native, returned};
use crate::{Bril, runtime::NO_RESULT};

pub(super) fn write(unit: &mut Unit, function: &Function<Bril>) -> anyhow::Result<()> {
    let insts = function.blocks().flat_map(|block| function.insts(block));
    let first = insts.filter_map(|inst| offset(function, inst)).min();
    let line = unit.lines.locate(first.unwrap_or(0)).0;
    let (scope, variables) = unit.debug.function(function, line);
    let mut writer = Writer {
        scope,
        variables,
        locations: function.locations(),
        undefined: debug::undefined_values(function),
        unit,
        function,
        phis: PhiNodes::new(function)?,
    };
    let result = returned(function.return_types());
    let params = writer.list(function.params(function.entry()));
    let symbol = &writer.unit.symbols[function.name()];
    let header = format!("define internal {result} {symbol}({params}) uwtable !dbg {scope}");
    writeln!(writer.unit.code, "{header} {{")?;
    for node in writer.phis.nodes().to_vec() {
        writeln!(writer.unit.code, "{}:", label(node))?;
        match node {
            Node::Block(block) => writer.block(block)?,
            Node::Edge(edge) => {
                let target = label(Node::Block(function.target(edge)));
                writeln!(writer.unit.code, "  br label %{target}")?;
            }
        }
    }
    Ok(writeln!(writer.unit.code, "}}\n")?)
}

/// Where `inst` is in the source. What stands for no Bril instruction has an empty span.
fn offset(function: &Function<Bril>, inst: Inst) -> Option<u32> {
    let span = function.inst_span(inst)?;
    (span.start < span.end).then_some(span.start)
}

fn label(node: Node) -> String {
    match node {
        Node::Block(block) => format!("b{}", block.index()),
        Node::Edge(edge) => format!("e{}", edge.index()),
    }
}

pub(super) struct Writer<'a, 's> {
    pub(super) unit: &'a mut Unit<'s>,
    pub(super) function: &'a Function<Bril>,
    phis: PhiNodes<'a, Bril>,
    scope: debug::Node,
    /// For each source variable.
    variables: Vec<debug::Node>,
    locations: Locations<'a, Bril>,
    undefined: HashSet<Value>,
}

impl Writer<'_, '_> {
    fn block(&mut self, block: Block) -> fmt::Result {
        let function = self.function;
        let is_entry = block == function.entry();
        for &phi in function.params(block).iter().filter(|_| !is_entry) {
            let input = |(node, value)| format!("[{}, %{}]", self.name(value), label(node));
            let inputs: Vec<_> = self.phis.inputs(phi).map(input).collect();
            let (name, ty) = (self.name(phi), native(function.ty(phi)));
            writeln!(self.unit.code, "  {name} = phi {ty} {}", inputs.join(", "))?;
        }
        for var in function.source_vars().filter(|_| is_entry) {
            let ty = native(function.declaration(var).ty);
            writeln!(self.unit.code, "  %{var} = alloca {ty}")?;
        }
        let sources = function.predecessors(block);
        let mut before: Vec<_> = sources.map(|it| function.terminator(it)).collect();
        before.extend(is_entry.then_some(None));
        for inst in function.insts(block) {
            let place = offset(function, inst).map_or((0, 0), |at| self.unit.lines.locate(at));
            let location = self.unit.debug.location(self.scope, place);
            self.describe_variables(&before, inst, location)?;
            before = vec![Some(inst)];
            let mut lines = self.inst(inst);
            if let Some((result, last)) = function.results(inst).next().zip(lines.last_mut()) {
                last.insert_str(0, &format!("{} = ", self.name(result)));
            }
            for line in lines {
                writeln!(self.unit.code, "  {line}, !dbg {location}")?;
            }
        }
        Ok(())
    }

    /// Says where each variable is that is elsewhere at one of the instructions `before` this one.
    ///
    /// The debugger gets a copy on the stack, which the program never reads. If a record names the
    /// value itself, LLVM without optimisation loses some, and then shows the variable's last value.
    fn describe_variables(
        &mut self,
        before: &[Option<Inst>],
        inst: Inst,
        location: debug::Node,
    ) -> fmt::Result {
        let changes = before.iter().flat_map(|&it| self.locations.changes(it, inst));
        for (var, value) in BTreeMap::from_iter(changes) {
            let (node, mut copy) = (self.variables[var.index()], "poison".into());
            if let Some(value) = value.filter(|it| !self.undefined.contains(it)) {
                copy = format!("%{var}");
                let value = self.list(&[value]);
                writeln!(self.unit.code, "  store {value}, ptr {copy}")?;
            }
            let record = format!("ptr {copy}, {node}, !DIExpression(DW_OP_deref), {location}");
            writeln!(self.unit.code, "    #dbg_value({record})")?;
        }
        Ok(())
    }

    /// LLVM's instructions for `inst`. The last one gives the result.
    fn inst(&mut self, inst: Inst) -> Vec<String> {
        let function = self.function;
        let operands = self.list(function.operands(inst));
        let edges = function.outgoing(function.inst_block(inst));
        let to = |position: usize| label(self.phis.destination(edges[position]));
        vec![match function.kind(inst) {
            Kind::Op(op) => return self.op(inst, op),
            Kind::Call(callee) => {
                let results = Vec::from_iter(function.results(inst).map(|it| function.ty(it)));
                let symbol = &self.unit.symbols[callee];
                format!("call {} {symbol}({operands})", returned(&results))
            }
            Kind::Jump => format!("br label %{}", to(0)),
            Kind::Branch => format!("br {operands}, label %{}, label %{}", to(0), to(1)),
            Kind::Return if operands.is_empty() => "ret void".into(),
            Kind::Return => format!("ret {operands}"),
            Kind::Unreachable => {
                let message = self.unit.message(function.inst_span(inst), NO_RESULT);
                let failure = format!("call void @rt.require(i1 false, {message})");
                return vec![failure, "unreachable".into()];
            }
            other => unreachable!("Bril has no {other:?}"),
        }]
    }

    pub(super) fn name(&self, value: Value) -> String {
        match self.function.definition(value) {
            Some(Definition::Undefined) => "zeroinitializer".into(),
            _ => format!("%v{}", value.index()),
        }
    }

    /// The values with their types, as a call takes them.
    pub(super) fn list(&self, values: &[Value]) -> String {
        let typed = |&it: &Value| format!("{} {}", native(self.function.ty(it)), self.name(it));
        values.iter().map(typed).collect::<Vec<_>>().join(", ")
    }
}
