//! The table in docs/architecture.md says exactly which folders of `src/` use which.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use sealant_proptests::search;

use crate::compiler::{Files, assert_no_errors, check};
use crate::uses::{Uses, uses};
use crate::{files, read, root};

const PAGE: &str = "docs/architecture.md";

/// Each folder, with those that it imports.
type Table = BTreeMap<String, BTreeSet<String>>;

fn table() -> Table {
    let page = read(PAGE);
    let table = page.lines().skip_while(|l| !l.starts_with("| In `src/`"));
    let quoted = |cell: &str| Vec::from_iter(cell.split('`').skip(1).step_by(2).map(String::from));
    let mut folders = Table::new();
    for row in table.skip(2).take_while(|line| line.starts_with('|')) {
        let ["", folder, _job, imports, ""] = Vec::from_iter(row.trim_end().split('|'))[..] else {
            panic!(
                "in {PAGE}, give this row three cells: a folder, its job and its imports\n{row}"
            );
        };
        let earlier =
            folders.insert(quoted(folder).concat(), quoted(imports).into_iter().collect());
        assert!(earlier.is_none(), "in {PAGE}, remove one of the rows for{folder}");
    }
    assert!(!folders.is_empty(), "{PAGE} needs a table whose header starts with \"| In `src/`\"");
    folders
}

/// The library, with the files that its documentation includes, as a workspace of its own.
fn library() -> Files {
    let mut paths = [files("src", "rs"), files("docs", "md")].concat();
    let examples = files("examples", "rs").into_iter();
    paths.extend(examples.filter(|path| path.parent() == Some("examples".as_ref())));
    paths.extend(["Cargo.toml", "Cargo.lock", "README.md"].map(PathBuf::from));
    let mut library = Files::from_iter(paths.into_iter().map(|path| (path.clone(), read(path))));
    let manifest = library.get_mut(Path::new("Cargo.toml")).unwrap();
    for key in ["\nmembers = [", "\ndefault-members = ["] {
        let start = manifest.find(key).unwrap();
        let end = start + manifest[start..].find(']').unwrap();
        manifest.replace_range(start..=end, "");
    }
    library
}

/// Whether any chain of imports leads from `from` to `to`.
fn leads(table: &Table, from: &String, to: &String) -> bool {
    search([from], |folder| table.get(folder).into_iter().flatten()).contains(to)
}

#[test]
fn the_table_lists_what_each_folder_uses() {
    let (mut table, mut uses) = (table(), uses("default", &library(), &[]));
    let lib = read("src/lib.rs");
    for after in lib.split("#[cfg(").skip(1) {
        let item = after.split(';').next().unwrap();
        if let Some((_, folder)) = item.rsplit_once("mod ")
            && table.remove(folder).is_some()
        {
            uses.remove(folder);
        }
    }
    assert_agree(&table, &uses);
}

#[test]
#[ignore = "checks the optional dependencies too, which takes a minute"]
fn the_table_lists_what_folders_behind_features_use() {
    assert_agree(&table(), &uses("all", &library(), &["--all-features"]));
}

fn assert_agree(table: &Table, uses: &Uses) {
    let mut changes = Vec::new();
    for folder in table.keys().filter(|&it| !uses.contains_key(it)) {
        changes.push(format!("Remove the row for `{folder}`, which is not in src/."));
    }
    for (folder, used) in uses {
        let cell = Vec::from_iter(used.keys().map(|it| format!("`{it}`"))).join(", ");
        let Some(listed) = table.get(folder) else {
            changes.push(format!("Add this row: | `{folder}` | (its job) | {cell} |"));
            continue;
        };
        for (other, place) in used.iter().filter(|(it, _)| !listed.contains(*it)) {
            changes.push(match leads(table, other, folder) {
                true => format!("{place}, but `{other}` rests on `{folder}`. Move that code down to `{folder}` or below, or its user up."),
                false => format!("Add `{other}` to the row for `{folder}`, if it is right that {place}."),
            });
        }
        for other in listed.iter().filter(|&it| !used.contains_key(it)) {
            changes.push(format!(
                "Remove `{other}` from the row for `{folder}`, which does not use it."
            ));
        }
    }
    assert!(changes.is_empty(), "the table in {PAGE} is not true:\n{}", changes.join("\n"));
}

#[test]
fn the_table_has_no_cycle() {
    let table = table();
    let mut on_cycles = Vec::new();
    for (folder, imports) in &table {
        let back = imports.iter().filter(|other| leads(&table, other, folder));
        on_cycles.extend(back.map(|other| format!("`{folder}` imports `{other}`")));
    }
    assert!(
        on_cycles.is_empty(),
        "in {PAGE}, these imports form a cycle. Move what is shared to a lower folder:\n{}",
        on_cycles.join("\n")
    );
}

#[test]
fn passes_use_only_the_public_api() {
    // The crates that the library depends on are there for anyone to use.
    let ours = read("Cargo.toml");
    let (_, rest) = ours.split_once("\n[dependencies]\n").unwrap();
    let dependencies = rest.split("\n[").next().unwrap();
    let manifest = format!(
        "package = {{ name = 'outside', edition = '2024' }}
        workspace = {{}}
        [dependencies]
        sealant.path = {:?}
        {dependencies}",
        root()
    );
    // A private macro gives the passes' documentation its set-up.
    let crate_root = "extern crate alloc; use sealant::*; pub mod passes; mod budgets;
        mod edit { pub use sealant::edit::*; pub(crate) use core::concat as example; }";
    let mut outside = library();
    // The budgets are plain numbers, and give a pass no access to anything.
    let is_copied = |path: &Path| path.starts_with("src/passes") || path.ends_with("budgets.rs");
    outside.retain(|path, _| is_copied(path) || !path.starts_with("src"));
    outside.insert("Cargo.toml".into(), manifest);
    outside.insert("src/lib.rs".into(), crate_root.into());
    assert_no_errors(
        &check("passes", &outside, &[]),
        "src/passes must compile outside the library. Use public items, by their public paths:",
    );
}
