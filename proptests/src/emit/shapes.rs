//! Shapes that make a careless back-end quadratic, or its output deeply nested. Each gives the
//! text of a function in the `Mixer` dialect, whose size is in proportion to `n`.

use std::fmt::Write;

pub struct Shape {
    pub name: &'static str,
    pub text: fn(usize) -> String,
}

macro_rules! shapes {
    ($($name:ident),*) => { &[$(Shape { name: stringify!($name), text: $name }),*] };
}

/// Those whose structure is as deep for any `n`.
pub const FLAT: &[Shape] = shapes![
    early_returns,
    else_ifs,
    shared_cases,
    loop_sequence,
    returns_in_a_loop,
    irreducible_chain,
    throwing_calls,
    rotation,
    many_live_values
];

pub const DEEP: &[Shape] = shapes![huge_switch, ladder, loop_nest, irreducible_nest];

const HEADER: &str = "function @shape(%p.0: Word, %q.1: Word) -> Word {\n";

fn early_returns(n: usize) -> String {
    repeat(n, |at, _| [vec![at + 2, at + 1], vec![]])
}

/// They all end in one wide phi.
fn else_ifs(n: usize) -> String {
    repeat(n, |at, last| [vec![at + 1, at + 2], vec![last]])
}

/// `if a || b { .. } else if c || d { .. } ..`
fn shared_cases(n: usize) -> String {
    repeat(n, |at, last| [vec![at + 2, at + 1], vec![at + 2, at + 3], vec![last]])
}

fn loop_sequence(n: usize) -> String {
    repeat(n, |at, _| [vec![at + 1, at + 2], vec![at]])
}

fn returns_in_a_loop(n: usize) -> String {
    let next = |at, last| if at + 2 == last { 1 } else { at + 2 };
    repeat(n, |at, last| [vec![next(at, last), at + 1], vec![]])
}

fn irreducible_chain(n: usize) -> String {
    repeat(n, |at, _| [vec![at + 1, at + 2], vec![at + 2, at + 3], vec![at + 1]])
}

fn huge_switch(n: usize) -> String {
    let cases = (0..n).map(|_| vec![n + 1]);
    graph([(1..=n).collect()].into_iter().chain(cases).chain([vec![]]))
}

fn ladder(n: usize) -> String {
    repeat(n, |at, last| [vec![at + 1, last.min(at + 2)]])
}

fn loop_nest(n: usize) -> String {
    graph(nest(n, vec![1]))
}

/// The entry jumps into the middle of every loop.
fn irreducible_nest(n: usize) -> String {
    graph(nest(n, [1].into_iter().chain(n + 1..=2 * n).collect()))
}

/// The entry, `n` headers, their latches from the inside out, and a return.
fn nest(n: usize, entry: Vec<usize>) -> impl Iterator<Item = Vec<usize>> {
    let headers = (1..=n).map(|header| vec![header + 1]);
    let latches = (1..=n).map(move |latch| vec![n + 1 - latch, n + latch + 1]);
    let blocks = [entry].into_iter().chain(headers).chain(latches);
    blocks.chain([vec![]])
}

/// The entry, `n` units, and a return. A unit is told its first block and the return's.
fn repeat<const SIZE: usize>(
    n: usize,
    unit: impl Fn(usize, usize) -> [Vec<usize>; SIZE],
) -> String {
    let units = (0..n).flat_map(|index| unit(1 + index * SIZE, 1 + n * SIZE));
    graph([vec![1]].into_iter().chain(units).chain([vec![]]))
}

/// Blocks with these successors. Each takes a phi, logs it with a parameter, and passes that on.
fn graph(blocks: impl Iterator<Item = Vec<usize>>) -> String {
    let mut text = format!("{HEADER}b.0:\n%3: Word = Log %p.0\n");
    for (block, successors) in blocks.enumerate() {
        let (phi, logged) = (2 * block + 2, 2 * block + 3);
        if block > 0 {
            writeln!(text, "b.{block}(%{phi}: Word):").unwrap();
            writeln!(text, "%{logged}: Word = Log %{phi}, %q.1").unwrap();
        }
        let edge = |target: &usize| format!("b.{target}(%{logged})");
        text += &match &successors[..] {
            [] => format!("return %{logged}\n"),
            [only] => format!("jump {}\n", edge(only)),
            [then, other] => format!("branch %{logged}, {}, {}\n", edge(then), edge(other)),
            [default, cases @ ..] => {
                let cases = cases.iter().enumerate();
                let cases = cases.map(|(key, target)| format!("case {key}: {}", edge(target)));
                format!("switch %{logged}, {}, {}\n", edge(default), list(cases))
            }
        };
    }
    text + "}"
}

/// One handler takes what each call threw, and the result of the call before.
fn throwing_calls(n: usize) -> String {
    let mut text = format!("{HEADER}b.0:\njump b.2(%p.0)\n");
    text += "b.1(%2: Word, %3: Word):\n%4: Word = Log %2, %3\nreturn %4\n";
    for block in 2..n + 2 {
        let [phi, result, thrown] = [0, 1, 2].map(|offset| 3 * block + offset);
        let edges = format!("b.{}(%{result}), catch: b.1(%{thrown}, %{phi})", block + 1);
        writeln!(text, "b.{block}(%{phi}: Word):").unwrap();
        writeln!(text, "%{result}: Word, %{thrown}: Word = Risky %{phi} -> {edges}").unwrap();
    }
    text + &format!("b.{}(%5: Word):\nreturn %5\n}}", n + 2)
}

/// A loop moves each of its `n` phis to the next.
fn rotation(n: usize) -> String {
    let value = |index: usize| format!("%{}", 3 + index % n);
    let phis = list((0..n).map(|index| value(index) + ": Word"));
    let first = list((0..n).map(|index| ["%p.0", "%q.1", "%q.1"][index % 3].into()));
    let rotated = list((1..=n).map(value));
    format!(
        "{HEADER}b.0:\njump b.1({first})\nb.1({phis}):\n%2: Word = Log %3\njump b.1({rotated})\n}}"
    )
}

fn many_live_values(n: usize) -> String {
    format!("{HEADER}{}}}", live_across_blocks(n, 2))
}

/// Blocks that define `n` values, keep them through `n` blocks, and return a mix of them. Blocks
/// and values are numbered from `first`.
pub fn live_across_blocks(n: usize, first: usize) -> String {
    let (mut text, last) = (format!("b.{first}:\n"), first + n);
    for value in first..last {
        writeln!(text, "%{value}: Word = Mix %p.0").unwrap();
    }
    for block in first + 1..=last {
        writeln!(text, "jump b.{block}\nb.{block}:").unwrap();
    }
    let all = list((first..last).map(|value| format!("%{value}")));
    text + &format!("%{last}: Word = Log {all}\nreturn %{last}\n")
}

fn list(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}
