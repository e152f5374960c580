//! The tables for stress shapes: each engine's times, and how Sealant's costs grow.

use std::io::{self, Write};

use super::{cells, find, kibibytes, milliseconds, write_table};
use crate::engines::EngineName;
use crate::measure::Record;

/// Ten times the size may cost this many times the time.
const TIME_GROWTH: f64 = 20.0;
/// The same for memory.
const HEAP_GROWTH: f64 = 15.0;

/// Writes one shape's records at each size. The last columns are of the largest size finished.
pub fn write_shape(
    name: &str,
    sizes: &[u32],
    engines: &[EngineName],
    by_size: &[Vec<Record>],
    out: &mut impl Write,
) -> io::Result<()> {
    let mut header = cells([name]);
    header.extend(sizes.iter().map(|size| format!("ms at {size}")));
    header.extend(cells(["time / sealant", "peak KiB", "phis"]));
    let row = |&engine: &EngineName| {
        let (last, peers) = by_size.iter().rev().find_map(|it| Some((find(it, engine)?, it)))?;
        let ratio = find(peers, EngineName::Sealant).map(|ours| last.seconds / ours.seconds);
        let mut row = vec![engine.to_string()];
        row.extend(by_size.iter().map(|it| find(it, engine).map_or("-".into(), milliseconds)));
        row.push(ratio.map_or("-".into(), |ratio| format!("{ratio:.2}")));
        row.extend([kibibytes(last), last.phis.to_string()]);
        Some(row)
    };
    let rows: Vec<_> = [header].into_iter().chain(engines.iter().filter_map(row)).collect();
    write_table(&rows, out)
}

/// Writes how Sealant's time and heap grow from the second largest size to the largest.
pub fn write_growth(
    sizes: &[u32],
    engines: &[EngineName],
    shapes: &[(&str, Vec<Vec<Record>>)],
    out: &mut impl Write,
) -> io::Result<()> {
    let Some(&[small, large]) = sizes.last_chunk() else {
        return Ok(());
    };
    let engines: Vec<_> = engines.iter().filter(|it| it.is_ours()).collect();
    let decades = (f64::from(large) / f64::from(small)).log10();
    let limits = [TIME_GROWTH, HEAP_GROWTH].map(|limit| limit.powf(decades));
    let show = |[time, heap]: [f64; 2]| format!("{time:.1}× {heap:4.1}×");
    writeln!(
        out,
        "Growth in time and heap from {small} to {large}; near linear is at most {}",
        show(limits)
    )?;

    let mut rows = vec![cells(["shape"])];
    rows[0].extend(engines.iter().map(ToString::to_string));
    for (name, by_size) in shapes {
        let growths: Vec<_> = engines.iter().map(|&&it| growth(by_size, it)).collect();
        let is_near_linear = engines.iter().zip(&growths).all(|(&&engine, growth)| match growth {
            Some([time, heap]) => *time <= limits[0] && *heap <= limits[1],
            // An engine that began the shape has given up.
            None => find(&by_size[0], engine).is_none(),
        });
        let mut row = cells([name]);
        row.extend(growths.iter().map(|it| it.map_or("-".into(), show)));
        row.extend((!is_near_linear).then(|| "steeper".into()));
        rows.push(row);
    }
    write_table(&rows, out)
}

fn growth(by_size: &[Vec<Record>], engine: EngineName) -> Option<[f64; 2]> {
    let [small, large] = by_size.last_chunk()?;
    let (small, large) = (find(small, engine)?, find(large, engine)?);
    Some([large.seconds / small.seconds, large.peak_bytes as f64 / small.peak_bytes as f64])
}
