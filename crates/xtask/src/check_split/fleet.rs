//! One server or a small cluster, and clients that find a key's node.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use anyhow::Result;
use keyweight_analysis::slot::slot_of;

use crate::client::{Client, Reply};
use crate::release::Release;
use crate::server::{Launch, Server};

const HALVES: [RangeInclusive<u16>; 2] = [0..=8191, 8192..=16383];
pub const PASSWORD: &str = "for the script";

pub struct Fleet {
    pub nodes: Vec<Server>,
}

impl Fleet {
    /// The script logs in as a user of its own, so that it has to bring a password.
    pub fn start(release: Release, is_cluster: bool) -> Result<Self> {
        let launch = Launch::new(release);
        let launches = if is_cluster { HALVES.map(|slots| launch.clone().cluster(slots)).into() } else { vec![launch] };
        let mut nodes = launches.iter().map(Launch::start).collect::<Result<Vec<_>>>()?;
        if let [first, second] = &mut nodes[..] {
            first.client.run(&format!("CLUSTER MEET 127.0.0.1 {}", second.port))?;
            nodes.iter_mut().try_for_each(|node| node.wait_until("CLUSTER INFO", "cluster_state", "ok"))?;
        }
        for node in &mut nodes {
            node.client.call(&["ACL", "SETUSER", "mover", "on", &format!(">{PASSWORD}"), "~*", "+@all"])?;
        }
        Ok(Self { nodes })
    }

    pub fn url(&self) -> String {
        match &self.nodes[..] {
            [only] => format!("unix://mover@{}", only.file("socket").display()),
            nodes => format!("redis://mover@127.0.0.1:{}", nodes[0].port),
        }
    }

    pub fn router(&self) -> Result<Router> {
        Ok(Router(self.nodes.iter().map(|node| Client::connect(&node.file("socket"))).collect::<Result<_>>()?))
    }

    /// Has each node write a dump into a new folder.
    pub fn save(&mut self, folder: PathBuf) -> Result<PathBuf> {
        std::fs::create_dir(&folder)?;
        (0..).zip(&mut self.nodes).try_for_each(|(number, node)| node.save(&folder.join(format!("{number}.rdb"))))?;
        Ok(folder)
    }

    pub fn each(&mut self, command: &str) -> Result<Vec<Reply>> {
        self.nodes.iter_mut().map(|node| node.client.run(command)).collect()
    }
}

pub struct Router(Vec<Client>);

impl Router {
    /// Sends `COMMAND key arguments...` to the key's node.
    pub fn call(&mut self, command: &str, key: &[u8], arguments: &[&[u8]]) -> Result<Reply> {
        self.node(key).call(&[&[command.as_bytes(), key], arguments].concat())
    }

    pub fn size(&mut self, key: &[u8]) -> Result<i64> {
        self.node(key).about(key, "MEMORY USAGE KEY SAMPLES 0")?.integer()
    }

    fn node(&mut self, key: &[u8]) -> &mut Client {
        let is_second = self.0.len() > 1 && HALVES[1].contains(&slot_of(key));
        &mut self.0[usize::from(is_second)]
    }
}
