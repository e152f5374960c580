//! How `print` writes a float.

/// Writes 17 decimals, with an exponent if the float is very large or very small.
pub(super) fn float(x: f64) -> String {
    if x.is_nan() {
        return "NaN".into();
    }
    if x.is_infinite() {
        return if x > 0.0 { "Infinity" } else { "-Infinity" }.into();
    }
    if x == 0.0 || x.abs().log10().abs() < 10.0 {
        return round_half_away(|decimals| format!("{x:.decimals$}"));
    }
    let scientific = |decimals: usize| {
        let text = format!("{x:.decimals$e}");
        let (digits, exponent) = text.split_once('e').expect("it has an exponent");
        (digits.to_owned(), exponent.to_owned())
    };
    let exponent = scientific(DECIMALS).1;
    let sign = if exponent.starts_with('-') { "" } else { "+" };
    let digits = round_half_away(|decimals| scientific(decimals).0);
    format!("{digits}e{sign}{exponent}")
}

const DECIMALS: usize = 17;

/// Enough decimals to write any double exactly.
const EXACT: usize = 1074;

/// Rust rounds a tie to even. A binary fraction ends in 25 or 75, so only the first differs.
fn round_half_away(digits: impl Fn(usize) -> String) -> String {
    let longer = digits(DECIMALS + 1);
    match longer.strip_suffix("25") {
        Some(kept) if digits(EXACT).trim_end_matches('0') == longer => format!("{kept}3"),
        _ => digits(DECIMALS),
    }
}
