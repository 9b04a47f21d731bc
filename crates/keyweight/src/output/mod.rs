//! Where results go, and in which format.

mod draft;
mod target;

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;
use clap::{Args, ValueEnum};
use keyweight_report::text::Colour;

use self::target::Target;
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
    /// Whether the file has this extension, and no format was named.
    pub fn asks_for(&self, wanted: &str) -> bool {
        self.format.is_none() && self.output.as_deref().and_then(extension).is_some_and(|it| it == wanted)
    }

    /// Opens the output before any work is done, so that a wrong path fails at once.
    pub fn open(self, inputs: &[Input]) -> anyhow::Result<(F, Output)> {
        let path = self.output.filter(|path| path != "-");
        if let Some(path) = path.as_ref().filter(|path| extension(path).is_some_and(|it| COMPRESSED.contains(&&*it))) {
            let advice = "output is never compressed; pipe it through the compressor";
            return Err(UsageError(format!("{}: {advice}", printable(path))).into());
        }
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

const COMPRESSED: [&str; 6] = ["gz", "zst", "lz4", "xz", "bz2", "zip"];

fn extension(path: &Path) -> Option<String> {
    Some(path.extension()?.to_str()?.to_ascii_lowercase())
}

fn format_of(path: &Path) -> Option<&'static str> {
    Some(match extension(path)?.as_str() {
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

impl Output {
    pub fn is_terminal(&self) -> bool {
        self.writer.get_ref().is_terminal()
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
        let finished = written.and_then(|()| self.writer.into_parts().0.commit());
        finished.with_context(|| format!("{}: cannot write", self.name))
    }
}
