//! Lua workloads, which fill a server with generated data.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::in_repository;
use crate::release::{REDIS_7_2, Release};
use crate::server::{ALL_SLOTS, Launch, Server};

#[derive(clap::Args)]
pub struct Arguments {
    /// A name in crates/xtask/workloads, such as sweep or mixed, or the path of a Lua file
    workload: String,
    /// The dump to write
    out: PathBuf,
    /// The server that writes it
    #[arg(long, default_value_t = REDIS_7_2)]
    server: Release,
    /// How much data to make; 1 is the benchmark size
    #[arg(long, default_value_t = 1.0)]
    scale: f64,
    /// Seed of the workload's random numbers
    #[arg(long, default_value_t = 1)]
    seed: u32,
    /// Run the server as a cluster node with every slot
    #[arg(long)]
    cluster: bool,
    /// Server settings, as in: -- rdbcompression=no
    #[arg(last = true, value_name = "NAME=VALUE", value_parser = setting)]
    settings: Vec<(String, String)>,
}

fn setting(text: &str) -> Result<(String, String)> {
    let (name, value) = text.split_once('=').context("write a setting as NAME=VALUE")?;
    Ok((name.trim_start_matches('-').to_owned(), value.to_owned()))
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let Arguments { workload, out, server, scale, seed, cluster, settings } = arguments;
    let settings = settings.iter().cloned().collect();
    let launch = Launch { settings, slots: cluster.then_some(ALL_SLOTS), ..Launch::new(*server) };
    let keys = Workload { name: workload, scale: *scale, seed: *seed }.dump(&launch, out)?;
    eprintln!("{}: {keys} keys, {} bytes", out.display(), fs::metadata(out)?.len());
    Ok(())
}

pub struct Workload<'a> {
    /// A name in `workloads/`, or the path of a Lua file.
    pub name: &'a str,
    pub scale: f64,
    pub seed: u32,
}

impl Workload<'_> {
    /// Runs the workload on a new server, saves the result and returns the number of keys.
    pub fn dump(&self, launch: &Launch, target: &Path) -> Result<i64> {
        let mut server = launch.start()?;
        self.fill(&mut server)?;
        server.save(target)?;
        server.client.run("DBSIZE")?.integer()
    }

    pub fn fill(&self, server: &mut Server) -> Result<()> {
        let path = if self.name.ends_with(".lua") {
            PathBuf::from(self.name)
        } else {
            in_repository(&format!("crates/xtask/workloads/{}.lua", self.name))
        };
        let body = fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))?;
        let script = [include_str!("../workloads/prelude.lua"), &body].concat();
        server.client.call(&["EVAL", &script, "0", &self.scale.to_string(), &self.seed.to_string()])?;
        Ok(())
    }
}
