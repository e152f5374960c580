//! The look of a picture, and the escaping that keeps names text.

use alloc::string::ToString;
use core::fmt::{self, Display, Formatter, Write, from_fn};

const FONT: &str = "DejaVu Sans Mono,Menlo,Consolas,monospace";
const LINE_COLOUR: &str = "#57606a";
const ERROR_COLOUR: &str = "#cf222e";

/// A line this long is broken at its next space.
const WIDTH: usize = 76;
/// A line this long is broken anywhere, since Graphviz refuses a run of more than 16,384 bytes.
const MAX_WIDTH: usize = 120;

/// How a box, a row or an arrow stands out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Tone {
    Plain,
    Error,
}

impl Tone {
    pub(super) fn error_if(is_error: bool) -> Self {
        if is_error { Self::Error } else { Self::Plain }
    }

    fn pick(self, plain: &'static str, error: &'static str) -> &'static str {
        if self == Self::Plain { plain } else { error }
    }
}

pub(super) fn open_graph(f: &mut Formatter<'_>, error: Option<&str>) -> fmt::Result {
    writeln!(f, "digraph {{")?;
    writeln!(f, r#"  graph [fontname="{FONT}", fontsize=11, nodesep=0.4, ranksep=0.35]"#)?;
    writeln!(f, r#"  node [fontname="{FONT}", fontsize=11, shape=plain]"#)?;
    writeln!(f, r#"  edge [fontname="{FONT}", fontsize=10, arrowsize=0.7]"#)?;
    error.map_or(Ok(()), |message| {
        let caption = text(format_args!("error: {message}")).to_string();
        writeln!(f, r#"  graph [label=<{caption}>, fontcolor="{ERROR_COLOUR}"]"#)
    })
}

pub(super) fn open_function(f: &mut Formatter<'_>, id: usize, title: impl Display) -> fmt::Result {
    writeln!(f, "  subgraph cluster{id} {{")?;
    let style = r##"labelloc=t, fontcolor=black, style=rounded, color="#d0d7de", margin=14"##;
    writeln!(f, "    graph [label=<<b>{}</b>>, {style}]", text(title))
}

pub(super) fn open_box(
    f: &mut Formatter<'_>,
    id: impl Display,
    title: impl Display,
    tone: Tone,
) -> fmt::Result {
    let (border, fill) = (tone.pick(LINE_COLOUR, ERROR_COLOUR), tone.pick("#ddf4ff", "#ffebe9"));
    let table = r#"border="1" cellborder="0" cellspacing="0" cellpadding="3" bgcolor="white""#;
    writeln!(f, r#"    {id} [label=<<table {table} color="{border}">"#)?;
    write_row(f, fill, format_args!("<b>{}</b>", text(title)))
}

pub(super) fn row(f: &mut Formatter<'_>, line: impl Display, tone: Tone) -> fmt::Result {
    write_row(f, tone.pick("white", "#ffc1c0"), text(line))
}

pub(super) fn close_box(f: &mut Formatter<'_>) -> fmt::Result {
    writeln!(f, "    </table>>]")
}

fn write_row(f: &mut Formatter<'_>, fill: &str, content: impl Display) -> fmt::Result {
    let cell = r#"td align="left" balign="left""#;
    writeln!(f, r#"      <tr><{cell} bgcolor="{fill}">{content}</td></tr>"#)
}

pub(super) struct Arrow<'a> {
    pub(super) label: &'a str,
    pub(super) tone: Tone,
    pub(super) is_dashed: bool,
}

impl Arrow<'_> {
    pub(super) fn write<Id: Display>(
        &self,
        f: &mut Formatter<'_>,
        from: Id,
        to: Id,
    ) -> fmt::Result {
        let (colour, width) = (self.tone.pick(LINE_COLOUR, ERROR_COLOUR), self.tone.pick("1", "2"));
        write!(f, r#"    {from} -> {to} [color="{colour}", penwidth={width}"#)?;
        if !self.label.is_empty() {
            write!(f, r#", fontcolor="{colour}", label=< {} >"#, text(self.label))?;
        }
        f.write_str(if self.is_dashed { ", style=dashed]\n" } else { "]\n" })
    }
}

/// `content` as the text of an HTML-like label.
fn text(content: impl Display) -> impl Display {
    from_fn(move |f| {
        let mut column = 0;
        for c in content.to_string().chars() {
            if column >= if c == ' ' { WIDTH } else { MAX_WIDTH } {
                f.write_str("<br/>")?;
                column = 0;
            }
            column += 1;
            match c {
                '&' => f.write_str("&amp;")?,
                '<' => f.write_str("&lt;")?,
                '>' => f.write_str("&gt;")?,
                // Graphviz would expand `\N` and its like to the names of its own objects.
                '\\' => f.write_str(r"\\")?,
                '\u{fffe}' | '\u{ffff}' => f.write_char(char::REPLACEMENT_CHARACTER)?,
                _ if c.is_control() => f.write_char(char::REPLACEMENT_CHARACTER)?,
                _ => f.write_char(c)?,
            }
        }
        Ok(())
    })
}
