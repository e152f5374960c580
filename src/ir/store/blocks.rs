//! Making blocks, and changing their parameters and what the function declares.

use cranelift_entity::EntityRef;

use crate::ir::pool::List;
use crate::ir::skeleton::{BlockData, Ends, Source};
use crate::ir::{Block, Link, Merge, Numbering, Skeleton, Span, Symbol, Ty, Types, Value};

impl Skeleton {
    #[inline]
    pub(crate) fn add_symbol(&mut self, name: &str, span: Option<Span>) -> Symbol {
        self.symbols.add(name, span)
    }

    pub(crate) fn set_return_types(&mut self, types: Types) {
        self.returns = types;
    }

    pub(crate) fn set_numbering(&mut self, numbering: Numbering) {
        self.numbering = Some(numbering.into());
    }

    /// Makes a block that is not yet placed.
    #[inline(always)]
    pub(crate) fn make_block(&mut self, name: &str) -> Block {
        let block = self.blocks.push(BlockData {
            name: self.symbols.add(name, None),
            placed: false,
            neighbours: Ends::NONE,
            insts: 0..0,
            incoming: Ends::NONE,
            params: List::default(),
        });
        if let Some(links) = &mut self.links {
            links.blocks.push(Ends::NONE);
        }
        self.handle(block.index())
    }

    pub(crate) fn set_merge(&mut self, header: Block, merge: Option<Merge>) {
        self.merges.extend_to(header.index() + 1, [Link::NONE; 2]);
        self.merges[header] =
            merge.map_or([Link::NONE; 2], |it| [it.block.into(), it.continue_target.into()]);
    }

    /// Makes `value` a parameter of `block`. The edges' arguments are left as they are.
    pub(crate) fn insert_param(&mut self, block: Block, position: usize, value: Value) {
        let (value, base) = (self.handle(value.index()), self.first_param_number(block));
        self.params.insert(&mut self.blocks[block].params, position, value);
        match self.params(block).len() {
            count if position < count / 2 => {
                self.number_params(block, 0..position + 1, base.wrapping_sub(1))
            }
            count => self.number_params(block, position..count, base),
        }
    }

    /// Makes a new value the last parameter of `block`.
    #[inline]
    pub(crate) fn push_param(&mut self, block: Block, ty: Ty, name: Symbol) -> Value {
        let (value, position) = (self.make_value(ty, name), self.blocks[block].params.len());
        let params = &mut self.blocks[block].params;
        if position == 0 {
            *params = List::between(self.params.len(), self.params.len());
        }
        if !self.params.push_onto(params, value) {
            self.insert_param(block, position, value);
            return value;
        }
        let base = if position == 0 { 0 } else { self.first_param_number(block) };
        self.number_params(block, position..position + 1, base);
        value
    }

    /// Makes `values` the last parameters of `block`, with no spare capacity.
    pub(crate) fn append_params(
        &mut self,
        block: Block,
        values: impl ExactSizeIterator<Item = Value>,
    ) {
        let first = self.params(block).len();
        let values = self.ownership.adopt(values);
        let list = &mut self.blocks[block].params;
        self.params.append(list, values);
        self.ownership.correct(self.params.get_mut(*list));
        let base = if first == 0 { 0 } else { self.first_param_number(block) };
        self.number_params(block, first..self.params(block).len(), base);
    }

    pub(crate) fn remove_param(&mut self, block: Block, position: usize) -> Value {
        let base = self.first_param_number(block);
        let value = self.params.remove(&mut self.blocks[block].params, position);
        self.detach_value(value);
        match self.params(block).len() {
            count if position < count / 2 => {
                self.number_params(block, 0..position, base.wrapping_add(1))
            }
            count => self.number_params(block, position..count, base),
        }
        value
    }

    /// Parameters are numbered from any base, so that a change renumbers only its shorter side.
    #[inline]
    pub(in crate::ir) fn first_param_number(&self, block: Block) -> u32 {
        let first = self.params.get(self.blocks[block].params).first();
        first.map_or(0, |&it| self.values[it].detail)
    }
    #[inline(always)]
    fn number_params(&mut self, block: Block, positions: core::ops::Range<usize>, base: u32) {
        let params = self.params.get(self.blocks[block].params);
        for position in positions {
            let (data, number) =
                (&mut self.values[params[position]], base.wrapping_add(position as u32));
            data.set_source(Source::Param);
            data.detail = number;
            data.block = block.into();
        }
    }
}
