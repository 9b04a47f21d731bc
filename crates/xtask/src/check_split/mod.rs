//! Runs the script of `keyweight plan` against live servers, while a client writes and deletes on both sides.

mod fleet;
mod subject;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::{fs, thread};

use anyhow::{Context, Result, ensure};
use keyweight_analysis::name::{escape, unescape};
use serde_json::Value;
use tempfile::TempDir;

use self::fleet::{Fleet, PASSWORD, Router};
use self::subject::{Kind, Subject};
use crate::client::Reply;
use crate::release::{REDIS_6_2, REDIS_7_2, REDIS_8_8, Release, VALKEY_9_1};
use crate::server::wait_for;
use crate::{check_memory, output_of};

#[derive(clap::Args)]
pub struct Arguments {
    /// A Python that has redis-py
    #[arg(long, default_value = "python3")]
    python: PathBuf,
    /// How many elements the key has
    #[arg(long, default_value_t = 12_000, value_parser = clap::value_parser!(u64).range(5000..))]
    elements: u64,
    /// Run only this case: hash, set, zset, hostile or cluster
    #[arg(long)]
    case: Option<String>,
    /// The longest that a command may take, in milliseconds
    #[arg(long, default_value_t = 50)]
    limit: i64,
    /// A keyweight binary to check, instead of building one
    #[arg(long)]
    binary: Option<PathBuf>,
}

/// A title, the server, whether it is a cluster, and the key.
const CASES: [(&str, Release, bool, Kind, &[u8]); 5] = [
    ("hash", REDIS_8_8, false, Kind::Hash, b"profiles"),
    ("set", REDIS_7_2, false, Kind::Set, b"visitors"),
    ("zset", REDIS_6_2, false, Kind::SortedSet, b"scores"),
    ("hostile", REDIS_7_2, false, Kind::Hash, b"-\xff\x00\"\"\"'\n# End of the plan.\n$(id)`id`\\ %s*{a}"),
    ("cluster", VALKEY_9_1, true, Kind::Hash, b"{eu}:profiles"),
];

pub fn run(arguments: &Arguments) -> Result<()> {
    let binary = arguments.binary.clone().map_or_else(check_memory::build, Ok)?;
    let cases = Vec::from_iter(CASES.iter().filter(|case| arguments.case.as_ref().is_none_or(|only| only == case.0)));
    ensure!(!cases.is_empty(), "there is no such case");
    for &(title, release, is_cluster, kind, key) in cases {
        println!("## {title}, on {release}");
        let mut fleet = Fleet::start(release, is_cluster)?;
        let has_field_ttls = kind == Kind::Hash && fleet.nodes[0].client.knows("HPEXPIREAT")?;
        let mut subject = Subject { kind, key, elements: arguments.elements, has_field_ttls, shards: Vec::new() };
        let mut router = fleet.router()?;
        subject.fill(&mut router)?;

        let home = TempDir::new()?;
        let dumps = fleet.save(home.path().join("dumps"))?;
        let plan =
            |options: &[&str]| output_of(Command::new(&binary).arg("plan").arg(&dumps).arg(escape(key)).args(options));
        fs::write(home.path().join("split.py"), plan(&["--script"])?)?;
        let plan: Value = serde_json::from_slice(&plan(&["--format", "json"])?)?;
        for shard in plan["split"]["shards"].as_array().context("the plan has no shards")? {
            subject.shards.push(unescape(shard["key"].as_str().unwrap_or_default().as_bytes())?);
        }

        let script = Script { python: &arguments.python, home: home.path(), url: fleet.url() };
        let mut trial = Trial { fleet, router, subject: &subject, script, limit: arguments.limit };
        // The guards do not depend on the size of the key, and each costs a pass over it.
        let with_guards = arguments.elements <= 100_000;
        if with_guards {
            trial.quiet_copy(&plan)?;
            trial.guards()?;
        }
        trial.live_split()?;
        trial.delete(with_guards)?;
    }
    Ok(())
}

