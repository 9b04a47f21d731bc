//! Times keyweight beside the server's own `redis-check-rdb`, which only validates a dump.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Result, ensure};
use wait4::Wait4;

use crate::release::{REDIS_7_2, Release};
use crate::server::Launch;
use crate::workload::Workload;
use crate::{check_memory, in_repository};

const COMMANDS: [&[&str]; 4] =
    [&["report", "--format=json"], &["patterns", "--format=csv"], &["big", "--format=csv"], &["keys"]];

#[derive(clap::Args)]
pub struct Arguments {
    /// Names in crates/xtask/workloads
    #[arg(default_values = ["tiny", "cache", "objects", "giants", "mixed", "names"])]
    workloads: Vec<String>,
    /// The server that writes the dumps and supplies the checker
    #[arg(long, default_value_t = REDIS_7_2)]
    server: Release,
    /// Where dumps are kept between runs, about 500 MB each [default: target/dumps]
    #[arg(long)]
    dumps: Option<PathBuf>,
    /// The keyweight program [default: a fresh release build]
    #[arg(long)]
    binary: Option<PathBuf>,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    const SEED: u32 = 1;
    let binary = arguments.binary.clone().map_or_else(check_memory::build, Ok)?;
    let checker = arguments.server.program("check-rdb")?;
    let folder = arguments.dumps.clone().unwrap_or_else(|| in_repository("target/dumps"));
    fs::create_dir_all(&folder)?;

    let titles = COMMANDS.map(|words| format!("`{}`", words[0])).join(" | ");
    println!(
        "| Workload | MB | `redis-check-rdb` | {titles} | Peak memory |\n|---{}|",
        "|--:".repeat(COMMANDS.len() + 3)
    );
    for name in &arguments.workloads {
        let dump = folder.join(format!("{name}-{}-{SEED}.rdb", arguments.server));
        if !dump.exists() {
            Workload { name, scale: 1.0, seed: SEED }.dump(&Launch::new(arguments.server), &dump)?;
        }
        let (baseline, _) = measure(&checker, &[], &dump, 3)?;
        let (mut cells, mut peak) = (Vec::new(), 0);
        for words in COMMANDS {
            let (seconds, memory) = measure(&binary, words, &dump, 7)?;
            cells.push(format!("{seconds:.2} s, {:.1}×", baseline / seconds));
            peak = peak.max(memory);
        }
        let megabytes = dump.metadata()?.len() / 1_000_000;
        println!("| {name} | {megabytes} | {baseline:.2} s | {} | {} MiB |", cells.join(" | "), peak >> 20);
    }
    Ok(())
}

/// The median wall time in seconds, and the highest resident memory in bytes.
fn measure(program: &Path, words: &[&str], dump: &Path, runs: usize) -> Result<(f64, u64)> {
    let (mut times, mut peak) = (Vec::new(), 0);
    for _ in 0..runs {
        let start = Instant::now();
        let usage = Command::new(program).args(words).arg(dump).stdout(Stdio::null()).spawn()?.wait4()?;
        times.push(start.elapsed().as_secs_f64());
        ensure!(usage.status.success(), "{} failed on {}", program.display(), dump.display());
        peak = peak.max(usage.rusage.maxrss);
    }
    times.sort_by(f64::total_cmp);
    Ok((times[runs / 2], peak))
}
