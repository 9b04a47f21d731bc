//! The one pass that makes a [`Report`].

mod census;
mod expiries;
mod family;
mod keyspace;
mod notable;

use std::io::Read;

pub use self::census::Census;
pub(crate) use self::census::Counted;
use self::census::Enumerator;
use self::family::{FamilyTally, Sample};
use self::keyspace::{Keyspace, Runs};
use self::notable::{Culprits, Examiner, Notes};
use crate::big::{RankedKey, Thresholds};
use crate::family::{self as families, Collector, Redactor};
use crate::heavy::{Heavy, Sightings};
use crate::naming::Naming;
use crate::ranking::Ranking;
use crate::report::{KeyRow, Report, Scope, Skew, Source, TtlBucket, TtlRow, TypeRow, WhatIf, merge_rows, skew};
use crate::scan::{Contents, Dump, KeyStats, Scan, Scanned, Sink, Worker};
use crate::slots::tally::{self, SlotCounter, Tags};
use crate::{Error, Weight, slot, time};

/// What goes into a report.
#[derive(Clone, Debug)]
pub struct SummaryOptions {
    /// What counts as a big key.
    pub thresholds: Thresholds,
    /// How families are found. Its `redact` is set from [`redactor`](Self::redactor).
    pub families: families::Options,
    /// How many keys to list by size and by length.
    pub top_keys: usize,
    /// Whether each pattern names its largest key.
    pub examples: bool,
    /// Whether to count slots even in a dump that shows no sign of cluster mode, as for one of several shards.
    pub slots: bool,
    /// Hides key names.
    pub redactor: Option<Redactor>,
}

impl Default for SummaryOptions {
    fn default() -> Self {
        let (thresholds, families) = Default::default();
        Self { thresholds, families, top_keys: 100, examples: false, slots: false, redactor: None }
    }
}

impl SummaryOptions {
    /// The options for inference, with redaction if names are hidden.
    pub fn inference(&self) -> families::Options {
        families::Options { redact: self.redactor.is_some(), ..self.families.clone() }
    }
}

/// The report on one dump, and the way from each of its keys to its row there.
pub struct Summary {
    /// The report, with every pattern.
    pub report: Report,
    /// Names the keys of that dump.
    pub naming: Naming,
}

/// Reads a dump once and sums it up.
pub fn summarize<R: Read + Send>(scan: Scan<R>, options: &SummaryOptions) -> Result<Summary, Error> {
    summarize_with_census(scan, options, None)
}

/// The same, and takes a `census` on the way.
pub fn summarize_with_census<R: Read + Send>(
    scan: Scan<R>,
    options: &SummaryOptions,
    census: Option<&mut Census>,
) -> Result<Summary, Error> {
    let mut summarizer = Summarizer {
        options,
        census: census.map(|census| {
            *census = Census::default();
            census
        }),
        collector: Collector::new(&options.inference()),
        family_workers: Vec::new(),
        keyspace: Keyspace::default(),
        seconds: Heavy::new(expiries::MOST_SECONDS),
        tags: Tags::default(),
        culprits: Culprits::default(),
        rollups: Rollups::new(options, scan.dump()),
    };
    let scanned = scan.run(&mut summarizer)?;
    Ok(summarizer.finish(&scanned))
}

struct Summarizer<'o> {
    options: &'o SummaryOptions,
    census: Option<&'o mut Census>,
    collector: Collector<FamilyTally>,
    family_workers: Vec<families::Worker<FamilyTally>>,
    keyspace: Keyspace,
    seconds: Heavy,
    tags: Tags,
    culprits: Culprits,
    rollups: Rollups,
}

struct SummaryWorker {
    examiner: Examiner,
    enumerator: Option<Enumerator>,
    examples: bool,
    saved_at: Option<i64>,
    families: families::Worker<FamilyTally>,
    strays: families::Batch<FamilyTally>,
    runs: Runs,
    seconds: Sightings,
    tags: Sightings,
    rollups: Rollups,
}

/// The sums that are not kept by family.
struct Rollups {
    ttl: [Weight; TtlBucket::ALL.len()],
    largest: Ranking,
    longest: Ranking,
    serialized_bytes: u64,
    records_usage: bool,
    slots: Option<SlotCounter>,
    /// In a what-if, the keys as the dump records them.
    recorded: family::Cells,
}

impl Rollups {
    fn new(options: &SummaryOptions, dump: &Dump) -> Self {
        let (largest, longest) = (Ranking::new(options.top_keys), Ranking::new(options.top_keys));
        let slots = (options.slots || dump.model.assumptions().cluster).then(SlotCounter::default);
        let (ttl, recorded) = Default::default();
        Self { ttl, largest, longest, serialized_bytes: 0, records_usage: false, slots, recorded }
    }

