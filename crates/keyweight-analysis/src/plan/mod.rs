//! How to split, trim or remove one key without an outage.
//!
//! It takes two passes. A [`Planner`] finds the key and free names in every dump, and so chooses a layout. Its [`Draft`]
//! then reads the key again to measure that layout.
//!
//! ```
//! use keyweight_analysis::plan::{PlanOptions, Planner};
//! use keyweight_analysis::scan::{Scan, ScanOptions};
//!
//! // The set `tags`, with the members `red` and `green`.
//! let file: &[u8] = b"REDIS0003\xfe\x00\x02\x04tags\x02\x03red\x05green\xff";
//! let open = || Scan::open("dump.rdb", file, &ScanOptions::default());
//! let mut planner = Planner::new(b"tags", PlanOptions::default());
//! planner.add_dump(open()?)?;
//! let plan = planner.draft()?.measure(open()?)?;
//!
//! assert_eq!(plan.split.unwrap().shards[1].key, "tags:shard:1");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod cautions;
mod names;
mod split;
mod steps;
mod trim;

use std::io::Read;

use keyweight_rdb::DataType;
pub use names::quoted;
use serde::Serialize;
pub use split::{Balance, MOST_SHARDS, Rule, Shard, Split};
pub use steps::{Snippet, Step};
pub use trim::Trim;

use self::names::FreePrefix;
use self::split::{Dealer, Dealt};
use self::trim::Trimmer;
use crate::big::Thresholds;
use crate::inspect::{InspectOptions, Inspection, Inspector, KeyFacts, LookupError};
use crate::memory::{Model, Target};
use crate::naming::Naming;
use crate::scan::{Dump, Scan};
use crate::{Error, Weight};

/// What the user has decided.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PlanOptions {
    /// This many shards, up to [`MOST_SHARDS`], and not as many as the key needs.
    pub shards: Option<u64>,
    /// Keep the key's hash tag in the shards' names, and so all of them in its slot.
    pub keep_tag: bool,
}

/// What to do with a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Strategy {
    /// Spread a hash, set or sorted set over shards by a checksum.
    Buckets,
    /// Cut a list into chunks, in order.
    Chunks,
    /// Cut a string into pieces, in order.
    Pieces,
    /// Store a string compressed.
    Compress,
    /// Trim a stream.
    Trim,
    /// Nothing but its removal can be planned.
    Delete,
}

/// A runbook for one key.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Plan {
    /// The key as it is.
    #[serde(flatten)]
    pub key: KeyFacts,
    /// What to do.
    pub strategy: Strategy,
    /// The keys that would replace it.
    pub split: Option<Split>,
    /// A string as one compressed key, if the dump shows that it compresses.
    pub compression: Option<Compression>,
    /// Where a stream with groups can be trimmed.
    pub trim: Option<Trim>,
    /// How many elements to move in one command.
    pub batch: u64,
    /// What changes for the application, and what the dump cannot tell, in Markdown without any of the dump's text.
    pub cautions: Vec<String>,
    /// In order.
    pub steps: Vec<Step>,
    /// What a reader should know to judge the figures.
    pub notices: Vec<String>,
    /// The key's name.
    #[serde(skip)]
    pub name: Vec<u8>,
    /// What the names of the new keys start with.
    #[serde(skip)]
    pub prefix: Vec<u8>,
}

/// A string after compression.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Compression {
    /// Its length with LZF, as in the dump.
    pub compressed_bytes: u64,
    /// A key of that length.
    pub after: Weight,
}

/// The first pass, over any number of dumps.
pub struct Planner {
    name: Vec<u8>,
    options: PlanOptions,
    inspector: Inspector,
    prefix: FreePrefix,
    dumps: usize,
    dump_with_key: usize,
}

/// A plan whose layout is yet to be measured.
pub struct Draft {
    name: Vec<u8>,
    prefix: Vec<u8>,
    options: PlanOptions,
    inspection: Inspection,
    dump: usize,
}

impl Planner {
    /// A planner for the key called `name`.
    pub fn new(name: &[u8], options: PlanOptions) -> Self {
        let inspector = Inspector::new(name, InspectOptions { top: 0, values: false }, Naming::default());
        let prefix = FreePrefix::new(name, options.keep_tag);
        Self { name: name.into(), options, inspector, prefix, dumps: 0, dump_with_key: 0 }
    }