struct Script<'s> {
    python: &'s Path,
    home: &'s Path,
    url: String,
}

impl Script<'_> {
    fn command(&self, words: &str) -> Command {
        let mut command = Command::new(self.python);
        command.env("REDISCLI_AUTH", PASSWORD).env("KEYWEIGHT_URL", &self.url);
        command.arg(self.home.join("split.py")).arg("--state").arg(self.home.join("state.json"));
        command.args(["--rate", "1000000"]).args(words.split(' '));
        command
    }

    fn expect(&self, words: &str, code: i32) -> Result<()> {
        let output = self.command(words).output().with_context(|| format!("cannot run {}", self.python.display()))?;
        let said = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.code() == Some(code), "`{words}` ended in {}, not {code}:\n{said}", output.status);
        ensure!(!said.contains("Traceback"), "`{words}` crashed:\n{said}");
        println!("{words}: {}", said.lines().last().unwrap_or_default());
        Ok(())
    }

    /// Kills a slow copy once it has got somewhere.
    fn interrupt_copy(&self) -> Result<()> {
        let mut child = self.command("copy --apply --rate 3000").stderr(Stdio::null()).spawn()?;
        let got_somewhere = wait_for("the copy to record its progress", || {
            ensure!(child.try_wait()?.is_none(), "the copy ended before it could be interrupted");
            let state = fs::read(self.home.join("state.json")).ok();
            let state = state.and_then(|state| serde_json::from_slice::<Value>(&state).ok());
            Ok(state.filter(|state| state["cursor"] != 0))
        });
        child.kill()?;
        child.wait()?;
        got_somewhere.map(drop)
    }
}

struct Trial<'t> {
    fleet: Fleet,
    router: Router,
    subject: &'t Subject,
    script: Script<'t>,
    limit: i64,
}

