//! Opening inputs.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, IsTerminal, Read, Seek};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use keyweight_analysis::name;

/// The bytes of a dump.
pub type Source = Box<dyn Read + Send>;

/// A file or stdin.
pub struct Input {
    /// What results and messages call it.
    pub name: String,
    /// `None` for stdin.
    pub path: Option<PathBuf>,
    /// Its length, if it is a regular file.
    pub len: Option<u64>,
    /// Kept open for more than one pass, so that each sees the same dump even if the server replaces the file.
    pinned: Option<File>,
}

impl Input {
    /// Fails at once for an input that is missing, so that no time is spent on the others first.
    pub fn new(path: &Path) -> anyhow::Result<Self> {
        if path == "-" {
            if io::stdin().is_terminal() {
                bail!("stdin: it is a terminal; pipe a dump in, or name a file");
            }
            return Ok(Self { name: "stdin".into(), path: None, len: None, pinned: None });
        }
        let name = printable(path);
        let metadata = path.metadata().with_context(|| format!("{name}: cannot open"))?;
        Ok(Self { name, path: Some(path.into()), len: metadata.is_file().then_some(metadata.len()), pinned: None })
    }

    /// Prepares for more than one pass. A pipe is copied to a private file that has no name.
    pub fn pin(&mut self) -> anyhow::Result<()> {
        self.pinned = Some(match (self.pinned.take(), &self.path, self.len) {
            (Some(file), ..) => file,
            (None, Some(path), Some(_)) => self.open_file(path)?,
            (None, ..) => {
                let mut source = self.open()?;
                let spool = tempfile::tempfile().and_then(|mut file| Ok((io::copy(&mut source, &mut file)?, file)));
                let (len, file) =
                    spool.with_context(|| format!("{}: cannot copy it to a temporary file", self.name))?;
                self.len = Some(len);
                file
            }
        });
        Ok(())
    }

    /// The input from its start.
    pub fn open(&self) -> anyhow::Result<Source> {
        Ok(match (self.pinned.as_ref(), &self.path) {
            (Some(mut file), _) => {
                let again = file.rewind().and_then(|()| file.try_clone());
                Box::new(again.with_context(|| format!("{}: cannot read it again", self.name))?)
            }
            (None, Some(path)) => Box::new(self.open_file(path)?),
            (None, None) => Box::new(io::stdin()),
        })
    }

    fn open_file(&self, path: &Path) -> anyhow::Result<File> {
        File::open(path).with_context(|| format!("{}: cannot open", self.name))
    }
}

/// A path or an argument as text that cannot act on a terminal.
pub fn printable(text: impl AsRef<OsStr>) -> String {
    name::escape(text.as_ref().as_encoded_bytes())
}
