//! Making and changing blocks, edges, instructions and values. Nothing here is checked.

use cranelift_entity::EntityRef;

use super::function::{BlockData, EdgeData, Ends, InstData, Source, ValueData};
use super::pool::List;
use super::{
    Block, Dialect, Edge, Function, Inst, Label, Link, Merge, Numbering, Origin, Span, StoredKind,
    Symbol, Use, Value,
};

/// Blocks and their parameters.
impl<D: Dialect> Function<D> {
    #[inline]
    pub(crate) fn add_symbol(&mut self, name: &str, span: Option<Span>) -> Symbol {
        self.symbols.add(name, span)
    }

    pub(crate) fn set_return_types(&mut self, types: impl IntoIterator<Item = D::Type>) {
        self.returns.clear();
        self.returns.extend(types);
    }

    pub(crate) fn set_numbering(&mut self, numbering: Numbering) {
        self.numbering = numbering;
    }

    /// Makes a block that is not yet placed.
    #[inline]
    pub(crate) fn make_block(&mut self, name: &str) -> Block {
        let block = self.blocks.push(BlockData {
            name: self.symbols.add(name, None),
            placed: false,
            neighbours: Ends::NONE,
            insts: Ends::NONE,
            incoming: Ends::NONE,
            params: List::default(),
        });
        self.handle(block.index())
    }

    pub(crate) fn set_merge(&mut self, header: Block, merge: Option<Merge>) {
        self.merges[header] = merge.map_or([Link::NONE; 2], |it| {
            [it.block.into(), it.continue_target.into()]
        });
    }

    /// Makes `value` a parameter of `block`. The edges' arguments are left as they are.
    pub(crate) fn insert_param(&mut self, block: Block, position: usize, value: Value) {
        let value = self.handle(value.index());
        self.params
            .insert(&mut self.blocks[block].params, position, value);
        self.renumber_params(block, position);
    }

    /// Makes `values` the last parameters of `block`, with no room to spare.
    pub(crate) fn append_params(
        &mut self,
        block: Block,
        values: impl ExactSizeIterator<Item = Value>,
    ) {
        let (first, owner) = (self.params(block).len(), self.owner);
        let values = values.map(|it| Value::of(it.index, owner));
        self.params.append(&mut self.blocks[block].params, values);
        self.renumber_params(block, first);
    }

    pub(crate) fn remove_param(&mut self, block: Block, position: usize) -> Value {
        let value = self.params.remove(&mut self.blocks[block].params, position);
        self.detach_value(value);
        self.renumber_params(block, position);
        value
    }

    fn renumber_params(&mut self, block: Block, first: usize) {
        let params = self.params.get(self.blocks[block].params);
        for (position, &param) in params.iter().enumerate().skip(first) {
            let data = &mut self.values[param];
            (data.source, data.detail, data.block) = (Source::Param, position as u32, block.into());
        }
    }
}

/// Values.
impl<D: Dialect> Function<D> {
    /// Makes a value that is defined nowhere yet.
    pub(crate) fn make_value(&mut self, ty: D::Type, name: Symbol) -> Value {
        self.push_value(ValueData {
            ty,
            source: Source::Nowhere,
            detail: 0,
            block: Link::NONE,
            name,
        })
    }

    /// Makes a phi that counts as defined in `block`, but is not among its parameters yet.
    #[inline]
    pub(crate) fn make_pending_phi(&mut self, block: Block, ty: D::Type, name: Symbol) -> Value {
        let block = block.into();
        self.push_value(ValueData {
            ty,
            source: Source::Pending,
            detail: 0,
            block,
            name,
        })
    }

    /// The undefined value of this type.
    pub(crate) fn undefined(&mut self, ty: D::Type) -> Value {
        if let Some(&value) = self.undefined.get(&ty) {
            return value;
        }
        let value = self.make_undefined(ty);
        self.undefined.insert(ty, value);
        value
    }

    /// Makes an undefined value of its own, as parsed text may ask for.
    pub(crate) fn make_undefined(&mut self, ty: D::Type) -> Value {
        let (block, name) = (self.entry().into(), Symbol::NONE);
        self.push_value(ValueData {
            ty,
            source: Source::Undefined,
            detail: 0,
            block,
            name,
        })
    }

    #[inline]
    fn push_value(&mut self, data: ValueData<D::Type>) -> Value {
        let value = self.values.push(data);
        self.handle(value.index())
    }

    /// Makes [`resolve`](Self::resolve) lead from `phi` to `replacement`, which must never fold.
    #[inline]
    pub(crate) fn alias(&mut self, phi: Value, replacement: Value) {
        let data = &mut self.values[phi];
        (data.source, data.detail) = (Source::Alias, replacement.index);
    }

