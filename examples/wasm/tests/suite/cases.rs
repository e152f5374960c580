//! Small modules, each on a fault that is easy to make on the way into SSA or out of it.

use std::fs;

use crate::{rewrite, run_exports};

#[test]
fn rewritten_cases_give_their_output() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases");
    let mut paths: Vec<_> =
        fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "wat"));
    assert!(!paths.is_empty());
    for path in paths {
        let expected = fs::read_to_string(path.with_extension("out")).unwrap();
        let found = run_exports(&rewrite(&wat::parse_file(&path).unwrap()));
        assert_eq!(Vec::from_iter(found.lines()), Vec::from_iter(expected.lines()), "{path:?}");
    }
}
