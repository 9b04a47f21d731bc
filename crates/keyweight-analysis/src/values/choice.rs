//! What to write, beyond the filter of a scan.

use std::hash::Hasher;
use std::io::Read;

use siphasher::sip128::{Hasher128, SipHasher};

use crate::Error;
use crate::scan::{Dump, KeyStats, Scan, Sink, Worker};

/// Which keys and which of their parts to write.
#[derive(Clone, Copy, Debug, Default)]
pub struct Choice<'c> {
    /// Only keys with one of these exact names. An empty list passes all.
    pub names: &'c [Vec<u8>],
    /// Only these keys.
    pub among: Option<&'c KeySet>,
    /// Whether to leave out the expiries of keys and of their elements.
    pub drops_expiries: bool,
    /// Whether to write the function libraries.
    pub has_functions: bool,
    /// The [`Tally`](super::Tally) counts the expiries up to this time, in Unix milliseconds. It changes no output.
    pub expired_by: Option<i64>,
}

/// The keys that passed a scan's whole filter, sizes included. It takes 16 bytes a key, however long the name.
#[derive(Clone, Debug, Default)]
pub struct KeySet(Vec<u128>);

impl KeySet {
    /// Weighs every key of a dump.
    pub fn gather<R: Read + Send>(scan: Scan<R>) -> Result<Self, Error> {
        let mut set = Gatherer::default();
        scan.run(&mut set)?;
        set.0.sort_unstable();
        Ok(Self(set.0))
    }

    pub(super) fn contains(&self, database: u32, name: &[u8]) -> bool {
        self.0.binary_search(&fingerprint(database, name)).is_ok()
    }
}

fn fingerprint(database: u32, name: &[u8]) -> u128 {
    let mut hasher = SipHasher::new();
    hasher.write_u32(database);
    hasher.write(name);
    hasher.finish128().as_u128()
}

#[derive(Default)]
struct Gatherer(Vec<u128>);

impl Sink for Gatherer {
    type Worker = Self;

    fn worker(&mut self, _: &Dump) -> Self {
        Self::default()
    }

    fn commit(&mut self, worker: &mut Self) -> Result<(), Error> {
        self.0.append(&mut worker.0);
        Ok(())
    }

    /// Damage can give it the name of a whole key, which would let half of it through.
    fn cut_short(&mut self, database: u32, name: &[u8]) {
        let cut = fingerprint(database, name);
        self.0.retain(|&key| key != cut);
    }
}

impl Worker for Gatherer {
    fn add(&mut self, name: &[u8], key: &KeyStats) {
        self.0.push(fingerprint(key.database, name));
    }
}
