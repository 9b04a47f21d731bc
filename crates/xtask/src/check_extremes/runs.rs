//! The commands that each dump goes through, and what they must say.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::ops::RangeInclusive;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Result, ensure};
use keyweight_analysis::units::{count, counted};
use wait4::Wait4;

use super::shapes::Facts;
use super::writer::MARK;

pub const DUMP: &str = "dump.rdb";
pub const EMPTY_DUMP: &str = "empty.rdb";
pub const BUDGETS: &str = "budgets.toml";

/// A command line, and what its output must hold.
pub struct Run {
    pub line: String,
    expected: Expected,
    address_space: u64,
}

enum Expected {
    Text(Vec<u8>),
    Count(u8, RangeInclusive<u64>),
}

/// What a run took.
#[derive(Clone, Copy)]
pub struct Cost {
    /// In user mode. The kernel's share depends on whether the dump fits in the page cache.
    pub cpu_seconds: f64,
    pub peak_bytes: u64,
}

/// Every command, in each format that keeps something of its own while it reads or writes.
pub fn all(facts: &Facts) -> Vec<Run> {
    let Facts { keys, subject, elements, marks, .. } = facts;
    let text = |text: String| Expected::Text(text.into_bytes());
    let lines = |lines: u64| Expected::Count(b'\n', lines..=lines);
    let length = || text(format!("\"num_elements\": {elements},"));
    // A stream's groups are restored from raw bytes, and any of those may be the mark.
    let most_marks = if facts.has_stream { u64::MAX } else { *marks };
    let runs = [
        (format!("report {DUMP} -f json"), text(format!("\"totals\": {{\n    \"keys\": {keys},"))),
        (format!("report {DUMP} -f html --redact"), text(format!("<dd>{}</dd>", count(*keys)))),
        (format!("keys {DUMP}"), lines(keys + 1)),
        (format!("keys {DUMP} -f jsonl --patterns"), lines(*keys)),
        (format!("keys {DUMP} -f parquet"), Expected::Text(parquet_rows(*keys))),
        (format!("big {DUMP} -f csv --top 20 --big-string 0 --big-elements 0"), lines(keys.min(&20) + 1)),
        (format!("patterns {DUMP} -f csv --top 0"), text(format!("\n*,{keys},"))),
        (format!("slots {DUMP} -f csv --by shard"), text(format!("\n{DUMP},{keys},"))),
        (format!("check {DUMP} --budget {BUDGETS}"), text(format!("over {} in 1 dump", counted(*keys, "key")))),
        (format!("diff {EMPTY_DUMP} {DUMP}"), text(format!("0 to {}:", count(*keys)))),
        (format!("inspect {DUMP} {subject} -f json"), length()),
        (format!("plan {DUMP} {subject} -f json"), length()),
        (format!("export {DUMP}"), Expected::Count(MARK, *marks..=*marks)),
        (format!("export {DUMP} -f resp"), Expected::Count(MARK, *marks..=most_marks)),
    ];
    let address_space = (1 << 30) + facts.item_bytes;
    runs.into_iter().map(|(line, expected)| Run { line, expected, address_space }).collect()
}

/// A footer's count of rows in Thrift's compact form, and the start of the list of row groups.
fn parquet_rows(rows: u64) -> Vec<u8> {
    let sevens = std::iter::successors(Some(rows * 2), |rest| (*rest >= 0x80).then_some(rest >> 7));
    let number = sevens.map(|rest| if rest >= 0x80 { rest as u8 | 0x80 } else { rest as u8 });
    [0x16].into_iter().chain(number).chain([0x19]).collect()
}

impl Run {
    /// Runs in `folder`, under `ulimit -v`.
    pub fn measure(&self, binary: &Path, folder: &Path, threads: u32) -> Result<Cost> {
        let log = folder.join("stderr");
        let mut child = Command::new("sh")
            .args(["-c", &format!(r#"ulimit -v {} && exec "$0" "$@""#, self.address_space >> 10)])
            .arg(binary)
            .args(self.line.split(' '))
            .arg(format!("--threads={threads}"))
            .current_dir(folder)
            .stdout(Stdio::piped())
            .stderr(File::create(&log)?)
            .spawn()?;
        let checked = self.expected.check(child.stdout.take().expect("it is piped"));
        let usage = child.wait4()?;
        ensure!(usage.status.success(), "{}: {:.300}", usage.status, fs::read_to_string(log)?.trim_end());
        checked?;
        Ok(Cost { cpu_seconds: usage.rusage.utime.as_secs_f64(), peak_bytes: usage.rusage.maxrss })
    }
}

impl Expected {
    /// Keeps little of the output, since a child's peak memory counts from that of its parent.
    fn check(&self, output: impl Read) -> Result<()> {
        let mut output = BufReader::with_capacity(64 << 10, output);
        match self {
            Self::Text(text) => {
                let mut recent = Vec::new();
                while !recent.windows(text.len()).any(|window: &[u8]| window[0] == text[0] && window == text) {
                    recent.drain(..recent.len().saturating_sub(text.len()));
                    let read = output.by_ref().take(64 << 10).read_to_end(&mut recent)?;
                    ensure!(read > 0, "the output lacks \"{}\"", text.escape_ascii());
                }
                io::copy(&mut output, &mut io::sink())?;
            }
            Self::Count(wanted, range) => {
                let mut found = 0;
                while let bytes @ [_, ..] = output.fill_buf()? {
                    // Sums of one byte are added many at a time.
                    let in_run =
                        |run: &[u8]| run.iter().fold(0u8, |sum, byte| sum.wrapping_add((byte == wanted).into()));
                    found += bytes.chunks(128).map(|run| u64::from(in_run(run))).sum::<u64>();
                    let len = bytes.len();
                    output.consume(len);
                }
                ensure!(
                    range.contains(&found),
                    "'{}' comes {found} times, not {}",
                    wanted.escape_ascii(),
                    range.start()
                );
            }
        }
        Ok(())
    }
}
