//! Marks for a result that lacks keys because an input failed, in formats that have no place for notices.
//!
//! Without failures, each function writes the result as it is.

use std::io::{self, Write};

use keyweight_analysis::report::Failure;
use serde::Serialize;

use crate::data::write_json;

/// Text, after a line for each failure.
pub fn text(
    failures: &[Failure],
    out: &mut dyn Write,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    failures.iter().try_for_each(|failure| writeln!(out, "Notice: {failure}\n"))?;
    write(out)
}

/// TOML or Prometheus metrics, after a comment for each failure.
pub fn commented(
    failures: &[Failure],
    out: &mut dyn Write,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    failures.iter().try_for_each(|failure| writeln!(out, "# Notice: {failure}"))?;
    write(out)
}

/// The end of RESP commands: an `ECHO` of each failure, which changes nothing on a server.
pub fn echo(failures: &[Failure], out: &mut dyn Write) -> io::Result<()> {
    let mut texts = failures.iter().map(Failure::to_string);
    texts.try_for_each(|text| write!(out, "*2\r\n$4\r\nECHO\r\n${}\r\n{text}\r\n", text.len()))
}

/// CSV with a last column `partial`. No cell may hold a line break, and no printed name does.
pub fn csv(
    failures: &[Failure],
    out: &mut dyn Write,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    edit_lines(failures, out, write, |number, line| format!("{line},{}", if number == 0 { "partial" } else { "true" }))
}

/// Folded stacks under a frame `(partial)`.
pub fn folded(
    failures: &[Failure],
    out: &mut dyn Write,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    edit_lines(failures, out, write, |_, line| format!("(partial);{line}"))
}

/// A JSON object with `"partial": true`.
pub fn json(failures: &[Failure], object: &impl Serialize, out: &mut dyn Write) -> io::Result<()> {
    write_json(&Marked { object, partial: !failures.is_empty() }, out)
}

/// A JSON array whose objects each have `"partial": true`.
pub fn json_rows(failures: &[Failure], rows: &[impl Serialize], out: &mut dyn Write) -> io::Result<()> {
    write_json(&Vec::from_iter(rows.iter().map(|object| Marked { object, partial: !failures.is_empty() })), out)
}

#[derive(Serialize)]
struct Marked<T> {
    #[serde(flatten)]
    object: T,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    partial: bool,
}

fn edit_lines(
    failures: &[Failure],
    out: &mut dyn Write,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    edit: impl Fn(usize, &str) -> String,
) -> io::Result<()> {
    if failures.is_empty() {
        return write(out);
    }
    let mut whole = Vec::new();
    write(&mut whole)?;
    let text = String::from_utf8_lossy(&whole);
    text.lines().enumerate().try_for_each(|(number, line)| writeln!(out, "{}", edit(number, line)))
}
