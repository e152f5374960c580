//! Seeded generators of functions, for benchmarks and tests that need no download.

use fastrand::Rng;

use crate::trace::{BlockId, Call, Trace, UnwrittenReads};

/// A function of nested if statements and loops with early exits, lowered in order.
pub fn structured(seed: u64, statements: u32) -> Trace {
    let mut g = Generator::new(seed, 4 + statements.isqrt(), UnwrittenReads::None);
    let mut open: Vec<Construct> = Vec::new();
    for _ in 0..statements {
        match g.rng.u32(..16) {
            0..2 => open.push(g.begin_if()),
            2 => open.push(g.begin_loop()),
            3..7 => open.pop().into_iter().for_each(|it| g.end(it, &mut open)),
            7 if !open.is_empty() => {
                let exit = open[g.rng.usize(..open.len())].exit();
                g.maybe_jump(exit);
            }
            _ => g.assignment(),
        }
    }
    while let Some(construct) = open.pop() {
        g.end(construct, &mut open);
    }
    g.ret();
    g.trace
}

/// A function on any graph, irreducible or partly unreachable, filled and sealed in any order.
pub fn tangled(seed: u64, blocks: u32) -> Trace {
    let unwritten = [UnwrittenReads::None, UnwrittenReads::Allowed][seed as usize % 2];
    let mut g = Generator::new(seed, 4, unwritten);
    g.trace.blocks = blocks + 1;
    let successors: Vec<_> = (0..=blocks).map(|block| g.successors(block)).collect();
    let mut missing_edges = vec![0; successors.len()];
    for &target in successors.iter().flatten() {
        missing_edges[target as usize] += 1;
    }
    let mut order: Vec<BlockId> = (0..=blocks).collect();
    if g.rng.bool() {
        g.rng.shuffle(&mut order[1..]);
    }

    let mut sealable: Vec<_> = (1..=blocks).filter(|&it| missing_edges[it as usize] == 0).collect();
    for block in order {
        if block != 0 {
            g.trace.push(Call::SwitchTo(block));
        }
        (0..g.rng.u32(..3)).for_each(|_| g.assignment());
        g.terminate(&successors[block as usize]);
        for &target in &successors[block as usize] {
            missing_edges[target as usize] -= 1;
            sealable.extend((missing_edges[target as usize] == 0).then_some(target));
        }
        while !sealable.is_empty() && g.rng.u32(..4) != 0 {
            let block = sealable.swap_remove(g.rng.usize(..sealable.len()));
            g.trace.push(Call::Seal(block));
        }
    }
    g.trace.push(Call::SealRest);
    g.trace
}

struct Generator {
    trace: Trace,
    rng: Rng,
}

enum Construct {
    Then { otherwise: BlockId, exit: BlockId },
    LastArm { exit: BlockId },
    Loop { header: BlockId, exit: BlockId },
}

impl Construct {
    fn exit(&self) -> BlockId {
        let (Self::Then { exit, .. } | Self::LastArm { exit } | Self::Loop { exit, .. }) = *self;
        exit
    }
}

impl Generator {
    fn new(seed: u64, vars: u32, unwritten: UnwrittenReads) -> Self {
        let (mut trace, rng) = (Trace::new(1), Rng::with_seed(seed));
        (trace.vars, trace.unwritten) = (vars, unwritten);
        trace.push(Call::Param(0));
        let first_written = u32::from(unwritten != UnwrittenReads::None);
        (first_written..vars).for_each(|var| trace.push(Call::Write(var, 0)));
        Self { trace, rng }
    }

    fn read(&mut self, slot: u32) {
        self.trace.push(Call::Read(slot, self.rng.u32(..self.trace.vars)));
    }

    /// Writes a copy, a constant or the result of an op.
    fn assignment(&mut self) {
        self.read(0);
        match self.rng.u32(..5) {
            0 => {}
            1 => self.trace.push(Call::Const(0, self.rng.u32(..))),
            2 => self.trace.push(Call::Negate(0)),
            _ => {
                self.read(1);
                self.trace.push(Call::Subtract(0, 1));
            }
        }
        self.trace.push(Call::Write(self.rng.u32(..self.trace.vars), 0));
    }

    fn ret(&mut self) {
        self.terminate(&[]);
    }

    fn terminate(&mut self, successors: &[BlockId]) {
        self.read(0);
        match *successors {
            [] => self.trace.push(Call::Return(0)),
            [target] => self.trace.push(Call::Jump(target)),
            [then, otherwise] => self.trace.branch(0, then, otherwise),
            [default, ref cases @ ..] => self.trace.switch(0, default, cases),
        }
    }

    /// Mostly the next few blocks, which makes deep dominator trees.
    fn successors(&mut self, block: BlockId) -> Vec<BlockId> {
        let (last, count) =
            (self.trace.blocks - 1, [0, 1, 1, 1, 2, 2, 2, 2, 2, 4][self.rng.usize(..10)]);
        let target = |_| match self.rng.u32(..4) {
            0 => self.rng.u32(1..=last),
            _ => last.min(block + self.rng.u32(1..=2)),
        };
        (0..count).map(target).collect()
    }

    fn maybe_jump(&mut self, target: BlockId) {
        let next = self.trace.block();
        self.terminate(&[next, target]);
        self.trace.enter(next);
    }

    fn begin_if(&mut self) -> Construct {
        let otherwise = self.trace.block();
        self.maybe_jump(otherwise);
        if self.rng.bool() {
            return Construct::LastArm { exit: otherwise };
        }
        let exit = self.trace.block();
        Construct::Then { otherwise, exit }
    }

    fn begin_loop(&mut self) -> Construct {
        let (header, exit) = (self.trace.block(), self.trace.block());
        self.trace.push(Call::Jump(header));
        self.trace.push(Call::SwitchTo(header));
        self.maybe_jump(exit);
        Construct::Loop { header, exit }
    }

    fn end(&mut self, construct: Construct, open: &mut Vec<Construct>) {
        let (target, next) = match construct {
            Construct::Then { otherwise, exit } => {
                open.push(Construct::LastArm { exit });
                (exit, otherwise)
            }
            Construct::LastArm { exit } => (exit, exit),
            Construct::Loop { header, exit } => (header, exit),
        };
        self.trace.push(Call::Jump(target));
        if let Construct::Loop { header, .. } = construct {
            self.trace.push(Call::Seal(header));
        }
        self.trace.enter(next);
    }
}
