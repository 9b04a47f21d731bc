//! Telling copies of one dataset from shards.
//!
//! Shards have different keys, while a replica or yesterday's backup has mostly the same. So each dump keeps the lowest
//! hashes of its key names: a sample that picks the same names in every dump, whatever their order.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, Hasher};

use keyweight_rdb::Trailer;

use crate::report::Report;
use crate::scan::Dump;
use crate::units::count;

const SAMPLE_LEN: usize = 1024;
/// Shards may each have a few keys of the same name, such as a lock or a version.
const FEWEST_SHARED: usize = 16;

/// The lowest hashes of some key names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Sample {
    hashes: Vec<u64>,
    /// Every hash up to this is kept.
    ceiling: u64,
}

impl Default for Sample {
    fn default() -> Self {
        Self { hashes: Vec::new(), ceiling: u64::MAX }
    }
}

impl Sample {
    #[inline(always)]
    pub fn add(&mut self, database: u32, name: &[u8]) {
        let mut hasher = foldhash::quality::FixedState::default().build_hasher();
        hasher.write(name);
        hasher.write_u32(database);
        let hash = hasher.finish();
        if hash <= self.ceiling {
            self.keep(hash);
        }
    }

    #[cold]
    fn keep(&mut self, hash: u64) {
        self.hashes.push(hash);
        if self.hashes.len() >= 2 * SAMPLE_LEN {
            self.trim();
        }
    }

    /// The sample of all their names.
    pub fn union(samples: impl IntoIterator<Item = Self>) -> Self {
        let mut all =
            Self { hashes: samples.into_iter().flat_map(|sample| sample.hashes).collect(), ceiling: u64::MAX };
        all.trim();
        all
    }

    fn trim(&mut self) {
        self.hashes.sort_unstable();
        self.hashes.dedup();
        self.hashes.truncate(SAMPLE_LEN);
        self.ceiling = self.hashes.get(SAMPLE_LEN - 1).copied().unwrap_or(u64::MAX);
    }
}

/// What tells one dataset from another.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Fingerprint {
    name: String,
    replication_id: Option<String>,
    /// Of a dump with keys: empty shards may be equal to the byte.
    checksum: Option<String>,
    names: Sample,
    /// The names of its largest keys, which is all that a saved report has.
    largest: Sample,
}

impl Fingerprint {
    pub(crate) fn of_scan(dump: &Dump, trailer: &Trailer, names: Sample) -> Self {
        Self {
            name: dump.name.clone(),
            replication_id: dump.origin.replication_id.clone(),
            checksum: trailer.checksum.filter(|_| !names.hashes.is_empty()).map(|checksum| format!("{checksum:016x}")),
            names,
            largest: Sample::default(),
        }
    }

    /// One for each dump of a report.
    pub fn of_report(report: &Report) -> Vec<Self> {
        let mut largest = BTreeMap::<&str, Sample>::new();
        for key in &report.largest_keys {
            largest.entry(&key.source).or_default().add(key.database, key.key.as_bytes());
        }
        let fingerprints = report.sources.iter().map(|source| Self {
            name: source.name.clone(),
            replication_id: source.replication_id.clone(),
            checksum: source.checksum.clone().filter(|_| source.weight.keys > 0),
            names: Sample::default(),
            largest: Sample::union(largest.remove(&source.name[..])),
        });
        fingerprints.collect()
    }

    /// Adds what a scan of the same dump found.
    pub fn refine(&mut self, scanned: Self) {
        self.names = scanned.names;
    }
}

/// A warning for each group of dumps that look like copies of one dataset.
pub fn notices(dumps: &[Fingerprint]) -> Vec<String> {
    let mut pairs = Vec::new();
    let mut first_with = BTreeMap::new();
    for (number, dump) in dumps.iter().enumerate() {
        let replication_id = dump.replication_id.as_ref().filter(|id| id.bytes().any(|digit| digit != b'0'));
        for id in replication_id.into_iter().chain(&dump.checksum) {
            pairs.push((*first_with.entry(id).or_insert(number), number));
        }
    }
    // A cache may replace most of its keys in a day, so a fifth in common is enough.
    pairs.extend(overlapping(
        dumps,
        |dump| &dump.names,
        |shared, fewer, more| shared >= FEWEST_SHARED && shared * 5 >= fewer || shared * 4 >= more * 3,
    ));
    // The largest keys are no fair sample: they may be just those that every shard has.
    let by_largest =
        overlapping(dumps, |dump| &dump.largest, |shared, _, more| shared >= FEWEST_SHARED && shared * 2 > more);
    pairs.extend(
        by_largest.filter(|&(left, right)| [left, right].iter().any(|&dump| dumps[dump].names.hashes.is_empty())),
    );

    let mut group_of: Vec<_> = (0..dumps.len()).collect();
    for (left, right) in pairs {
        let (kept, merged) = (group_of[left].min(group_of[right]), group_of[left].max(group_of[right]));
        if kept != merged {
            group_of.iter_mut().filter(|group| **group == merged).for_each(|group| *group = kept);
        }
    }
    let mut groups = BTreeMap::<usize, Vec<&str>>::new();
    group_of.into_iter().zip(dumps).for_each(|(group, dump)| groups.entry(group).or_default().push(&dump.name));
    groups.into_values().filter_map(|names| notice(&names)).collect()
}

/// The pairs that pass a test of how many sampled names they share, and how many the smaller and the larger have.
fn overlapping(
    dumps: &[Fingerprint],
    sample_of: fn(&Fingerprint) -> &Sample,
    is_copy: fn(usize, usize, usize) -> bool,
) -> impl Iterator<Item = (usize, usize)> {
    let hashes =
        dumps.iter().enumerate().flat_map(|(dump, own)| sample_of(own).hashes.iter().map(move |&hash| (hash, dump)));
    let mut hashes: Vec<_> = hashes.collect();
    hashes.sort_unstable();
    let mut shared = BTreeMap::<_, usize>::new();
    // Neighbours are enough to chain a group together, and keep the work linear.
    for pair in hashes.windows(2).filter(|pair| pair[0].0 == pair[1].0) {
        *shared.entry((pair[0].1, pair[1].1)).or_default() += 1;
    }
    shared.into_iter().filter_map(move |((left, right), shared)| {
        let samples = [left, right].map(|dump| sample_of(&dumps[dump]));
        let ceiling = samples[0].ceiling.min(samples[1].ceiling);
        let [a, b] = samples.map(|sample| sample.hashes.partition_point(|&hash| hash <= ceiling));
        is_copy(shared, a.min(b), a.max(b)).then_some((left, right))
    })
}

fn notice(names: &[&str]) -> Option<String> {
    let list = match names {
        [] | [_] => return None,
        [first, second] => format!("{first} and {second}"),
        [first, second, third] => format!("{first}, {second} and {third}"),
        [first, second, others @ ..] => format!("{first}, {second} and {} more", count(others.len() as u64)),
    };
    Some(format!(
        "{list} look like copies of one dataset (a primary and its replica, or dated backups) and not like shards, so \
         their keys count more than once; give one of them, or compare them with `keyweight diff`"
    ))
}
