//! The key that is split, as an application sees it.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use crc_fast::CrcAlgorithm::Crc32IsoHdlc;
use keyweight_analysis::name::escape;

use super::fleet::Router;
use crate::client::Reply;

/// In the year 2100.
pub const EXPIRY: u64 = 4_102_444_800_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Hash,
    Set,
    SortedSet,
}

pub struct Subject {
    pub kind: Kind,
    pub key: &'static [u8],
    pub elements: u64,
    pub has_field_ttls: bool,
    /// The names of the plan's shards.
    pub shards: Vec<Vec<u8>>,
}

/// Each name with its value or score, and its expiry.
type Contents = BTreeMap<Vec<u8>, (Vec<u8>, i64)>;

/// Text, integers and bytes that are not UTF-8.
pub fn name(number: u64) -> Vec<u8> {
    match number % 16 {
        0 => number.to_string().into_bytes(),
        1 => [b"\xff\x00=", &number.to_le_bytes()[..]].concat(),
        _ => format!("user:{number}").into_bytes(),
    }
}

impl Subject {
    pub fn shard(&self, name: &[u8]) -> &[u8] {
        &self.shards[crc_fast::checksum(Crc32IsoHdlc, name) as usize % self.shards.len()]
    }

    /// Gives each name a content that depends on its number.
    pub fn write(&self, router: &mut Router, key: &[u8], elements: &[(Vec<u8>, u64)]) -> Result<()> {
        let words = |(name, number): &(Vec<u8>, u64)| match (self.kind, number % 100) {
            (Kind::Hash, 0) => vec![name.clone(), Vec::new()],
            (Kind::Hash, _) => vec![name.clone(), format!("value {number}").into()],
            (Kind::Set, _) => vec![name.clone()],
            (Kind::SortedSet, 0) => vec!["-inf".into(), name.clone()],
            (Kind::SortedSet, _) => vec![(*number as f64 / 7.0).to_string().into(), name.clone()],
        };
        let words: Vec<_> = elements.iter().flat_map(words).collect();
        router.call(self.command(["HSET", "SADD", "ZADD"]), key, &Vec::from_iter(words.iter().map(Vec::as_slice)))?;
        for (name, number) in elements.iter().filter(|(_, number)| self.has_field_ttls && number % 10 == 3) {
            let expiry = (EXPIRY - number % 1_000_000 * 5000).to_string();
            router.call("HPEXPIREAT", key, &[expiry.as_bytes(), b"FIELDS", b"1", name])?;
        }
        Ok(())
    }

    pub fn remove(&self, router: &mut Router, key: &[u8], name: &[u8]) -> Result<()> {
        router.call(self.command(["HDEL", "SREM", "ZREM"]), key, &[name]).map(drop)
    }

    pub fn len(&self, router: &mut Router, key: &[u8]) -> Result<i64> {
        router.call(self.command(["HLEN", "SCARD", "ZCARD"]), key, &[])?.integer()
    }

    pub fn fill(&self, router: &mut Router) -> Result<()> {
        for start in (0..self.elements).step_by(1000) {
            let numbers = start..self.elements.min(start + 1000);
            self.write(router, self.key, &Vec::from_iter(numbers.map(|number| (name(number), number))))?;
        }
        router.call("PEXPIREAT", self.key, &[EXPIRY.to_string().as_bytes()]).map(drop)
    }

    /// Adds, replaces and deletes at random, first in the old key and then in the shard. Returns how often.
    pub fn dual_write(&self, mut router: Router, stop: &AtomicBool) -> Result<u64> {
        let mut writes = 0u64;
        while !stop.load(Ordering::Relaxed) {
            writes += 1;
            let random = writes.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 20;
            let name = name(random % (self.elements + self.elements / 10));
            for key in [self.key, self.shard(&name)] {
                match writes % 3 {
                    0 => self.remove(&mut router, key, &name)?,
                    _ => self.write(&mut router, key, &[(name.clone(), writes)])?,
                }
            }
            if writes.is_multiple_of(8) {
                std::thread::sleep(Duration::from_millis(1));
            }
        }
        Ok(writes)
    }

    pub fn contents(&self, router: &mut Router, key: &[u8]) -> Result<Contents> {
        let range: &[&[u8]] = if self.kind == Kind::SortedSet { &[b"0", b"-1", b"WITHSCORES"] } else { &[] };
        let words = router.call(self.command(["HGETALL", "SMEMBERS", "ZRANGE"]), key, range)?.flatten()?;
        let entry = |words: &[Vec<u8>]| (words[0].clone(), (words.get(1).cloned().unwrap_or_default(), -1));
        let mut contents: Contents = words.chunks(if self.kind == Kind::Set { 1 } else { 2 }).map(entry).collect();
        if self.has_field_ttls && !contents.is_empty() {
            let count = contents.len().to_string();
            let words = [b"FIELDS", count.as_bytes()].into_iter().chain(contents.keys().map(Vec::as_slice));
            let expiries = router.call("HPEXPIRETIME", key, &Vec::from_iter(words))?.list()?;
            for ((_, expiry), reply) in contents.values_mut().zip(expiries) {
                *expiry = reply.integer()?;
            }
        }
        Ok(contents)
    }

    /// Fails unless the shards hold exactly what the old key holds, each in its place, and expire with it.
    pub fn require_equal(&self, router: &mut Router) -> Result<()> {
        let mut old = self.contents(router, self.key)?;
        for shard in &self.shards {
            for (name, entry) in self.contents(router, shard)? {
                let original = old.remove(&name).with_context(|| format!("{} is only in a shard", escape(&name)))?;
                ensure!(original == entry && self.shard(&name) == shard, "{} differs in its shard", escape(&name));
            }
            let mut ttl = |key| router.call("PTTL", key, &[]).and_then(Reply::integer);
            ensure!((ttl(shard)? - ttl(self.key)?).abs() < 2000, "{} has another TTL", escape(shard));
        }
        ensure!(old.is_empty(), "the shards lack {} elements", old.len());
        Ok(())
    }

    fn command(&self, [hash, set, sorted_set]: [&'static str; 3]) -> &'static str {
        match self.kind {
            Kind::Hash => hash,
            Kind::Set => set,
            Kind::SortedSet => sorted_set,
        }
    }
}
