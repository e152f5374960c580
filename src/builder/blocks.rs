//! Making blocks, moving between them, and sealing them.

use alloc::{format, string::String};

use cranelift_entity::EntityRef;

use super::{Builder, Caller, Cursor};
use crate::ir::error::{Error, ErrorKind, show_location};
use crate::ir::{Block, Dialect, Merge, Value};

/// What errors say of a block.
pub(super) struct BlockInfo {
    /// The line that made the block or, once it is sealed or set to be, the line that did that.
    pub(super) line: Caller,
    /// How many edges of the terminator being checked enter the block.
    pub(super) new_edges: u32,
}

impl BlockInfo {
    #[inline]
    pub(super) fn new(line: Caller) -> Self {
        Self { line, new_edges: 0 }
    }
}

impl<D: Dialect> Builder<D> {
    /// Makes a block, to be filled after [`switch_to`](Self::switch_to). The name may be empty, and
    /// need not be unique.
    #[inline]
    #[track_caller]
    pub fn block(&mut self, name: &str) -> Block {
        self.attempt(|b, at| Ok(b.make_block(name, at)))
            .unwrap_or(Block::PLACEHOLDER)
    }

    #[inline]
    pub(super) fn make_block(&mut self, name: &str, at: Caller) -> Block {
        let block = self.function.make_block(name);
        self.blocks.push(BlockInfo::new(at));
        self.engine.include_block(block.index);
        block
    }

    /// Adds a parameter to the function.
    #[track_caller]
    pub fn param(&mut self, name: &str, ty: D::Type) -> Value {
        self.block_param(self.function.entry(), name, ty)
    }

    /// Adds a parameter to `block`, for which every edge must [pass](Block::with) an argument.
    ///
    /// The block may be filled already, but no edge may enter it yet. For a value that is thought
    /// of later, use a variable. An explicit parameter stays even if it is redundant.
    ///
    /// ```
    /// use sealant::Builder;
    /// use sealant::basic::{Basic, Op, Type};
    ///
    /// let mut b = Builder::new(Basic, "choose");
    /// let flag = b.param("flag", Type::Bool);
    /// let join = b.block("join");
    /// let chosen = b.block_param(join, "chosen", Type::Int);
    /// let (one, two) = (b.op(Op::Int(1), []), b.op(Op::Int(2), []));
    /// b.branch(flag, join.with(&[one]), join.with(&[two]));
    /// b.switch_to(join);
    /// b.ret([chosen]);
    /// assert_eq!(b.finish()?.phi_count(), 1);
    /// # Ok::<(), sealant::Error>(())
    /// ```
    #[track_caller]
    pub fn block_param(&mut self, block: Block, name: &str, ty: D::Type) -> Value {
        let added = self.attempt(|b, _| {
            b.check_block(block)?;
            if b.engine.edge_count(block.index) > 0 {
                let block = b.function.show_block(block);
                let message = format!("{block} gets a parameter, but an edge enters it already");
                let advice = "add parameters before the first edge, or use a variable";
                return Err(Error::new(ErrorKind::CountMismatch, message).note(advice));
            }
            Ok(b.add_param(block, name, ty))
        });
        added.unwrap_or(Value::PLACEHOLDER)
    }

    pub(super) fn add_param(&mut self, block: Block, name: &str, ty: D::Type) -> Value {
        let name = self.function.add_symbol(name, self.function.current_span());
        let value = self.function.make_value(ty, name);
        self.function
            .insert_param(block, self.function.params(block).len(), value);
        value
    }

    /// Makes `block` the current block. Blocks may be filled in any order, and a piece at a time.
    #[inline]
    #[track_caller]
    pub fn switch_to(&mut self, block: Block) {
        self.attempt(|b, _| b.check_block(block).map(|()| b.enter(block)));
    }

    #[inline]
    pub(super) fn enter(&mut self, block: Block) {
        self.current = self.function.handle(block.index());
        self.cursor = Cursor::Open;
        let is_new = !self.engine.is_begun(block.index);
        self.engine.enter(block.index);
        if is_new {
            self.function.place_block(block, None);
            self.dominance.begin(&self.engine, block);
        } else if self.function.terminator(block).is_some() {
            self.cursor = Cursor::Terminated;
        }
    }

    /// Declares that no more edges will enter `block`.
    ///
    /// This is optional, since [`finish`](Self::finish) seals what is left. Sealing a block as soon
    /// as its edges are known is fastest, and catches a stray edge into it. The entry is sealed from
    /// the start, and sealing it again does nothing.
    #[inline]
    #[track_caller]
    pub fn seal(&mut self, block: Block) {
        self.attempt(|b, at| {
            b.check_block(block)?;
            if block != b.function.entry() {
                b.check_unsealed(block)?;
                b.seal_unsealed(block, at);
            }
            Ok(())
        });
    }

    #[inline]
    pub(super) fn seal_unsealed(&mut self, block: Block, at: Caller) {
        self.blocks[block.index()].line = at;
        let (engine, mut host) = self.engine_and_host();
        engine.seal(&mut host, block.index);
    }

