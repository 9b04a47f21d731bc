//! The cells of a row.

use keyweight_analysis::big::Bigness;
use keyweight_analysis::memory::{Encoding, Estimate};
use keyweight_analysis::naming::Naming;
use keyweight_analysis::rdb::DataType;
use keyweight_analysis::scan::KeyStats;
use keyweight_analysis::{name, slot, time};

use super::line::{Buffer, Enclose, LONGEST_CELL, Line, Words};
use super::{COLUMNS, RowFormat};
use crate::data::{IN_CSV, IN_JSON, inert, starts_formula};

/// Formats the rows of one dump into a buffer.
pub(super) struct Encoder<'n> {
    format: RowFormat,
    naming: &'n Naming,
    /// The finished cells for the source and, if that column is wanted, for each pattern once it has been needed.
    source: String,
    patterns: Option<Vec<Option<String>>>,
    types: Words<DataType, 8>,
    encodings: Words<Encoding, 16>,
    estimates: Words<Estimate, 4>,
    dates: Words<i64, 1024>,
    buffer: Buffer,
}

impl<'n> Encoder<'n> {
    pub fn new(format: RowFormat, source: &str, naming: &'n Naming, has_pattern: bool) -> Self {
        Self {
            format,
            naming,
            source: cell(source, format),
            patterns: has_pattern.then(|| vec![None; naming.patterns().len()]),
            types: Words::new(),
            encodings: Words::new(),
            estimates: Words::new(),
            dates: Words::new(),
            buffer: Buffer::default(),
        }
    }

    /// Hands over the rows since the last call.
    pub fn drain<T>(&mut self, take: impl FnOnce(&[u8]) -> T) -> T {
        self.buffer.drain(take)
    }

    #[inline(always)]
    pub fn row(&mut self, name: &[u8], key: &KeyStats, severity: Option<Bigness>) {
        match self.format {
            RowFormat::Csv => self.row_in::<false>(name, key, severity),
            RowFormat::Json | RowFormat::JsonLines => self.row_in::<true>(name, key, severity),
        }
    }

    #[inline(never)]
    fn row_in<const JSON: bool>(&mut self, name: &[u8], key: &KeyStats, severity: Option<Bigness>) {
        let Self { format, naming, .. } = *self;
        // A slot is a hash of the name without a secret, so it would narrow a guess at a redacted name. It is worked out
        // first, so that the other cells are written while its table look-ups are under way.
        let slot = (!naming.is_redacted()).then(|| slot::slot_of(name).into());
        let pattern = self.patterns.as_mut().map(|cells| {
            let row = naming.family(name)?;
            Some(cells[row].get_or_insert_with(|| cell(naming.patterns()[row].as_str(), format)).as_bytes())
        });

        let mut cells = Cells::<JSON>(self.buffer.line());
        // A macro, since a long cell ends the line's borrow of the buffer and starts another.
        macro_rules! put_cell {
            ($text:expr) => {
                match ($text, cells.0.len) {
                    (text, _) if text.len() <= LONGEST_CELL => cells.0.put(text),
                    (text, len) => cells = Cells(self.buffer.go_on_after(len, |bytes| bytes.extend_from_slice(text))),
                }
            };
        }
        if JSON {
            cells.0.put(if format == RowFormat::Json { b",\n{" } else { b"{" });
        }
        cells.first(COLUMNS[0]).number(key.database.into());
        let data_type =
            self.types.get(type_place(key.data_type), key.data_type, |word| cell(&word.to_string(), format));
        cells.next(COLUMNS[1]).word(data_type);

        cells.next(COLUMNS[2]);
        if naming.is_redacted() {
            put_cell!(cell(&naming.key(name), format).as_bytes());
        } else if name.len() > LONGEST_CELL {
            let len = cells.0.len;
            cells = Cells(self.buffer.go_on_after(len, |bytes| push_name::<JSON>(name, bytes)));
        } else {
            push_name::<JSON>(name, &mut cells.0);
        }

        let footprint = key.footprint;
        cells.next(COLUMNS[3]).number(footprint.size_in_bytes);
        let encoding = footprint.encoding;
        cells
            .next(COLUMNS[4])
            .word(self.encodings.get(encoding as usize, encoding, |word| cell(word.as_str(), format)));
        cells.optional(COLUMNS[5], key.elements);
        cells.optional(COLUMNS[6], key.longest);
        cells.next(COLUMNS[7]);
        match key.expiry.map(time::split) {
            Some((day, clock)) => cells.quoted(|line| {
                line.word(self.dates.get(day as usize, day, time::date));
                line.put(&clock);
            }),
            None => cells.null(),
        }
        cells.next(COLUMNS[8]).number(footprint.allocated_bytes);
        cells.next(COLUMNS[9]).number(key.serialized_bytes);
        let estimate = footprint.estimate;
        cells
            .next(COLUMNS[10])
            .word(self.estimates.get(estimate as usize, estimate, |word| cell(word.as_str(), format)));
        cells.optional(COLUMNS[11], key.idle_seconds);
        cells.optional(COLUMNS[12], key.frequency.map(u64::from));
        cells.optional(COLUMNS[13], slot);
        cells.next(COLUMNS[14]);
        put_cell!(self.source.as_bytes());
        if let Some(severity) = severity {
            cells.next("severity");
            cells.quoted(|line| line.put(severity.as_str().as_bytes()));
        }
        if let Some(pattern) = pattern {
            cells.next("pattern");
            match pattern {
                Some(pattern) => put_cell!(pattern),
                None => cells.null(),
            }
        }
        match (JSON, format) {
            (false, _) => cells.0.put(b"\n"),
            (true, RowFormat::Json) => cells.0.put(b"}"),
            (true, _) => cells.0.put(b"}\n"),
        }
        let len = cells.0.len;
        self.buffer.keep(len);
    }
}

