//! Running tests with budgets so small that small programs reach the fall-backs.

use sealant::internals::Budgets;

use crate::Rng;

/// The usual budgets half the time, and otherwise smaller ones that change no answer. If
/// `SEALANT_BUDGETS` is set, it decides instead.
pub fn random_budgets(rng: &mut Rng) -> Budgets {
    let budgets = match rng.below(8) {
        0..4 => Budgets::Usual,
        4 => Budgets::Tiny,
        _ => Budgets::Mixed(rng.below(1 << 30) as u32),
    };
    // The draw comes first either way, so that the variable does not change the rest of a case.
    if std::env::var_os("SEALANT_BUDGETS").is_some() { Budgets::current() } else { budgets }
}

/// Like `proptest!`, but each case runs with [random budgets](random_budgets).
#[macro_export]
macro_rules! proptest_with_budgets {
    (
        #![proptest_config($config:expr)]
        $($(#[$($attribute:tt)*])* fn $name:ident($($inputs:tt)*) $body:block)*
    ) => {
        ::proptest::proptest! {
            #![proptest_config($config)]
            $($(#[$($attribute)*])* fn $name(budgets_seed: u64, $($inputs)*) {
                $crate::random_budgets(&mut $crate::Rng::new(budgets_seed)).set();
                $body
            })*
        }
    };
}
