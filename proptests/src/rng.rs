//! Choices drawn from a seed, for generators that are easier to write as plain code.

use proptest::prelude::Rng as _;
use proptest::test_runner::{RngAlgorithm, TestRng};

pub struct Rng(TestRng);

impl Rng {
    pub fn new(seed: u64) -> Self {
        let bytes: Vec<u8> = [seed, !seed]
            .map(|half| half.wrapping_mul(0x9e37_79b9_7f4a_7c15).to_le_bytes())
            .concat();
        Self(TestRng::from_seed(RngAlgorithm::XorShift, &bytes))
    }

    /// A number in `0..bound`.
    pub fn below(&mut self, bound: usize) -> usize {
        (self.0.next_u64() % bound as u64) as usize
    }

    pub fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == 0
    }

    pub fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }
}
