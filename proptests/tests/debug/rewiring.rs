//! Edits that change a function's paths and keep what it does, in every way that the editor offers.

use sealant::edit::{At, Editor};
use sealant::{Block, Dialect, Edge, Error, Function, Kind, Label, Value, passes};
use sealant_proptests::Rng;

/// A block, and the arguments for it.
type Destination = (Block, Vec<Value>);

/// Makes some random edits. One that the editor rejects, as for dominance, is simply left out.
pub(crate) fn rewire<D: Dialect>(editor: &mut Editor<D>, rng: &mut Rng) {
    if rng.one_in(2) {
        passes::remove_dead_instructions(editor).unwrap();
    }
    for _ in 0..editor.blocks().count().min(40) {
        let block = rng.pick(&editor.reverse_postorder());
        let checkpoint = rng.one_in(8).then(|| editor.checkpoint());
        let _may_be_rejected = editor.transaction(|editor| edit(editor, block, rng));
        if let Some(checkpoint) = checkpoint {
            editor.rollback(checkpoint).unwrap();
        }
    }
}

fn edit<D: Dialect>(editor: &mut Editor<D>, block: Block, rng: &mut Rng) -> Result<(), Error> {
    if editor.outgoing(block).is_empty() {
        return Ok(());
    }
    let edge = rng.pick(editor.outgoing(block));
    let (target, args) = past_empty_blocks(editor, edge);
    match rng.below(12) {
        0 => editor.split_edge(edge).map(drop),
        1 => {
            let inst = rng.pick(&Vec::from_iter(editor.insts(block)));
            editor.split_block(rng.pick(&[At::Before(inst), At::Start(block)])).map(drop)
        }
        2 => editor.merge_blocks(edge),
        3 => {
            let copies = editor.clone_blocks([target])?;
            editor.redirect_edge(edge, copies.block(target).with(&args))?;
            editor.repair_copies(&copies)
        }
        4 => {
            let detour = editor.add_block("detour");
            editor.redirect_edge(edge, detour)?;
            editor.set_jump(detour, target.with(&args))
        }
        5 => match editor.label(edge) {
            label @ Label::Case(_) => {
                editor.delete_edge(edge)?;
                editor.add_edge(block, label, target.with(&args)).map(drop)
            }
            _ => editor.redirect_edge(edge, target.with(&args)),
        },
        6..9 => keep_one_of_equal_arms(editor, edge, rng),
        _ => replace_terminator(editor, block),
    }
}

/// Where `edge` leads, if it goes on through the blocks that have nothing but a jump.
fn past_empty_blocks<D: Dialect>(function: &Function<D>, mut edge: Edge) -> Destination {
    for _ in function.blocks() {
        let block = function.target(edge);
        let first = function.insts(block).next().unwrap();
        if !function.params(block).is_empty() || !matches!(function.kind(first), Kind::Jump) {
            break;
        }
        edge = function.outgoing(block)[0];
    }
    (function.target(edge), function.args(edge).to_vec())
}

/// If both arms of a branch are empty and lead to one place, goes only through `edge`.
fn keep_one_of_equal_arms<D: Dialect>(
    editor: &mut Editor<D>,
    edge: Edge,
    rng: &mut Rng,
) -> Result<(), Error> {
    let block = editor.source(edge);
    let (Kind::Branch, &[a, b]) =
        (editor.kind(editor.terminator(block).unwrap()), editor.outgoing(block))
    else {
        return Ok(());
    };
    if past_empty_blocks(editor, a) != past_empty_blocks(editor, b) {
        return Ok(());
    }
    let (target, args) = (editor.target(edge), editor.args(edge).to_vec());
    match rng.one_in(2) {
        true => editor.set_jump(block, target.with(&args)),
        false => editor.delete_edge(if edge == a { b } else { a }),
    }
}

/// Ends `block` as before, with each edge led past empty blocks.
fn replace_terminator<D: Dialect>(editor: &mut Editor<D>, block: Block) -> Result<(), Error> {
    let (end, edges) = (editor.terminator(block).unwrap(), editor.outgoing(block));
    let destinations = Vec::from_iter(edges.iter().map(|&it| past_empty_blocks(editor, it)));
    let to = |position: usize| destinations[position].0.with(&destinations[position].1);
    let cases = edges.iter().enumerate().filter_map(|(position, &it)| match editor.label(it) {
        Label::Case(key) => Some((key, to(position))),
        _ => None,
    });
    let (cases, operand) = (Vec::from_iter(cases), editor.operands(end).first().copied());
    match (editor.kind(end), operand) {
        (Kind::Jump, _) => editor.set_jump(block, to(0)),
        (Kind::Branch, Some(condition)) => editor.set_branch(block, condition, to(0), to(1)),
        (Kind::Switch, Some(selector)) => editor.set_switch(block, selector, to(0), cases),
        _ => Ok(()),
    }
}
