//! What a server says about each key that it holds, and about its memory.

use std::collections::BTreeMap;
use std::thread;
use std::time::Duration;

use anyhow::Result;

use crate::client::Client;
use crate::contents;
use crate::release::REDIS_7_0;
use crate::server::{Launch, Server};

/// Something for each key, by database and name.
pub type ByKey<T> = BTreeMap<(u32, Vec<u8>), T>;

/// A server's answers for one key. A module's value has no element counts.
#[derive(Clone, Debug)]
pub struct Answer {
    pub kind: String,
    pub encoding: String,
    pub size_in_bytes: i64,
    pub num_elements: Option<usize>,
    pub len_largest_element: Option<usize>,
    pub expiry_ms: Option<i64>,
}

/// Asks a question about every key of every database.
pub fn each_key<T>(client: &mut Client, mut ask: impl FnMut(&mut Client, u32, &[u8]) -> Result<T>) -> Result<ByKey<T>> {
    let mut answers = ByKey::new();
    let keyspace = client.run("INFO keyspace")?.text()?;
    for (number, _) in keyspace.lines().filter_map(|line| line.strip_prefix("db")?.split_once(':')) {
        let database = number.parse()?;
        client.call(&["SELECT", number])?;
        for key in client.run("KEYS *")?.flatten()? {
            let answer = ask(client, database, &key)?;
            answers.insert((database, key), answer);
        }
    }
    Ok(answers)
}

pub fn size(client: &mut Client, key: &[u8]) -> Result<i64> {
    client.about(key, "MEMORY USAGE KEY SAMPLES 0")?.integer()
}

pub fn of_keys(server: &mut Server) -> Result<ByKey<Answer>> {
    let has_expiretime = server.release.is_at_least(REDIS_7_0);
    each_key(&mut server.client, |client, _, key| {
        // The size comes first, because reading a value can finish a rehash or inflate a node.
        let size_in_bytes = size(client, key)?;
        let kind = client.about(key, "TYPE KEY")?.text()?;
        let encoding = client.about(key, "OBJECT ENCODING KEY")?.text()?;
        let expiry =
            if has_expiretime { client.about(key, "PEXPIRETIME KEY")?.integer()? } else { expiry_by_ttl(client, key)? };
        let elements = contents::elements(client, key, &kind)?;
        let len_largest_element = elements.as_ref().map(|elements| contents::longest(&kind, elements));
        let num_elements = if kind == "string" { len_largest_element } else { elements.map(|elements| elements.len()) };
        let expiry_ms = (expiry >= 0).then_some(expiry);
        Ok(Answer { kind, encoding, size_in_bytes, num_elements, len_largest_element, expiry_ms })
    })
}

/// What `PEXPIRETIME` would say, from a `PTTL` that is known to fall within one millisecond.
fn expiry_by_ttl(client: &mut Client, key: &[u8]) -> Result<i64> {
    loop {
        let before = now_ms(client)?;
        let left = client.about(key, "PTTL KEY")?.integer()?;
        if left < 0 {
            return Ok(left);
        } else if now_ms(client)? == before {
            return Ok(before + left);
        }
    }
}

fn now_ms(client: &mut Client) -> Result<i64> {
    let mut time = client.run("TIME")?.list()?;
    Ok(time.remove(0).integer()? * 1000 + time.remove(0).integer()? / 1000)
}

/// Starts a server, and says by how many bytes its `used_memory` exceeds that of one with no dump to load.
pub fn load_and_weigh(launch: &Launch) -> Result<(Server, i64)> {
    let mut empty = Launch { dump: None, ..launch.clone() }.start()?;
    let mut loaded = launch.start()?;
    // A server resizes its tables and its client's buffers just after it starts.
    thread::sleep(Duration::from_millis(600));
    let used = |server: &mut Server| -> Result<i64> { Ok(server.client.field("INFO memory", "used_memory")?.parse()?) };
    let growth = used(&mut loaded)? - used(&mut empty)?;
    Ok((loaded, growth))
}
