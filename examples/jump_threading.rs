//! A pass of your own: jump threading, with SSA repair.
//!
//! Suppose that a block branches on one of its phis, and an edge passes a constant to that phi.
//! Then we know which way the branch goes after that edge. So the edge is led to a copy of the
//! block, which jumps that way without a test.
//!
//! `cargo run --example jump_threading -- [FILE]` prints a module before and after the pass. The
//! file is in the text form and the ready-made dialect. Without one, it uses the function below.

use sealant::basic::{Basic, Op};
use sealant::edit::Editor;
use sealant::{Definition, Edge, Error, Function, Kind, passes, text};

const SOURCE: &str = "
function @cost(%n.0: int) -> int {
entry.0:
    %limit.1: int = const 10
    %small.2: bool = lt %n.0, %limit.1
    %no.3: bool = const false
    branch %small.2, test.2(%no.3, %limit.1), large.1
large.1:
    %over.4: int = sub %n.0, %limit.1
    %huge.5: bool = gt %over.4, %limit.1
    jump test.2(%huge.5, %n.0)
test.2(%capped.6: bool, %size.7: int):
    %cost.8: int = mul %size.7, %size.7
    branch %capped.6, cap.3, done.4
cap.3:
    return %limit.1
done.4:
    return %cost.8
}";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let source = match std::env::args_os().nth(1) {
        Some(path) => std::fs::read_to_string(path)?,
        None => SOURCE.into(),
    };
    let mut module = text::parse(Basic, &source)?;
    println!("Before:\n{module}");
    for function in module.functions_mut() {
        thread_jumps(&mut Editor::new(function)?)?;
    }
    println!("After:\n{module}");
    Ok(())
}

fn thread_jumps(editor: &mut Editor<Basic>) -> Result<(), Error> {
    let edges: Vec<Edge> = editor.blocks().flat_map(|it| editor.incoming(it)).collect();
    for edge in edges {
        let Some(condition) = known_condition(editor, edge) else {
            continue;
        };
        // Until the repair, the copy is a way around the block's definitions.
        editor.transaction(|editor| {
            let (block, args) = (editor.target(edge), editor.args(edge).to_vec());
            let copies = editor.clone_blocks([block])?;
            let copy = copies.block(block);
            editor.redirect_edge(edge, copy.with(&args))?;
            editor.delete_edge(editor.outgoing(copy)[usize::from(condition)])?;
            // A block that enters itself has a copy that does too. Only the first turn is known,
            // so the later ones go back to the original, which still has its branch.
            let onward = editor.outgoing(copy)[0];
            if editor.target(onward) == copy {
                let args = editor.args(onward).to_vec();
                editor.redirect_edge(onward, block.with(&args))?;
            }
            editor.repair_copies(&copies)
        })?;
    }
    passes::remove_unreachable_blocks(editor)?;
    passes::remove_redundant_phis(editor)?;
    passes::remove_dead_instructions(editor)?;
    Ok(())
}

/// The condition of the branch that ends the target of `edge`, if the edge decides it.
fn known_condition(function: &Function<Basic>, edge: Edge) -> Option<bool> {
    let block = function.target(edge);
    let branch = function.terminator(block)?;
    let (Kind::Branch, [condition]) = (function.kind(branch), function.operands(branch)) else {
        return None;
    };
    let position = function.params(block).iter().position(|it| it == condition)?;
    let Definition::Result(inst, _) = function.definition(function.args(edge)[position])? else {
        return None;
    };
    match function.kind(inst) {
        Kind::Op(&Op::Bool(constant)) => Some(constant),
        _ => None,
    }
}
