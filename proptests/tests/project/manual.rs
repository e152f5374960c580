//! The manual's samples run, its output is real, and its links lead somewhere.

use std::path::{Path, PathBuf};

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd, TextMergeStream};
use sealant_proptests::Example;

use crate::{files, read, root};

/// Pages whose samples make up one example, which is run in place of each sample alone. The page
/// shows the output of one run for each list of arguments.
const WALKTHROUGHS: [(&str, &str, &[&[&str]]); 3] = [
    ("README.md", "abs", &[&[]]),
    ("docs/algorithm.md", "one_loop", &[&[]]),
    ("docs/tutorial.md", "lower_ast", &[&[], &["faulty"]]),
];

pub(crate) fn events(page: &str) -> impl Iterator<Item = Event<'_>> {
    TextMergeStream::new(Parser::new_ext(page, Options::ENABLE_TABLES))
}

/// The text of each element that `is_wanted`.
fn texts(page: &str, is_wanted: impl Fn(&Tag) -> bool) -> Vec<String> {
    let (mut found, mut inside) = (Vec::new(), None::<TagEnd>);
    for event in events(page) {
        match event {
            Event::Start(tag) if is_wanted(&tag) => {
                inside = Some(tag.to_end());
                found.push(String::new());
            }
            Event::End(end) if inside == Some(end) => inside = None,
            Event::Text(text) | Event::Code(text) if inside.is_some() => {
                found.last_mut().unwrap().push_str(&text);
            }
            _ => {}
        }
    }
    found
}

/// All of a page's code in one language, with a blank line between blocks.
fn code(page: &str, language: &str) -> String {
    let wanted = Tag::CodeBlock(CodeBlockKind::Fenced(language.into()));
    texts(page, |tag| *tag == wanted).join("\n")
}

/// The fragments that lead to a page's headings.
fn anchors(page: &str) -> Vec<String> {
    let anchor = |heading: String| {
        let mut anchor = heading.to_lowercase().replace(' ', "-");
        anchor.retain(|c| c.is_alphanumeric() || "-_".contains(c));
        anchor
    };
    let headings = texts(page, |tag| matches!(tag, Tag::Heading { .. }));
    headings.into_iter().map(anchor).collect()
}

fn relative_links(page: &str) -> Vec<String> {
    let target = |event| match event {
        Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
            Some(dest_url.into_string())
        }
        _ => None,
    };
    let targets = events(page).filter_map(target);
    targets.filter(|target| !target.contains("://")).collect()
}

fn leads_somewhere(page: &Path, link: &str) -> bool {
    let (file, fragment) = link.split_once('#').unwrap_or((link, ""));
    let target = match file {
        "" => page.to_owned(),
        _ => page.with_file_name(file),
    };
    root().join(&target).exists()
        && (fragment.is_empty() || anchors(&read(target)).contains(&fragment.into()))
}

#[test]
fn walkthroughs_show_their_example_and_its_output() {
    for (path, example, runs) in WALKTHROUGHS {
        let (page, source) = (read(path), read(format!("examples/{example}.rs")));
        let (_header, program) = source.split_once("\n\n").unwrap();
        assert_eq!(code(&page, "rust"), program, "the samples in {path}");
        let example = Example::build(example);
        let outputs = Vec::from_iter(runs.iter().map(|args| example.output(args)));
        assert_eq!(code(&page, "text"), outputs.join("\n"), "output in {path}");
    }
}

#[test]
fn every_page_has_its_samples_run() {
    let registered = read("proptests/src/manual.rs");
    let walkthroughs = WALKTHROUGHS.map(|(path, ..)| Path::new(path));
    let doctested: Vec<_> = registered.split('"').map(Path::new).collect();
    let mut pages = files("docs", "md");
    pages.retain(|page| !walkthroughs.contains(&&**page) && !doctested.contains(&&**page));
    assert!(pages.is_empty(), "add {pages:?} to proptests/src/manual.rs");
}

#[test]
fn the_readme_lists_every_page_and_example() {
    let links = relative_links(&read("README.md"));
    let mut unlisted = files("examples", "rs");
    unlisted.retain(|path| path.parent() == Some("examples".as_ref()));
    unlisted.extend(files("docs", "md"));
    unlisted.retain(|path| !links.iter().any(|link| Path::new(link) == path));
    assert!(unlisted.is_empty(), "README.md lacks {unlisted:?}");
}

#[test]
fn relative_links_lead_somewhere() {
    let top = ["README.md", "CHANGELOG.md"].map(PathBuf::from).to_vec();
    let mut broken = Vec::new();
    for page in [top, files("docs", "md"), files("examples", "md")].concat() {
        let mut links = relative_links(&read(&page));
        links.retain(|link| !leads_somewhere(&page, link));
        broken.extend(links.into_iter().map(|link| (page.clone(), link)));
    }
    assert!(broken.is_empty(), "{broken:#?}");
}
