//! Replays `keyweight export` into an empty server, and compares that with a server that loaded the dump.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use keyweight_analysis::name::escape;
use serde_json::Value;

use crate::answers::{self, ByKey};
use crate::release::{ALL, Release};
use crate::server::{Launch, Server};
use crate::workload::Workload;
use crate::{check_memory, contents, in_repository, output_of, recipe};

#[derive(clap::Args)]
pub struct Arguments {
    /// A server to check; may be repeated [default: all]
    #[arg(long)]
    server: Vec<Release>,
    /// Seed of the workloads' random numbers
    #[arg(long, default_value_t = 1)]
    seed: u32,
    /// How much data the workloads make
    #[arg(long, default_value_t = 1.0)]
    scale: f64,
    /// A keyweight binary to check, instead of building one
    #[arg(long)]
    binary: Option<PathBuf>,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let binary = arguments.binary.clone().map_or_else(check_memory::build, Ok)?;
    let folder = tempfile::tempdir()?;
    let fresh = folder.path().join("dump.rdb");
    println!("| Server | Dump | Keys | `DEBUG DIGEST` of both |\n|---|---|---|---|");
    for &release in if arguments.server.is_empty() { &ALL[..] } else { &arguments.server } {
        let case = |name: &str, dump: &Path| -> Result<()> {
            let (keys, digest) = check(&binary, release, dump).with_context(|| format!("{release}, {name}"))?;
            println!("| {release} | {name} | {keys} | {digest} |");
            Ok(())
        };
        case("types", &in_repository(&format!("testdata/{release}/types.rdb")))?;
        let mut writer = Launch::new(release).start()?;
        recipe::run(&mut writer.client, include_str!("../recipes/replay.txt"))?;
        for compression in ["yes", "no"] {
            writer.client.call(&["CONFIG", "SET", "rdbcompression", compression])?;
            writer.save(&fresh)?;
            case(&format!("replay, rdbcompression {compression}"), &fresh)?;
        }
        for name in ["churn", "sweep"] {
            Workload { name, scale: arguments.scale, seed: arguments.seed }.dump(&Launch::new(release), &fresh)?;
            case(name, &fresh)?;
        }
    }
    Ok(())
}

/// Returns the number of keys and the digest that both servers have.
fn check(binary: &Path, release: Release, dump: &Path) -> Result<(usize, String)> {
    let mut loaded = Launch::new(release).loading(dump).start()?;
    let mut replayed = Launch::new(release).start()?;
    let commands = replayed.file("commands.resp");
    fs::write(&commands, output_of(Command::new(binary).args(["export", "--format", "resp"]).arg(dump))?)?;
    // The second replay finds every key in its way.
    for _ in 0..2 {
        let mut pipe = Command::new(release.program("cli")?);
        output_of(pipe.arg("-s").arg(replayed.file("socket")).arg("--pipe").stdin(File::open(&commands)?))?;
    }

    let (expected, found) = (state(&mut loaded)?, state(&mut replayed)?);
    for (name, state) in &expected {
        let (database, key) = (name.0, escape(&name.1));
        let found = found.get(name).unwrap_or(&Value::Null);
        ensure!(
            found == state,
            "{key} in database {database} is {:.2000} and not {:.2000}",
            found.to_string(),
            state.to_string()
        );
    }
    let digest = digest_of(&mut loaded)?;
    ensure!(digest_of(&mut replayed)? == digest, "the digests differ");
    if loaded.client.knows("FUNCTION")? {
        let list = "FUNCTION LIST WITHCODE";
        ensure!(replayed.client.run(list)? == loaded.client.run(list)?, "the function libraries differ");
    }
    Ok((expected.len(), digest))
}

/// Each key's elements, expiry and field expiries, an array's cursor, and all of `XINFO STREAM FULL`.
fn state(server: &mut Server) -> Result<ByKey<Value>> {
    let mut states = answers::each_key(&mut server.client, contents::describe)?;
    for (name, answer) in answers::of_keys(server)? {
        let state = states.get_mut(&name).context("a key came while the server was being read")?;
        state["expiry_ms"] = answer.expiry_ms.into();
        // How entries are spread over nodes is no part of the data.
        if let Some(Value::Object(stream)) = state.get_mut("stream") {
            stream.retain(|name, _| !name.starts_with("radix-tree"));
        }
    }
    Ok(states)
}

/// `DEBUG DIGEST` visits each index of an array, used or not. Arrays too long for that are deleted first.
fn digest_of(server: &mut Server) -> Result<String> {
    const LONGEST_ARRAY: i64 = 10_000_000;
    answers::each_key(&mut server.client, |client, _, key| {
        if client.about(key, "TYPE KEY")?.text()? == "array"
            && client.about(key, "ARLEN KEY")?.integer()? > LONGEST_ARRAY
        {
            client.about(key, "DEL KEY")?;
        }
        Ok(())
    })?;
    server.client.run("DEBUG DIGEST")?.text()
}
