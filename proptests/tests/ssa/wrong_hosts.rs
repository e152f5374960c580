//! `Ssa` takes nothing from its host on trust.

use sealant::ssa::{Error, ErrorKind, Host, Index, Phis, Ssa};

#[derive(Default)]
struct Ir {
    next_phi: u32,
    phi_step: u32,
    unwritten: u32,
    operands: Vec<Index>,
    inputs: Vec<u32>,
}

impl Host for Ir {
    type Block = Index;
    type Variable = Index;
    type Value = Index;

    fn new_phi(&mut self, _: Index, _: Index) -> Index {
        self.next_phi += self.phi_step;
        Index(self.next_phi - self.phi_step)
    }

    fn unwritten(&mut self, _: Index) -> Index {
        Index(self.unwritten)
    }

    fn operands(&self) -> impl Iterator<Item = Index> {
        self.operands.iter().copied()
    }

    fn remove_phi(&mut self, _: Index, _: Option<Index>) {}

    fn complete_phis(&mut self, _: Index, phis: Phis<'_, Index, Index>) {
        (self.inputs).extend(phis.by_edge().flat_map(|it| it.1).map(|it| it.0));
    }
}

fn honest() -> Ir {
    Ir { next_phi: 9, phi_step: 1, unwritten: 7, ..Ir::default() }
}

/// `if … { x = %5; y = %5 } use(x, y)`
fn diamond(ir: &mut Ir) -> Result<(), Error<Index, Index>> {
    let ([entry, arm, join], variables) = ([0, 1, 2].map(Index), [0, 1].map(Index));
    let mut ssa = Ssa::new(entry);
    for variable in variables {
        ssa.allow_unwritten(variable)?;
        ssa.write(arm, variable, Index(5))?;
    }
    for (from, to) in [(entry, arm), (entry, join), (arm, join)] {
        ssa.add_edge(ir, from, to)?;
    }
    for variable in variables {
        let value = ssa.read(ir, join, variable)?;
        ir.operands.push(value);
    }
    ssa.finish(ir)
}

#[test]
fn every_id_from_the_host_is_checked() {
    let mut ir = honest();
    diamond(&mut ir).unwrap();
    assert_eq!(ir.inputs, [7, 7, 5, 5]);

    let refusal = |mut ir: Ir| {
        let error = diamond(&mut ir).unwrap_err();
        assert!(ir.inputs.is_empty(), "no wrong phi is completed");
        error.kind
    };
    for id in [1 << 31 | 5, 1 << 30, u32::MAX - 2] {
        let (unwritten, next_phi, operands) = (id, id, vec![Index(id)]);
        let hosts = [
            Ir { unwritten, ..honest() },
            Ir { next_phi, ..honest() },
            Ir { operands, ..honest() },
        ];
        for ir in hosts {
            assert!(matches!(refusal(ir), ErrorKind::IdTooLarge(it) if it == id as usize));
        }
    }
    let (phi_step, unwritten) = (0, 1 << 29);
    assert!(matches!(refusal(Ir { phi_step, ..honest() }), ErrorKind::PhiIdReused(9)));
    assert!(matches!(refusal(Ir { unwritten, ..honest() }), ErrorKind::Limit(_)));
}

/// Changes n variables inside n loops, which takes n² phis. Returns the outcome of `finish`.
fn nest_loops(n: u32, ir: &mut Ir) -> Result<(), Error<Index, Index>> {
    let mut ssa = Ssa::new(Index(0));
    ssa.set_size_limit(500_000);
    let (variables, body) = ((0..n).map(Index), Index(n + 1));
    for variable in variables.clone() {
        ssa.write(Index(0), variable, Index(0)).unwrap();
    }
    for header in 1..=n {
        ssa.add_edge(ir, Index(header - 1), Index(header)).unwrap();
    }
    ssa.add_edge(ir, Index(n), body).unwrap();
    for variable in variables {
        let old = ssa.read(ir, body, variable).unwrap();
        ir.operands.push(old);
        ssa.write(body, variable, Index(1)).unwrap();
    }
    for header in 1..=n {
        ssa.add_edge(ir, Index(header + 1), Index(header)).unwrap();
    }
    ssa.finish(ir)
}

#[test]
fn twenty_five_million_phis_are_refused() {
    let mut ir = honest();
    nest_loops(50, &mut ir).unwrap();
    assert_eq!(ir.inputs.len(), 2 * 50 * 50);

    let mut ir = honest();
    let error = nest_loops(5000, &mut ir).unwrap_err();
    assert!(matches!(error.kind, ErrorKind::Limit(500_000)));
    assert!(ir.next_phi < 10_000, "the host makes only the phis that reads return");
}
