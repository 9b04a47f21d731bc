//! What is inside one key, in one pass and in bounded memory.
//!
//! ```
//! use keyweight_analysis::inspect::{InspectOptions, Inspector};
//! use keyweight_analysis::naming::Naming;
//! use keyweight_analysis::scan::{Scan, ScanOptions};
//!
//! // The set `tags`, with the members `red` and `green`.
//! let file: &[u8] = b"REDIS0003\xfe\x00\x02\x04tags\x02\x03red\x05green\xff";
//! let mut inspector = Inspector::new(b"tags", InspectOptions::default(), Naming::default());
//! inspector.add_dump(Scan::open("dump.rdb", file, &ScanOptions::default())?)?;
//! let inspection = inspector.finish()?;
//!
//! assert_eq!(inspection.key.num_elements, Some(2));
//! assert_eq!(inspection.contents.largest_elements[0].bytes, 5);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod elements;
mod ids;
mod lookout;
mod lookup;
mod names;
mod reading;
mod spread;
mod stream;
pub(crate) mod walk;

use std::io::Read;
use std::sync::atomic::AtomicBool;

pub use elements::{Contents, FieldTtls, LargeElement, Scores};
use keyweight_rdb::DataType;
pub use lookup::{LookupError, Place};
pub use names::NameRow;
use serde::{Serialize, Serializer};
pub use spread::Spread;
pub use stream::{ConsumerDetails, GroupDetails, Id, StreamDetails};
pub use walk::HEAD_BYTES;

use self::lookout::Watcher;
use self::lookup::NearNames;
use self::reading::Reading;
use crate::big::Bigness;
use crate::memory::{Assumptions, Encoding, Estimate};
use crate::naming::Naming;
use crate::scan::{Follower, Scan};
use crate::{Error, name};

/// How much to show.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InspectOptions {
    /// How many of the largest elements, of the patterns and of each group's consumers to list.
    pub top: usize,
    /// Whether to show values, which include members and the elements of lists. Redaction overrides it.
    pub values: bool,
}

impl Default for InspectOptions {
    fn default() -> Self {
        Self { top: 10, values: false }
    }
}

/// One key and its contents. Names and values are printable text.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Inspection {
    /// The key as a whole.
    #[serde(flatten)]
    pub key: KeyFacts,
    /// Its elements. A module's value has none that could be told.
    #[serde(flatten)]
    pub contents: Contents,
    /// The length of a string after LZF, if the dump stores it so.
    pub compressed_bytes: Option<u64>,
    /// What a stream has besides its entries.
    pub stream: Option<StreamDetails>,
    /// What a reader should know to judge the figures.
    pub notices: Vec<String>,
}

/// A key as a whole. The fields that a row of `keys` has mean the same there.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct KeyFacts {
    /// The database number.
    pub database: u32,
    /// What the value is.
    #[serde(rename = "type", serialize_with = "as_text")]
    pub data_type: DataType,
    /// Its name.
    pub key: String,
    /// The answer to `MEMORY USAGE key SAMPLES 0`.
    pub size_in_bytes: u64,
    /// The answer to `OBJECT ENCODING`.
    pub encoding: Encoding,
    /// The answer to `STRLEN`, `HLEN`, `XLEN` and so on.
    pub num_elements: Option<u64>,
    /// The length of the longest field, value or member.
    pub len_largest_element: Option<u64>,
    /// When it expires.
    pub expiry: Option<String>,
    /// The seconds that it had left when the dump was saved: 0 or less if it had expired.
    pub ttl_seconds: Option<i64>,
    /// What the allocator holds for it.
    pub allocated_bytes: u64,
    /// What it takes in the dump.
    pub serialized_bytes: u64,
    /// How far the size can be trusted.
    pub estimate: Estimate,
    /// Whether it is over the default thresholds.
    pub severity: Option<Bigness>,
    /// Seconds since the last access, under an LRU policy.
    pub idle_seconds: Option<u64>,
    /// The logarithmic access counter, under an LFU policy.
    pub frequency: Option<u8>,
    /// Its cluster slot.
    pub slot: u16,
    /// The part of its name that decides the slot, if not all of it.
    pub hash_tag: Option<String>,
    /// The name of the dump.
    pub source: String,
    /// When the dump was saved.
    pub saved_at: Option<String>,
    /// The server that the sizes are for.
    pub model: Assumptions,
}