    /// Leaves `value` defined nowhere.
    pub(crate) fn detach_value(&mut self, value: Value) {
        let data = &mut self.values[value];
        (data.source, data.block) = (Source::Nowhere, Link::NONE);
    }

    pub(crate) fn set_type(&mut self, value: Value, ty: D::Type) {
        self.values[value].ty = ty;
    }

    /// Names `value`, unless it has a name already or is shared by all unwritten variables.
    #[inline]
    pub(crate) fn offer_name(&mut self, value: Value, name: Symbol) {
        let data = &mut self.values[value];
        if data.name == Symbol::NONE && data.source != Source::Undefined {
            data.name = name;
        }
    }
}

/// Instructions.
impl<D: Dialect> Function<D> {
    /// Gives `span` to the instructions that are made from now on.
    pub(crate) fn set_span(&mut self, span: Option<Span>) {
        let next = self.insts.len() as u32;
        self.spans.pop_if(|&mut (first, _)| first == next);
        if self.current_span() != span {
            self.spans.push((next, span));
        }
    }

    #[inline]
    pub(crate) fn current_span(&self) -> Option<Span> {
        self.spans.last()?.1
    }

    /// Makes an instruction with new results, at the end of `block` or else unplaced.
    ///
    /// `has_handlers` makes a terminator of an op or a call. The caller adds the edges.
    #[inline(always)]
    pub(crate) fn make_inst(
        &mut self,
        block: Option<Block>,
        kind: StoredKind<D::Op, D::Type>,
        operands: &[Value],
        results: &[D::Type],
        has_handlers: bool,
        origin: Origin,
    ) -> Inst {
        if self.insts.len() == self.next_growth {
            self.grow_tables();
        }
        let inst: Inst = self.handle(self.insts.len());
        let (mut exit, mut home) = (u32::MAX, Link::from(block));
        if has_handlers || kind.always_terminates() {
            (exit, home) = (self.exits.len() as u32, Link::NONE);
            self.exits.push(List::default());
        }
        let first_result = self.values.len() as u32;
        for &ty in results {
            let (source, name) = (Source::Result, Symbol::NONE);
            self.values.push(ValueData {
                ty,
                source,
                detail: inst.index,
                block: home,
                name,
            });
        }
        // Linking by hand writes the new entry once, on the builder's hottest path.
        let mut neighbours = Ends::NONE;
        if let Some(block) = block {
            neighbours.front = self.blocks[block].insts.extend_to(inst);
            if let Some(previous) = neighbours.front.get() {
                self.insts[previous].neighbours.back = inst.into();
            }
        }
        let operands = self.add_uses(operands);
        let (result_count, block) = (results.len() as u32, block.into());
        self.insts.push(InstData {
            kind,
            origin,
            operands,
            first_result,
            result_count,
            exit,
            block,
            neighbours,
        });
        inst
    }

    pub(crate) fn stored_kind(&self, inst: Inst) -> &StoredKind<D::Op, D::Type> {
        &self.insts[inst].kind
    }

    /// Changes what `inst` does, and returns the old kind. A terminator must stay one.
    pub(crate) fn set_kind(
        &mut self,
        inst: Inst,
        kind: StoredKind<D::Op, D::Type>,
    ) -> StoredKind<D::Op, D::Type> {
        core::mem::replace(&mut self.insts[inst].kind, kind)
    }

    pub(crate) fn set_operands(&mut self, inst: Inst, operands: &[Value]) {
        self.uses.free(&mut self.insts[inst].operands);
        self.insts[inst].operands = self.add_uses(operands);
    }

    /// Puts `value` in one operand or argument, and returns what was there.
    pub(crate) fn set_use(&mut self, place: Use, value: Value) -> Value {
        let (list, position) = match place {
            Use::Operand(inst, position) => (self.insts[inst].operands, position),
            Use::Argument(edge, position) => (self.edges[edge].args, position),
        };
        let value = self.handle(value.index());
        core::mem::replace(&mut self.uses.get_mut(list)[position], value)
    }

    /// Deletes the instructions of `block` for good, so that their uses no longer count.
    pub(crate) fn discard_insts(&mut self, block: Block) {
        while let Some(inst) = self.blocks[block].insts.back.get() {
            self.unplace_inst(inst);
            self.uses.free(&mut self.insts[inst].operands);
            for position in 0..self.edges_of(inst).len() {
                self.set_args(self.edges_of(inst)[position], &[]);
            }
        }
    }

