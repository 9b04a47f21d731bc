//! What is run on each dump.

use std::fs::{self, File};
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::programs::Programs;
use super::shapes::{Role, Shape};
use crate::output_of;

/// Each command with its formats. The first is the one that is timed everywhere.
pub const COMMANDS: [(&str, &[&str]); 11] = [
    ("report", &["json", "text", "markdown", "html", "prometheus"]),
    ("patterns", &["csv", "text", "json", "folded"]),
    ("big", &["csv", "text", "json"]),
    ("keys", &["csv", "jsonl", "json", "parquet"]),
    ("keys --patterns", &["csv"]),
    ("slots", &["text", "csv", "json"]),
    ("check", &["text", "json", "markdown", "junit"]),
    ("diff", &["text", "csv", "json", "markdown"]),
    ("inspect", &["text", "json"]),
    ("plan", &["markdown", "json"]),
    ("export", &["jsonl", "resp"]),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Case {
    Keyweight {
        command: &'static str,
        format: &'static str,
        input: Input,
    },
    /// An example of `keyweight-rdb`.
    Parser(&'static str),
    Checker,
    /// With this output format.
    RdbCrate(&'static str),
    Rdbtools,
    /// `cat`, which shows what reading alone costs.
    Read,
}

/// How keyweight gets the dump. It has two threads unless this says otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Input {
    File,
    FileOnOneThread,
    Pipe,
    Zstd,
}

/// A dump, and what the commands need beside it.
pub struct Subject {
    pub shape: &'static Shape,
    pub dump: PathBuf,
    /// What `diff` compares it with. For the main shapes it has another seed, and so other big keys.
    earlier: PathBuf,
    /// The starter budgets, one for each family.
    budgets: PathBuf,
    /// The hardest key for `inspect` and `plan`.
    largest_key: String,
}

impl Subject {
    pub fn prepare(shape: &'static Shape, programs: &Programs, cache: &Path) -> Result<Self> {
        let (dump, is_main) = (shape.dump(1, cache)?, shape.role == Role::Main);
        let (earlier, budgets) = (shape.dump(if is_main { 2 } else { 1 }, cache)?, dump.with_extension("toml"));
        for plain in [&dump, &earlier].into_iter().filter(|plain| is_main && !compressed(plain).exists()) {
            let unfinished = plain.with_extension("part");
            zstd::stream::copy_encode(BufReader::new(File::open(plain)?), File::create(&unfinished)?, 0)?;
            fs::rename(unfinished, compressed(plain))?;
        }
        let keyweight = |words: &[&str]| output_of(Command::new(&programs.keyweight).args(words).arg("-q").arg(&dump));
        fs::write(&budgets, keyweight(&["check", "--init"])?)?;
        let report: serde_json::Value = serde_json::from_slice(&keyweight(&["report", "--format=json"])?)?;
        let largest_key = report["largest_keys"][0]["key"].as_str().context("the dump has no key")?.into();
        Ok(Self { shape, dump, earlier, budgets, largest_key })
    }

    /// Reads every file once, so that no run waits for the disk.
    pub fn warm(&self) -> Result<()> {
        let files = [self.dump.clone(), self.earlier.clone(), compressed(&self.dump), compressed(&self.earlier)];
        for file in files.iter().filter(|file| file.exists()) {
            io::copy(&mut File::open(file)?, &mut io::sink())?;
        }
        Ok(())
    }
}

fn compressed(dump: &Path) -> PathBuf {
    dump.with_extension("rdb.zst")
}

impl Case {
    /// A command in its first format.
    pub fn usual(command: &'static str, input: Input) -> Self {
        let formats = COMMANDS.iter().find(|(name, _)| *name == command).expect("the command is listed").1;
        Self::Keyweight { command, format: formats[0], input }
    }

    pub fn all_for(shape: &Shape) -> Vec<Self> {
        let usual = |input| COMMANDS.map(|(command, _)| Self::usual(command, input));
        let other_formats = COMMANDS.iter().flat_map(|&(command, formats)| {
            formats[1..].iter().map(move |format| Self::Keyweight { command, format, input: Input::File })
        });
        let mut cases = Vec::from_iter(usual(Input::File).into_iter().chain([Self::Checker, Self::Read]));
        match shape.role {
            Role::Main => {
                cases.extend(other_formats);
                cases.extend([Input::FileOnOneThread, Input::Pipe, Input::Zstd].into_iter().flat_map(usual));
                cases.extend(["nil", "json", "protocol"].map(Self::RdbCrate));
                cases.extend(["count_keys", "decode_elements"].map(Self::Parser));
            }
            Role::Unusual => {}
            Role::Old => cases.push(Self::Rdbtools),
            Role::Small => cases.extend(other_formats),
        }
        cases
    }

    /// In which of the rounds it runs. The slower a case is and the less depends on it, the fewer.
    pub fn runs_in(self, round: usize) -> bool {
        match self {
            Self::RdbCrate("json" | "protocol") | Self::Rdbtools => round == 0,
            Self::Keyweight { input: Input::Pipe | Input::Zstd, .. } => round == 0,
            Self::Keyweight { command, .. } if self == Self::usual(command, Input::File) => true,
            _ => round.is_multiple_of(2),
        }
    }

    pub fn command(self, subject: &Subject, programs: &Programs) -> Result<Command> {
        let on_dump = |program: &Path, words: &[&str]| {
            let mut command = Command::new(program);
            command.args(words).arg(&subject.dump);
            command
        };
        Ok(match self {
            Self::Keyweight { command, format, input } => keyweight(command, format, input, subject, programs),
            Self::Parser(example) => on_dump(&programs.examples.join(example), &[]),
            Self::Checker => on_dump(&subject.shape.server.program("check-rdb")?, &[]),
            Self::RdbCrate(format) => on_dump(&programs.rdb_crate, &["-f", format]),
            Self::Rdbtools => on_dump(&programs.rdbtools, &["-c", "memory"]),
            Self::Read => on_dump(Path::new("cat"), &[]),
        })
    }
}

fn keyweight(words: &str, format: &str, input: Input, subject: &Subject, programs: &Programs) -> Command {
    let threads = if input == Input::FileOnOneThread { "1" } else { "2" };
    let file = |dump: &Path| if input == Input::Zstd { compressed(dump) } else { dump.into() };
    let mut command = Command::new(&programs.keyweight);
    command.args(words.split(' ')).args(["--quiet", "--format", format, "--threads", threads]);
    if words == "check" {
        command.arg("--budget").arg(&subject.budgets);
    }
    command.arg("--");
    if words == "diff" {
        command.arg(file(&subject.earlier));
    }
    command.arg(if input == Input::Pipe { "-".into() } else { file(&subject.dump) });
    if matches!(words, "inspect" | "plan") {
        command.arg(&subject.largest_key);
    }
    command
}
