//! The tables for real modules: each engine's figures, and the project's targets.

use std::io::{self, Write};

use super::{cells, find, kibibytes, milliseconds, short_name, verdict, write_table};
use crate::engines::EngineName::{self, *};
use crate::measure::Record;

/// Writes the records of one input.
pub fn write_module(records: &[Record], out: &mut impl Write) -> io::Result<()> {
    let Some(base) = find(records, Sealant).or(records.first()) else {
        return Ok(());
    };
    let ratio = format!("time / {}", base.engine);
    let mut rows = vec![cells([&base.input, "ms", &ratio, "peak KiB", "phis"])];
    rows.extend(records.iter().map(|record| {
        vec![
            record.engine.clone(),
            milliseconds(record),
            format!("{:.2}", record.seconds / base.seconds),
            kibibytes(record),
            record.phis.to_string(),
        ]
    }));
    write_table(&rows, out)
}

/// Writes each target whose engines ran, given the records of each input.
pub fn write_targets(inputs: &[Vec<Record>], out: &mut impl Write) -> io::Result<()> {
    let mut header = cells(["target"]);
    header.extend(inputs.iter().flat_map(|it| it.first()).map(short_name));
    header.extend(cells(["each", "", "geomean", "goal", ""]));
    let mut rows = vec![header];
    rows.extend(TARGETS.iter().filter_map(|target| target.row(inputs)));
    if rows.len() > 1 {
        write_table(&rows, out)
    } else {
        Ok(())
    }
}

struct Target {
    title: &'static str,
    measure: Measure,
    ours: EngineName,
    other: EngineName,
    /// The bound on the ratio for each input, and the bound on their geometric mean.
    bounds: [f64; 2],
}

#[derive(Clone, Copy)]
enum Measure {
    SpeedUp,
    AddedTime,
    HeapShare,
}

const fn target(
    title: &'static str,
    measure: Measure,
    [ours, other]: [EngineName; 2],
    bounds: [f64; 2],
) -> Target {
    Target {
        title,
        measure,
        ours,
        other,
        bounds,
    }
}

#[rustfmt::skip]
const TARGETS: [Target; 6] = {
    use Measure::*;
    [
        target("checks on, against cranelift-frontend", SpeedUp, [Sealant, CraneliftFrontend], [2.5, 3.0]),
        target("checks off, against textbook-braun", SpeedUp, [SealantUnchecked, TextbookBraun], [1.3, 2.0]),
        target("checks off, against phi-everywhere", SpeedUp, [SealantUnchecked, PhiEverywhere], [1.0, 1.5]),
        target("checks off, against cytron", SpeedUp, [SealantUnchecked, Cytron], [1.0, 1.25]),
        target("time that the checks add", AddedTime, [Sealant, SealantUnchecked], [1.2, 1.12]),
        target("peak heap / cranelift-frontend's", HeapShare, [Sealant, CraneliftFrontend], [1.2, 0.7]),
    ]
};

impl Target {
    fn row(&self, inputs: &[Vec<Record>]) -> Option<Vec<String>> {
        let (measure, [each, goal]) = (self.measure, self.bounds);
        let ratio = |it: &Vec<_>| Some(measure.ratio(find(it, self.ours)?, find(it, self.other)?));
        let ratios: Vec<f64> = inputs.iter().map(ratio).collect::<Option<_>>()?;
        let mean = (ratios.iter().map(|it| it.ln()).sum::<f64>() / ratios.len() as f64).exp();

        let mut row = cells([self.title]);
        row.extend(ratios.iter().map(|&ratio| measure.show(ratio)));
        row.extend([
            measure.show(each),
            verdict(ratios.iter().all(|&ratio| measure.meets(ratio, each))),
            measure.show(mean),
            measure.show(goal),
            verdict(measure.meets(mean, goal)),
        ]);
        Some(row)
    }
}

impl Measure {
    fn ratio(self, ours: &Record, other: &Record) -> f64 {
        match self {
            Self::SpeedUp => other.seconds / ours.seconds,
            Self::AddedTime => ours.seconds / other.seconds,
            Self::HeapShare => ours.peak_bytes as f64 / other.peak_bytes as f64,
        }
    }

    fn meets(self, ratio: f64, bound: f64) -> bool {
        match self {
            Self::SpeedUp => ratio >= bound,
            Self::AddedTime | Self::HeapShare => ratio <= bound,
        }
    }

    fn show(self, ratio: f64) -> String {
        match self {
            Self::SpeedUp => format!("{ratio:.2}×"),
            Self::AddedTime => format!("{:.1}%", (ratio - 1.0) * 100.0),
            Self::HeapShare => format!("{ratio:.2}"),
        }
    }
}
