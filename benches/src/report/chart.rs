//! Draws each engine's speed on each input as a bar, in SVG.

use std::io::Write;

use anyhow::{Context, Result, ensure};

use super::{find, short_name};
use crate::engines::EngineName;
use crate::measure::Record;

const PEER: EngineName = EngineName::CraneliftFrontend;

const COLUMNS: usize = 2;
const PANEL_WIDTH: usize = 420;
const LABEL_WIDTH: usize = 180;
const LONGEST_BAR: f64 = 190.0;
const ROW_HEIGHT: usize = 20;
const TOP: usize = 48;

/// Writes a panel for each input, with speeds as multiples of cranelift-frontend's.
pub fn write_chart(records: &[Record], out: &mut impl Write) -> Result<()> {
    // A run with both usages is drawn by the first.
    let runs = records.chunk_by(|a, b| a.input == b.input && a.kept == b.kept);
    let panels = runs.filter(|run| run[0].kept == records[0].kept).map(Panel::new);
    let panels = panels.collect::<Result<Vec<_>>>()?;
    let rows = panels.iter().map(|it| it.bars.len()).max().context("there are no records")?;
    let fastest = panels.iter().flat_map(|it| &it.bars).fold(1.0, |max, bar| bar.1.max(max));

    let panel_height = (rows + 2) * ROW_HEIGHT;
    let (width, height) =
        (COLUMNS * PANEL_WIDTH, TOP + panels.len().div_ceil(COLUMNS) * panel_height);
    writeln!(
        out,
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" font-family="sans-serif" font-size="12" fill="#222">
<rect width="100%" height="100%" fill="white"/>
<text x="12" y="26" font-size="15">Speed as a multiple of {PEER}'s (longer is faster)</text>"##
    )?;
    for (position, panel) in panels.iter().enumerate() {
        let (x, y) = (position % COLUMNS * PANEL_WIDTH, TOP + position / COLUMNS * panel_height);
        writeln!(out, r#"<g transform="translate({} {y})">"#, x + LABEL_WIDTH)?;
        panel.write(LONGEST_BAR / fastest, out)?;
        writeln!(out, "</g>")?;
    }
    Ok(writeln!(out, "</svg>")?)
}

struct Panel<'a> {
    title: String,
    /// Each engine and its speed.
    bars: Vec<(&'a str, f64)>,
}

impl<'a> Panel<'a> {
    fn new(records: &'a [Record]) -> Result<Self> {
        let input = &records[0].input;
        let peer =
            find(records, PEER).with_context(|| format!("{input} has no record of {PEER}"))?;
        ensure!(
            records.iter().all(|it| it.seconds > 0.0),
            "{input} has a time that is not positive"
        );
        let bars = records.iter().map(|it| (it.engine.as_str(), peer.seconds / it.seconds));
        Ok(Self { title: short_name(peer), bars: bars.collect() })
    }

    fn write(&self, scale: f64, out: &mut impl Write) -> Result<()> {
        writeln!(out, r#"<text y="12" font-weight="bold">{}</text>"#, escape(&self.title))?;
        for (row, &(engine, speed)) in (1..).zip(&self.bars) {
            let colour = if engine.starts_with("sealant") { "#1f6fb2" } else { "#a9b1b9" };
            let (top, length, engine) = (row * ROW_HEIGHT, speed * scale, escape(engine));
            let (baseline, after) = (top + 12, length + 5.0);
            writeln!(
                out,
                r#"<text x="-6" y="{baseline}" text-anchor="end">{engine}</text>
<rect y="{top}" width="{length:.1}" height="15" fill="{colour}"/>
<text x="{after:.1}" y="{baseline}">{speed:.1}×</text>"#
            )?;
        }
        Ok(())
    }
}

fn escape(text: &str) -> String {
    let printable = text.replace(char::is_control, " ");
    printable.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
