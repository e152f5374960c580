//! Finds which folders of a crate use which others, by compiling two altered copies of it.
//!
//! In the first, each folder is deprecated. The compiler then warns wherever another folder names
//! one of its items or fields, or calls one of its methods, whichever type that belongs to.
//!
//! A trait impl cannot be deprecated. So the second copy lacks each one that a folder gives to
//! another folder's type, such as `Display for Function`, and the errors show who needs it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::compiler::{Diagnostic, Files, assert_no_errors, check};

/// For each folder, the others that it uses, with one place where it does.
pub type Uses = BTreeMap<String, BTreeMap<String, String>>;

const MARK: &str = "belongs to the folder ";

/// `name` keeps these copies apart from those of other crates, and `flags` are for cargo.
pub fn uses(name: &str, files: &Files, flags: &[&str]) -> Uses {
    let folders = files.keys().filter_map(|file| folder(file));
    let mut uses = Uses::from_iter(folders.map(|it| (it.into(), BTreeMap::new())));
    let mut note = |diagnostic: &Diagnostic, used: &str, what: &str| {
        if let Some((file, line)) = diagnostic.place()
            && let Some(user) = folder(file).filter(|&user| user != used)
        {
            let place = format!("{}:{line} uses {what}", file.display());
            uses.get_mut(user).unwrap().entry(used.into()).or_insert(place);
        }
    };

    let warnings = check(&format!("{name}-items"), &with_folders_deprecated(files), flags);
    assert_no_errors(&warnings, "the crate does not compile");
    let mut impls = Vec::new();
    for warning in &warnings {
        if let Some((start, used)) = warning.message.split_once(MARK) {
            let item = start.split('`').nth(1).unwrap();
            note(warning, used, &format!("`{item}`"));
            impls.extend(AddedImpl::named_by(warning, item, files));
        }
    }

    let errors = check(&format!("{name}-impls"), &without(&impls, files), flags);
    for error in errors.iter().filter(|it| it.is_error()) {
        for added in impls.iter().filter(|it| it.is_missed_by(error)) {
            let what = format!("`impl {} for {}`", added.trait_name, added.type_name);
            note(error, folder(&added.file).unwrap(), &what);
        }
    }
    uses
}

/// The module of the crate's root that a file is part of.
fn folder(file: &Path) -> Option<&str> {
    let first = file.strip_prefix("src").ok()?.iter().next()?.to_str()?;
    Some(first.trim_end_matches(".rs")).filter(|&name| name != "lib")
}

fn with_folders_deprecated(files: &Files) -> Files {
    let mark = |line: &str| match line.strip_suffix(';').and_then(|it| it.split_once("mod ")) {
        Some((_, name)) if !line.starts_with("//") => {
            format!("#[deprecated = \"{MARK}{name}\"] {line}\n")
        }
        _ => format!("{line}\n"),
    };
    let mut files = files.clone();
    let root = files.get_mut(Path::new("src/lib.rs")).unwrap();
    *root = root.lines().map(mark).collect();
    files
}

fn without(impls: &[AddedImpl], files: &Files) -> Files {
    let mut files = files.clone();
    for added in impls {
        let text = files.get_mut(&added.file).unwrap();
        let mut lines = Vec::from_iter(text.lines().map(String::from));
        lines[added.first_line].insert_str(0, "#[cfg(false)] ");
        *text = lines.join("\n");
    }
    files
}

/// A trait impl for a type of another folder.
struct AddedImpl {
    file: PathBuf,
    /// Counted from 0.
    first_line: usize,
    trait_name: String,
    type_name: String,
}

impl AddedImpl {
    /// The impl for `item`, if `warning` points at the header of one, as rustfmt lays it out.
    fn named_by(warning: &Diagnostic, item: &str, files: &Files) -> Option<Self> {
        let (file, line) = warning.place()?;
        let lines = Vec::from_iter(files.get(file)?.lines().take(line).map(str::trim));
        let first_line = line.checked_sub(if lines.last()?.starts_with("for ") { 2 } else { 1 })?;
        let header = lines[first_line..].join(" ");
        let (the_trait, the_type) = header.strip_prefix("impl")?.split_once(" for ")?;
        let type_name = outer_name(the_type)?;
        (item.rsplit("::").next() == Some(&type_name)).then_some(Self {
            file: file.into(),
            first_line,
            trait_name: outer_name(the_trait)?,
            type_name,
        })
    }

    fn is_missed_by(&self, error: &Diagnostic) -> bool {
        let says = |name: &str| error.sentences().flat_map(words).any(|word| word == name);
        says(&self.type_name) && says(&self.trait_name)
    }
}

/// `Display` for `<D: Dialect> fmt::Display`, and `Function` for `&Function<D> {`.
fn outer_name(text: &str) -> Option<String> {
    let mut depth = 0;
    let is_outside = |&c: &char| {
        depth += i32::from(c == '<') - i32::from(c == '>');
        depth == 0
    };
    let outside = String::from_iter(text.split('{').next()?.chars().filter(is_outside));
    words(&outside).last().map(String::from)
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

#[test]
fn every_way_to_use_a_folder_is_seen() {
    let folders = [
        ("data", "pub struct Thing; pub trait Walk { fn walk(&self) {} }"),
        ("adds", "impl crate::Thing { pub fn added(&self) {} }"),
        (
            "shows",
            "impl core::fmt::Display for crate::Thing {
                fn fmt(&self, _: &mut core::fmt::Formatter) -> core::fmt::Result { Ok(()) }
            }",
        ),
        ("walks", "impl crate::data::Walk\n for crate::Thing {}"),
        ("by_path", "pub use super::{data::{Walk}};"),
        ("by_method", "pub fn f() { crate::Thing.added() }"),
        ("by_format", "pub fn f() { println!(\"{}\", crate::Thing) }"),
        ("by_blanket", "pub fn f() -> String { crate::Thing.to_string() }"),
        ("by_trait", "use crate::data::Walk; pub fn f() { crate::Thing.walk() }"),
        (
            "namesake",
            "/// Not [`crate::adds`].
            pub struct Own; impl Own { pub fn added(&self) { self.added() } }",
        ),
    ];
    let modules = String::from_iter(folders.map(|(name, _)| format!("pub mod {name};\n")));
    let manifest = "package = { name = 'sample', edition = '2024' }\nworkspace = {}";
    let mut files =
        Files::from(folders.map(|(name, text)| (format!("src/{name}.rs").into(), text.into())));
    files.insert("src/lib.rs".into(), modules + "pub use data::Thing;");
    files.insert("Cargo.toml".into(), manifest.into());

    let show = |(user, used): (String, BTreeMap<_, _>)| {
        format!("{user}: {}", Vec::from_iter(used.into_keys()).join(" "))
    };
    let expected = [
        "adds: data",
        "by_blanket: data shows",
        "by_format: data shows",
        "by_method: adds data",
        "by_path: data",
        "by_trait: data walks",
        "data: ",
        "namesake: ",
        "shows: data",
        "walks: data",
    ];
    assert_eq!(Vec::from_iter(uses("sample", &files, &[]).into_iter().map(show)), expected);
}
