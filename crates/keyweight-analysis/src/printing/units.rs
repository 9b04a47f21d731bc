//! Numbers as people read them, for findings and for text.

/// Such as `1.5 MiB`.
pub fn bytes(bytes: u64) -> String {
    bytesize::ByteSize(bytes).display().iec().to_string()
}

/// Such as `1,234,567`.
pub fn count(number: u64) -> String {
    thousands::Separable::separate_with_commas(&number)
}

/// Such as `1 key` or `1,200 keys`.
pub fn counted(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", count(number), if number == 1 { "" } else { "s" })
}

/// Such as `12.3%`, for `part` of `whole`.
pub fn percent(part: u64, whole: u64) -> String {
    format!("{:.1}%", 100.0 * part as f64 / whole.max(1) as f64)
}

/// Such as `-12.3%`, for the change from `old` to `new`. What rounds to nothing has no sign.
///
/// ```
/// use keyweight_analysis::units::growth;
///
/// assert_eq!([growth(200, 150), growth(200, 201), growth(100_000, 99_999)], ["-25.0%", "+0.5%", "0.0%"]);
/// ```
pub fn growth(old: u64, new: u64) -> String {
    match percent(new.abs_diff(old), old) {
        nothing if nothing == "0.0%" => nothing,
        share => format!("{}{share}", if new < old { '-' } else { '+' }),
    }
}

/// A number of seconds in whole units, such as `90 minutes` or `3 days`.
pub fn span(seconds: u64) -> String {
    use crate::time::{DAY, HOUR, YEAR};
    let units = [(YEAR, "year"), (DAY, "day"), (HOUR, "hour"), (60, "minute")];
    let (length, unit) = units.into_iter().find(|(length, _)| seconds >= 2 * length).unwrap_or((1, "second"));
    counted(seconds / length, unit)
}
