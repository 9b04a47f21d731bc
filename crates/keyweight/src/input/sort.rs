//! Which files of a directory are inputs.

use std::path::Path;

use keyweight_analysis::backup::{Backup, Form};
use keyweight_analysis::report::{Report, SavedError};

use super::Input;

/// What a file in a directory is taken for.
#[derive(Clone, Copy, PartialEq)]
pub enum Sort {
    /// A dump, or what may be left of one.
    Dump,
    /// A saved report, or what may be left of one.
    Report,
    Other,
}

/// Endings that are added to a dump's name for a file about it.
const SIDECARS: [&str; 31] = [
    "asc",
    "b2",
    "checksum",
    "crc",
    "crc32",
    "crc32c",
    "csv",
    "done",
    "etag",
    "folded",
    "html",
    "json",
    "jsonl",
    "lock",
    "log",
    "md",
    "md5",
    "md5sum",
    "meta",
    "parquet",
    "prom",
    "sha1",
    "sha1sum",
    "sha256",
    "sha256sum",
    "sha512",
    "sha512sum",
    "sig",
    "txt",
    "xml",
    "yaml",
];

impl Sort {
    /// A file that cannot be looked into may be a dump, and so is never passed over.
    pub fn of(input: &Input) -> Self {
        match (input.form, input.path.as_deref().map_or(Self::Other, Self::by_name)) {
            (None | Some(Form::Dump | Form::Commands), _) => Self::Dump,
            (Some(Form::Report | Form::Json), Self::Report | Self::Other) if is_other_json(input) => Self::Other,
            (Some(Form::Report), _) | (Some(Form::Json), Self::Other) => Self::Report,
            (Some(_), by_name) => by_name,
        }
    }

    /// `dump.rdb`, `dump.rdb.gz` and `dump.rdb-20270101` are named like dumps, and `dump.rdb.sha256` is not.
    pub fn by_name(path: &Path) -> Self {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let endings: Vec<_> = name.split(['.', '-', '_', '~', ' ']).skip(1).collect();
        let after_rdb = endings.iter().rposition(|&ending| ending == "rdb").map(|place| &endings[place + 1..]);
        match after_rdb {
            // macOS keeps a file's attributes under such a name.
            _ if name.starts_with("._") => Self::Other,
            Some(added) if name.contains(".rdb") && !added.iter().any(|ending| SIDECARS.contains(ending)) => Self::Dump,
            _ if endings.contains(&"json")
                && endings.last().is_some_and(|&last| last == "json" || !SIDECARS.contains(&last)) =>
            {
                Self::Report
            }
            _ => Self::Other,
        }
    }
}

fn is_other_json(input: &Input) -> bool {
    let backup = input.open().ok().and_then(|source| Backup::open(source).ok());
    backup.is_some_and(|backup| matches!(Report::read(backup.into_reader()), Err(SavedError::NotReport)))
}
