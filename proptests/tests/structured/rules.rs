//! The rules of `docs/structured-control-flow.md`, read literally, with sets and path searches.

use std::collections::BTreeSet;

use crate::graph::{Ending, Graph, Node};

type Set = BTreeSet<usize>;

pub fn hold(graph: &Graph) -> bool {
    let rules = Rules::new(&graph.0);
    rules.s1()
        && rules.s2()
        && rules.s3()
        && rules.s4()
        && rules.s5_s6()
        && rules.s7_s8()
        && rules.s9()
}

struct Construct {
    first: usize,
    blocks: Set,
    exits: Vec<usize>,
}

struct Rules<'a> {
    nodes: &'a [Node],
    reachable: Set,
    /// The blocks that each block dominates.
    dominated: Vec<Set>,
}

impl<'a> Rules<'a> {
    fn new(nodes: &'a [Node]) -> Self {
        let mut rules = Self { nodes, reachable: Set::new(), dominated: Vec::new() };
        rules.reachable = rules.search(0, |_, _| true);
        rules.dominated = (0..nodes.len())
            .map(|block| &rules.reachable - &rules.search_avoiding(0, block))
            .collect();
        rules
    }

    fn s1(&self) -> bool {
        let mut merges = Set::new();
        self.nodes.iter().enumerate().all(|(block, node)| {
            !node.to.contains(&0)
                && node.merge.is_none_or(|merge| {
                    merges.insert(merge)
                        && match node.continue_target {
                            Some(target) => {
                                matches!(node.kind, Ending::Jump | Ending::Branch)
                                    && merge != block
                                    && merge != target
                            }
                            None => matches!(node.kind, Ending::Branch | Ending::Switch),
                        }
                })
        })
    }

    fn s2(&self) -> bool {
        self.headers().all(|(header, merge)| {
            header != merge
                && self.dominates(header, merge)
                && self.nodes[header].continue_target.is_none_or(|it| self.dominates(header, it))
        })
    }

    fn s3(&self) -> bool {
        let is_forward = |from, to| !self.dominates(to, from);
        self.reachable.iter().all(|&block| {
            let is_loop = self.nodes[block].continue_target.is_some();
            let mut next = self.structural(block).filter(|&next| is_forward(block, next));
            self.latches(block).len() == usize::from(is_loop)
                && next.all(|next| !self.search(next, is_forward).contains(&block))
        })
    }

    fn s4(&self) -> bool {
        self.loops().all(|(header, merge, target)| {
            let latch = *self.latches(header).first().unwrap();
            let escapes = self.search_avoiding(target, latch);
            self.dominates(target, latch)
                && escapes.iter().all(|&it| self.structural(it).next().is_some())
                && self.nodes[latch].to.iter().all(|&it| it == header || it == merge)
                && (target != header || latch == header)
        })
    }

    fn s5_s6(&self) -> bool {
        let mut constructs =
            self.headers().flat_map(|(header, merge)| self.constructs(header, merge));
        let are_constructs_whole = constructs.all(|Construct { first, blocks, exits }| {
            self.edges().all(|(from, to)| match (blocks.contains(&from), blocks.contains(&to)) {
                (true, false) => exits.contains(&to),
                (false, true) => to == first,
                _ => true,
            }) && self.headers().all(|(header, merge)| {
                header == first || !blocks.contains(&header) || blocks.contains(&merge)
            })
        });
        are_constructs_whole
            && self.loops().filter(|&(header, _, target)| target != header).all(
                |(header, _, target)| {
                    let body = &self.span(header) - &self.dominated[target];
                    self.edges().all(|(from, to)| {
                        to != target || self.dominates(to, from) || body.contains(&from)
                    })
                },
            )
    }

    fn s7_s8(&self) -> bool {
        let mut switches = self.headers().filter(|&(it, _)| self.nodes[it].kind == Ending::Switch);
        switches.all(|(header, merge)| {
            let (&default, listed) = self.nodes[header].to.split_first().unwrap();
            let cases: Set =
                self.nodes[header].to.iter().copied().filter(|&it| it != merge).collect();
            let falls = |case: usize| -> Set {
                let edges =
                    self.edges().filter(|&(from, _)| case != merge && self.dominates(case, from));
                edges.map(|(_, to)| to).filter(|to| *to != case && cases.contains(to)).collect()
            };
            let is_in_order = |(position, &case): (usize, &usize)| {
                let wanted = match falls(case).first() {
                    Some(&it) if it == default && !listed.contains(&it) => {
                        falls(it).first().copied()
                    }
                    other => other.copied(),
                };
                wanted.is_none_or(|it| {
                    listed.get(position + 1).is_some_and(|&next| next == case || next == it)
                })
            };
            cases.iter().all(|&case| {
                let fallen_into = cases.iter().filter(|&&other| falls(other).contains(&case));
                case != header
                    && self.dominates(header, case)
                    && falls(case).len() <= 1
                    && fallen_into.count() <= 1
            }) && listed.iter().enumerate().all(is_in_order)
        })
    }

