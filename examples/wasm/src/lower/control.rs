//! Blocks, loops, ifs and branches.
//!
//! What a branch carries to its label goes through variables, so it becomes a phi only where
//! different values meet. A block is sealed as soon as no further branch can name it.

use std::mem;

use anyhow::Result;
use sealant::{Block, Builder, Value, Var};
use wasmparser::{BlockType, BrTable};

use super::Lowering;
use crate::dialect::{Type, Wasm};

/// An open `block`, `loop` or `if`.
pub(super) struct Frame {
    end: Label,
    /// How much of the operand stack lies outside the frame.
    height: usize,
    kind: FrameKind,
}

enum FrameKind {
    /// A `block`, the function's body, or an `if` that has reached its `else`.
    Block,
    Loop {
        header: Label,
    },
    Then {
        otherwise: Block,
        params: Vec<Value>,
    },
}

/// Where a branch goes, and the variables for the values that it carries.
struct Label {
    name: &'static str,
    /// Made when it is first needed.
    block: Option<Block>,
    carried: Vec<Var>,
}

impl<'a> Lowering<'a, '_> {
    pub(super) fn begin_block(&mut self, ty: BlockType) {
        let (params, results) = self.module.block_type(ty);
        self.open(&results, params.len(), FrameKind::Block);
    }

    pub(super) fn begin_loop(&mut self, ty: BlockType) {
        let (params, results) = self.module.block_type(ty);
        let mut header = Label::new(self.b, "loop", params);
        let block = header.block(self.b);
        header.carry(self.b, &self.stack);
        self.b.jump(block);
        self.b.switch_to(block);
        self.stack.truncate(self.stack.len() - params.len());
        self.stack.extend(header.received(self.b));
        self.open(&results, params.len(), FrameKind::Loop { header });
    }

    pub(super) fn begin_if(&mut self, ty: BlockType) {
        let (params, results) = self.module.block_type(ty);
        let condition = self.pop();
        let [then, otherwise] = ["then", "else"].map(|name| self.b.block(name));
        self.b.branch(condition, then, otherwise);
        self.continue_in(then);
        let params = self.stack[self.stack.len() - params.len()..].to_vec();
        self.open(&results, params.len(), FrameKind::Then { otherwise, params });
    }

    pub(super) fn begin_body(&mut self, results: &[Type]) {
        self.open(results, 0, FrameKind::Block);
    }

    fn open(&mut self, results: &[Type], param_count: usize, kind: FrameKind) {
        let end = Label::new(self.b, "end", results);
        self.frames.push(Frame { end, height: self.stack.len() - param_count, kind });
    }

    pub(super) fn begin_else(&mut self, is_live: bool) {
        if is_live {
            self.br(0);
        }
        let frame = self.frames.last_mut().expect("the module is valid");
        if let FrameKind::Then { otherwise, params } =
            mem::replace(&mut frame.kind, FrameKind::Block)
        {
            self.stack.truncate(frame.height);
            self.stack.extend(params);
            self.continue_in(otherwise);
        }
    }

    pub(super) fn end(&mut self, is_live: bool) {
        if let Some(Frame { kind: FrameKind::Then { .. }, .. }) = self.frames.last() {
            // An `if` without `else` has an empty one.
            self.begin_else(is_live);
            return self.end(true);
        }
        let Frame { mut end, height, kind } = self.frames.pop().expect("the module is valid");
        if let FrameKind::Loop { mut header } = kind {
            let block = header.block(self.b);
            self.b.seal(block);
        }
        if is_live && end.block.is_none() {
            // Nothing branches here, so the current block goes on.
            return;
        }
        let block = end.block(self.b);
        if is_live {
            end.carry(self.b, &self.stack);
            self.b.jump(block);
        }
        self.continue_in(block);
        self.stack.truncate(height);
        self.stack.extend(end.received(self.b));
    }

    pub(super) fn br(&mut self, depth: u32) {
        let target = self.target(depth);
        self.b.jump(target);
    }

    pub(super) fn br_if(&mut self, depth: u32) {
        let condition = self.pop();
        let (target, next) = (self.target(depth), self.b.block(""));
        self.b.branch(condition, target, next);
        self.continue_in(next);
    }

    pub(super) fn br_table(&mut self, table: &BrTable<'a>) -> Result<()> {
        let selector = self.pop();
        let mut cases = Vec::new();
        for (key, depth) in (0..).zip(table.targets()) {
            let depth = depth?;
            if depth != table.default() {
                cases.push((key, self.target(depth)));
            }
        }
        let default = self.target(table.default());
        self.b.switch(selector, default, cases);
        Ok(())
    }

    pub(super) fn ret(&mut self) {
        let first = self.stack.len() - self.frames[0].end.carried.len();
        self.b.ret(&self.stack[first..]);
    }

    /// Hands a branch's values to the label at `depth`, and returns the block to branch to.
    fn target(&mut self, depth: u32) -> Block {
        let label =
            match self.frames.iter_mut().nth_back(depth as usize).expect("the module is valid") {
                Frame { kind: FrameKind::Loop { header }, .. } => header,
                Frame { end, .. } => end,
            };
        label.carry(self.b, &self.stack);
        label.block(self.b)
    }

    fn continue_in(&mut self, block: Block) {
        self.b.seal(block);
        self.b.switch_to(block);
    }
}

impl Label {
    fn new(b: &mut Builder<Wasm<'_>>, name: &'static str, types: &[Type]) -> Self {
        let carried = types.iter().map(|&ty| b.var("", ty)).collect();
        Self { name, block: None, carried }
    }

    fn block(&mut self, b: &mut Builder<Wasm<'_>>) -> Block {
        *self.block.get_or_insert_with(|| b.block(self.name))
    }

    fn carry(&self, b: &mut Builder<Wasm<'_>>, stack: &[Value]) {
        for (&var, &value) in self.carried.iter().rev().zip(stack.iter().rev()) {
            b.write(var, value);
        }
    }

    fn received(&self, b: &mut Builder<Wasm<'_>>) -> impl Iterator<Item = Value> {
        self.carried.iter().map(|&var| b.read(var))
    }
}