#[inline(always)]
fn type_place(data_type: DataType) -> usize {
    match data_type {
        DataType::String => 0,
        DataType::List => 1,
        DataType::Set => 2,
        DataType::SortedSet => 3,
        DataType::Hash => 4,
        DataType::Stream => 5,
        DataType::Array => 6,
        _ => 7,
    }
}

/// The punctuation of a row in CSV or JSON.
struct Cells<'b, const JSON: bool>(Line<'b>);

impl<'b, const JSON: bool> Cells<'b, JSON> {
    #[inline(always)]
    fn first(&mut self, column: &str) -> &mut Line<'b> {
        if JSON {
            self.0.put(b"\"");
            self.0.put(column.as_bytes());
            self.0.put(b"\":");
        }
        &mut self.0
    }

    #[inline(always)]
    fn next(&mut self, column: &str) -> &mut Line<'b> {
        self.0.put(b",");
        self.first(column)
    }

    #[inline(always)]
    fn null(&mut self) {
        if JSON {
            self.0.put(b"null");
        }
    }

    #[inline(always)]
    fn optional(&mut self, column: &str, number: Option<u64>) {
        let line = self.next(column);
        match number {
            Some(number) => line.number(number),
            None => self.null(),
        }
    }

    #[inline(always)]
    fn quoted<T>(&mut self, write: impl FnOnce(&mut Line<'b>) -> T) -> T {
        let quote: &[u8] = if JSON { b"\"" } else { b"" };
        self.0.put(quote);
        let result = write(&mut self.0);
        self.0.put(quote);
        result
    }
}

#[inline(always)]
fn push_name<const JSON: bool>(mut name: &[u8], room: &mut impl Enclose) {
    let start = room.position();
    if JSON {
        room.mark(b"\"");
        IN_JSON.append(name, room);
        return room.mark(b"\"");
    }
    if let [first, rest @ ..] = name
        && starts_formula(*first)
    {
        room.mark(&name::hexadecimal(*first));
        name = rest;
    }
    if IN_CSV.append(name, room) {
        room.enclose(start);
    }
}

/// Printed text as a cell. Such text has no control characters, so only quotes, commas and backslashes matter.
#[cold]
fn cell(printed: &str, format: RowFormat) -> String {
    match (format, inert(printed)) {
        (RowFormat::Csv, text) if text.contains([',', '"']) => format!("\"{}\"", text.replace('"', "\"\"")),
        (RowFormat::Csv, text) => text.into_owned(),
        _ => serde_json::Value::from(printed).to_string(),
    }
}