    fn s9(&self) -> bool {
        let continues = self.loops().filter(|&(header, _, target)| target != header).map(|it| it.2);
        let declared: Set = self.headers().map(|(_, merge)| merge).chain(continues).collect();
        self.reachable.iter().map(|&block| &self.nodes[block]).all(|node| match node.kind {
            Ending::Switch => node.merge.is_some(),
            Ending::Branch if node.merge.is_none() || node.continue_target.is_some() => {
                node.to[0] == node.to[1] || node.to.iter().any(|it| declared.contains(it))
            }
            _ => true,
        })
    }

    fn constructs(&self, header: usize, merge: usize) -> Vec<Construct> {
        let (node, span) = (&self.nodes[header], self.span(header));
        let part = |first: usize, exits| Construct {
            first,
            blocks: &span & &self.dominated[first],
            exits,
        };
        if let Some(target) = node.continue_target {
            let body = Construct {
                first: header,
                blocks: &span - &self.dominated[target],
                exits: vec![merge, target],
            };
            return vec![body, part(target, vec![header, merge])];
        }
        let mut exits = vec![merge];
        let innermost_loop = self.innermost(header, |it| it.continue_target.is_some());
        exits.extend(innermost_loop.iter().flat_map(|it| [it.merge, it.continue_target]).flatten());
        if node.kind == Ending::Branch {
            let breakable = self
                .innermost(header, |it| it.continue_target.is_some() || it.kind == Ending::Switch);
            exits.extend(breakable.and_then(|it| it.merge));
            return vec![part(header, exits)];
        }
        let cases = node.to.iter().filter(|&&case| case != merge);
        let cases = cases.map(|&case| part(case, [&exits[..], &node.to].concat()));
        cases.chain([part(header, exits.clone())]).collect()
    }

    fn innermost(&self, block: usize, is_wanted: impl Fn(&Node) -> bool) -> Option<&Node> {
        self.headers()
            .map(|(header, _)| header)
            .filter(|&it| {
                it != block && is_wanted(&self.nodes[it]) && self.span(it).contains(&block)
            })
            .min_by_key(|&it| self.dominated[it].len())
            .map(|it| &self.nodes[it])
    }

    fn span(&self, header: usize) -> Set {
        &self.dominated[header] - &self.dominated[self.nodes[header].merge.unwrap()]
    }

    fn latches(&self, header: usize) -> Set {
        let back_edges =
            self.edges().filter(|&(from, to)| to == header && self.dominates(to, from));
        back_edges.map(|(from, _)| from).collect()
    }

    fn headers(&self) -> impl Iterator<Item = (usize, usize)> {
        self.reachable.iter().filter_map(|&it| Some((it, self.nodes[it].merge?)))
    }

    fn loops(&self) -> impl Iterator<Item = (usize, usize, usize)> {
        self.headers().filter_map(|(it, merge)| Some((it, merge, self.nodes[it].continue_target?)))
    }

    fn edges(&self) -> impl Iterator<Item = (usize, usize)> {
        self.reachable
            .iter()
            .flat_map(|&from| self.nodes[from].to.iter().map(move |&to| (from, to)))
    }

    fn dominates(&self, a: usize, b: usize) -> bool {
        self.dominated[a].contains(&b)
    }

    fn structural(&self, block: usize) -> impl Iterator<Item = usize> {
        let node = &self.nodes[block];
        node.to.iter().copied().chain(node.merge).chain(node.continue_target)
    }

    fn search_avoiding(&self, start: usize, avoided: usize) -> Set {
        if start == avoided { Set::new() } else { self.search(start, |_, to| to != avoided) }
    }

    fn search(&self, start: usize, may_follow: impl Fn(usize, usize) -> bool) -> Set {
        let may_follow = &may_follow;
        sealant_proptests::search([start], |from| {
            self.structural(from).filter(move |&to| may_follow(from, to))
        })
    }
}
