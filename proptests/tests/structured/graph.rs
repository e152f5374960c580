//! Bare graphs with declared merges, and their way into a function.

use std::fmt;

use sealant::{Report, basic::Basic, text};
use serde::Deserialize;

#[derive(Clone, Copy, PartialEq, Eq, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Ending {
    Jump,
    Branch,
    Switch,
    Return,
    Unreachable,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Node {
    pub kind: Ending,
    /// A switch's default comes first.
    pub to: Vec<usize>,
    pub merge: Option<usize>,
    #[serde(rename = "continue")]
    pub continue_target: Option<usize>,
}

/// Block 0 is the entry.
#[derive(Clone, Debug)]
pub struct Graph(pub Vec<Node>);

impl Graph {
    /// Reads blocks such as `→1,2 m3 c4; sw 3,1 m3; ret`, where `m` is the merge and `c` the
    /// continue target.
    pub fn from_shorthand(text: &str) -> Self {
        Self(text.split("; ").map(Node::from_shorthand).collect())
    }

    pub fn check(&self) -> Result<(), Report> {
        let module = text::parse(Basic, &self.to_string()).unwrap();
        module.functions()[0].verify_structured()
    }
}

impl Node {
    /// The line that begins the block with this index, in the text form.
    pub fn label(&self, index: usize) -> String {
        let merge = self.merge.map(|it| format!(" merge b.{it}"));
        let target = self.continue_target.map(|it| format!(", continue b.{it}"));
        format!("b.{index}:{}{}", merge.unwrap_or_default(), target.unwrap_or_default())
    }

    pub fn terminator(&self, operand: &str) -> String {
        match self.kind {
            Ending::Jump => format!("jump b.{}", self.to[0]),
            Ending::Branch => format!("branch {operand}, b.{}, b.{}", self.to[0], self.to[1]),
            Ending::Switch => {
                let cases = self.to[1..]
                    .iter()
                    .enumerate()
                    .map(|(key, to)| format!(", case {key}: b.{to}"));
                format!("switch {operand}, b.{}{}", self.to[0], String::from_iter(cases))
            }
            Ending::Return => format!("return {operand}"),
            Ending::Unreachable => "unreachable".into(),
        }
    }

    fn from_shorthand(text: &str) -> Self {
        let numbers = |prefix: &str| -> Vec<usize> {
            let words = text.split(' ').filter_map(|word| word.strip_prefix(prefix));
            words.flat_map(|word| word.split(',')).filter_map(|it| it.parse().ok()).collect()
        };
        let (kind, to) = match text {
            "ret" => (Ending::Return, vec![]),
            "unreachable" => (Ending::Unreachable, vec![]),
            _ if text.starts_with("sw") => (Ending::Switch, numbers("")),
            _ if text.contains(',') => (Ending::Branch, numbers("→")),
            _ => (Ending::Jump, numbers("→")),
        };
        Self { kind, to, merge: numbers("m").pop(), continue_target: numbers("c").pop() }
    }
}

impl fmt::Display for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "function @f(%0: bool, %1: int) {{")?;
        for (index, node) in self.0.iter().enumerate() {
            let operand = match node.kind {
                Ending::Branch => "%0",
                Ending::Switch => "%1",
                _ => "",
            };
            writeln!(f, "{}\n{}", node.label(index), node.terminator(operand))?;
        }
        f.write_str("}")
    }
}
