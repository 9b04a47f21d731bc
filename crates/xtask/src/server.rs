//! A throw-away server on a unix socket in a temporary folder.

use std::fs::{self, File};
use std::net::{Ipv4Addr, TcpListener};
use std::ops::RangeInclusive;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use tempfile::TempDir;

use crate::client::Client;
use crate::output_of;
use crate::release::{REDIS_7_0, Release};
use crate::settings::Settings;

pub const ALL_SLOTS: RangeInclusive<u16> = 0..=16383;
/// A cluster node talks to its peers on its own port plus this.
const BUS_OFFSET: u16 = 10_000;

/// How to start a server.
#[derive(Clone, Debug)]
pub struct Launch {
    pub release: Release,
    /// A dump to load. The server never writes to it.
    pub dump: Option<PathBuf>,
    pub settings: Settings,
    /// The slots that it owns, which make it a cluster node on a loopback port.
    pub slots: Option<RangeInclusive<u16>>,
}

impl Launch {
    pub fn new(release: Release) -> Self {
        Self { release, dump: None, settings: Settings::new(), slots: None }
    }

    pub fn loading(self, dump: &Path) -> Self {
        Self { dump: Some(dump.to_owned()), ..self }
    }

    pub fn set(mut self, name: &str, value: &str) -> Self {
        self.settings.insert(name.to_owned(), value.to_owned());
        self
    }

    pub fn cluster(self, slots: RangeInclusive<u16>) -> Self {
        Self { slots: Some(slots), ..self }
    }

    /// Returns once the dump is loaded and, for a node with every slot, the cluster is up.
    pub fn start(&self) -> Result<Server> {
        let home = TempDir::new()?;
        let mut command = Command::new(self.release.program("server")?);
        command.current_dir(&home).args(["--save", "", "--bind", "127.0.0.1", "--unixsocket", "socket"]);
        if self.release.is_at_least(REDIS_7_0) {
            command.args(["--enable-debug-command", "local"]);
        }
        if let Some(dump) = &self.dump {
            let dump = dump.canonicalize().with_context(|| format!("cannot find {}", dump.display()))?;
            symlink(dump, home.path().join("dump.rdb"))?;
        }
        let mut port = 0;
        if let Some(slots) = &self.slots {
            port = free_cluster_port()?;
            fs::write(home.path().join("nodes.conf"), node_table(port, slots))?;
            command.args(["--cluster-enabled", "yes"]);
        }
        command.args(["--port", &port.to_string()]);
        for (name, value) in &self.settings {
            command.arg(format!("--{name}")).arg(value);
        }
        let log = File::create(home.path().join("log"))?;
        let mut process = Process(command.stdout(log.try_clone()?).stderr(log).spawn()?);

        let client = wait_for("the server to load", || {
            if process.0.try_wait()?.is_some() {
                bail!("{} stopped:\n{}", self.release, fs::read_to_string(home.path().join("log"))?);
            }
            let Ok(mut client) = Client::connect(&home.path().join("socket")) else { return Ok(None) };
            Ok(client.field("INFO persistence", "loading").is_ok_and(|loading| loading == "0").then_some(client))
        })?;
        let mut server = Server { client, port, release: self.release, _process: process, home };
        if self.slots == Some(ALL_SLOTS) {
            server.wait_until("CLUSTER INFO", "cluster_state", "ok")?;
        }
        Ok(server)
    }
}

/// A running server, which is killed and whose folder is removed on drop.
pub struct Server {
    pub client: Client,
    /// Its loopback port in cluster mode, otherwise 0.
    pub port: u16,
    pub release: Release,
    _process: Process,
    home: TempDir,
}

impl Server {
    /// A file in the server's folder.
    pub fn file(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    /// Has the server write a snapshot, and copies it to `target`.
    pub fn save(&mut self, target: &Path) -> Result<()> {
        self.client.run("SAVE")?;
        fs::copy(self.file("dump.rdb"), target).with_context(|| format!("cannot write {}", target.display()))?;
        Ok(())
    }

    /// The output of the release's own command-line client, run against this server.
    pub fn cli(&self, arguments: &[&str]) -> Result<Vec<u8>> {
        output_of(
            Command::new(self.release.program("cli")?).current_dir(&self.home).args(["-s", "socket"]).args(arguments),
        )
    }

    /// Waits until a field of an `INFO` or `CLUSTER INFO` reply has a value.
    pub fn wait_until(&mut self, command: &str, field: &str, value: &str) -> Result<()> {
        wait_for(&format!("{field}:{value}"), || Ok((self.client.field(command, field)? == value).then_some(())))
    }
}

struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        // Both fail only if the process has already gone.
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// Tries again and again until `attempt` gives something.
pub fn wait_for<T>(what: &str, mut attempt: impl FnMut() -> Result<Option<T>>) -> Result<T> {
    let deadline = Instant::now() + Duration::from_secs(300);
    loop {
        if let Some(found) = attempt()? {
            return Ok(found);
        }
        ensure!(Instant::now() < deadline, "gave up waiting for {what}");
        thread::sleep(Duration::from_millis(20));
    }
}

/// A free loopback port whose bus port is free too.
fn free_cluster_port() -> Result<u16> {
    wait_for("a free pair of ports", || {
        let bus = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let port = bus.local_addr()?.port().checked_sub(BUS_OFFSET);
        Ok(port.filter(|&port| TcpListener::bind((Ipv4Addr::LOCALHOST, port)).is_ok()))
    })
}

/// A nodes.conf, so that the node owns its slots before it loads a dump.
fn node_table(port: u16, slots: &RangeInclusive<u16>) -> String {
    let (bus, first, last) = (port + BUS_OFFSET, slots.start(), slots.end());
    format!(
        "{port:040x} 127.0.0.1:{port}@{bus} myself,master - 0 0 0 connected {first}-{last}\n\
         vars currentEpoch 0 lastVoteEpoch 0\n"
    )
}
