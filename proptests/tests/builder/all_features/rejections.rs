//! A sequence of random calls has the same effect as that sequence without its rejected calls.

use proptest::prelude::*;
use sealant::entity::EntityRef;
use sealant::{Error, ErrorKind, Var};
use sealant_proptests::all_features::Sets;
use sealant_proptests::{Rng, config};

use super::calls::{Call, Session};

const MIX: [(Call, usize); 12] = [
    (Call::Setting, 3),
    (Call::Declaration, 8),
    (Call::Access, 16),
    (Call::Inst, 16),
    (Call::Narrowing, 4),
    (Call::Placement, 6),
    (Call::Terminator, 4),
    (Call::Begin, 9),
    (Call::Advance, 8),
    (Call::End, 9),
    (Call::Leave, 4),
    (Call::Finish, 1),
];

struct Comparison {
    dialect: Sets,
    /// This gets every call.
    noisy: Session,
    /// This gets only those that the other has accepted.
    clean: Session,
    accepted: Vec<(Call, u64)>,
    rng: Rng,
    is_over: bool,
}

fn describe(outcome: &Result<(), Error>) -> Result<(), String> {
    outcome.clone().map_err(|error| error.to_string())
}

impl Comparison {
    fn make(&mut self, call: Call) -> Result<(), TestCaseError> {
        if self.is_over {
            return Ok(());
        }
        let seed = self.rng.below(usize::MAX) as u64;
        let outcome = self.noisy.make(call, seed);
        if outcome.is_ok() {
            let clean = describe(&self.clean.make(call, seed));
            prop_assert_eq!(clean, Ok(()), "{:?} on\n{}", call, self.clean.b);
            self.accepted.push((call, seed));
            self.is_over = self.noisy.is_finished;
            return Ok(());
        }
        // These are outcomes of the whole function, which no later call could mend.
        let has_undefined_reads =
            outcome.as_ref().is_err_and(|it| it.kind() == ErrorKind::UndefinedRead);
        self.is_over = has_undefined_reads || self.has_failed_last_checks();
        if !self.is_over {
            let [noisy, clean] = [&self.noisy, &self.clean].map(|it| it.b.to_string());
            prop_assert!(noisy == clean, "{:?}: {:?}\n{}\n{}", call, outcome, noisy, clean);
        }
        // A trace that does not show in print may still be why a later call is rejected.
        if self.is_over || self.rng.one_in(8) {
            let mut replay = Session::new(self.dialect);
            for &(call, seed) in &self.accepted {
                replay.make(call, seed)?;
            }
            let expected = describe(&replay.make(call, seed));
            prop_assert_eq!(describe(&outcome), expected, "{:?} on\n{}", call, self.clean.b);
        }
        Ok(())
    }

    fn has_failed_last_checks(&mut self) -> bool {
        self.noisy.b.read(Var::new(1 << 20));
        (self.noisy.b.take_error()).is_some_and(|it| it.message().contains("last checks"))
    }

    /// Tries to end what is open, and then to finish.
    fn tidy_up(&mut self) -> Result<(), TestCaseError> {
        for _ in 0..4 * (self.noisy.open_count() + 1) {
            let blocks = self.noisy.blocks_to_end();
            if !blocks.is_empty() {
                self.make(Call::Unreachable)?;
            }
            for position in blocks {
                self.make(Call::Visit(position))?;
                self.make(Call::Unreachable)?;
            }
            if self.noisy.open_count() == 0 {
                break;
            }
            for call in [Call::Inst, Call::Advance, Call::End, Call::Leave] {
                self.make(call)?;
            }
        }
        self.make(Call::Finish)
    }
}

proptest! {
    #![proptest_config(config(200))]

    #[test]
    fn rejected_calls_leave_no_trace(length in 1..90_usize, is_precise: bool, seed: u64) {
        let (dialect, mut rng) = (Sets { is_precise }, Rng::new(seed));
        // Leaving some kinds out lets the others get further.
        let kinds = MIX.into_iter().filter(|_| !rng.one_in(5));
        let kinds: Vec<_> = kinds.flat_map(|(call, weight)| vec![call; weight]).chain([Call::Inst]).collect();
        let [noisy, clean] = [dialect; 2].map(Session::new);
        let mut it = Comparison { dialect, noisy, clean, accepted: Vec::new(), rng, is_over: false };
        for _ in 0..length {
            let call = it.rng.pick(&kinds);
            it.make(call)?;
        }
        it.tidy_up()?;

        let [noisy, clean] = [&it.noisy, &it.clean].map(|it| format!("{}\n{:?}", it.module, it.b.warnings()));
        prop_assert_eq!(noisy, clean);
        for function in it.noisy.module.functions().iter().filter(|_| !it.noisy.was_unchecked) {
            function.verify()?;
        }
    }
}