    fn merge(&mut self, other: Self) {
        self.ttl.iter_mut().zip(other.ttl).for_each(|(bucket, weight)| *bucket += weight);
        self.largest.merge(other.largest);
        self.longest.merge(other.longest);
        self.serialized_bytes += other.serialized_bytes;
        self.records_usage |= other.records_usage;
        if let Some((slots, theirs)) = self.slots.as_mut().zip(other.slots) {
            slots.merge(theirs);
        }
        self.recorded.merge(other.recorded);
    }
}

impl Worker for SummaryWorker {
    const NEEDS_CONTENTS: bool = true;

    #[inline(always)]
    fn needs_contents_of(&self, key: &KeyStats) -> bool {
        self.examiner.is_notable(key)
    }

    #[inline(always)]
    fn add(&mut self, name: &[u8], key: &KeyStats) {
        self.count(name, key, None);
    }

    #[inline(never)]
    fn add_with_contents(&mut self, name: &[u8], key: &KeyStats, contents: &Contents<'_>) {
        let notes = self.examiner.examine(name, key, contents);
        self.count(name, key, Some(notes));
    }
}

impl SummaryWorker {
    #[inline(always)]
    fn count(&mut self, name: &[u8], key: &KeyStats, notes: Option<Notes>) {
        let sample = Sample::new(key, notes, self.examples);
        if let Some(expiry) = key.expiry {
            self.seconds.push(expiries::second_of(expiry), key.weight());
        }
        let rule = self.families.add_and_place(name, sample, &mut self.strays);
        if let Some(enumerator) = &mut self.enumerator {
            enumerator.add(name, key, rule);
        }
        if rule.is_none_or(|rule| self.families.allows_tag(rule))
            && let Some(tag) = slot::hash_tag(name)
        {
            tally::sight_tag(tag, key.weight(), &mut self.tags);
        }

        let rollups = &mut self.rollups;
        let mut slot = 0;
        if let Some(slots) = &mut rollups.slots {
            slot = slot::slot_of(name);
            slots.add(slot, key.weight());
        }
        self.runs.add(slot, key);
        rollups.records_usage |= key.idle_seconds.is_some() | key.frequency.is_some();
        rollups.ttl[TtlBucket::index_of(key.expiry, self.saved_at)] += key.weight();
        rollups.serialized_bytes += key.serialized_bytes;
        rollups.largest.offer(key.footprint.size_in_bytes, name, key, 0);
        if let Some(elements) = key.elements.filter(|_| key.data_type != keyweight_rdb::DataType::String) {
            rollups.longest.offer(elements, name, key, 0);
        }
        if let Some(footprint) = key.recorded_footprint {
            rollups.recorded.add(key.data_type, footprint.encoding, footprint.into(), key.elements.unwrap_or(0));
        }
    }
}

impl Sink for Summarizer<'_> {
    type Worker = SummaryWorker;

    fn worker(&mut self, dump: &Dump) -> SummaryWorker {
        SummaryWorker {
            examiner: Examiner::new(dump, self.options.thresholds),
            enumerator: self.census.as_ref().map(|census| census.enumerator(self.options.thresholds)),
            examples: self.options.examples,
            saved_at: dump.saved_at(),
            families: self.collector.worker(),
            strays: Default::default(),
            runs: Runs::new(dump),
            seconds: Sightings::default(),
            tags: Sightings::default(),
            rollups: Rollups::new(self.options, dump),
        }
    }

    fn commit(&mut self, worker: &mut SummaryWorker) -> Result<(), Error> {
        self.collector.absorb(&mut worker.strays);
        if let Some(census) = &mut self.census {
            census.absorb(&mut worker.enumerator);
        }
        self.keyspace.absorb(&mut worker.runs);
        self.seconds.absorb(&mut worker.seconds);
        self.tags.absorb(&mut worker.tags);
        self.rollups.largest.absorb(&mut worker.rollups.largest);
        self.rollups.longest.absorb(&mut worker.rollups.longest);
        Ok(())
    }

    fn retire(&mut self, worker: SummaryWorker) {
        if let Some((census, enumerator)) = self.census.as_mut().zip(worker.enumerator) {
            census.retire(enumerator);
        }
        self.family_workers.push(worker.families);
        self.culprits.merge(worker.examiner.culprits);
        self.rollups.merge(worker.rollups);
    }
}

