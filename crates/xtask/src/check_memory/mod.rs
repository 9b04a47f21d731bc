//! Compares the release binary's sizes with those of live servers, on fresh dumps.

mod score;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::release::{ALL, REDIS_7_2, Release};
use crate::server::{ALL_SLOTS, Launch};
use crate::settings::Limits;
use crate::workload::Workload;
use crate::{answers, in_repository, output_of};

/// This case has so few tables, and such small ones, that their random sizes are printed and not judged.
const CORNERS: &str = "corners";

#[derive(clap::Args)]
pub struct Arguments {
    /// A server to check; may be repeated [default: all]
    #[arg(long)]
    server: Vec<Release>,
    /// Seed of the workloads' random numbers
    #[arg(long, default_value_t = 1)]
    seed: u32,
    /// A keyweight binary to check, instead of building one
    #[arg(long)]
    binary: Option<PathBuf>,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let binary = arguments.binary.clone().map_or_else(build, Ok)?;
    let folder = tempfile::tempdir()?;
    let loading = |name: &str, launch: Launch| -> Result<Launch> {
        let mode = if launch.slots.is_some() { "cluster" } else { "alone" };
        let path = folder.path().join(format!("{name}-{}-{mode}.rdb", launch.release));
        if !path.exists() {
            Workload { name, scale: 1.0, seed: arguments.seed }.dump(&launch, &path)?;
        }
        Ok(launch.loading(&path))
    };
    let mut misses = Vec::new();
    for &release in if arguments.server.is_empty() { &ALL[..] } else { &arguments.server } {
        let sweep = loading("sweep", Launch::new(release))?;
        let mut cases = vec![("as recorded", sweep.clone(), false)];
        cases.push(("churn", loading("churn", Launch::new(release))?, true));
        cases.push((CORNERS, loading("corners", Launch::new(release))?, true));
        let node = Launch::new(release).cluster(ALL_SLOTS).set("cluster-enabled", "yes");
        cases.push(("cluster", loading("sweep", node)?, true));
        cases.extend(
            Limits::BOTH
                .map(|limits| (limits.name(), Launch { settings: limits.settings(release), ..sweep.clone() }, true)),
        );
        if release != REDIS_7_2 && release.is_at_least(REDIS_7_2) {
            cases.push(("from Redis 7.2", Launch { release, ..loading("sweep", Launch::new(REDIS_7_2))? }, true));
        }
        println!("## {release}\n\n{}", score::HEADER);
        for (case, launch, what_if) in cases {
            misses.extend(
                check(&binary, case, &launch, what_if)?.iter().map(|miss| format!("{release}, {case}: {miss}")),
            );
        }
        println!();
    }
    ensure!(misses.is_empty(), "keyweight disagrees with the server:\n{}", misses.join("\n"));
    Ok(())
}

pub fn build() -> Result<PathBuf> {
    let target = std::env::var_os("CARGO_TARGET_DIR").map_or_else(|| in_repository("target"), PathBuf::from);
    output_of(
        Command::new(env!("CARGO")).args(["build", "--release", "-p", "keyweight", "--target-dir"]).arg(&target),
    )?;
    Ok(target.join("release/keyweight"))
}

/// Prints one case's rows, and returns what fell short.
fn check(binary: &Path, case: &str, launch: &Launch, what_if: bool) -> Result<Vec<String>> {
    let keyweight = |words: &[&str]| {
        let mut command = Command::new(binary);
        command.args(words).args(&launch.dump);
        if what_if {
            command.arg(format!("--server={}", launch.release));
            command.args(launch.settings.iter().map(|(name, value)| format!("--set={name}={value}")));
        }
        output_of(&mut command)
    };
    let (mut server, growth) = answers::load_and_weigh(launch)?;
    let truth = answers::of_keys(&mut server)?;
    // Tables and skiplists depend on random numbers, so their sizes differ from load to load.
    let reload = || answers::each_key(&mut launch.start()?.client, |client, _, key| answers::size(client, key));
    let mut misses = score::keys(case, launch.release, &keyweight(&["keys"])?, &truth, &[reload()?, reload()?])?;

    let report: serde_json::Value = serde_json::from_slice(&keyweight(&["report", "--format", "json"])?)?;
    let dataset = report["totals"]["dataset_bytes"].as_f64().context("the report has no totals.dataset_bytes")?;
    let error = (dataset / growth as f64 - 1.0) * 100.0;
    println!("| {case} | `dataset_bytes` | {} | | | {error:+.2}% |", truth.len());
    misses.extend((error.abs() > 1.0).then(|| format!("dataset_bytes is {dataset}, used_memory grew by {growth}")));
    Ok(misses)
}
