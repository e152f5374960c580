//! Pictures: their arrows, their highlights, and what Graphviz makes of awkward names.

use std::io::Write;
use std::process::{Command, Stdio};

use sealant::{basic::Basic, dot::Dot, text};

use crate::anything::{Anything, module_with};
use crate::{EVERY_CONSTRUCT, MALFORMED};

const ONE_ARM: &str = "
function @f(%c.0: bool) -> int {
entry.0:
    branch %c.0, then.1, else.2
then.1:
    %x.1: int = const 1
    jump join.3
else.2:
    jump join.3
join.3:
    return %x.1
}";

const RED: &str = "#cf222e";

/// Each arrow, with how it stands out.
fn arrows(picture: impl ToString) -> Vec<String> {
    let describe = |line: &str| {
        let (ends, style) = line.trim().split_once(" [")?;
        let marks = [(RED, " red"), ("dashed", " dashed"), ("true", " true"), ("false", " false")];
        let marks = marks.into_iter().filter(|(it, _)| style.contains(it)).map(|(_, it)| it);
        ends.contains(" -> ").then(|| ends.replace("f0", "") + &marks.collect::<String>())
    };
    picture.to_string().lines().filter_map(describe).collect()
}

#[test]
fn the_graph_has_an_arrow_for_each_edge_and_the_tree_for_each_dominator() {
    let module = text::parse(Basic, ONE_ARM).unwrap();
    assert_eq!(
        arrows(Dot::module(&module)),
        ["b0 -> b1 true", "b0 -> b2 false", "b1 -> b3", "b2 -> b3"]
    );
    assert_eq!(arrows(Dot::module(&module).dominator_tree()), ["b0 -> b1", "b0 -> b2", "b0 -> b3"]);
}

#[test]
fn an_errors_path_is_highlighted_in_its_own_function() {
    let module = text::parse(Basic, &(ONE_ARM.to_owned() + &ONE_ARM.replace("@f", "@g"))).unwrap();
    let function = &module.functions()[0];
    let report = function.verify().unwrap_err();
    let error = &report.errors()[0];
    let graph = arrows(Dot::module(&module).highlight(error));
    assert_eq!(graph[..4], ["b0 -> b1 true", "b0 -> b2 red false", "b1 -> b3", "b2 -> b3 red"]);
    assert!(graph[4..].iter().all(|arrow| !arrow.contains("red")));
    let tree = arrows(Dot::function(function).dominator_tree().highlight(error));
    assert_eq!(tree, ["b0 -> b1", "b0 -> b2 red", "b0 -> b3", "b2 -> b3 red dashed"]);
}

#[test]
fn names_cannot_become_markup() {
    let module = text::parse(Anything, &module_with("a", "b", "<i>&\\N")).unwrap();
    let picture = Dot::module(&module).to_string();
    assert!(picture.contains(r"&lt;i&gt;&amp;\\\\N") && !picture.contains("<i>"));
}

/// The text that Graphviz draws, without its spaces and line breaks.
fn drawn_text(picture: impl ToString) -> String {
    fn collect(json: &serde_json::Value, drawn: &mut String) {
        drawn.extend(json.get("text").and_then(|it| it.as_str()));
        let members = json.as_object().into_iter().flat_map(|it| it.values());
        members.chain(json.as_array().into_iter().flatten()).for_each(|it| collect(it, drawn));
    }
    let mut dot = Command::new("dot");
    dot.arg("-Tjson").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut dot = dot.spawn().expect("Graphviz is installed");
    dot.stdin.take().unwrap().write_all(picture.to_string().as_bytes()).unwrap();
    let output = dot.wait_with_output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    let mut drawn = String::new();
    collect(&serde_json::from_slice(&output.stdout).unwrap(), &mut drawn);
    drawn.replace(' ', "")
}

#[test]
#[ignore = "needs Graphviz's dot"]
fn graphviz_draws_every_line_as_it_is_printed() {
    let long = "x".repeat(20_000);
    let names = [
        "</td><b>&amp;&#65;",
        "\\N\\G\\l\\",
        "\"]; a -> b",
        "]]>",
        "<!--",
        "{a|b}",
        "größe\0\n\u{ffff}",
        &long,
    ];
    let awkward = names.map(|name| module_with(name, name, name));
    for source in awkward.iter().map(String::as_str).chain([EVERY_CONSTRUCT, MALFORMED]) {
        let module = text::parse(Anything, source).unwrap();
        let report = module.verify().unwrap_err();
        let drawn = drawn_text(Dot::module(&module).highlight(&report.errors()[0]));
        for function in module.functions() {
            for line in function.to_string().lines().filter(|&line| line != "}") {
                let line = line.trim_end_matches('{').replace(' ', "");
                assert!(drawn.contains(&line), "{line} is not in {drawn}");
            }
        }
    }
}