    /// Reads a dump to its end. Its filter says in which databases to look for the key. Names are taken in all of them.
    pub fn add_dump<R: Read + Send>(&mut self, scan: Scan<R>) -> Result<(), Error> {
        if self.inspector.add_dump_seeing(scan, |name| self.prefix.see(name))? {
            self.dump_with_key = self.dumps;
        }
        self.dumps += 1;
        Ok(())
    }

    /// What the reader should know of the dumps so far, whether or not they have the key.
    pub fn notices(&self) -> &[String] {
        self.inspector.notices()
    }

    /// The draft, if there is exactly one key of that name.
    pub fn draft(self) -> Result<Draft, LookupError> {
        let Self { name, options, inspector, prefix, dump_with_key, .. } = self;
        Ok(Draft { name, prefix: prefix.finish(), options, inspection: inspector.finish()?, dump: dump_with_key })
    }
}

impl Draft {
    /// Which of the dumps has the key, counted from 0.
    pub fn dump(&self) -> usize {
        self.dump
    }

    /// Reads that dump again, with the same options.
    pub fn measure<R: Read + Send>(&self, scan: Scan<R>) -> Result<Plan, Error> {
        let Self { name, prefix, options, inspection, .. } = self;
        let mut plan = Plan {
            key: inspection.key.clone(),
            strategy: if inspection.stream.is_some() { Strategy::Trim } else { Strategy::Delete },
            split: None,
            compression: None,
            trim: None,
            batch: batch(inspection),
            cautions: Vec::new(),
            steps: Vec::new(),
            notices: inspection.notices.clone(),
            name: name.clone(),
            prefix: prefix.clone(),
        };
        let stream = inspection.stream.as_ref();
        let model = model_for_new_keys(scan.dump());
        if let Some(rule) = Rule::choose(inspection, options.shards) {
            let mut dealer = Dealer::new(&model, prefix, rule, inspection);
            scan.follow(name, &mut dealer, |(), _| {})?;
            self.adopt(dealer.finish(), &mut plan);
        } else if let Some((id, group)) = stream.and_then(|it| it.safe_trim_id.zip(it.slowest_group.clone())) {
            let mut trimmer = Trimmer::new(&model, id, group);
            scan.follow(name, &mut trimmer, |(), _| {})?;
            plan.trim = Some(trimmer.finish());
        }
        plan.cautions = cautions::of(&plan, inspection, *options);
        plan.steps = steps::of(&plan);
        Ok(plan)
    }

    fn adopt(&self, dealt: Dealt, plan: &mut Plan) {
        if dealt.is_hyperloglog {
            return;
        }
        plan.split = Some(dealt.split);
        plan.compression = (self.inspection.compressed_bytes.zip(dealt.compressed))
            .map(|(compressed_bytes, footprint)| Compression { compressed_bytes, after: footprint.into() });
        // One key is simpler than many, if it halves the string and leaves one that cannot stall the server.
        let most = (plan.key.size_in_bytes / 2).min(Thresholds::default().severe_string_bytes);
        let compresses =
            self.options.shards.is_none() && plan.compression.is_some_and(|it| it.after.size_in_bytes <= most);
        plan.strategy = match plan.key.data_type {
            DataType::String if compresses => Strategy::Compress,
            DataType::String => Strategy::Pieces,
            DataType::List => Strategy::Chunks,
            _ => Strategy::Buckets,
        };
    }
}

/// New keys get the encodings that the server's limits give them, whatever the old key had.
fn model_for_new_keys(dump: &Dump) -> Model {
    match dump.recorded_model {
        Some(_) => dump.model.clone(),
        None => Model::loaded(&dump.origin, dump.model.assumptions().quantum, &Target::default()),
    }
}

/// Few enough elements that a command takes about a millisecond.
fn batch(inspection: &Inspection) -> u64 {
    const MOST_ELEMENTS: u64 = 250;
    const MOST_BYTES: u64 = 256 << 10;
    let count = inspection.key.num_elements.unwrap_or(0).max(1);
    let usual = inspection.contents.element_bytes.map_or(0, |sizes| sizes.p99.max(sizes.total / count));
    (MOST_BYTES / usual.max(1)).clamp(1, MOST_ELEMENTS)
}
