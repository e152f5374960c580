//! The `sealant-benches` command, as users run it.

use std::fs;
use std::process::{Command, Output, Stdio};

use clap::ValueEnum;
use sealant_benches::compile_time::Costs;
use sealant_benches::engines::EngineName;
use sealant_benches::growth::PROGRAMS;
use sealant_benches::inputs::shapes::SHAPES;
use sealant_benches::measure::Record;
use sealant_benches::report;
use tempfile::TempDir;

/// Two functions, with one phi between them.
const MODULE: &str = "(module (func) (func (param i32) (result i32)
    (loop (br_if 0 (local.tee 0 (i32.eqz (local.get 0))))) (local.get 0)))";

fn folder() -> TempDir {
    let folder = TempDir::new().unwrap();
    let module = wat::parse_str(MODULE).unwrap();
    let files: [(_, &[u8]); _] = [
        ("a&b.wasm", &module),
        ("cut.wasm", &module[..module.len() - 3]),
        ("bare.wasm", &wat::parse_str("(module)").unwrap()),
        ("invalid.wasm", &wat::parse_str("(module (func (br 3)))").unwrap()),
        ("empty", b""),
    ];
    for (name, bytes) in files {
        fs::write(folder.path().join(name), bytes).unwrap();
    }
    folder
}

fn command(folder: &TempDir, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_sealant-benches"));
    command.current_dir(folder).args(arguments.split_whitespace());
    command
}

fn stdout(folder: &TempDir, arguments: &str) -> String {
    let Output { status, stdout, stderr } = command(folder, arguments).output().unwrap();
    assert!(status.success(), "{}", String::from_utf8_lossy(&stderr));
    String::from_utf8(stdout).unwrap()
}

