//! Which keys are big, and the list of them.

use keyweight_rdb::DataType;
use serde::{Deserialize, Serialize};

pub use crate::ranking::RankedKey;
use crate::ranking::Ranking;
use crate::scan::{Dump, KeyStats, Sink, Worker};
use crate::{Error, Weight};

/// The limits above which a key is big. Sizes are compared with `size_in_bytes`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Thresholds {
    /// A larger string is big. So is any larger value without a count of elements, such as a module's.
    pub big_string_bytes: u64,
    /// A larger string is severe.
    pub severe_string_bytes: u64,
    /// A collection with more elements is big.
    pub big_elements: u64,
    /// A larger collection is severe, however few elements it has.
    pub severe_collection_bytes: u64,
}

impl Default for Thresholds {
    fn default() -> Self {
        Self {
            big_string_bytes: 10 << 10,
            severe_string_bytes: 5 << 20,
            big_elements: 5000,
            severe_collection_bytes: 10 << 20,
        }
    }
}

/// How far over the thresholds a key is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Bigness {
    /// Worth a look.
    Big,
    /// One read or delete can stall the server.
    Severe,
}

impl Bigness {
    /// The word for it in results.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Big => "big",
            Self::Severe => "severe",
        }
    }
}

impl Thresholds {
    /// `None` for a key that is under every threshold.
    #[inline(always)]
    pub fn judge(&self, key: &KeyStats) -> Option<Bigness> {
        let size = key.footprint.size_in_bytes;
        let (is_big, is_severe) = match key.elements.filter(|_| key.data_type != DataType::String) {
            Some(elements) => (elements > self.big_elements, size > self.severe_collection_bytes),
            None => (size > self.big_string_bytes, size > self.severe_string_bytes),
        };
        if is_severe { Some(Bigness::Severe) } else { is_big.then_some(Bigness::Big) }
    }
}

/// The keys over a threshold, from any number of scans. Its memory grows with the keys that it lists.
#[derive(Clone, Debug)]
pub struct BigKeys {
    thresholds: Thresholds,
    limit: usize,
    ranking: Ranking,
    big: Weight,
    severe_keys: u64,
    all: Weight,
    dump: usize,
}

/// What [`BigKeys`] found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct BigList {
    /// What counted as big.
    pub thresholds: Thresholds,
    /// The largest first, up to the limit.
    pub keys: Vec<RankedKey>,
    /// All big keys, listed or not.
    pub big: Weight,
    /// How many of those are severe.
    pub severe_keys: u64,
    /// All keys, big or not.
    pub all: Weight,
}

impl BigKeys {
    /// Lists at most `limit` keys, or all of them. They are marked as being from dump number `dump`.
    pub fn new(thresholds: Thresholds, limit: Option<usize>, dump: usize) -> Self {
        let (limit, none) = (limit.unwrap_or(usize::MAX), Weight::default());
        Self { thresholds, limit, ranking: Ranking::new(limit), big: none, severe_keys: 0, all: none, dump }
    }

    /// Takes in the keys of another scan.
    pub fn merge(&mut self, other: Self) {
        self.ranking.merge(other.ranking);
        self.big += other.big;
        self.severe_keys += other.severe_keys;
        self.all += other.all;
    }

    /// The list.
    pub fn finish(self) -> BigList {
        let Self { thresholds, big, severe_keys, all, .. } = self;
        BigList { thresholds, keys: self.ranking.into_sorted(), big, severe_keys, all }
    }
}

impl Sink for BigKeys {
    type Worker = Self;

    fn worker(&mut self, _: &Dump) -> Self {
        Self::new(self.thresholds, Some(self.limit), self.dump)
    }

    fn commit(&mut self, worker: &mut Self) -> Result<(), Error> {
        self.ranking.absorb(&mut worker.ranking);
        Ok(())
    }

    fn retire(&mut self, worker: Self) {
        self.merge(worker);
    }
}

impl Worker for BigKeys {
    const NEEDS_LONGEST: bool = true;

    #[inline(always)]
    fn needs_longest_of(&self, key: &KeyStats) -> bool {
        self.thresholds.judge(key).is_some()
    }

    #[inline(always)]
    fn add(&mut self, name: &[u8], key: &KeyStats) {
        self.all += key.weight();
        if let Some(bigness) = self.thresholds.judge(key) {
            self.big += key.weight();
            self.severe_keys += u64::from(bigness == Bigness::Severe);
            self.ranking.offer(key.footprint.size_in_bytes, name, key, self.dump);
        }
    }
}
