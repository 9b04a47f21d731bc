//! How to split, trim or remove one key without an outage.
//!
//! A [`Planner`] finds the key and free names in every dump, and measures the layout that it expects on the way. Where
//! that turns out not to be the right one, as for a stream, its [`Draft`] reads the key again.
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
//! let mut draft = planner.draft()?;
//! let plan = match draft.take_plan() {
//!     Some(plan) => plan,
//!     None => draft.measure(open()?)?,
//! };
//!
//! assert_eq!(plan.split.unwrap().shards[1].key, "tags:shard:1");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod cautions;
mod deal;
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

use self::deal::{Aim, Dealer, Dealt};
use self::names::FreePrefix;
use self::trim::Trimmer;
use crate::big::Thresholds;
use crate::inspect::{Id, InspectOptions, Inspection, Inspector, KeyFacts, LookupError};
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
    /// The number of the dump with the key, and the shards that were tried on it.
    found: Option<(usize, Dealer)>,
}

/// A plan whose layout is yet to be measured.
pub struct Draft {
    name: Vec<u8>,
    prefix: Vec<u8>,
    options: PlanOptions,
    inspection: Inspection,
    dump: usize,
    tried: Option<Dealer>,
}

impl Planner {
    /// A planner for the key called `name`.
    pub fn new(name: &[u8], options: PlanOptions) -> Self {
        let inspector = Inspector::new(name, InspectOptions { top: 0, values: false }, Naming::default());
        let prefix = FreePrefix::new(name, options.keep_tag);
        Self { name: name.into(), options, inspector, prefix, dumps: 0, found: None }
    }

    /// Reads a dump to its end. Its filter says in which databases to look for the key. Names are taken in all of them.
    pub fn add_dump<R: Read + Send>(&mut self, scan: Scan<R>) -> Result<(), Error> {
        let aim = Aim::Guess(self.options.shards);
        let dealer = Dealer::new(model_for_new_keys(scan.dump()), self.prefix.so_far(), aim);
        if let Some(dealer) = self.inspector.add_dump_seeing(scan, |name| self.prefix.see(name), dealer)? {
            self.found = Some((self.dumps, dealer));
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
        let Self { name, options, inspector, prefix, found, .. } = self;
        let (inspection, (dump, tried)) = (inspector.finish()?, found.unzip());
        Ok(Draft { name, prefix: prefix.so_far(), options, inspection, dump: dump.unwrap_or(0), tried })
    }
}

impl Draft {
    /// Which of the dumps has the key, counted from 0.
    pub fn dump(&self) -> usize {
        self.dump
    }

    /// The plan, if the first pass was enough for it.
    pub fn take_plan(&mut self) -> Option<Plan> {
        let tried = self.tried.take();
        match self.rule() {
            Some(rule) => Some(self.plan(Some(tried.filter(|it| it.has_dealt(rule, &self.prefix))?), None)),
            None => self.safe_trim().is_none().then(|| self.plan(None, None)),
        }
    }

    /// Reads that dump again, with the same options.
    pub fn measure<R: Read + Send>(&self, scan: Scan<R>) -> Result<Plan, Error> {
        let model = model_for_new_keys(scan.dump());
        if let Some(rule) = self.rule() {
            let mut dealer = Dealer::new(model, self.prefix.clone(), Aim::Known(rule));
            scan.follow(&self.name, &mut dealer, || ())?;
            Ok(self.plan(Some(dealer), None))
        } else if let Some((id, group)) = self.safe_trim() {
            let mut trimmer = Trimmer::new(&model, id, group);
            scan.follow(&self.name, &mut trimmer, || ())?;
            Ok(self.plan(None, Some(trimmer.finish())))
        } else {
            Ok(self.plan(None, None))
        }
    }

    fn rule(&self) -> Option<Rule> {
        let KeyFacts { data_type, num_elements, size_in_bytes, .. } = self.inspection.key;
        Rule::choose(data_type, num_elements?, size_in_bytes, self.options.shards)
    }

    fn safe_trim(&self) -> Option<(Id, String)> {
        self.inspection.stream.as_ref().and_then(|stream| stream.safe_trim_id.zip(stream.slowest_group.clone()))
    }

    fn plan(&self, dealer: Option<Dealer>, trim: Option<Trim>) -> Plan {
        let Self { name, prefix, options, inspection, .. } = self;
        let mut plan = Plan {
            key: inspection.key.clone(),
            strategy: if inspection.stream.is_some() { Strategy::Trim } else { Strategy::Delete },
            split: None,
            compression: None,
            trim,
            batch: batch(inspection),
            cautions: Vec::new(),
            steps: Vec::new(),
            notices: inspection.notices.clone(),
            name: name.clone(),
            prefix: prefix.clone(),
        };
        if let Some((dealer, rule)) = dealer.zip(self.rule()) {
            self.adopt(dealer.finish(rule, inspection.compressed_bytes), &mut plan);
        }
        plan.cautions = cautions::of(&plan, inspection, *options);
        plan.steps = steps::of(&plan);
        plan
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
