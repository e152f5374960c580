//! The table of a user's compile time and code size.

use std::io::{self, Write};

use super::{cells, write_table};
use crate::compile_time::{Costs, FUNCTIONS};

/// Writes Sealant's costs, its peer's, and their ratios.
pub fn write_costs([ours, theirs]: &[Costs; 2], out: &mut impl Write) -> io::Result<()> {
    let mut rows = vec![cells(["a user's crate", ours.library, theirs.library, "ratio"])];
    let mut row = |title: &str, decimals: usize, figure: &dyn Fn(&Costs) -> Option<f64>| {
        if let Some((a, b)) = figure(ours).zip(figure(theirs)) {
            let [ratio, a, b] =
                [(a / b, 2), (a, decimals), (b, decimals)].map(|(it, n)| format!("{it:.n$}"));
            rows.push(cells([title, &a, &b, &ratio]));
        }
    };
    let kilobytes = |bytes: u64| Some(bytes as f64 / 1e3);
    let sized = |title: &'static str| {
        FUNCTIONS.map(|count| format!("{title}, N = {count}")).into_iter().enumerate()
    };
    row("library and dependencies, debug, s", 1, &|it| it.cold_debug);
    row("library and dependencies, release, s", 1, &|it| it.cold_release);
    for (size, title) in sized("debug rebuild, s") {
        row(&title, 2, &|it| Some(it.debug_rebuild[size]));
    }
    for (size, title) in sized("release rebuild, s") {
        row(&title, 2, &|it| Some(it.release_rebuild[size]));
    }
    row("stripped binary, kB, empty", 0, &|it| kilobytes(it.empty_bytes));
    for (size, title) in sized("stripped binary, kB") {
        row(&title, 0, &|it| kilobytes(it.bytes[size]));
    }
    row("bytes for each builder call", 0, &|it| Some(it.bytes_for_each_call()));
    write_table(&rows, out)
}
