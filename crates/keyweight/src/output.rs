//! Where results go, and in which format.

use std::fs::OpenOptions;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;
use atomic_write_file::AtomicWriteFile;
use clap::{Args, ValueEnum};
use keyweight_report::text::Colour;
use same_file::Handle;

use crate::UsageError;
use crate::input::{Input, printable};

/// `F` is a command's formats. The first is its default.
#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct OutputOptions<F: ValueEnum + Send + Sync + 'static> {
    /// Write to this file, whole or not at all; its extension picks the format
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// The format; the first is the default
    #[arg(short, long, ignore_case = true)]
    format: Option<F>,
}

impl<F: ValueEnum + Send + Sync + 'static> OutputOptions<F> {
    /// Opens the output before any work is done, so that a wrong path fails at once.
    pub fn open(self, inputs: &[Input]) -> anyhow::Result<(F, Output)> {
        let path = self.output.filter(|path| path != "-");
        let format = match (self.format, path.as_deref().and_then(format_of)) {
            (Some(format), _) => format,
            (None, None) => F::value_variants()[0].clone(),
            (None, Some(name)) => F::from_str(name, false).map_err(|_| {
                UsageError(format!(
                    "the output's extension asks for {name}, which this command does not write; see --format"
                ))
            })?,
        };
        let (name, target) = match path {
            Some(path) => (printable(&path), Target::open(&path, inputs)?),
            None => ("stdout".into(), Target::Stdout(io::stdout())),
        };
        Ok((format, Output { name, writer: BufWriter::new(target) }))
    }
}

fn format_of(path: &Path) -> Option<&'static str> {
    Some(match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
        "txt" => "text",
        "csv" => "csv",
        "json" => "json",
        "jsonl" | "ndjson" => "jsonl",
        "folded" => "folded",
        "md" | "markdown" => "markdown",
        "html" | "htm" => "html",
        "prom" => "prometheus",
        "parquet" => "parquet",
        "xml" => "junit",
        "resp" => "resp",
        _ => return None,
    })
}

/// A file that is dropped unfinished leaves no trace, and an earlier one of that name stays as it was.
pub struct Output {
    name: String,
    writer: BufWriter<Target>,
}

enum Target {
    Stdout(io::Stdout),
    /// A pipe or a device, which cannot be replaced.
    Stream(std::fs::File),
    File(AtomicWriteFile),
}

impl Output {
    pub fn is_terminal(&self) -> bool {
        matches!(self.writer.get_ref(), Target::Stdout(stdout) if stdout.is_terminal())
    }

    pub fn colour(&self) -> Colour {
        let is_wanted = || anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never;
        if self.is_terminal() && is_wanted() { Colour::On } else { Colour::Off }
    }

    /// For rows that are written as they are made. [`finish`](Self::finish) must follow.
    pub fn stream(&mut self) -> &mut (dyn Write + Send) {
        &mut self.writer
    }

    /// Writes the last of the result, and puts the file in place.
    pub fn finish(mut self, write: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<()>) -> anyhow::Result<()> {
        let written = write(&mut self.writer).and_then(|()| self.writer.flush());
        let finished = written.and_then(|()| match self.writer.into_parts().0 {
            Target::File(file) => file.commit(),
            Target::Stdout(_) | Target::Stream(_) => Ok(()),
        });
        finished.with_context(|| format!("{}: cannot write", self.name))
    }
}

impl Target {
    fn open(path: &Path, inputs: &[Input]) -> anyhow::Result<Self> {
        let cannot = || format!("{}: cannot write", printable(path));
        if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
            return OpenOptions::new().write(true).open(path).map(Self::Stream).with_context(cannot);
        }
        if let Ok(existing) = Handle::from_path(path) {
            let is_same = |other: io::Result<Handle>| other.is_ok_and(|other| other == existing);
            let is_input = |input: &Input| match &input.path {
                Some(path) => input.len.is_some() && is_same(Handle::from_path(path)),
                None => is_same(Handle::stdin()),
            };
            let mut companions = inputs.iter().flat_map(|input| &input.companions);
            if inputs.iter().any(is_input) || companions.any(|path| is_same(Handle::from_path(path))) {
                return Err(UsageError(format!("{}: the output would overwrite an input", printable(path))).into());
            }
            if is_same(Handle::stdout()) {
                return Ok(Self::Stdout(io::stdout()));
            }
        }
        // Replace the file that a link leads to and not the link, even if that file is yet to be made.
        let follow = |link: &PathBuf| Some(link.parent()?.join(link.read_link().ok()?));
        let path = std::iter::successors(Some(path.to_owned()), follow).take(40).last().unwrap_or_default();
        AtomicWriteFile::open(path).map(Self::File).with_context(cannot)
    }

    fn writer(&mut self) -> &mut dyn Write {
        match self {
            Self::Stdout(stdout) => stdout,
            Self::Stream(file) => file,
            Self::File(file) => file,
        }
    }
}

impl Write for Target {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer().flush()
    }
}
