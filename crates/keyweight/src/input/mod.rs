//! Finding and opening inputs.

mod discover;
mod sort;

use std::ffi::OsStr;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use discover::discover;
use keyweight_analysis::backup::{Backup, Form};
use keyweight_analysis::name;

/// The bytes of a dump.
pub type Source = Box<dyn Read + Send>;

/// What is wrong with one input. `--keep-going` gets past these errors and no others.
#[derive(Debug, thiserror::Error)]
#[error("{name}: {cause}")]
pub struct InputError {
    pub name: String,
    pub cause: String,
}

/// A file or stdin.
#[derive(Clone)]
pub struct Input {
    /// What results and messages call it.
    pub name: String,
    /// `None` for stdin.
    pub path: Option<PathBuf>,
    /// Its length as it is stored, if it is a regular file.
    pub len: Option<u64>,
    /// What it held when it was found. A pipe cannot be looked into ahead of its pass.
    pub form: Option<Form>,
    pub is_compressed: bool,
    /// If it is the base of a multi-part AOF, the other files of that.
    pub companions: Vec<PathBuf>,
    /// The commands in those files.
    pub later_commands: u64,
    /// If it is being salvaged, how many bytes of the dump precede the damage.
    pub sound_len: Option<u64>,
    /// Kept open for more than one pass, so that each sees the same dump even if the server replaces the file.
    pinned: Option<Arc<File>>,
}

impl InputError {
    pub fn new(name: &str, cause: impl Display) -> Self {
        Self { name: name.into(), cause: cause.to_string() }
    }

    fn cannot_open(path: &Path, error: impl Display) -> Self {
        Self::new(&printable(path), format_args!("cannot open: {error}"))
    }
}

impl Input {
    /// Fails at once for an input that is missing, so that no time is spent on the others first.
    pub fn new(path: &Path) -> Result<Self, InputError> {
        let mut input = Self {
            name: "stdin".into(),
            path: None,
            len: None,
            form: None,
            is_compressed: false,
            companions: Vec::new(),
            later_commands: 0,
            sound_len: None,
            pinned: None,
        };
        if path == "-" {
            let is_terminal = io::stdin().is_terminal();
            return if is_terminal {
                Err(input.error("it is a terminal; pipe a dump in, or name a file"))
            } else {
                Ok(input)
            };
        }
        let metadata = path.metadata().map_err(|error| InputError::cannot_open(path, error))?;
        (input.name, input.path) = (printable(path), Some(path.into()));
        if metadata.is_file() {
            input.len = Some(metadata.len());
            // A stream that fails here fails again in its pass.
            if let Ok(backup) = Backup::open(input.open()?) {
                (input.form, input.is_compressed) = (Some(backup.form()), backup.is_compressed());
            }
        }
        Ok(input)
    }

    /// Prepares for more than one pass. A pipe is copied to a private file that has no name.
    pub fn pin(&mut self) -> anyhow::Result<()> {
        match (&self.pinned, &self.path, self.len) {
            (Some(_), ..) => {}
            // A file that has gone since it was found fails in its pass, where `--keep-going` applies.
            (None, Some(path), Some(_)) => self.pinned = File::open(path).ok().map(Arc::new),
            (None, ..) => {
                let mut source = self.open()?;
                let spool = tempfile::tempfile().and_then(|mut file| Ok((io::copy(&mut source, &mut file)?, file)));
                let (len, file) =
                    spool.map_err(|error| self.error(format_args!("cannot copy it to a temporary file: {error}")))?;
                (self.len, self.pinned) = (Some(len), Some(Arc::new(file)));
            }
        }
        Ok(())
    }

    /// The input from its start, as it is stored.
    pub fn open(&self) -> Result<Source, InputError> {
        Ok(match (&self.pinned, &self.path) {
            (Some(file), _) => Box::new(Pinned { file: file.clone(), position: 0 }),
            (None, Some(path)) => Box::new(File::open(path).map_err(|error| InputError::cannot_open(path, error))?),
            (None, None) => Box::new(io::stdin()),
        })
    }

    pub fn is_named_like_report(&self) -> bool {
        self.path.as_deref().is_some_and(|path| sort::Sort::by_name(path) == sort::Sort::Report)
    }

    pub fn error(&self, cause: impl Display) -> InputError {
        InputError::new(&self.name, cause)
    }
}

/// One pass over a pinned file. The decompressor of a pass that stopped early may still be reading it.
struct Pinned {
    file: Arc<File>,
    position: u64,
}

impl Read for Pinned {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        #[cfg(unix)]
        let read = std::os::unix::fs::FileExt::read_at(&*self.file, buffer, self.position)?;
        #[cfg(windows)]
        let read = std::os::windows::fs::FileExt::seek_read(&*self.file, buffer, self.position)?;
        self.position += read as u64;
        Ok(read)
    }
}

/// A path or an argument as text that cannot act on a terminal.
pub fn printable(text: impl AsRef<OsStr>) -> String {
    name::escape(text.as_ref().as_encoded_bytes())
}
