//! Finding and opening inputs.

mod discover;
mod pin;
mod sort;

use std::ffi::OsStr;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};

pub use discover::discover;
use keyweight_analysis::backup::{Backup, Form};
use keyweight_analysis::name;
use same_file::Handle;

use self::pin::Pin;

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
    /// The other files that are read with it, such as the rest of a multi-part AOF.
    pub companions: Vec<PathBuf>,
    /// The commands in an AOF's other files.
    pub later_commands: u64,
    /// If it is being salvaged, how many bytes of the dump precede the damage.
    pub sound_len: Option<u64>,
    /// Set if there may be more than one pass.
    pin: Option<Pin>,
}

impl InputError {
    pub fn new(name: &str, cause: impl Display) -> Self {
        Self { name: name.into(), cause: cause.to_string() }
    }

    fn cannot_open(path: &Path, error: impl Display) -> Self {
        let name = printable(path);
        // An address may hold a password, so only its scheme is repeated.
        match name.split_once("://").filter(|(scheme, _)| scheme.bytes().all(|byte| byte.is_ascii_alphanumeric())) {
            Some((scheme, _)) => Self::new(
                &format!("{scheme}://…"),
                "keyweight connects to nothing; give it a dump as a file or through a pipe",
            ),
            None => Self::new(&name, format_args!("cannot open: {error}")),
        }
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
            pin: None,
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
        match (&self.pin, &self.path, self.len) {
            (Some(_), ..) => {}
            // A file that has gone since it was found fails in its pass, where `--keep-going` applies.
            (None, Some(path), Some(_)) => self.pin = Pin::at(path).ok(),
            (None, ..) => {
                let mut source = self.open()?;
                let spool = tempfile::tempfile().and_then(|mut file| io::copy(&mut source, &mut file).map(|_| file));
                let pin = spool.and_then(Pin::hold).map_err(|error| {
                    let folder = printable(std::env::temp_dir());
                    self.error(format_args!("cannot copy it to a temporary file in {folder}: {error}"))
                })?;
                (self.len, self.pin) = (Some(pin.stored_len()), Some(pin));
            }
        }
        Ok(())
    }

    /// The input from its start, as it is stored.
    pub fn open(&self) -> Result<Source, InputError> {
        let cannot_open = |error| self.error(format_args!("cannot open: {error}"));
        Ok(match (&self.pin, &self.path) {
            (Some(pin), path) => Box::new(pin.open(path.as_deref()).map_err(cannot_open)?),
            (None, Some(path)) => Box::new(File::open(path).map_err(cannot_open)?),
            (None, None) => Box::new(io::stdin()),
        })
    }

    /// Whether `path` leads to this input or to one of its companions.
    pub fn reads(&self, path: &Path) -> bool {
        let mut own = self.path.iter().chain(&self.companions);
        if !path.is_file() {
            // Opening a named pipe would wait for its other end.
            return path
                .canonicalize()
                .is_ok_and(|path| own.any(|own| own.canonicalize().is_ok_and(|own| own == path)));
        }
        let Ok(file) = Handle::from_path(path) else { return false };
        let stdin = self.path.is_none().then(Handle::stdin);
        own.filter(|own| own.is_file()).map(Handle::from_path).chain(stdin).flatten().any(|own| own == file)
    }

    pub fn is_named_like_report(&self) -> bool {
        self.path.as_deref().is_some_and(|path| sort::Sort::by_name(path) == sort::Sort::Report)
    }

    pub fn error(&self, cause: impl Display) -> InputError {
        InputError::new(&self.name, cause)
    }
}

/// A path or an argument as text that cannot act on a terminal.
pub fn printable(text: impl AsRef<OsStr>) -> String {
    name::escape(text.as_ref().as_encoded_bytes())
}
