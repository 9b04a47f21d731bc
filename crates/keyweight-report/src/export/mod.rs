//! Keys with their values, as JSON Lines or as commands for a server.
//!
//! ```
//! use keyweight_analysis::scan::{Scan, ScanOptions};
//! use keyweight_report::export::{Export, ExportFormat};
//!
//! let file: &[u8] = b"REDIS0011\x00\x01k\x01v\xff\0\0\0\0\0\0\0\0";
//! let mut lines = Vec::new();
//! let mut export = Export::new(ExportFormat::JsonLines);
//! export.add_dump(Scan::open("dump.rdb", file, &ScanOptions::default())?, None, &mut lines)?;
//! assert_eq!(lines, b"{\"database\":0,\"key\":\"k\",\"type\":\"string\",\"expiry_ms\":null,\"value\":\"v\"}\n");
//! # Ok::<(), keyweight_analysis::Error>(())
//! ```

mod json;
mod number;
mod payload;
mod resp;

use std::io::{Read, Write};

use keyweight_analysis::scan::{Scan, Scanned};
use keyweight_analysis::units::counted;
use keyweight_analysis::values::{Choice, Encoded, KeySet, Tally, encode};
use keyweight_analysis::{Error, name};

use self::json::JsonLines;
use self::resp::Resp;

/// How values are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExportFormat {
    /// One object for each key.
    JsonLines,
    /// Commands, as `redis-cli --pipe` takes them.
    Resp,
}

/// An export of one or more dumps.
#[derive(Clone, Debug)]
pub struct Export {
    /// Only keys with one of these exact names. An empty list passes all.
    pub names: Vec<Vec<u8>>,
    /// Whether to leave out the expiries of keys and fields.
    pub drops_expiries: bool,
    /// Whether each line of JSON names its dump.
    pub has_source: bool,
    /// The time of the replay in Unix milliseconds, for the notice of what has expired. It changes no output.
    pub now: Option<i64>,
    format: ExportFormat,
    tally: Tally,
    notices: Vec<String>,
}

impl Export {
    /// An export of every key, with its expiry.
    pub fn new(format: ExportFormat) -> Self {
        let (names, tally, notices) = Default::default();
        Self { names, drops_expiries: false, has_source: false, now: None, format, tally, notices }
    }

    /// Writes a dump's keys in file order. A least size, or a scan that may end early, needs `among`, from an earlier pass.
    pub fn add_dump<R: Read + Send>(
        &mut self,
        scan: Scan<R>,
        among: Option<&KeySet>,
        out: &mut (dyn Write + Send),
    ) -> Result<(), Error> {
        let is_whole = scan.dump().filter.is_empty() && self.names.is_empty();
        let choice = Choice {
            names: &self.names,
            among,
            drops_expiries: self.drops_expiries,
            has_functions: is_whole && self.format == ExportFormat::Resp,
            expired_by: if self.drops_expiries { scan.dump().saved_at() } else { self.now },
        };
        let Encoded { scanned, tally } = match self.format {
            ExportFormat::JsonLines => encode(scan, &choice, |dump| JsonLines::new(dump, self.has_source), out)?,
            ExportFormat::Resp => encode(scan, &choice, |dump| Resp::new(&dump.origin), out)?,
        };
        self.notices.extend(self.notices_of(&scanned, &tally, &choice));
        self.tally = std::mem::take(&mut self.tally).merge(tally);
        Ok(())
    }

    fn notices_of(&self, scanned: &Scanned, tally: &Tally, choice: &Choice<'_>) -> Vec<String> {
        let dump = &scanned.dump;
        let mut own = Vec::new();
        if tally.functions > 0 && !choice.has_functions {
            own.push(format!(
                "function libraries ({}) are exported only as RESP, and only without filters",
                tally.functions
            ));
        }
        if !tally.modules.is_empty() {
            let modules = Vec::from_iter(tally.modules.iter().map(String::as_str)).join(", ");
            own.push(format!("what modules keep outside keys, such as index definitions, is not exported ({modules})"));
        }
        let mut notices = scanned.notices();
        if dump.filter.min_size == 0 {
            // No key was chosen by its size, so the limits of the memory model do not matter.
            let of_model = dump.model.notices();
            notices.retain(|notice| !of_model.iter().any(|text| notice.ends_with(text)));
            if dump.recorded_model.is_some() {
                own.push("the memory model's options change only what --min-size selects, not the output".into());
            }
        }
        notices.extend(own.iter().map(|notice| format!("{}: {notice}", dump.name)));
        notices
    }

    /// What the user should know about all that was written.
    pub fn notices(&self) -> Vec<String> {
        let Tally { keys, skipped_keys, expired_keys, expired_fields, found, .. } = &self.tally;
        let mut notices = self.notices.clone();
        notices.extend(self.names.iter().filter(|wanted| !found.contains(*wanted)).map(|wanted| {
            format!("the key \"{}\" is not in the input, or a filter leaves it out", name::escape(wanted))
        }));
        match (keys, skipped_keys) {
            (0, 0) => notices.push("no key was exported: the input has none".into()),
            (0, &all) => {
                notices.push(format!("no key was exported: the selection matches none of {}", counted(all, "key")))
            }
            _ => {}
        }
        let expired = [(*expired_keys, "key"), (*expired_fields, "field")];
        let expired = Vec::from_iter(expired.iter().filter(|it| it.0 > 0).map(|&(count, noun)| counted(count, noun)));
        match (expired.join(" and "), self.drops_expiries, self.format) {
            (expired, ..) if expired.is_empty() => {}
            (expired, true, _) => {
                notices.push(format!("{expired} had already expired when the dump was saved, and now will not expire"));
            }
            (expired, false, ExportFormat::Resp) => {
                notices
                    .push(format!("a server would drop {expired} as expired on a replay today; --drop-ttl keeps them"));
            }
            (_, false, ExportFormat::JsonLines) => {}
        }
        notices
    }
}
