//! The tables for sets of functions: each engine's figures, and Sealant's ratios to the others.

use std::io::{self, Write};

use super::{cells, find, kibibytes, milliseconds, short_name, write_table};
use crate::engines::EngineName::{self, *};
use crate::measure::Record;

/// Writes the records of one input.
pub fn write_module(records: &[Record], out: &mut impl Write) -> io::Result<()> {
    let Some(base) = find(records, Sealant).or(records.first()) else {
        return Ok(());
    };
    let ratio = format!("time / {}", base.engine);
    let title = format!("{}{}", base.input, if base.kept { " --kept" } else { "" });
    let mut rows = vec![cells([&title, "ms", &ratio, "peak KiB", "phis"])];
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

/// Writes each ratio whose engines ran, given the records of each input.
pub fn write_ratios(inputs: &[Vec<Record>], out: &mut impl Write) -> io::Result<()> {
    let firsts = || inputs.iter().flat_map(|it| it.first());
    let mut header = cells(["sealant"]);
    header.extend(firsts().map(short_name));
    header.extend(cells(["geomean"]));
    let mut rows = vec![header];
    for kept in [false, true] {
        let of_usage =
            |all: &Vec<Record>| all.iter().filter(|it| it.kept == kept).cloned().collect();
        let inputs: Vec<_> = inputs.iter().map(of_usage).collect();
        let prefix = if kept { "--kept: " } else { "" };
        rows.extend(RATIOS.iter().filter_map(|ratio| ratio.row(prefix, &inputs)));
    }
    if rows.len() > 1 { write_table(&rows, out) } else { Ok(()) }
}

/// Compares one of Sealant's engines to whichever of some others is the fastest on each input.
struct Ratio(&'static str, EngineName, Measure, &'static [EngineName]);

#[derive(Clone, Copy)]
enum Measure {
    SpeedUp,
    AddedTime,
    HeapShare,
    PhiShare,
}

#[rustfmt::skip]
const RATIOS: [Ratio; 15] = {
    use Measure::*;
    [
        Ratio("speed, against cranelift-frontend", Sealant, SpeedUp, &[CraneliftFrontend]),
        Ratio("speed with checks off", SealantUnchecked, SpeedUp, &[CraneliftFrontend]),
        Ratio("speed with folding", SealantFolding, SpeedUp, &[CraneliftFrontend]),
        Ratio("speed inside a try", SealantTry, SpeedUp, &[CraneliftFrontend]),
        Ratio("speed with every variable tracked", SealantTracked, SpeedUp, &[CraneliftFrontend]),
        Ratio("speed with one builder, against one context", SealantShared, SpeedUp, &[CraneliftFrontendShared]),
        Ratio("speed, against the faster of phi-everywhere and cytron", Sealant, SpeedUp, &[PhiEverywhere, Cytron]),
        Ratio("speed, against textbook-braun", Sealant, SpeedUp, &[TextbookBraun]),
        Ratio("time that the checks add", Sealant, AddedTime, &[SealantUnchecked]),
        Ratio("peak heap / cranelift-frontend's", Sealant, HeapShare, &[CraneliftFrontend]),
        Ratio("phis / cranelift-frontend's", Sealant, PhiShare, &[CraneliftFrontend]),
        Ratio("speed of FunctionBuilder, to Cranelift's IR", Variables, SpeedUp, &[CraneliftFrontend]),
        Ratio("speed of the back-end, to Cranelift's IR", SealantClif, SpeedUp, &[CraneliftFrontend]),
        Ratio("speed of FunctionBuilder, to machine code", VariablesCompile, SpeedUp, &[CraneliftFrontendCompile]),
        Ratio("speed of the back-end, to machine code", SealantCompile, SpeedUp, &[CraneliftFrontendCompile]),
    ]
};

impl Ratio {
    fn row(&self, prefix: &str, inputs: &[Vec<Record>]) -> Option<Vec<String>> {
        let &Self(title, ours, measure, others) = self;
        let ratio = |records: &Vec<Record>| {
            let others: Option<Vec<_>> = others.iter().map(|&it| find(records, it)).collect();
            let fastest = others?.into_iter().min_by(|a, b| a.seconds.total_cmp(&b.seconds))?;
            Some(measure.ratio(find(records, ours)?, fastest))
        };
        let ratios: Vec<f64> = inputs.iter().map(ratio).collect::<Option<_>>()?;
        let mean = (ratios.iter().map(|it| it.ln()).sum::<f64>() / ratios.len() as f64).exp();

        let mut row = vec![format!("{prefix}{title}")];
        row.extend(ratios.into_iter().chain([mean]).map(|it| measure.show(it)));
        Some(row)
    }
}

impl Measure {
    fn ratio(self, ours: &Record, other: &Record) -> f64 {
        match self {
            Self::SpeedUp => other.seconds / ours.seconds,
            Self::AddedTime => ours.seconds / other.seconds,
            Self::HeapShare => ours.peak_bytes as f64 / other.peak_bytes as f64,
            Self::PhiShare => ours.phis.max(1) as f64 / other.phis.max(1) as f64,
        }
    }

    fn show(self, ratio: f64) -> String {
        match self {
            Self::SpeedUp => format!("{ratio:.2}×"),
            Self::AddedTime => format!("{:.1}%", (ratio - 1.0) * 100.0),
            Self::HeapShare | Self::PhiShare => format!("{ratio:.2}"),
        }
    }
}
