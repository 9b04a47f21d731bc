//! One row for each key, as CSV or JSON.
//!
//! Rows are formatted by hand, in the threads that weigh the keys. A listing has some 70 ns for each key in all, and a
//! general CSV or JSON writer takes more than that for the row alone.

mod encoder;
mod line;

use std::io::{self, Read, Write};

use keyweight_analysis::Error;
use keyweight_analysis::big::BigList;
use keyweight_analysis::naming::Naming;
use keyweight_analysis::scan::{Dump, KeyStats, Scan, Scanned, Sink, Worker};

use self::encoder::Encoder;

/// How rows are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RowFormat {
    /// With a header.
    Csv,
    /// One object a line.
    JsonLines,
    /// One array of objects.
    Json,
}

/// The columns of every listing. The first eight are redis-rdb-tools', in its order.
pub const COLUMNS: [&str; 15] = [
    "database",
    "type",
    "key",
    "size_in_bytes",
    "encoding",
    "num_elements",
    "len_largest_element",
    "expiry",
    "allocated_bytes",
    "serialized_bytes",
    "estimate",
    "idle_seconds",
    "frequency",
    "slot",
    "source",
];

/// A listing that is being written. Nothing is written before the first row or the end.
pub struct Listing<W> {
    format: RowFormat,
    has_severity: bool,
    has_pattern: bool,
    is_open: bool,
    out: W,
}

impl<W: Write + Send> Listing<W> {
    /// With `has_pattern`, each dump's [`Naming`] must know its families.
    pub fn new(format: RowFormat, has_pattern: bool, out: W) -> Self {
        Self { format, has_severity: false, has_pattern, is_open: false, out }
    }

    /// Lists a dump's keys in file order.
    pub fn add_dump<R: Read + Send>(&mut self, scan: Scan<R>, naming: &Naming) -> Result<Scanned, Error> {
        scan.run(&mut DumpRows { listing: self, naming })
    }

    /// Makes this the listing of big keys, and finishes it. `dumps` has the name and the naming of each.
    pub fn finish_with_big_keys(mut self, list: &BigList, dumps: &[(&str, &Naming)]) -> io::Result<()> {
        self.has_severity = true;
        let mut encoders: Vec<_> = dumps.iter().map(|(name, naming)| self.encoder(name, naming)).collect();
        for key in &list.keys {
            let encoder = &mut encoders[key.dump];
            encoder.row(&key.name, &key.stats, list.thresholds.judge(&key.stats));
            encoder.drain(|row| self.write(row))?;
        }
        self.finish()
    }

    /// Ends the listing.
    pub fn finish(mut self) -> io::Result<()> {
        self.open()?;
        if self.format == RowFormat::Json {
            self.out.write_all(b"\n]\n")?;
        }
        self.out.flush()
    }

    fn encoder<'n>(&self, source: &str, naming: &'n Naming) -> Encoder<'n> {
        Encoder::new(self.format, source, naming, self.has_pattern)
    }

    fn open(&mut self) -> io::Result<()> {
        match (std::mem::replace(&mut self.is_open, true), self.format) {
            (true, _) | (_, RowFormat::JsonLines) => Ok(()),
            (_, RowFormat::Json) => self.out.write_all(b"["),
            (_, RowFormat::Csv) => {
                let more = [self.has_severity.then_some("severity"), self.has_pattern.then_some("pattern")];
                let columns: Vec<_> = COLUMNS.into_iter().chain(more.into_iter().flatten()).collect();
                writeln!(self.out, "{}", columns.join(","))
            }
        }
    }

    fn write(&mut self, rows: &[u8]) -> io::Result<()> {
        if rows.is_empty() {
            return Ok(());
        }
        // In an array each row starts with a comma, since its thread cannot know whether it is the first.
        let skipped = usize::from(!self.is_open && self.format == RowFormat::Json);
        self.open()?;
        self.out.write_all(&rows[skipped..])
    }
}

struct DumpRows<'l, 'n, W> {
    listing: &'l mut Listing<W>,
    naming: &'n Naming,
}

impl<'n, W: Write + Send> Sink for DumpRows<'_, 'n, W> {
    type Worker = Encoder<'n>;

    fn worker(&mut self, dump: &Dump) -> Encoder<'n> {
        self.listing.encoder(&dump.name, self.naming)
    }

    fn commit(&mut self, encoder: &mut Encoder<'n>) -> Result<(), Error> {
        encoder.drain(|rows| self.listing.write(rows)).map_err(Error::Output)
    }
}

impl Worker for Encoder<'_> {
    const NEEDS_LONGEST: bool = true;

    #[inline(always)]
    fn add(&mut self, name: &[u8], key: &KeyStats) {
        self.row(name, key, None);
    }
}
