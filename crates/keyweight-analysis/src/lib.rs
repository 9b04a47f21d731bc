//! Memory sizes, big keys and key families from Redis and Valkey snapshots.
//!
//! Open a dump as a [`Scan`](scan::Scan), then [`summarize`](summary::summarize) it into a
//! [`Report`](report::Report), or run a [`Sink`](scan::Sink) of your own over its keys. Either takes one pass, on
//! several threads and in bounded memory, and gives the same result at any number of threads.
//!
//! ```
//! use keyweight_analysis::scan::{Scan, ScanOptions};
//! use keyweight_analysis::summary::{SummaryOptions, summarize};
//!
//! let file: &[u8] = b"REDIS0011\xfa\x09redis-ver\x067.2.11\x00\x06user:1\x05hello\x00\x06user:2\x05world\xff\0\0\0\0\0\0\0\0";
//! let scan = Scan::open("dump.rdb", file, &ScanOptions::default())?;
//! let report = summarize(scan, &SummaryOptions::default())?.report;
//!
//! assert_eq!(report.patterns[0].pattern.as_str(), "user:<int>");
//! assert_eq!(report.largest_keys[0].size_in_bytes, 64); // what MEMORY USAGE says on Redis 7.2
//! # Ok::<(), keyweight_analysis::Error>(())
//! ```

pub mod backup;
pub mod big;
pub mod budget;
pub mod copies;
pub mod diff;
mod error;
pub mod family;
pub mod findings;
mod heavy;
pub mod histogram;
pub mod inspect;
pub mod memory;
pub mod name;
pub mod naming;
pub mod pattern;
pub mod pipeline;
pub mod plan;
mod ranking;
pub mod report;
pub mod scan;
pub mod slot;
pub mod slots;
pub mod summary;
pub mod time;
pub mod units;
pub mod values;
mod weight;

pub use error::Error;
pub use keyweight_rdb as rdb;
pub use weight::Weight;
