//! The programs that are timed: ours, and the peers that install from registries.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::{check_memory, output_of};

const RDB_CRATE: &str = "rdb@0.4.0";
/// `python-lzf` is the C decompressor that `rdbtools` recommends.
const RDBTOOLS: [&str; 2] = ["rdbtools==0.1.15", "python-lzf==0.2.6"];

pub struct Programs {
    pub keyweight: PathBuf,
    /// The folder with the examples of `keyweight-rdb`.
    pub examples: PathBuf,
    pub rdb_crate: PathBuf,
    pub rdbtools: PathBuf,
}

impl Programs {
    pub fn install(binary: Option<PathBuf>, cache: &Path) -> Result<Self> {
        let cargo = || Command::new(env!("CARGO"));
        let keyweight = binary.map_or_else(check_memory::build, Ok)?;
        let target = cache.join("parser");
        output_of(
            cargo().args(["build", "--release", "-p", "keyweight-rdb", "--examples", "--target-dir"]).arg(&target),
        )?;

        let rdb_crate = cache.join("bin/rdb");
        if !rdb_crate.exists() {
            output_of(cargo().args(["install", RDB_CRATE, "--root"]).arg(cache))?;
        }
        let python = cache.join("venv");
        let rdbtools = python.join("bin/rdb");
        if !rdbtools.exists() {
            output_of(Command::new("python3").args(["-m", "venv"]).arg(&python))?;
            output_of(Command::new(python.join("bin/pip")).args(["install", "--quiet"]).args(RDBTOOLS))?;
        }
        Ok(Self { keyweight, examples: target.join("release/examples"), rdb_crate, rdbtools })
    }
}
