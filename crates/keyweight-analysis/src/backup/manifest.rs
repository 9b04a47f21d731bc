//! The list of files in a multi-part append-only file.

use std::io::{self, Read};

use crate::name;
use crate::report::as_utf8;

/// What `appendonly.aof.manifest` says. Each name is of a file beside it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Manifest {
    /// The data as of the last rewrite: a dump, unless `aof-use-rdb-preamble` was off.
    pub base: String,
    /// The commands since then.
    pub increments: Vec<String>,
    /// Files of earlier rewrites that are yet to be deleted.
    pub history: Vec<String>,
}

/// Why a manifest cannot be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ManifestError {
    /// The source failed, or is not text.
    #[error("cannot read the AOF manifest: {0}")]
    Io(io::Error),
    /// The line with this number is malformed.
    #[error("line {0} of the AOF manifest is not of the form `file NAME seq N type b|i|h`")]
    Line(usize),
    /// There is no base, or more than one.
    #[error("the AOF manifest lists {0} base files and not one; BGREWRITEAOF makes a new one")]
    Bases(usize),
}

impl Manifest {
    /// Reads a manifest. Fields that later servers add are ignored.
    ///
    /// ```
    /// use keyweight_analysis::backup::Manifest;
    ///
    /// let text = "file a.2.base.rdb seq 2 type b\nfile \"a b.2.incr.aof\" seq 2 type i startoffset 7\n";
    /// let manifest = Manifest::read(text.as_bytes())?;
    /// assert_eq!((&manifest.base[..], &manifest.increments[0][..]), ("a.2.base.rdb", "a b.2.incr.aof"));
    /// # Ok::<(), keyweight_analysis::backup::ManifestError>(())
    /// ```
    pub fn read(source: impl Read) -> Result<Self, ManifestError> {
        let text = io::read_to_string(as_utf8(source.take(16 << 20))).map_err(ManifestError::Io)?;
        let (mut bases, mut increments, mut history) = (Vec::new(), Vec::new(), Vec::new());
        for (line, number) in text.lines().zip(1..) {
            let words = shlex::split(line).ok_or(ManifestError::Line(number))?;
            let field =
                |name| words.chunks_exact(2).find(|pair| pair[0].eq_ignore_ascii_case(name)).map(|pair| &pair[1][..]);
            // The server spells bytes beyond ASCII as `\xNN`, which a shell's rules leave as they are.
            let file = field("file").and_then(|file| String::from_utf8(name::unescape(file.as_bytes()).ok()?).ok());
            // Like the server, take no path that leads out of the directory.
            match (file.filter(|name| !name.contains(['/', '\\'])), field("type")) {
                _ if words.is_empty() => {}
                (Some(name), Some("b")) => bases.push(name),
                (Some(name), Some("i")) => increments.push(name),
                (Some(name), Some("h")) => history.push(name),
                _ => return Err(ManifestError::Line(number)),
            }
        }
        let [base] = <[_; 1]>::try_from(bases).map_err(|bases| ManifestError::Bases(bases.len()))?;
        Ok(Self { base, increments, history })
    }
}
