//! Makes keyweight's fixtures and runs its checks on real servers.

mod answers;
mod bench;
mod check_export;
mod check_extremes;
mod check_memory;
mod check_split;
mod client;
mod contents;
mod fixtures;
mod recipe;
mod release;
mod server;
mod settings;
mod workload;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use clap::Parser;

/// Makes keyweight's fixtures and runs its checks on real servers.
///
/// Servers are installed on first use, with micromamba, into $KEYWEIGHT_SERVERS (default: target/servers).
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Have a real server write a dump of one workload
    Dump(workload::Arguments),
    /// Make the dumps and recorded answers in testdata/ again
    Fixtures,
    /// Make the dumps with planted problems in testdata/findings again
    FindingFixtures,
    /// Time every command beside its peers, on a quiet machine
    Bench(bench::Arguments),
    /// Compare keyweight's sizes with those of live servers
    CheckMemory(check_memory::Arguments),
    /// Run the script of `keyweight plan` against live servers
    CheckSplit(check_split::Arguments),
    /// Replay exports into live servers, and compare them with servers that loaded the dumps
    CheckExport(check_export::Arguments),
    /// Hold every command to its bounds on memory and time, on extreme dumps; needs no server
    CheckExtremes(check_extremes::Arguments),
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Dump(arguments) => workload::run(&arguments),
        Task::FindingFixtures => fixtures::findings::run(&in_repository("testdata/findings")),
        Task::Fixtures => fixtures::run(),
        Task::Bench(arguments) => bench::run(&arguments),
        Task::CheckMemory(arguments) => check_memory::run(&arguments),
        Task::CheckSplit(arguments) => check_split::run(&arguments),
        Task::CheckExport(arguments) => check_export::run(&arguments),
        Task::CheckExtremes(arguments) => check_extremes::run(&arguments),
    }
}

/// A path given from the root of the repository.
fn in_repository(path: &str) -> PathBuf {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("the crate is in crates/xtask");
    root.join(path)
}

/// Runs a program to its end and returns its output. What it says on stderr is passed on.
fn output_of(command: &mut Command) -> Result<Vec<u8>> {
    let output = command
        .stderr(Stdio::inherit())
        .output()
        .with_context(|| format!("cannot run {}", command.get_program().display()))?;
    ensure!(output.status.success(), "{command:?} failed: {}", output.status);
    Ok(output.stdout)
}
