//! Random programs behave as their syntax says: when built, after passes, as text and out of SSA.

use proptest::prelude::*;
use sealant::text;
use sealant_proptests::all_features::{Sample, run_random_passes};
use sealant_proptests::config;

proptest! {
    #![proptest_config(config(150))]

    #[test]
    fn all_features_together_keep_a_programs_behaviour(seed: u64) {
        let sample = Sample::random(seed);
        let mut module = sample.lower()?;
        sample.check(&module, "as built")?;
        sample.check_out_of_ssa(&module)?;

        run_random_passes(&mut module, seed)?;
        sample.check(&module, "after passes")?;

        let printed = module.to_string();
        let parsed = text::parse(*module.dialect(), &printed)?;
        prop_assert_eq!(parsed.to_string(), printed);
        sample.check(&parsed, "parsed")?;
        sample.check_out_of_ssa(&parsed)?;
    }
}
