//! Cloning blocks.

use alloc::{string::String, vec::Vec};

use hashbrown::{HashMap, HashSet};

use super::Editor;
use super::baseline::Point;
use super::change::Change;
use super::edges::NewEdge;
use super::merges::declared;
use crate::ir::error::Error;
use crate::ir::{Anchor, Block, Dialect, Inst, Merge, Value};

/// What [`Editor::clone_blocks`] made of each block, instruction and value.
///
/// These clones are in the same function as their originals. Copying a whole function through a
/// builder gives a [`Copied`](crate::copy::Copied) instead.
#[derive(Clone, Default, Debug)]
pub struct Copies {
    blocks: HashMap<Block, Block>,
    values: HashMap<Value, Value>,
    /// Each instruction with its copy. Those are made in order, so this is sorted by the copies.
    insts: Vec<(Inst, Inst)>,
    /// The values that have copies, in the order of their definitions.
    originals: Vec<Value>,
}

impl Copies {
    /// The copy of `block`, or `block` itself if it was not cloned.
    pub fn block(&self, block: Block) -> Block {
        self.blocks.get(&block).copied().unwrap_or(block)
    }

    /// The copy of `value`, or `value` itself if its block was not cloned.
    pub fn value(&self, value: Value) -> Value {
        self.values.get(&value).copied().unwrap_or(value)
    }

    /// The instruction that `copy` was cloned from, if it is one of these copies.
    ///
    /// ```
    #[doc = super::example!()]
    /// # let mut editor = sealant::edit::Editor::new(&mut function)?;
    /// let copies = editor.clone_blocks([then])?;
    /// let cloned = editor.insts(copies.block(then));
    /// assert!(cloned.flat_map(|copy| copies.original(copy)).eq(editor.insts(then)));
    /// # Ok::<(), sealant::Error>(())
    /// ```
    pub fn original(&self, copy: Inst) -> Option<Inst> {
        let position = self.insts.binary_search_by_key(&copy, |it| it.1).ok()?;
        Some(self.insts[position].0)
    }

    pub(super) fn originals(&self) -> &[Value] {
        &self.originals
    }

    fn add(&mut self, original: Value, copy: Value) {
        self.values.insert(original, copy);
        self.originals.push(original);
    }

    fn of(&self, values: &[Value]) -> Vec<Value> {
        values.iter().map(|&it| self.value(it)).collect()
    }
}

/// Cloning.
impl<D: Dialect> Editor<'_, D> {
    /// Adds a copy of each block, at the end. The copies use each other's values and enter each
    /// other as the originals do, and no other edge enters them. A header's copy declares a merge
    /// if the blocks that it names are cloned too. If an op with handlers is cloned without its normal
    /// target, its results become parameters there.
    ///
    /// Redirect edges to the copies, and then [`repair_copies`](Self::repair_copies), in one
    /// transaction.
    ///
    /// ```
    #[doc = super::example!()]
    /// # let mut editor = sealant::edit::Editor::new(&mut function)?;
    /// let exit = editor.split_block(sealant::edit::At::End(join))?; // returns `result`
    /// editor.transaction(|editor| {
    ///     let copies = editor.clone_blocks([join])?;
    ///     editor.set_jump(then, copies.block(join).with(&[sum]))?;
    ///     editor.repair_copies(&copies)
    /// })?;
    /// assert_eq!(editor.params(exit).len(), 1, "`result` and its copy meet in a new phi");
    /// # Ok::<(), sealant::Error>(())
    /// ```
    #[track_caller]
    pub fn clone_blocks(&mut self, blocks: impl AsRef<[Block]>) -> Result<Copies, Error> {
        self.edit(|editor| {
            let blocks = editor.own_distinct(blocks.as_ref())?;
            editor.record_baseline();
            editor.prepare_normal_targets(&blocks);
            // Every copy must exist before any is filled in, since uses and edges can point ahead.
            let mut copies = Copies::default();
            for &block in &blocks {
                editor.copy_definitions(block, &mut copies);
            }
            for &(inst, copy) in &copies.insts {
                editor.place_copy(inst, copy, &copies);
            }
            for &(inst, copy) in &copies.insts {
                editor.copy_baseline(editor.inst_block(inst), Point::At(inst), Point::At(copy));
            }
            for block in blocks {
                editor.copy_baseline(block, Point::Top(block), Point::Top(copies.block(block)));
                editor.copy_merge(block, &copies);
            }
            Ok(copies)
        })
    }

    /// The copy of an op with handlers enters the same block as the original, unless that is cloned.
    fn prepare_normal_targets(&mut self, blocks: &[Block]) {
        let cloned: HashSet<Block> = blocks.iter().copied().collect();
        for &block in blocks {
            if self.successors(block).next().is_some_and(|it| !cloned.contains(&it)) {
                self.pass_results_as_args(self.terminator_of(block));
            }
        }
    }

    fn copy_definitions(&mut self, block: Block, copies: &mut Copies) {
        let name = String::from(self.block_name(block).unwrap_or(""));
        let copy = self.place_new_block(&name, None);
        copies.blocks.insert(block, copy);
        for param in self.params(block).to_vec() {
            copies.add(param, self.add_param_like(copy, param));
        }
        for inst in self.insts(block).collect::<Vec<_>>() {
            let types = self.types_of(self.results(inst));
            let copy = self.remake_inst(inst, &types, self.is_terminator(inst));
            for (result, copy) in self.results(inst).zip(self.results(copy)) {
                copies.add(result, copy);
            }
            copies.insts.push((inst, copy));
        }
    }

    fn place_copy(&mut self, inst: Inst, copy: Inst, copies: &Copies) {
        let block = copies.block(self.inst_block(inst));
        let operands = copies.of(self.operands(inst));
        self.function.skeleton.set_operands(copy, &operands);
        let marks = self.marks(inst);
        let marks = marks.map(|(var, value)| (var, value.map(|it| copies.value(it))));
        self.add_marks(Anchor::Inst(copy), marks.collect::<Vec<_>>());
        if !self.is_terminator(inst) {
            return self.change(Change::PlaceInst(copy, block, None));
        }
        let edges = self.edges_of(inst).iter().map(|&edge| NewEdge {
            label: self.label(edge),
            target: copies.block(self.target(edge)),
            args: copies.of(self.args(edge)),
        });
        self.terminate(block, copy, &edges.collect::<Vec<_>>());
    }

    fn copy_merge(&mut self, header: Block, copies: &Copies) {
        let is_cloned = |&merge: &Merge| declared(Some(merge)).all(|it| copies.block(it) != it);
        let copy = self.merge(header).filter(is_cloned).map(|merge| Merge {
            block: copies.block(merge.block),
            continue_target: merge.continue_target.map(|it| copies.block(it)),
        });
        self.declare(copies.block(header), copy);
    }
}
