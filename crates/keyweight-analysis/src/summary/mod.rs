//! The one pass that makes a [`Report`].

mod family;
mod keyspace;

use std::io::Read;

use self::family::{FamilyTally, Sample};
use self::keyspace::{Keyspace, Runs};
use crate::big::{RankedKey, Thresholds};
use crate::family::{self as families, Collector, Redactor};
use crate::naming::Naming;
use crate::ranking::Ranking;
use crate::report::{KeyRow, Report, Source, TtlBucket, TtlRow, TypeRow, WhatIf, merge_rows};
use crate::scan::{Dump, KeyStats, Scan, Scanned, Sink, Worker};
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
    /// Hides key names.
    pub redactor: Option<Redactor>,
}

impl Default for SummaryOptions {
    fn default() -> Self {
        let (thresholds, families) = Default::default();
        Self { thresholds, families, top_keys: 100, examples: false, redactor: None }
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
    let mut summarizer = Summarizer {
        options,
        collector: Collector::new(&options.inference()),
        family_workers: Vec::new(),
        keyspace: Keyspace::default(),
        rollups: Rollups::new(options),
    };
    let scanned = scan.run(&mut summarizer)?;
    Ok(summarizer.finish(&scanned))
}

struct Summarizer<'o> {
    options: &'o SummaryOptions,
    collector: Collector<FamilyTally>,
    family_workers: Vec<families::Worker<FamilyTally>>,
    keyspace: Keyspace,
    rollups: Rollups,
}

struct SummaryWorker {
    thresholds: Thresholds,
    examples: bool,
    saved_at: Option<i64>,
    families: families::Worker<FamilyTally>,
    strays: families::Batch<FamilyTally>,
    runs: Runs,
    rollups: Rollups,
}

/// The sums that are not kept by family.
struct Rollups {
    ttl: [Weight; TtlBucket::ALL.len()],
    largest: Ranking,
    longest: Ranking,
    serialized_bytes: u64,
    /// In a what-if, the keys as the dump records them.
    recorded: family::Cells,
}

impl Rollups {
    fn new(options: &SummaryOptions) -> Self {
        let (largest, longest) = (Ranking::new(options.top_keys), Ranking::new(options.top_keys));
        Self { ttl: Default::default(), largest, longest, serialized_bytes: 0, recorded: Default::default() }
    }

    fn merge(&mut self, other: Self) {
        self.ttl.iter_mut().zip(other.ttl).for_each(|(bucket, weight)| *bucket += weight);
        self.largest.merge(other.largest);
        self.longest.merge(other.longest);
        self.serialized_bytes += other.serialized_bytes;
        self.recorded.merge(other.recorded);
    }
}

impl Worker for SummaryWorker {
    #[inline(always)]
    fn add(&mut self, name: &[u8], key: &KeyStats) {
        let sample = Sample::new(key, self.thresholds.judge(key), self.examples);
        self.families.add(name, sample, &mut self.strays);
        self.runs.add(name, key);

        let rollups = &mut self.rollups;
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
            thresholds: self.options.thresholds,
            examples: self.options.examples,
            saved_at: dump.saved_at(),
            families: self.collector.worker(),
            strays: Default::default(),
            runs: Runs::new(dump),
            rollups: Rollups::new(self.options),
        }
    }

    fn commit(&mut self, worker: &mut SummaryWorker) -> Result<(), Error> {
        self.collector.absorb(&mut worker.strays);
        self.keyspace.absorb(&mut worker.runs);
        Ok(())
    }

    fn retire(&mut self, worker: SummaryWorker) {
        self.family_workers.push(worker.families);
        self.rollups.merge(worker.rollups);
    }
}

impl Summarizer<'_> {
    fn finish(self, scanned: &Scanned) -> Summary {
        let Self { options, keyspace, rollups, .. } = self;
        let dump = &scanned.dump;
        let families = self.collector.finish(self.family_workers);
        let naming = Naming::new(Some(families.classifier), options.redactor.clone());
        let rows =
            |ranking: Ranking| ranking.into_sorted().iter().map(|key| key_row(key, dump, &naming, options)).collect();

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
            unread_commands: scanned.unread_commands(),
            model: dump.model.assumptions(),
            recorded_model: dump.recorded_model.as_ref().map(|model| model.assumptions()),
            weight,
            dataset_bytes: weight.allocated_bytes.saturating_add(keyspace.table_bytes(&dump.model)),
            serialized_bytes: rollups.serialized_bytes,
            skipped_keys: scanned.skipped_keys,
            used_memory: dump.origin.used_memory,
        };
        let mut report = Report {
            notices: scanned.notices(),
            sources: vec![source],
            recorded: what_if,
            databases: keyspace.databases(),
            types,
            ttl: TtlBucket::ALL.into_iter().zip(rollups.ttl).map(|(ttl, weight)| TtlRow { ttl, weight }).collect(),
            patterns: families
                .rows
                .into_iter()
                .map(|(pattern, tally)| tally.into_row(pattern, dump, &naming))
                .collect(),
            largest_keys: rows(rollups.largest),
            longest_keys: rows(rollups.longest),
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
