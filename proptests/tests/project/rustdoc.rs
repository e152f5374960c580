//! The links that make the manual work inside the rustdoc; see `src/manual/mod.rs`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, fs};

use base64::prelude::{BASE64_STANDARD, Engine};
use pulldown_cmark::{Event, LinkType, Tag};

use crate::manual::events;
use crate::{files, read, root};

const LINKS: &str = "src/manual/links.md";

/// Where a link to this file of the repository leads in the rustdoc.
fn destination(file: &Path, fragment: &str) -> String {
    let name = file.file_stem().unwrap().to_str().unwrap();
    let name = name.replace('-', "_").to_lowercase();
    let folders: Vec<_> = file.iter().map(|it| it.to_str().unwrap()).collect();
    match (&folders[..], file.extension().and_then(|it| it.to_str())) {
        (_, Some("svg")) => {
            let picture = BASE64_STANDARD.encode(read(file));
            format!("data:image/svg+xml;base64,{picture}")
        }
        (["README.md"], _) => format!("crate::manual{fragment}"),
        (["docs", _] | [_], Some("md")) => format!("crate::manual::{name}{fragment}"),
        (["examples", _], Some("rs")) => format!("crate::manual::examples::{name}"),
        (["examples", ..], _) => "crate::manual#examples".into(),
        (["LICENSE-MIT" | "LICENSE-APACHE"], _) => "crate::manual#licence".into(),
        _ => panic!("the rustdoc has no page for {file:?}, so name it without a link"),
    }
}

fn definitions(page: &Path) -> Vec<String> {
    let text = read(page);
    let definition = |event| {
        let Event::Start(
            Tag::Link { link_type, dest_url, id, .. } | Tag::Image { link_type, dest_url, id, .. },
        ) = event
        else {
            return None;
        };
        if dest_url.contains("://") || dest_url.starts_with('#') {
            return None;
        }
        let problem = format!("in {page:?}, write the link to {dest_url} as a reference");
        assert_eq!(link_type, LinkType::Reference, "{problem}");
        let (file, fragment) = dest_url.split_at(dest_url.find('#').unwrap_or(dest_url.len()));
        let file = (file.strip_prefix("../")).map_or(page.with_file_name(file), PathBuf::from);
        Some(format!("[{id}]: {}\n", destination(&file, fragment)))
    };
    events(&text).filter_map(definition).collect()
}

#[test]
fn every_link_has_its_place_in_the_rustdoc() {
    let mut pages = files("docs", "md");
    pages.extend(["README.md", "CHANGELOG.md"].map(PathBuf::from));
    let all: BTreeSet<_> = pages.iter().flat_map(|page| definitions(page)).collect();
    let expected = String::from_iter(all);
    if env::var_os("UPDATE_LINKS").is_some() {
        fs::write(root().join(LINKS), &expected).unwrap();
    }
    let is_current = read(LINKS) == expected;
    assert!(is_current, "run this test with UPDATE_LINKS=1");
}
