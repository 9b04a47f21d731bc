//! Reading a report that was saved as JSON.

use std::fmt;
use std::io::{self, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::Deserialize;
use serde::de::{Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

use super::{Report, SCHEMA_VERSION};
use crate::name;

/// Far more than a report with every family and 100,000 keys takes.
const MOST_BYTES: u64 = 128 << 20;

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
        check_outline(&text)?;
        let report: Self = serde_json::from_slice(&text)?;
        report.check_figures().map_err(SavedError::Corrupt)?;
        Ok(report)
    }
}

/// Text without its byte order mark, and in UTF-8 if that mark was UTF-16's.
pub(crate) fn as_utf8(source: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source)
}

/// Enough of a JSON object to tell whether it is a report. A tree of the whole would take many times the text's size.
#[derive(Deserialize)]
struct Outline {
    schema_version: Option<Value>,
    sources: Option<IgnoredAny>,
    types: Option<IgnoredAny>,
}

fn check_outline(text: &[u8]) -> Result<(), SavedError> {
    let HasHiddenText(has_hidden_text) = serde_json::from_slice(text)?;
    if !text.trim_ascii_start().starts_with(b"{") {
        return Err(SavedError::NotReport);
    }
    let Outline { schema_version, sources, types } = serde_json::from_slice(text)?;
    match schema_version.as_ref().map(Value::as_u64) {
        Some(Some(version)) if version > SCHEMA_VERSION.into() => Err(SavedError::Newer(version)),
        None => Err(SavedError::NotReport),
        Some(_) if sources.is_none() && types.is_none() => Err(SavedError::NotReport),
        Some(None | Some(0)) => Err(SavedError::Corrupt("its schema_version is not a version".into())),
        // Writers trust a report's text to be printable, as it is when it comes from a dump.
        Some(_) if has_hidden_text => Err(SavedError::Corrupt("it holds a control character".into())),
        Some(_) => Ok(()),
    }
}

/// Whether any string in a JSON value has a hidden character. The parser bounds the depth.
struct HasHiddenText(bool);

impl<'de> Deserialize<'de> for HasHiddenText {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        source.deserialize_any(Self(false))
    }
}

impl<'de> Visitor<'de> for HasHiddenText {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("JSON")
    }

    fn visit_str<E>(self, text: &str) -> Result<Self, E> {
        Ok(Self(text.chars().any(name::is_hidden)))
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<Self, A::Error> {
        while let Some(Self(in_item)) = items.next_element()? {
            self.0 |= in_item;
        }
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut fields: A) -> Result<Self, A::Error> {
        while let Some((Self(in_name), Self(in_value))) = fields.next_entry()? {
            self.0 |= in_name | in_value;
        }
        Ok(self)
    }

    fn visit_unit<E>(self) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_bool<E>(self, _: bool) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_i64<E>(self, _: i64) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_u64<E>(self, _: u64) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_f64<E>(self, _: f64) -> Result<Self, E> {
        Ok(self)
    }
}