    /// Replaces each folded phi among the operands and arguments.
    pub(crate) fn resolve_uses(&mut self) {
        for slot in self.uses.slots_mut() {
            if let Some(data) = self.values.get(*slot) {
                let is_alias = data.source == Source::Alias;
                slot.index = core::hint::select_unpredictable(is_alias, data.detail, slot.index);
            }
        }
    }

    #[inline]
    fn add_uses(&mut self, values: &[Value]) -> List {
        let owner = self.owner;
        self.uses
            .add(values.iter().map(|value| Value::of(value.index, owner)))
    }
}

/// Edges.
impl<D: Dialect> Function<D> {
    /// Gives a new terminator all its edges, which get consecutive indices.
    #[inline(always)]
    pub(crate) fn make_edges<'a>(
        &mut self,
        inst: Inst,
        targets: impl Iterator<Item = (Label<D::Type>, Block, &'a [Value])>,
    ) {
        let (first, owner) = (self.edges.len() as u32, self.owner);
        let (exit, is_placed) = (self.insts[inst].exit, self.insts[inst].block.is_some());
        for (label, target, args) in targets {
            // Linking by hand writes the new entry once.
            let (edge, mut neighbours) = (self.edges.next_key(), Ends::NONE);
            if is_placed {
                neighbours.front = self.blocks[target].incoming.extend_to(edge);
                if let Some(previous) = neighbours.front.get() {
                    self.edges[previous].neighbours.back = edge.into();
                }
            }
            self.push_edge(inst.into(), neighbours, (label, target, args));
        }
        let edges = (first..self.edges.len() as u32).map(|index| Edge::of(index, owner));
        self.exits[exit as usize] = self.successors.add(edges);
    }

    /// Makes an edge that leaves no terminator yet.
    pub(crate) fn make_edge(
        &mut self,
        label: Label<D::Type>,
        target: Block,
        args: &[Value],
    ) -> Edge {
        self.push_edge(Link::NONE, Ends::NONE, (label, target, args));
        self.handle(self.edges.len() - 1)
    }

    #[inline(always)]
    fn push_edge(
        &mut self,
        inst: Link<Inst>,
        neighbours: Ends<Edge>,
        (label, target, args): (Label<D::Type>, Block, &[Value]),
    ) {
        let args = if args.is_empty() {
            List::default()
        } else {
            self.add_uses(args)
        };
        let (label, target) = (self.add_label(label), target.into());
        self.edges.push(EdgeData {
            inst,
            target,
            neighbours,
            args,
            label,
        });
    }

    /// Puts `edge` at `position` among the edges of the placed terminator `inst`.
    pub(crate) fn attach_edge(&mut self, inst: Inst, position: usize, edge: Edge) {
        let (exit, edge) = (self.insts[inst].exit as usize, self.handle(edge.index()));
        self.successors
            .insert(&mut self.exits[exit], position, edge);
        self.edges[edge].inst = inst.into();
        self.link_edge(edge, None);
    }

    /// Undoes [`attach_edge`](Self::attach_edge).
    pub(crate) fn detach_edge(&mut self, inst: Inst, position: usize) -> Edge {
        let exit = self.insts[inst].exit as usize;
        let edge = self.successors.remove(&mut self.exits[exit], position);
        self.unlink_edge(edge);
        self.edges[edge].inst = Link::NONE;
        edge
    }

    /// Redirects an edge of a placed terminator. Its arguments are left as they are.
    pub(crate) fn set_target(&mut self, edge: Edge, target: Block) {
        self.unlink_edge(edge);
        self.edges[edge].target = target.into();
        self.link_edge(edge, None);
    }

    pub(crate) fn set_args(&mut self, edge: Edge, args: &[Value]) {
        self.uses.free(&mut self.edges[edge].args);
        self.edges[edge].args = self.add_uses(args);
    }

    /// Appends arguments, with no room to spare.
    #[inline]
    pub(crate) fn append_args(&mut self, edge: Edge, args: impl ExactSizeIterator<Item = Value>) {
        let owner = self.owner;
        let args = args.map(|it| Value::of(it.index, owner));
        self.uses.append(&mut self.edges[edge].args, args);
    }

    pub(crate) fn insert_arg(&mut self, edge: Edge, position: usize, value: Value) {
        let value = self.handle(value.index());
        self.uses
            .insert(&mut self.edges[edge].args, position, value);
    }

    pub(crate) fn remove_arg(&mut self, edge: Edge, position: usize) -> Value {
        self.uses.remove(&mut self.edges[edge].args, position)
    }

    #[inline]
    fn add_label(&mut self, label: Label<D::Type>) -> u32 {
        if matches!(label, Label::Plain) {
            return u32::MAX;
        }
        self.labels.push(label);
        self.labels.len() as u32 - 1
    }
}
