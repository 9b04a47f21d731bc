//! Holds every command to its bounds on memory and time, on dumps that are written by hand.

mod runs;
mod shapes;
mod writer;

use std::fs;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::builder::PossibleValuesParser;
use tempfile::TempDir;

use self::runs::{Cost, Run};
use self::shapes::{Facts, Shape};
use self::writer::Writer;
use crate::check_memory;

const MIB: u64 = 1 << 20;
const MOST_MEMORY: u64 = 64 * MIB;
/// Two runs on one dump differ by about this much, and so may those on a dump and on one ten times its size.
const MEMORY_NOISE: u64 = 2 * MIB;
/// The footer of a Parquet file describes every row group, and can only be written last.
const PARQUET_FOOTER: u64 = 4 * MIB;
const TIME_NOISE: f64 = 1.5;
/// A shorter time is too coarse to divide by.
const LEAST_SECONDS: f64 = 0.1;

#[derive(Clone, Copy)]
enum Bound {
    /// 64 MiB, beside any huge item.
    Memory,
    /// At ten times the size, at most ten times the time and no more memory.
    Growth,
}

const CASES: [(&str, Shape, u64, Bound); 13] = [
    ("string", shapes::string, 512 * MIB, Bound::Memory),
    ("compressed-string", shapes::compressed_string, 512 * MIB, Bound::Memory),
    ("hash", shapes::hash, 30_000_000, Bound::Memory),
    ("pending", shapes::pending, 1_000_000, Bound::Memory),
    ("slots", shapes::slots, 100, Bound::Memory),
    ("databases", shapes::databases, 10_000, Bound::Memory),
    ("long-names", shapes::long_names, 50_000, Bound::Memory),
    ("huge-name", shapes::huge_name, 64 * MIB, Bound::Memory),
    ("huge-blob", shapes::huge_blob, 128 * MIB, Bound::Memory),
    ("huge-pending-list", shapes::pending, 10_000_000, Bound::Memory),
    ("scattered", shapes::scattered, 100_000_000, Bound::Memory),
    ("giants", shapes::giants, 3_000_000, Bound::Growth),
    ("tiny", shapes::tiny, 2_000_000, Bound::Growth),
];

#[derive(clap::Args)]
pub struct Arguments {
    /// Only these dumps
    #[arg(value_parser = PossibleValuesParser::new(CASES.map(|case| case.0)))]
    cases: Vec<String>,
    /// Only these commands
    #[arg(long, value_delimiter = ',', value_name = "COMMAND")]
    only: Vec<String>,
    /// Multiplies the size of each dump. At 1 the largest takes 6 GB in $TMPDIR; below 1, memory may grow up to 64 MiB
    #[arg(long, default_value_t = 1.0)]
    scale: f64,
    /// The thread counts to run with. Growth is measured on one thread, whose time does not depend on waits
    #[arg(long, value_delimiter = ',', default_value = "1,64")]
    threads: Vec<u32>,
    /// The keyweight program [default: a fresh release build]
    #[arg(long)]
    binary: Option<PathBuf>,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let binary = fs::canonicalize(arguments.binary.clone().map_or_else(check_memory::build, Ok)?)?;
    let mut bench = Bench { arguments, binary, folder: tempfile::tempdir()?, runs: 0, faults: 0 };
    Writer::create(&bench.folder.path().join(runs::EMPTY_DUMP))?.finish()?;
    fs::write(bench.folder.path().join(runs::BUDGETS), "[[budget]]\npattern = '*'\nmax_total_size = '1000gb'\n")?;
    for (name, shape, size, bound) in CASES {
        if arguments.cases.is_empty() || arguments.cases.iter().any(|case| case == name) {
            let size = (size as f64 * arguments.scale).ceil() as u64;
            match bound {
                Bound::Memory => bench.check_memory(name, shape, size)?,
                Bound::Growth => bench.check_growth(name, shape, size)?,
            }
        }
    }
    ensure!(bench.runs > 0, "no command has any of those names");
    ensure!(bench.faults == 0, "{} of {} runs failed", bench.faults, bench.runs);
    Ok(())
}

struct Bench<'a> {
    arguments: &'a Arguments,
    binary: PathBuf,
    folder: TempDir,
    runs: usize,
    faults: usize,
}

impl Bench<'_> {
    fn check_memory(&mut self, name: &str, shape: Shape, size: u64) -> Result<()> {
        let (facts, runs) = self.write(name, shape, size)?;
        let most = MOST_MEMORY + facts.item_bytes;
        for run in runs {
            for &threads in &self.arguments.threads {
                self.judge(&run, threads, |cost| {
                    ensure!(cost.peak_bytes <= most, "over {} MiB", most / MIB);
                    Ok(())
                });
            }
        }
        Ok(())
    }

    fn check_growth(&mut self, name: &str, shape: Shape, size: u64) -> Result<()> {
        // A small dump does not fill the buffers and tallies.
        let is_small = self.arguments.scale < 1.0;
        let (_, mut runs) = self.write(name, shape, size)?;
        // A plan lists its shards, and left to itself would choose ten times as many.
        runs.iter_mut().filter(|run| run.line.starts_with("plan")).for_each(|run| run.line += " --shards 101");
        let before: Vec<_> = runs.iter().map(|run| self.judge(run, 1, |_| Ok(()))).collect();
        let (_, tenfold) = self.write(&format!("{name} × 10"), shape, size * 10)?;
        for ((mut run, first), before) in tenfold.into_iter().zip(runs).zip(before) {
            let Some(before) = before else { continue };
            run.line = first.line;
            let most = before.peak_bytes + MEMORY_NOISE + if run.line.contains("parquet") { PARQUET_FOOTER } else { 0 };
            self.judge(&run, 1, |cost| {
                let times = cost.cpu_seconds / before.cpu_seconds.max(LEAST_SECONDS);
                ensure!(times <= 10.0 * TIME_NOISE, "it took {times:.1} times as long");
                ensure!(cost.peak_bytes <= MOST_MEMORY, "over 64 MiB");
                ensure!(is_small || cost.peak_bytes <= most, "memory grew");
                Ok(())
            });
        }
        Ok(())
    }

    fn write(&self, name: &str, shape: Shape, size: u64) -> Result<(Facts, Vec<Run>)> {
        let path = self.folder.path().join(runs::DUMP);
        let mut dump = Writer::create(&path)?;
        let facts = shape(&mut dump, size)?;
        dump.finish()?;
        println!("\n{name}: {} MB\n  CPU s    MiB  threads", path.metadata()?.len() / 1_000_000);
        let (mut runs, only) = (runs::all(&facts), &self.arguments.only);
        runs.retain(|run| only.is_empty() || only.iter().any(|command| run.line.starts_with(command)));
        Ok((facts, runs))
    }

    /// Prints one run's row, and counts it as a fault if its answer is wrong or its cost is out of `bound`.
    fn judge(&mut self, run: &Run, threads: u32, bound: impl Fn(Cost) -> Result<()>) -> Option<Cost> {
        let measured = run.measure(&self.binary, self.folder.path(), threads);
        let cost = measured.as_ref().ok().copied();
        let fault = measured.and_then(bound).err().map(|fault| format!("  FAILED: {fault}"));
        let figures = cost.map(|cost| format!("{:7.2}{:7.1}", cost.cpu_seconds, cost.peak_bytes as f64 / MIB as f64));
        println!("{:14}{threads:9}  {}{}", figures.unwrap_or_default(), run.line, fault.as_deref().unwrap_or_default());
        self.runs += 1;
        self.faults += usize::from(fault.is_some());
        cost
    }
}