    /// Seals `block` as soon as it has `edge_count` incoming edges in all, for a front-end that
    /// knows its graph beforehand.
    ///
    /// ```
    /// use sealant::{Builder, ErrorKind, basic::Basic};
    ///
    /// let mut b = Builder::new(Basic, "f");
    /// let body = b.block("body");
    /// b.seal_after(body, 1);
    /// b.jump(body);
    /// b.switch_to(body);
    /// b.jump(body);
    /// assert_eq!(b.error().unwrap().kind(), ErrorKind::SealedTarget);
    /// ```
    #[track_caller]
    pub fn seal_after(&mut self, block: Block, edge_count: usize) {
        self.attempt(|b, at| {
            b.check_block(block)?;
            if block == b.function.entry() {
                return if edge_count == 0 {
                    Ok(())
                } else {
                    Err(b.sealed_target(block))
                };
            }
            b.check_unsealed(block)?;
            let (count, so_far) = (
                (edge_count.min(u32::MAX as usize) as u32).saturating_sub(b.edges_left_out(block)),
                b.engine.edge_count(block.index),
            );
            if count < so_far {
                let block = b.function.show_block(block);
                let message =
                    format!("{block} is to have {count} incoming edges, but has {so_far}");
                return Err(Error::new(ErrorKind::SealedTarget, message));
            }
            (b.blocks[block.index()].line, b.counts_edges) = (at, true);
            let (engine, mut host) = b.engine_and_host();
            engine.seal_after(&mut host, block.index, count);
            Ok(())
        });
    }

    /// Makes the current block the header of a structured construct. The control helpers do this
    /// themselves.
    #[track_caller]
    pub fn declare_merge(&mut self, merge: Merge) {
        self.attempt(|b, at| {
            b.check_block(merge.block)?;
            merge
                .continue_target
                .map_or(Ok(()), |block| b.check_block(block))?;
            if b.cursor == Cursor::Left {
                b.begin_dead_block(at);
            }
            if b.cursor == Cursor::Open {
                b.open_past_header(at)?;
            }
            b.check_undeclared()?;
            b.function.set_merge(b.current, Some(merge));
            Ok(())
        });
    }

    pub(super) fn check_undeclared(&self) -> Result<(), Error> {
        if self.function.merge(self.current).is_none() {
            return Ok(());
        }
        let block = self.function.show_block(self.current);
        let message = format!("{block} declares a merge already");
        Err(Error::new(ErrorKind::DuplicateDefinition, message))
    }

    /// The block that is being filled. There is none just after a return, break or throw.
    pub fn current_block(&self) -> Option<Block> {
        (self.cursor != Cursor::Left && !self.is_finished).then_some(self.current)
    }

    /// Whether the edges so far lead from the entry to `block`.
    pub fn is_reachable(&self, block: Block) -> bool {
        self.function.made(block) && self.engine.is_reachable(block.index)
    }

    /// Whether `block` has no instruction yet.
    pub fn is_empty(&self, block: Block) -> bool {
        !self.function.made(block) || self.function.insts(block).next().is_none()
    }

    /// Makes sure that the current block can take an instruction.
    #[inline]
    pub(super) fn open(&mut self, at: Caller) -> Result<(), Error> {
        match self.cursor {
            Cursor::Open => Ok(()),
            _ => self.open_for(at, &|_| "an instruction is added".into()),
        }
    }

    /// Like [`open`](Self::open), for an `action` that is described only if it fails.
    #[inline(never)]
    pub(super) fn open_for(
        &mut self,
        at: Caller,
        action: &dyn Fn(&Self) -> String,
    ) -> Result<(), Error> {
        if self.cursor == Cursor::Left {
            self.begin_dead_block(at);
        }
        let Some(terminator) = self.function.terminator(self.current) else {
            return Ok(());
        };
        let (action, block) = (action(self), self.function.show_block(self.current));
        let mut error = Error::new(
            ErrorKind::AfterTerminator,
            format!("{action} after {block} has ended"),
        );
        if let Some(origin) = self.function.origin(terminator) {
            error = error.note(format!(
                "its terminator was added at {}",
                show_location(origin)
            ));
        }
        Err(error.note("do this before the terminator, or `switch_to` another block first"))
    }

    pub(super) fn begin_dead_block(&mut self, at: Caller) {
        let block = self.make_block("", at);
        self.seal_unsealed(block, at);
        self.enter(block);
    }

    #[inline]
    pub(super) fn check_block(&self, block: Block) -> Result<(), Error> {
        if self.function.made(block) {
            Ok(())
        } else {
            Err(self.foreign("block", block.index, &{ block }))
        }
    }

    #[inline]
    fn check_unsealed(&self, block: Block) -> Result<(), Error> {
        if self.engine.is_sealed(block.index) {
            Err(self.sealed_twice(block))
        } else {
            Ok(())
        }
    }

    #[cold]
    fn sealed_twice(&self, block: Block) -> Error {
        let message = format!("{} is sealed already", self.function.show_block(block));
        Error::new(ErrorKind::Misuse, message).note(self.where_sealed(block))
    }

    #[cold]
    pub(super) fn sealed_target(&self, block: Block) -> Error {
        let name = self.function.show_block(block);
        if block == self.function.entry() {
            let error = Error::new(
                ErrorKind::SealedTarget,
                format!("an edge enters {name}, the entry"),
            );
            return error
                .note("to loop back to the start, begin with a jump to a block of its own");
        }
        let message = format!("an edge enters {name}, which is sealed");
        Error::new(ErrorKind::SealedTarget, message).note(self.where_sealed(block))
    }

    fn where_sealed(&self, block: Block) -> String {
        format!(
            "it was sealed at {}",
            show_location(self.blocks[block.index()].line)
        )
    }
}
