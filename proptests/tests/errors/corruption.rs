//! A sound function, corrupted in one way, gets errors of that way's kind and no other.

use proptest::prelude::*;
use proptest::sample::Index;
use sealant::ErrorKind::{self, *};
use sealant::{Function, basic::Basic, text};
use sealant_proptests::{lower, programs};

/// Parameters that are added to the function, and what it imports.
const PARAMS: &str = "(%int.9000: int, %ptr.9001: ptr)";
const IMPORT: &str = "import @callee(int, int) -> int";

/// A function's text, without spans, with a sound call, op and phi somewhere in it.
struct Listing(Vec<String>);

impl Listing {
    fn new(function: &Function<Basic>, place: Index) -> Self {
        let text = function.to_string().replacen("()", PARAMS, 1);
        let has_span = |word: &&str| word.starts_with('#');
        let without_spans = |line: &str| {
            let words = line.split(' ').map(|word| match has_span(&word) {
                true => {
                    word.trim_start_matches(|c: char| "#.".contains(c) || c.is_ascii_digit()).into()
                }
                false => format!(" {word}"),
            });
            words.collect::<String>().trim().to_owned()
        };
        let mut listing = Self(text.lines().map(without_spans).collect());
        let line = listing.pick(place, is_terminator).unwrap();
        let extra = [
            "%called.9002: int = call @callee(%int.9000, %int.9000)",
            "%cell.9003: ptr = offset %ptr.9001, %called.9002",
            "jump extra.9000(%called.9002)",
            "extra.9000(%phi.9004: int):",
        ];
        listing.0.splice(line..line, extra.map(String::from));
        listing.0.insert(listing.0.len() - 1, "last.9001:\nreturn %int.9000".into());
        listing
    }

    fn pick(&self, place: Index, is_wanted: impl Fn(&str) -> bool) -> Option<usize> {
        let lines: Vec<usize> = (1..self.0.len()).filter(|&it| is_wanted(&self.0[it])).collect();
        (!lines.is_empty()).then(|| *place.get(&lines))
    }

    fn text(&self) -> String {
        format!("{IMPORT}\n{}", self.0.join("\n"))
    }
}

fn is_terminator(line: &str) -> bool {
    ["jump", "branch", "switch", "return"].iter().any(|it| line.starts_with(it))
}

fn is_call(line: &str) -> bool {
    line.contains("= call")
}

fn is_return(line: &str) -> bool {
    line.contains("return %")
}

fn ends_in_argument(line: &str) -> bool {
    is_terminator(line) && line.ends_with(')')
}

/// `line` with its last value replaced.
fn with_last_use(line: &str, value: &str) -> String {
    let (before, last) = line.rsplit_once('%').unwrap();
    format!("{before}{value}{}", &last[last.find([',', ')']).unwrap_or(last.len())..])
}

fn has_use(line: &str) -> bool {
    !line.ends_with(':') && line.rsplit('=').next().unwrap().contains('%')
}

/// The kind of error, the lines that can be corrupted, and how.
type Corruption = (ErrorKind, fn(&str) -> bool, fn(&str) -> String);

const CORRUPTIONS: [Corruption; 15] = [
    (Unterminated, is_terminator, |_| String::new()),
    (AfterTerminator, is_terminator, |it| format!("{it}\n{it}")),
    (DuplicateDefinition, |it| it.contains(" = "), |it| format!("{it}\n{it}")),
    (ForeignHandle, has_use, |it| with_last_use(it, "%foreign.9999")),
    (ForeignHandle, |it| it.starts_with("jump"), |_| "jump foreign.9999".into()),
    (Dominance, is_op_with_operand, |it| {
        format!("{}\n%late.9999: int = const 0", with_last_use(it, "%late.9999"))
    }),
    (TypeMismatch, is_return, |it| with_last_use(it, "%ptr.9001")),
    (TypeMismatch, ends_in_argument, |it| with_last_use(it, "%ptr.9001")),
    (TypeMismatch, is_call, |it| with_last_use(it, "%ptr.9001")),
    (TypeMismatch, |it| it.contains("= offset"), |it| it.replace(": ptr", ": int")),
    (
        InvalidOp,
        |it| it.contains("= offset") || it.contains("= rem"),
        |it| with_last_use(it, "%ptr.9001"),
    ),
    (CountMismatch, is_return, |it| format!("{it}, %int.9000")),
    (CountMismatch, ends_in_argument, |it| it.rsplit_once('(').unwrap().0.into()),
    (CountMismatch, is_call, |it| it.replace(", %int.9000", "")),
    (CountMismatch, is_call, |it| it.replace(')', ", %int.9000)")),
];

fn is_op_with_operand(line: &str) -> bool {
    has_use(line) && line.contains(" = ")
}

fn kinds_in(source: &str) -> Vec<ErrorKind> {
    let report = text::parse(Basic, source).unwrap().verify().err();
    report.iter().flat_map(|it| it.errors()).map(|it| it.kind()).collect()
}

/// Whether a path from the entry reaches `target` without entering `avoided`.
fn can_avoid(function: &Function<Basic>, target: sealant::Block, avoided: sealant::Block) -> bool {
    let onward = |block| function.successors(block).filter(move |_| block != avoided);
    target != avoided && sealant_proptests::search([function.entry()], onward).contains(&target)
}

proptest! {
    #![proptest_config(sealant_proptests::config(60))]

    #[test]
    fn each_corruption_gets_its_kind(program in programs(10), seed: u64, places: [Index; 2]) {
        let mut listing = Listing::new(&lower(&program, seed), places[0]);
        prop_assert_eq!(kinds_in(&listing.text()), []);
        for (kind, is_wanted, corrupt) in CORRUPTIONS {
            let line = listing.pick(places[1], is_wanted).unwrap();
            let corrupted = corrupt(&listing.0[line]);
            let sound = std::mem::replace(&mut listing.0[line], corrupted);
            prop_assert_eq!(kinds_in(&listing.text()), [kind], "{}", listing.text());
            listing.0[line] = sound;
        }
    }

    #[test]
    fn a_use_in_another_block_fails_exactly_if_a_path_avoids_the_definition(
        program in programs(20), seed: u64, places: [Index; 2],
    ) {
        let function = lower(&program, seed);
        let blocks: Vec<_> = function.blocks().collect();
        let [home, user] = places.map(|place| *place.get(&blocks));
        let mut lines: Vec<String> = function.to_string().lines().map(String::from).collect();
        for (block, line) in [(user, "print %new.9000"), (home, "%new.9000: int = const 0")] {
            let headers = ['(', ':'].map(|mark| format!("{}{mark}", function.show_block(block)));
            let header = lines.iter().position(|it| headers.iter().any(|start| it.starts_with(start)));
            lines.insert(header.unwrap() + 1, line.into());
        }
        let expected = Vec::from_iter(can_avoid(&function, user, home).then_some(Dominance));
        prop_assert_eq!(kinds_in(&lines.join("\n")), expected);
    }
}
