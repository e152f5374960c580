//! Each folder of `src/` imports only what the table in docs/architecture.md allows.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use proc_macro2::{TokenStream, TokenTree};

use crate::{files, read};

/// Each folder in the table, with those that it may import.
fn rules() -> BTreeMap<String, Vec<String>> {
    let page = read("docs/architecture.md");
    let table = page.lines().skip_while(|l| !l.starts_with("| In `src/`"));
    let rows = table.skip(2).take_while(|line| line.starts_with('|'));
    let quoted = |cell: &str| -> Vec<String> {
        let names = cell.split('`').skip(1).step_by(2);
        names.map(String::from).collect()
    };
    let rule = |row: &str| {
        let cells: Vec<_> = row.split('|').collect();
        (quoted(cells[1]).remove(0), quoted(cells[3]))
    };
    rows.map(rule).collect()
}

/// Each name that lib.rs exports with `pub use`, and the module or crate that it comes from.
fn reexports() -> BTreeMap<String, String> {
    let mut origins = BTreeMap::new();
    for export in read("src/lib.rs").split("\npub use ").skip(1) {
        let (path, _) = export.split_once(';').unwrap();
        let words = path.split(|c: char| !c.is_alphanumeric() && c != '_');
        let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
        origins.extend(words[1..].iter().map(|&w| (w.into(), words[0].into())));
    }
    origins
}

/// The names that code `depth` modules down takes from the crate's root, in any path or group.
fn root_names(code: TokenStream, depth: usize) -> Vec<String> {
    let is_colon = |token: &TokenTree| matches!(token, TokenTree::Punct(p) if p.as_char() == ':');
    let tokens: Vec<_> = code.into_iter().collect();
    let (mut names, mut supers) = (Vec::new(), 0);
    for (position, token) in tokens.iter().enumerate() {
        match (token, &tokens[position + 1..]) {
            (TokenTree::Group(group), _) => names.extend(root_names(group.stream(), depth)),
            (TokenTree::Ident(word), [a, b, next, ..]) if is_colon(a) && is_colon(b) => {
                supers = if word == "super" { supers + 1 } else { 0 };
                if word == "crate" || supers == depth {
                    names.extend(first_segments(next));
                }
            }
            _ if !is_colon(token) => supers = 0,
            _ => {}
        }
    }
    names
}

/// `a` for `a`, and `a` and `c` for `{a::b, c}`.
fn first_segments(tree: &TokenTree) -> Vec<String> {
    let TokenTree::Group(group) = tree else {
        return vec![tree.to_string()];
    };
    let tokens: Vec<_> = group.stream().into_iter().collect();
    let paths = tokens.split(|token| token.to_string() == ",");
    let firsts = paths.filter_map(<[_]>::first);
    firsts.flat_map(first_segments).collect()
}

/// The modules from the crate's root down to a file in `src/`.
fn modules(file: &Path) -> Vec<String> {
    let path = file.strip_prefix("src").unwrap().with_extension("");
    let names = path.iter().map(|name| name.to_str().unwrap().to_owned());
    names
        .filter(|name| name != "mod" && name != "lib")
        .collect()
}

#[test]
fn the_table_has_a_row_for_each_folder() {
    let files = files("src", "rs");
    let folders = files.iter().flat_map(|f| modules(f).into_iter().next());
    assert_eq!(BTreeSet::from_iter(folders), rules().into_keys().collect());
}

#[test]
fn folders_import_only_what_the_table_allows() {
    let (rules, reexports) = (rules(), reexports());
    let mut faults = BTreeSet::new();
    for file in files("src", "rs") {
        let modules = modules(&file);
        let Some(folder) = modules.first() else {
            continue;
        };
        for name in root_names(read(&file).parse().unwrap(), modules.len()) {
            let origin = reexports.get(&name).unwrap_or(&name);
            let is_ours = origin == "*" || rules.contains_key(origin);
            if is_ours && origin != folder && !rules[folder].contains(origin) {
                faults.insert(format!("{} imports {origin}", file.display()));
            }
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn every_form_of_import_is_seen() {
    let code = "
        /// A link to [`crate::text`] is no import.
        pub(crate) use crate::{ir::{Block, Value}, Error, {dot}};
        use super::sibling;
        use super::super::edit;
        fn f() { m!($crate::ssa::Ssa::new()) }";
    let names = root_names(code.parse().unwrap(), 2);
    assert_eq!(names, ["ir", "Error", "dot", "edit", "ssa"]);
    assert_eq!(reexports()["Error"], "ir");
    assert_eq!(reexports()["control"], "builder");
}