fn records(json: &str) -> Vec<Record> {
    json.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn traces_have_a_record_for_each_engine() {
    let records = records(&stdout(&folder(), "--traces --json a&b.wasm"));
    let phis: Vec<_> = records.iter().map(|it| (it.engine.as_str(), it.phis)).collect();
    let expected = [
        ("sealant", 1),
        ("sealant-unchecked", 1),
        ("cranelift-frontend", 1),
        ("cranelift-frontend+verify", 1),
        ("textbook-braun", 1),
        ("phi-everywhere", 1),
        ("cytron", 1),
        ("floor", 0),
    ];
    assert_eq!(phis, expected);
    assert!(records.iter().all(|it| it.input == "a&b.wasm" && it.peak_bytes > 0));
}

#[test]
fn a_run_on_modules_ends_with_every_ratio_of_the_typed_front_end() {
    let table = stdout(&folder(), "--rounds 1 a&b.wasm");
    let (_, ratios) = table.split_once("geomean").unwrap();
    let rows = [
        "\nspeed, against cranelift-frontend",
        "\nspeed with checks off",
        "\nspeed with folding",
        "\nspeed inside a try",
        "\nspeed with every variable tracked",
        "\npeak heap",
        "\nspeed of FunctionBuilder, to Cranelift's IR",
        "\nspeed of the back-end, to Cranelift's IR",
        "\n--kept: speed, against cranelift-frontend",
        "\n--kept: speed with one builder",
    ];
    for row in rows {
        assert!(ratios.contains(row), "{row}: {ratios}");
    }
}

#[test]
fn many_locals_need_a_phi_each() {
    let records = records(&stdout(&folder(), "--locals 3,20 --json --rounds 1"));
    let seen: Vec<_> = records.iter().map(|it| (&*it.input, it.phis)).collect();
    assert_eq!(seen, [[("locals-3", 3); 3], [("locals-20", 20); 3]].concat());
}

#[test]
fn kept_runs_both_libraries_and_says_so() {
    let folder = folder();
    let records = records(&stdout(&folder, "--traces --kept --json a&b.wasm"));
    let engines = EngineName::LIBRARIES.iter().map(ToString::to_string);
    assert!(records.iter().map(|it| it.engine.clone()).eq(engines));
    assert!(records.iter().all(|it| it.kept && it.phis == 1));
    let table = stdout(&folder, "--kept a&b.wasm");
    assert!(table.contains("--kept: speed, against cranelift-frontend"));
    assert!(!stdout(&folder, "--traces a&b.wasm").contains("--kept"));
}

#[test]
fn trees_run_with_and_without_kept() {
    let arguments =
        "--ast --max-functions 1 --rounds 1 --json --engines sealant,cranelift-frontend";
    for (option, kept) in [("", false), ("--kept", true)] {
        let records = records(&stdout(&folder(), &format!("{arguments} {option}")));
        let inputs = records.iter().step_by(2).map(|it| &it.input);
        assert!(inputs.eq(["ast-small", "ast-medium", "ast-large"]));
        assert!(records.iter().all(|it| it.kept == kept));
        assert!(0 < records[4].phis && records[4].phis <= records[5].phis);
    }
}

#[test]
fn features_are_set_against_a_plain_build() {
    let table = stdout(&folder(), "--features --max-functions 1 --rounds 1");
    assert_eq!(table.matches("time / plain").count(), 6);
    let rows = table.lines().filter_map(|it| it.split_whitespace().next());
    let expected =
        "ast-small plain folding parsing ast-small-typed plain untyped guards guards+relax";
    assert_eq!(rows.take(9).collect::<Vec<_>>().join(" "), expected);
}

#[test]
fn every_program_runs_at_every_size() {
    let records = records(&stdout(&folder(), "--json --growth --sizes 30,3 --rounds 1"));
    let expected = PROGRAMS.iter().flat_map(|it| [3, 30].map(|n| format!("{}/{n}", it.name)));
    assert!(records.into_iter().map(|it| it.input).eq(expected));
    let table = stdout(&folder(), "--growth rejected-calls --sizes 2,20 --rounds 1");
    assert!(table.contains("Growth in time and heap from 2 to 20"), "{table}");
}

#[test]
fn every_shape_runs_at_every_size() {
    let records = records(&stdout(&folder(), "--json --shapes --sizes 12,3 --rounds 1"));
    let ours = records.iter().filter(|it| it.engine == "sealant");
    let inputs: Vec<_> = ours.map(|it| it.input.clone()).collect();
    let expected = SHAPES.iter().flat_map(|it| [3, 12].map(|n| format!("{}/{n}", it.name)));
    assert_eq!(inputs, expected.collect::<Vec<_>>());
}

#[test]
fn shapes_and_engines_can_be_named() {
    let arguments = "--json --shapes loop-nest,chain --engines cytron --sizes 20";
    let records = records(&stdout(&folder(), arguments));
    let seen: Vec<_> = records.iter().map(|it| (&*it.input, &*it.engine, it.phis)).collect();
    assert_eq!(seen, [("loop-nest/20", "cytron", 20), ("chain/20", "cytron", 0)]);
}

#[test]
fn every_engine_runs_on_a_module() {
    let folder = folder();
    for engine in EngineName::value_variants() {
        let typed = [EngineName::TYPED, EngineName::TYPED_KEPT, EngineName::COMPILING].concat();
        let option = if typed.contains(engine) { "" } else { "--traces" };
        let arguments = format!("--json --rounds 1 a&b.wasm {option} --engines {engine}");
        assert_eq!(records(&stdout(&folder, &arguments))[0].engine, engine.to_string());
    }
}

#[test]
fn two_threads_build_what_one_does() {
    assert!(stdout(&folder(), "--threads a&b.wasm").ends_with("identical output\n"));
}

fn record(input: &str, engine: &str, seconds: f64, peak_bytes: usize) -> Record {
    let (input, engine) = (input.into(), engine.into());
    Record { input, engine, kept: false, seconds, peak_bytes, phis: 0 }
}

fn squeezed_lines(table: Vec<u8>) -> Vec<String> {
    let squeeze = |line: &str| line.split_whitespace().collect::<Vec<_>>().join(" ");
    String::from_utf8(table).unwrap().trim_end().lines().map(squeeze).collect()
}

#[test]
fn ratios_are_given_for_each_input_and_as_a_mean() {
    let input = |name, [cranelift, everywhere, cytron]: [f64; 3], bytes| {
        vec![
            record(name, "sealant", 1.0, 100),
            record(name, "cranelift-frontend", cranelift, bytes),
            record(name, "phi-everywhere", everywhere, 1),
            record(name, "cytron", cytron, 1),
        ]
    };
    let inputs = [input("x/a.wasm", [2.0, 1.0, 3.0], 100), input("b.wasm", [8.0, 5.0, 4.0], 121)];
    let mut table = Vec::new();
    report::write_ratios(&inputs, &mut table).unwrap();
    let expected = [
        "sealant a b geomean",
        "speed, against cranelift-frontend 2.00× 8.00× 4.00×",
        "speed, against the faster of phi-everywhere and cytron 1.00× 4.00× 2.00×",
        "peak heap / cranelift-frontend's 1.00 0.83 0.91",
        "phis / cranelift-frontend's 1.00 1.00 1.00",
    ];
    assert_eq!(squeezed_lines(table), expected);
}

#[test]
fn a_builder_call_costs_its_share_of_the_larger_binary() {
    let costs = |library, seconds, bytes_for_each_call: u64| Costs {
        library,
        cold_debug: None,
        cold_release: None,
        debug_rebuild: [0.5; 2],
        release_rebuild: [1.0, seconds],
        empty_bytes: 300,
        bytes: [1000, 1000 + 199 * 6 * bytes_for_each_call],
    };
    let mut table = Vec::new();
    report::write_costs(&[costs("ours", 6.0, 100), costs("theirs", 2.0, 50)], &mut table).unwrap();
    let lines = squeezed_lines(table);
    assert_eq!(lines[4], "release rebuild, s, N = 200 6.00 2.00 3.00");
    assert_eq!(lines[8], "bytes for each builder call 100 50 2.00");
}

#[test]
fn growth_is_judged_in_time_and_in_heap() {
    let shape = |name, seconds, bytes| {
        (
            name,
            vec![
                vec![record(name, "sealant", 1.0, 1)],
                vec![record(name, "sealant", seconds, bytes)],
            ],
        )
    };
    let shapes = [
        shape("fine", 19.0, 14),
        shape("slow", 21.0, 10),
        shape("large", 10.0, 16),
        ("stuck", vec![vec![record("stuck", "sealant", 1.0, 1)], vec![]]),
    ];
    let mut table = Vec::new();
    report::write_growth(&[10, 100], &[EngineName::Sealant], &shapes, &mut table).unwrap();
    let expected = [
        "fine 19.0× 14.0×",
        "slow 21.0× 10.0× steeper",
        "large 10.0× 16.0× steeper",
        "stuck - steeper",
    ];
    assert_eq!(squeezed_lines(table)[2..], expected);
}

#[test]
fn the_chart_shows_the_json_and_escapes_its_names() {
    let (folder, mut json) = (folder(), Vec::new());
    let records = [("sealant", 2.0), ("cranelift-frontend", 7.0)];
    report::write_json(
        &records.map(|(it, seconds)| record("<a&b>.wasm", it, seconds, 1)),
        &mut json,
    )
    .unwrap();
    fs::write(folder.path().join("run.jsonl"), json).unwrap();
    let svg = stdout(&folder, "--chart run.jsonl");
    assert!(svg.contains(">&lt;a&amp;b&gt;<") && svg.contains(">3.5×<"), "{svg}");
}

#[test]
fn bad_input_gets_a_message_and_status_2() {
    let cases = [
        ("", "required"),
        ("a&b.wasm missing.wasm", "missing.wasm: "),
        ("empty", "empty: unexpected end"),
        ("cut.wasm", "cut.wasm: unexpected end"),
        ("invalid.wasm", "invalid.wasm: unknown label"),
        ("bare.wasm", "no function"),
        ("--max-calls 0 a&b.wasm", "no function"),
        ("--rounds 0 a&b.wasm", "--rounds"),
        ("--engines llvm a&b.wasm", "possible values: sealant"),
        ("--shapes circle", "possible values: diamonds"),
        ("--shapes --sizes 0", "--sizes"),
        ("--traces --kept --engines cytron a&b.wasm", "without --kept"),
        ("--engines cytron a&b.wasm", "needs --traces"),
        ("--traces --engines sealant-try a&b.wasm", "only the typed front-end"),
        ("--locals 0", "--locals"),
        ("--compile-time missing", "missing: "),
        ("--compile-time .", "no checkout of Sealant"),
        ("--cold a&b.wasm", "cannot be used with"),
        ("--traces --ast", "cannot be used with"),
        ("--kept --shapes", "cannot be used with"),
        ("--kept --threads a&b.wasm", "cannot be used with"),
        ("--ast --max-functions 1 --engines floor", "only on modules and shapes"),
        ("--ast --max-functions 0", "--max-functions"),
        ("--ast a&b.wasm", "cannot be used with"),
        ("--features --kept", "cannot be used with"),
        ("--growth circle", "possible values: finally-variables"),
        ("--chart empty", "no records"),
        ("--chart bare.wasm", "line 1 column 1"),
    ];
    let folder = folder();
    for (arguments, cause) in cases {
        let output = command(&folder, arguments).output().unwrap();
        let message = String::from_utf8(output.stderr).unwrap();
        assert!(message.contains(cause), "{arguments}: {message}");
        assert_eq!((output.status.code(), output.stdout.len()), (Some(2), 0));
    }
}

#[test]
fn a_closed_pipe_is_no_error() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = command(&folder(), "a&b.wasm").stdout(writer).stderr(Stdio::piped()).output();
    let Output { status, stderr, .. } = output.unwrap();
    assert!(status.success() && stderr.is_empty());
}
