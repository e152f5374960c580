#!/usr/bin/env bash
# Compares unchanged Wasmtime on the stand-in with Wasmtime on cranelift-frontend.
#
# Usage: compare.sh spec             Fails if a file of the test suite passes only on cranelift-frontend.
#        compare.sh time MODULES...  Prints the time to compile each module, in optimised builds.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
manifest=(--manifest-path "$here/Cargo.toml")
patch=(--config "patch.crates-io.cranelift-frontend.path='$here/cranelift-frontend'")

# Usage: run_on stock|stand-in CARGO_RUN_ARGUMENTS...
run_on() {
    local options=("${manifest[@]}") expected=stock
    [[ $1 == stock ]] || options+=("${patch[@]}")
    # A lock file would keep the other cranelift-frontend, with only a warning.
    cargo generate-lockfile --quiet "${options[@]}"
    if grep -Fxq 'name = "sealant"' "$here/Cargo.lock"; then expected=stand-in; fi
    [[ $1 == "$expected" ]] || { echo "error: Cargo has chosen $expected, and not $1" >&2; return 1; }
    echo "== on $1" >&2
    cargo run --quiet "${options[@]}" "${@:2}"
}

case ${1:-} in
spec)
    # The suite has files for older and newer standards, which Wasmtime fails. So each file that
    # fails on the stand-in is run again on stock, and must fail there too.
    ours=$(run_on stand-in --bin spec)
    (($(wc -l <<<"$ours") < 60)) || { echo "error: too many files fail to compare" >&2; exit 1; }
    # shellcheck disable=SC2086 # The names have no spaces.
    theirs=$(run_on stock --bin spec -- $ours)
    if comm -23 <(sort <<<"$ours") <(sort <<<"$theirs") | grep .; then
        echo "error: the files above pass only on stock" >&2
        exit 1
    fi
    ;;
time)
    run_on stock --release --bin compile -- "${@:2}"
    run_on stand-in --release --bin compile -- "${@:2}"
    ;;
*)
    echo "usage: $0 spec | time MODULES..." >&2
    exit 2
    ;;
esac
