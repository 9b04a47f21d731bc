//! What an output's path leads to.

use std::ffi::OsStr;
use std::fs::{File, OpenOptions};
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;
use keyweight_analysis::backup::Form;
use same_file::Handle;

use super::draft::Draft;
use crate::UsageError;
use crate::input::{Input, printable};

pub enum Target {
    Stdout(io::Stdout),
    Stderr(io::Stderr),
    /// A pipe, a device or a file that the caller has open, which cannot be replaced.
    Stream(File),
    File(Draft),
}

impl Target {
    pub fn open(path: &Path, inputs: &[Input]) -> anyhow::Result<Self> {
        let refuse = |what| Err(UsageError(format!("{}: the output would overwrite {what}", printable(path))).into());
        if inputs.iter().any(|input| input.reads(path)) {
            return refuse("an input");
        }
        // It may be on its way here through a pipe, or be the first of `-o *.rdb`.
        if path.is_file() && Input::new(path).is_ok_and(|existing| existing.form == Some(Form::Dump)) {
            return refuse("a dump");
        }
        Self::at(path).with_context(|| format!("{}: cannot write", printable(path)))
    }

    fn at(path: &Path) -> io::Result<Self> {
        let existing = match path.metadata() {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            found => Some(found?),
        };
        let follow = |link: &PathBuf| Some(link.parent()?.join(link.read_link().ok()?));
        let mut links: Vec<_> = std::iter::successors(Some(path.to_owned()), follow).take(64).collect();
        let descriptor = links.iter().find_map(|link| descriptor_at(link));
        let append = || OpenOptions::new().append(true).open(path);
        match existing {
            // These may be sockets, which cannot be opened again.
            _ if descriptor.is_some_and(|number| number == "1") => return Ok(Self::Stdout(io::stdout())),
            _ if descriptor.is_some_and(|number| number == "2") => return Ok(Self::Stderr(io::stderr())),
            Some(it) if !it.is_file() => return OpenOptions::new().write(true).open(path).map(Self::Stream),
            Some(_) if descriptor.is_some() => return append().map(Self::Stream),
            Some(_) if is_stdout(path) => return Ok(Self::Stdout(io::stdout())),
            // A rename asks only the directory for permission.
            Some(it) if it.permissions().readonly() => return Err(io::Error::other("the file is read-only")),
            Some(_) => drop(append()?),
            None => {}
        }
        // Replace the file that a link leads to and not the link, even if that file is yet to be made.
        let path = links.pop().unwrap_or_default();
        // `Path` takes `out/` for `out`.
        if !path.file_name().is_some_and(|name| path.as_os_str().as_encoded_bytes().ends_with(name.as_encoded_bytes()))
        {
            return Err(io::Error::other("it names a directory, not a file"));
        }
        Draft::of(path).map(Self::File)
    }

    pub fn is_terminal(&self) -> bool {
        match self {
            Self::Stdout(stdout) => stdout.is_terminal(),
            Self::Stderr(stderr) => stderr.is_terminal(),
            Self::Stream(file) => file.is_terminal(),
            Self::File(_) => false,
        }
    }

    /// Puts a file in place.
    pub fn commit(self) -> io::Result<()> {
        if let Self::File(draft) = self { draft.commit() } else { Ok(()) }
    }

    fn writer(&mut self) -> &mut dyn Write {
        match self {
            Self::Stdout(stdout) => stdout,
            Self::Stderr(stderr) => stderr,
            Self::Stream(file) => file,
            Self::File(draft) => draft.file(),
        }
    }
}

/// The number in a path such as `/dev/fd/3`.
fn descriptor_at(path: &Path) -> Option<&OsStr> {
    let descriptors = Path::new("/dev/fd").canonicalize().ok()?;
    path.file_name().filter(|_| path.parent().is_some_and(|folder| folder.canonicalize().ok() == Some(descriptors)))
}

fn is_stdout(file: &Path) -> bool {
    Handle::from_path(file).is_ok_and(|file| Handle::stdout().is_ok_and(|stdout| stdout == file))
}

impl Write for Target {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer().flush()
    }
}
