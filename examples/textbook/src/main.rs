//! Takes one loop through the textbook algorithm, and prints its phis before and after the seal.

use sealant_textbook::{Textbook, Value};

fn main() {
    // n = Inst(0); i = Inst(1); while i < n { i = Inst(2) }
    let mut ssa = Textbook::default();
    let [entry, header, body] = [(); 3].map(|()| ssa.new_block());
    ssa.seal_block(entry);
    ssa.write_variable("n", entry, Value::Inst(0));
    ssa.write_variable("i", entry, Value::Inst(1));
    ssa.add_edge(entry, header);

    // The header still lacks its back edge, so each read leaves an incomplete phi.
    let [i, n] = ["i", "n"].map(|variable| ssa.read_variable(variable, header));
    println!("before the seal, the loop tests {i:?} < {n:?}");
    ssa.add_edge(header, body);
    ssa.seal_block(body);
    ssa.write_variable("i", body, Value::Inst(2));
    ssa.add_edge(body, header);

    // The loop never writes `n`, so its phi is trivial. The one for `i` stays.
    ssa.seal_block(header);
    let [i, n] = [i, n].map(|value| ssa.resolve(value));
    println!("after the seal, the loop tests {i:?} < {n:?}");
    for phi in 0..ssa.phis.len() {
        if let Some(operands) = ssa.operands(phi) {
            println!("Phi({phi}) in {:?} chooses from {operands:?}", ssa.phis[phi].block);
        }
    }
}
