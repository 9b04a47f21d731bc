//! Reading a report that was saved as JSON.

use std::io::{self, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use serde_json::Value;

use super::{Report, SCHEMA_VERSION};
use crate::weight::total;
use crate::{Weight, name};

/// Far more than a report with every family and 100,000 keys takes.
const MOST_BYTES: u64 = 128 << 20;
/// An exbibyte. Below it, no sum or difference of a few totals can overflow.
const LARGEST_TOTAL: u64 = 1 << 60;

/// Why a saved report cannot be used. No message quotes a control character from the file.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SavedError {
    /// The source failed, or is not text.
    #[error("cannot read the saved report: {0}")]
    Io(io::Error),
    /// It is larger than any report.
    #[error("it is too large for a saved report, at over {} MiB", MOST_BYTES >> 20)]
    TooLarge,
    /// The JSON stops early.
    #[error("the saved report is truncated")]
    Truncated,
    /// It is JSON of another kind.
    #[error("this JSON is not a saved report; save one with `keyweight report -o FILE.json`")]
    NotReport,
    /// A later release wrote it, in a format that this one does not know.
    #[error(
        "the saved report has schema_version {0}, and this release reads up to {SCHEMA_VERSION}; upgrade keyweight"
    )]
    Newer(u64),
    /// It is not what was written.
    #[error("the saved report is corrupt: {0}")]
    Corrupt(String),
}

impl From<serde_json::Error> for SavedError {
    fn from(error: serde_json::Error) -> Self {
        if error.is_eof() { Self::Truncated } else { Self::Corrupt(name::escape(error.to_string().as_bytes())) }
    }
}

impl Report {
    /// Reads what `report --format json` wrote: UTF-8, or UTF-16 with a byte order mark. Unknown fields are ignored.
    ///
    /// ```
    /// use keyweight_analysis::report::{Report, SavedError};
    /// use keyweight_analysis::{scan::Scan, summary::summarize};
    ///
    /// let scan = Scan::open("dump.rdb", &b"REDIS0003\x00\x01k\x01v\xff"[..], &Default::default())?;
    /// let report = summarize(scan, &Default::default())?.report;
    /// let json = serde_json::to_vec(&report)?;
    /// assert_eq!(Report::read(&json[..])?, report);
    /// assert!(matches!(Report::read(&json[..40]), Err(SavedError::Truncated)));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn read(source: impl Read) -> Result<Self, SavedError> {
        let mut text = Vec::new();
        as_utf8(source).take(MOST_BYTES + 1).read_to_end(&mut text).map_err(SavedError::Io)?;
        if text.len() as u64 > MOST_BYTES {
            return Err(SavedError::TooLarge);
        }
        check_outline(&serde_json::from_slice(&text)?)?;
        // Parsed from the text again, because only then do errors have a line.
        let report: Self = serde_json::from_slice(&text)?;
        report.check_sums().map_err(SavedError::Corrupt)?;
        Ok(report)
    }

    /// JSON has no checksum, but a report says most things twice.
    fn check_sums(&self) -> Result<(), String> {
        let Weight { keys, size_in_bytes, allocated_bytes } = self.totals.weight;
        let Self { totals, sources, databases, types, ttl, patterns, .. } = self;
        if [keys, size_in_bytes, allocated_bytes, totals.dataset_bytes].iter().any(|&sum| sum > LARGEST_TOTAL) {
            return Err("its totals are beyond what any server holds".into());
        }
        let lists: [(_, Weight); 4] = [
            ("databases", databases.iter().map(|row| row.weight).sum()),
            ("types", types.iter().map(|row| row.weight).sum()),
            ("ttl rows", ttl.iter().map(|row| row.weight).sum()),
            ("patterns", patterns.iter().map(|row| row.weight).sum()),
        ];
        if let Some((list, _)) = lists.iter().find(|(_, sum)| *sum != totals.weight) {
            return Err(format!("its {list} do not add up to its totals"));
        }
        if self.totals() != *totals {
            return Err(format!("its totals do not follow from its {} sources", sources.len()));
        }
        if patterns.iter().any(|row| total(row.size_histogram.buckets().map(|(_, keys)| keys)) != row.weight.keys) {
            return Err("a size_histogram does not add up to its family's keys".into());
        }
        let listed = self.largest_keys.iter().chain(&self.longest_keys);
        if listed.into_iter().any(|key| key.size_in_bytes > size_in_bytes || key.allocated_bytes > allocated_bytes) {
            return Err("one key is larger than all keys together".into());
        }
        Ok(())
    }
}

/// Text without its byte order mark, and in UTF-8 if that mark was UTF-16's.
pub(crate) fn as_utf8(source: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source)
}

fn check_outline(json: &Value) -> Result<(), SavedError> {
    match json.get("schema_version").map(Value::as_u64) {
        Some(Some(version)) if version > SCHEMA_VERSION.into() => Err(SavedError::Newer(version)),
        None => Err(SavedError::NotReport),
        Some(_) if json.get("sources").is_none() && json.get("types").is_none() => Err(SavedError::NotReport),
        Some(None | Some(0)) => Err(SavedError::Corrupt("its schema_version is not a version".into())),
        // Writers trust a report's text to be printable, as it is when it comes from a dump.
        Some(_) if has_hidden_text(json) => Err(SavedError::Corrupt("it holds a control character".into())),
        Some(_) => Ok(()),
    }
}

/// The parser bounds the depth.
fn has_hidden_text(json: &Value) -> bool {
    let is_hidden = |text: &str| text.chars().any(name::is_hidden);
    match json {
        Value::String(text) => is_hidden(text),
        Value::Array(items) => items.iter().any(has_hidden_text),
        Value::Object(fields) => fields.iter().any(|(name, value)| is_hidden(name) || has_hidden_text(value)),
        Value::Null | Value::Bool(_) | Value::Number(_) => false,
    }
}
