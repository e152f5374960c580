//! Turns records into tables and a chart.

mod chart;
mod compile_time;
mod modules;
mod shapes;

use std::io::{self, Write};
use std::path::Path;

use crate::engines::EngineName;
use crate::measure::Record;

pub use chart::write_chart;
pub use compile_time::write_costs;
pub use modules::{write_module, write_ratios};
pub use shapes::{write_growth, write_shape};

/// Writes one JSON object a line.
pub fn write_json(records: &[Record], out: &mut impl Write) -> io::Result<()> {
    records.iter().try_for_each(|record| writeln!(out, "{}", serde_json::to_string(record)?))
}

fn find(records: &[Record], engine: EngineName) -> Option<&Record> {
    let name = engine.to_string();
    records.iter().find(|record| record.engine == name)
}

/// An input's file name, without its folder and extension.
fn short_name(record: &Record) -> String {
    let stem = Path::new(&record.input).file_stem().unwrap_or_default();
    stem.display().to_string()
}

fn milliseconds(record: &Record) -> String {
    format!("{:.3}", record.seconds * 1e3)
}

fn kibibytes(record: &Record) -> String {
    record.peak_bytes.div_ceil(1024).to_string()
}

/// Writes rows of cells in columns, the first set left and the others right, and a blank line.
fn write_table(rows: &[Vec<String>], out: &mut impl Write) -> io::Result<()> {
    let width = |column: usize| {
        let cells = rows.iter().filter_map(|row| row.get(column));
        cells.map(|cell| cell.chars().count()).max().unwrap_or(0)
    };
    for row in rows {
        let cells = row.iter().enumerate().map(|(column, cell)| match column {
            0 => format!("{cell:<0$}", width(column)),
            _ => format!("  {cell:>0$}", width(column)),
        });
        writeln!(out, "{}", cells.collect::<String>().trim_end())?;
    }
    writeln!(out)
}

fn cells<const N: usize>(texts: [&str; N]) -> Vec<String> {
    texts.map(String::from).into()
}
