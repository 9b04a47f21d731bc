//! JSON and CSV of results that are held whole.

use std::borrow::Cow;
use std::io::{self, Write};

use keyweight_analysis::name::{self, Spelling};
use serde::Serialize;

/// Names inside the quotes of either format.
pub(crate) static IN_CSV: Spelling = Spelling::new(br#""""#, br"\");
pub(crate) static IN_JSON: Spelling = Spelling::new(br#"\""#, br"\\");

/// Writes any result as indented JSON.
pub fn write_json(value: &impl Serialize, out: &mut dyn Write) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, value)?;
    writeln!(out)
}

/// Writes a header and rows. Give cells that hold names or patterns through [`inert`].
pub(crate) fn write_csv(
    header: &[&str],
    rows: impl IntoIterator<Item = impl Serialize>,
    out: &mut dyn Write,
) -> io::Result<()> {
    // The library's own conversion to an I/O error would hide a closed pipe.
    let mut writer = csv::WriterBuilder::new().has_headers(false).from_writer(Vec::new());
    writer.write_record(header)?;
    rows.into_iter().try_for_each(|row| writer.serialize(row))?;
    out.write_all(&writer.into_inner().map_err(csv::IntoInnerError::into_error)?)
}

/// Whether a spreadsheet would take a cell that starts with this byte for a formula.
#[inline(always)]
pub(crate) fn starts_formula(byte: u8) -> bool {
    matches!(byte, b'=' | b'+' | b'-' | b'@')
}

/// A printed name or pattern that a spreadsheet keeps as text. It still reads back as the same bytes.
pub(crate) fn inert(text: &str) -> Cow<'_, str> {
    match text.bytes().next() {
        Some(first) if starts_formula(first) => {
            let mut safe = String::with_capacity(text.len() + 3);
            name::push_byte(first, &mut safe);
            Cow::Owned(safe + &text[1..])
        }
        _ => Cow::Borrowed(text),
    }
}
