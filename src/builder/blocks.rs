//! Making blocks, moving between them, and sealing them.

use super::Builder;
use crate::ir::{Block, Dialect, Value};

impl<D: Dialect> Builder<D> {
    /// Makes a block, to be filled after [`switch_to`](Self::switch_to). The name may be empty, and
    /// need not be unique.
    #[inline(never)]
    #[track_caller]
    pub fn block(&mut self, name: &str) -> Block {
        let block = self.attempt(|b| Ok(b.draft_mut().make_block(name)));
        block.unwrap_or(Block::PLACEHOLDER)
    }

    /// Adds a parameter to the function.
    #[track_caller]
    pub fn param(&mut self, name: &str, ty: D::Type) -> Value {
        self.block_param(self.draft().function().entry(), name, ty)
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
    #[inline(never)]
    #[track_caller]
    pub fn block_param(&mut self, block: Block, name: &str, ty: D::Type) -> Value {
        let added = self.attempt(|b| {
            b.draft().check_new_param(block)?;
            let ty = b.terms().intern(ty);
            Ok(b.draft_mut().add_param(block, name, ty))
        });
        added.unwrap_or(Value::PLACEHOLDER)
    }

    /// Makes `block` the current block. Blocks may be filled in any order, and a piece at a time.
    #[inline(never)]
    #[track_caller]
    pub fn switch_to(&mut self, block: Block) {
        self.attempt(|b| b.draft_mut().try_switch_to(block));
    }

    /// Declares that no more edges will enter `block`.
    ///
    /// This is optional, since [`finish`](Self::finish) seals what is left. Sealing a block as soon
    /// as its edges are known is fastest, and catches a stray edge into it. The entry is sealed from
    /// the start, and sealing it again does nothing.
    #[inline(never)]
    #[track_caller]
    pub fn seal(&mut self, block: Block) {
        self.attempt(|b| b.draft_mut().seal(block));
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
    #[inline(never)]
    #[track_caller]
    pub fn seal_after(&mut self, block: Block, edge_count: usize) {
        self.attempt(|b| b.body().seal_after(block, edge_count));
    }

    /// The block that is being filled. There is none just after a return, break or throw.
    pub fn current_block(&self) -> Option<Block> {
        self.draft().current_block()
    }

    /// Whether the edges so far lead from the entry to `block`. A later edge may still do so; see
    /// [`is_dead`](Self::is_dead).
    pub fn is_reachable(&self, block: Block) -> bool {
        self.draft().function().made(block) && self.draft().is_reachable(block)
    }

    /// Whether `block` can never be reached, whatever edges follow, so that its code may be left out.
    ///
    /// That is so if it is sealed, and each edge into it comes from such a block. A yes is final. The
    /// answer may stay no for a cycle of them, or for code that was filled before the seal that cut
    /// it off.
    ///
    /// ```
    /// use sealant::{Builder, basic::Basic};
    ///
    /// let mut b = Builder::new(Basic, "f");
    /// let label = b.block("label");
    /// assert!(!b.is_reachable(label) && !b.is_dead(label));
    /// b.seal(label);
    /// assert!(b.is_dead(label));
    /// ```
    pub fn is_dead(&self, block: Block) -> bool {
        self.draft().function().made(block) && self.draft().is_dead(block)
    }

    /// Whether `block` has no instruction yet.
    pub fn is_empty(&self, block: Block) -> bool {
        let function = self.draft().function();
        !function.made(block) || function.insts(block).next().is_none()
    }
}