fn as_text<S: Serializer>(data_type: &DataType, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(data_type)
}

/// Looks for a key in any number of dumps.
pub struct Inspector {
    name: Box<[u8]>,
    options: InspectOptions,
    naming: Naming,
    /// Where the name is, in the databases that were asked for and in the others.
    places: Vec<Place>,
    other_places: Vec<Place>,
    near: NearNames,
    found: Option<Inspection>,
    notices: Vec<String>,
}

impl Inspector {
    /// An inspector of the key called `name`.
    pub fn new(name: &[u8], options: InspectOptions, naming: Naming) -> Self {
        Self {
            name: name.into(),
            options: InspectOptions { values: options.values && !naming.is_redacted(), ..options },
            naming,
            places: Vec::new(),
            other_places: Vec::new(),
            near: NearNames::default(),
            found: None,
            notices: Vec::new(),
        }
    }

    /// Reads a dump to its end. Its filter says in which databases to look.
    pub fn add_dump<R: Read + Send>(&mut self, scan: Scan<R>) -> Result<(), Error> {
        self.add_dump_seeing(scan, |_| {}, ()).map(drop)
    }

    /// The same, and shows `see` every name and `also` the key. Gives that back if the dump has the key.
    pub(crate) fn add_dump_seeing<R: Read + Send, F: Follower>(
        &mut self,
        scan: Scan<R>,
        see: impl Fn(&[u8]) + Sync,
        also: F,
    ) -> Result<Option<F>, Error> {
        let wants_near = AtomicBool::new(self.found.is_none() && !self.naming.is_redacted());
        let context = Context { naming: &self.naming, options: self.options, saved_at: scan.dump().saved_at() };
        let mut followers = (Reading::new(context, &wants_near), also);
        let watcher = || Watcher { wanted: &self.name, wants_near: &wants_near, see: &see, near: NearNames::default() };
        let followed = scan.follow(&self.name, &mut followers, watcher)?;

        let dump = &followed.scanned.dump;
        for database in followed.databases {
            let is_wanted = dump.filter.databases.is_empty() || dump.filter.databases.contains(&database);
            let places = if is_wanted { &mut self.places } else { &mut self.other_places };
            places.push(Place { source: dump.name.clone(), database });
        }
        followed.lookouts.into_iter().for_each(|watcher| self.near.merge(watcher.near));
        self.notices.extend(followed.scanned.notices());
        let Some(stats) = followed.stats else { return Ok(None) };
        let (reading, also) = followers;
        self.found = Some(reading.finish(&self.name, &stats, dump));
        Ok(Some(also))
    }

    /// What the reader should know of the dumps so far, whether or not they have the key.
    pub fn notices(&self) -> &[String] {
        &self.notices
    }

    /// The key, if there is exactly one of that name.
    pub fn finish(self) -> Result<Inspection, LookupError> {
        let key = self.naming.key(&self.name);
        match self.found {
            _ if self.places.len() > 1 => Err(LookupError::Ambiguous { key, places: self.places }),
            Some(found) => Ok(Inspection { notices: self.notices, ..found }),
            None if self.other_places.is_empty() => {
                Err(LookupError::Missing { key, near: self.near.names().map(name::escape).collect() })
            }
            None => Err(LookupError::Elsewhere { key, places: self.other_places }),
        }
    }
}

#[derive(Clone, Copy)]
struct Context<'c> {
    naming: &'c Naming,
    options: InspectOptions,
    saved_at: Option<i64>,
}

impl Context<'_> {
    /// The seconds from a time in Unix milliseconds to the save.
    fn age_of(&self, time: i64) -> Option<u64> {
        self.saved_at.map(|now| seconds_between(time, now))
    }
}

/// 0 if the end comes first, as it can since a dump has its time in whole seconds.
fn seconds_between(start_ms: i64, end_ms: i64) -> u64 {
    u64::try_from(end_ms.saturating_sub(start_ms) / 1000).unwrap_or(0)
}