impl Summarizer<'_> {
    fn finish(self, scanned: &Scanned) -> Summary {
        let Self { options, keyspace, rollups, .. } = self;
        let dump = &scanned.dump;
        let families = self.collector.finish(self.family_workers);
        if let Some(census) = self.census {
            census.rules = Some(families.classifier.rules());
        }
        let naming = Naming::new(Some(families.classifier), options.redactor.clone());
        let rows = |keys: &[RankedKey]| keys.iter().map(|key| key_row(key, dump, &naming, options)).collect();
        let (mut notices, largest) = (scanned.notices(), rollups.largest.into_sorted());

        let tags = self.tags.finish(dump, &naming);
        let slots = rollups.slots.map(SlotCounter::finish).map(|mut slots| {
            let imported = tally::import_notice(dump, slots.take_imports(dump));
            notices.extend(imported.map(|notice| notice + "; totals over both nodes count them twice"));
            let keys = tally::keys_by_slot(&largest, dump, &naming);
            (slots.used().count() as u64, tally::slot_rows(&slots, skew::LISTED, &tags, keys, dump))
        });
        let phases: Vec<_> = families.rows.iter().map(|(pattern, tally)| (pattern, &tally.phases)).collect();

        let types: Vec<TypeRow> = merge_rows(families.rows.iter().flat_map(|(_, tally)| tally.cells.rows()));
        let weight: Weight = types.iter().map(|row| row.weight).sum();
        let what_if = dump.recorded_model.as_ref().map(|model| {
            let types: Vec<TypeRow> = merge_rows(rollups.recorded.rows());
            let weight: Weight = types.iter().map(|row| row.weight).sum();
            WhatIf { weight, dataset_bytes: weight.allocated_bytes.saturating_add(keyspace.table_bytes(model)), types }
        });
        let source = Source {
            name: dump.name.clone(),
            server: dump.origin.to_string(),
            format: dump.origin.header.map(|header| header.to_string()).unwrap_or_default(),
            ctime: dump.origin.ctime,
            dump_bytes: scanned.trailer.len,
            checksum: scanned.trailer.checksum.map(|checksum| format!("{checksum:016x}")),
            replication_id: dump.origin.replication_id.clone(),
            unread_commands: scanned.unread_commands(),
            model: dump.model.assumptions(),
            recorded_model: dump.recorded_model.as_ref().map(|model| model.assumptions()),
            weight,
            dataset_bytes: weight.allocated_bytes.saturating_add(keyspace.table_bytes(&dump.model)),
            serialized_bytes: rollups.serialized_bytes,
            skipped_keys: scanned.skipped_keys,
            used_memory: dump.origin.used_memory,
            records_usage: rollups.records_usage,
        };
        let mut report = Report {
            notices,
            sources: vec![source],
            scope: Scope::new(&dump.filter, options),
            recorded: what_if,
            databases: keyspace.databases(),
            types,
            ttl: TtlBucket::ALL.into_iter().zip(rollups.ttl).map(|(ttl, weight)| TtlRow { ttl, weight }).collect(),
            busiest_expiries: expiries::busiest(self.seconds, &phases, dump),
            skew: Skew::of_dump(slots, tags.into_iter().map(|(_, tag)| tag)),
            patterns: families
                .rows
                .into_iter()
                .map(|(pattern, tally)| tally.into_row(pattern, dump, &naming, &self.culprits))
                .collect(),
            largest_keys: rows(&largest),
            longest_keys: rows(&rollups.longest.into_sorted()),
            ..Report::empty(options.thresholds, naming.is_redacted())
        };
        report.derive();
        Summary { report, naming }
    }
}

fn key_row(key: &RankedKey, dump: &Dump, naming: &Naming, options: &SummaryOptions) -> KeyRow {
    let RankedKey { name, stats, .. } = key;
    KeyRow {
        database: stats.database,
        data_type: stats.data_type.to_string(),
        key: naming.key(name),
        size_in_bytes: stats.footprint.size_in_bytes,
        encoding: stats.footprint.encoding,
        num_elements: stats.elements,
        expiry: stats.expiry.map(time::rfc3339),
        allocated_bytes: stats.footprint.allocated_bytes,
        serialized_bytes: stats.serialized_bytes,
        estimate: stats.footprint.estimate,
        idle_seconds: stats.idle_seconds,
        frequency: stats.frequency,
        slot: (!naming.is_redacted()).then(|| slot::slot_of(name)),
        source: dump.name.clone(),
        severity: options.thresholds.judge(stats),
        pattern: naming.pattern(name).cloned(),
    }
}
