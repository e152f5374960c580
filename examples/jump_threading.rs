//! A pass of your own: jump threading, with SSA repair.
//!
//! If an edge passes a constant to the phi that its target branches on, the way on is known. The
//! edge gets a copy of the target that goes straight there.

use sealant::basic::{self, Basic, Datum::Int, Op};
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
    let before = text::parse(Basic, SOURCE)?.functions()[0].clone();
    let mut after = before.clone();
    thread_jumps(&mut Editor::new(&mut after)?)?;
    println!("{before}\n\n{after}");
    for n in [3, 15, 40] {
        assert_eq!(basic::run(&after, &[Int(n)])?, basic::run(&before, &[Int(n)])?);
    }
    Ok(())
}

pub fn thread_jumps(editor: &mut Editor<Basic>) -> Result<(), Error> {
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