impl Trial<'_> {
    fn changes(&mut self) -> Result<Vec<String>> {
        let nodes = self.fleet.nodes.iter_mut();
        nodes.map(|node| node.client.field("INFO persistence", "rdb_changes_since_last_save")).collect()
    }

    /// Nothing happens without `--apply`, and with it the shards come out as the plan said.
    fn quiet_copy(&mut self, plan: &Value) -> Result<()> {
        let before = self.changes()?;
        for (words, code) in [("copy", 0), ("repair", 1), ("delete --apply", 1), ("delete --apply --after-cutover", 1)]
        {
            self.script.expect(&format!("{words} --settle 0"), code)?;
        }
        ensure!(self.changes()? == before && !self.script.home.join("state.json").exists(), "something was changed");

        self.script.expect("copy --apply", 0)?;
        self.subject.require_equal(&mut self.router)?;
        // Sizes are those after a load. A live table may or may not have finished moving to a larger one.
        self.fleet.each("DEBUG RELOAD")?;
        let mut size = 0;
        for (number, shard) in self.subject.shards.iter().enumerate() {
            let elements = self.subject.len(&mut self.router, shard)?;
            ensure!(
                plan["split"]["shards"][number]["num_elements"] == elements,
                "shard {number} has {elements} elements"
            );
            size += self.router.size(shard)?;
        }
        let planned = plan["split"]["after"]["size_in_bytes"].as_f64().context("the plan has no size")?;
        let error = (planned / size as f64 - 1.0) * 100.0;
        println!("the planned memory is {error:+.1}% from the {size} bytes of the shards");
        ensure!(error.abs() < 5.0, "the planned memory is too far off");
        Ok(())
    }

    /// A copy leaves alone what it did not write, verification finds each kind of difference, and a repair ends it.
    fn guards(&mut self) -> Result<()> {
        let Self { subject, router, script, .. } = self;
        let (known, extra) = (subject::name(5), b"only in a shard".to_vec());
        subject.write(router, subject.shard(&known), &[(known.clone(), 424_242)])?;
        subject.write(router, subject.shard(&extra), &[(extra.clone(), 1)])?;
        let newer = subject.contents(router, subject.shard(&known))?;
        script.expect("copy --apply", 0)?;
        ensure!(subject.contents(router, subject.shard(&known))? == newer, "the copy replaced a newer write");
        script.expect("delete --apply --settle 0", 1)?;
        script.expect("repair --apply --settle 0", 0)?;
        subject.require_equal(router)?;

        subject.write(router, subject.shard(&extra), &[(extra, 1)])?;
        script.expect("verify --settle 0", 1)?;
        // As if a copy had been killed between writing that element and finding it deleted from the old key.
        let path = script.home.join("state.json");
        let mut state: Value = serde_json::from_slice(&fs::read(&path)?)?;
        state["unsettled"] = ["6f6e6c7920696e2061207368617264"].into();
        fs::write(&path, state.to_string())?;
        script.expect("copy --apply --settle 0", 0)?;
        subject.require_equal(router)?;

        router.call("PERSIST", &subject.shards[0], &[])?;
        script.expect("verify --settle 0", 1)?;
        subject.shards.iter().try_for_each(|shard| router.call("UNLINK", shard, &[]).map(drop))
    }

    fn live_split(&mut self) -> Result<()> {
        self.fleet.each("CONFIG SET slowlog-log-slower-than 1000")?;
        self.fleet.each("CONFIG SET slowlog-max-len 1000000")?;
        self.fleet.each("SLOWLOG RESET")?;
        self.fleet.each("CONFIG RESETSTAT")?;
        let (stop, router) = (AtomicBool::new(false), self.fleet.router()?);
        let (moved, writes) = thread::scope(|scope| {
            let writer = scope.spawn(|| self.subject.dual_write(router, &stop));
            let moved = (self.script.interrupt_copy())
                .and_then(|()| self.script.expect("copy --apply", 0))
                .and_then(|()| self.script.expect("verify --apply", 0));
            stop.store(true, Ordering::Relaxed);
            (moved, writer.join().expect("the writer does not panic"))
        });
        moved?;
        println!("{} dual writes and deletes went on meanwhile", writes?);
        self.require_quick_commands()?;
        self.subject.require_equal(&mut self.router)?;
        println!("the {} shards equal the old key", self.subject.shards.len());
        Ok(())
    }

    fn delete(&mut self, with_guards: bool) -> Result<()> {
        let Self { subject, router, script, fleet, .. } = self;
        fleet.each("SLOWLOG RESET")?;
        if with_guards {
            script.expect("delete", 0)?;
            subject.write(router, subject.shard(b"new"), &[(b"new".into(), 1)])?;
            script.expect("delete --apply --settle 0", 1)?;
        }
        ensure!(subject.len(router, subject.key)? > 0, "the old key went too early");
        script.expect("delete --apply --after-cutover", 0)?;
        ensure!(subject.len(router, subject.key)? == 0, "the old key is still there");
        // A late writer brings the old key back, with next to nothing in it.
        subject.write(router, subject.key, &[(b"late".into(), 1)])?;
        script.expect("repair --apply", 1)?;
        self.require_quick_commands()
    }

    fn require_quick_commands(&mut self) -> Result<()> {
        let mut slow = Vec::new();
        for log in self.fleet.each("SLOWLOG GET 1000000")? {
            for entry in log.list()? {
                let mut parts = entry.list()?.into_iter().skip(2);
                let microseconds = parts.next().map_or(Ok(0), Reply::integer)?;
                let words = parts.next().map_or(Ok(Vec::new()), Reply::flatten)?;
                slow.push((microseconds, words.first().map(|word| escape(word)).unwrap_or_default()));
            }
        }
        // Reading and clearing the log is this check's own work.
        slow.retain(|(_, command)| command != "SLOWLOG");
        let (longest, command) = slow.iter().max().cloned().unwrap_or((0, "none".into()));
        println!("{} commands took over 1 ms; the slowest: {command}, {longest} µs", slow.len());
        ensure!(longest <= self.limit * 1000, "a command took over {} ms", self.limit);
        Ok(())
    }
}
