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
//!
//! # Modules
//!
//! | Layer | Modules |
//! |---|---|
//! | Reading | [`backup`] undoes compression, [`pipeline`] shares a dump among threads, and [`scan`] weighs each key |
//! | One key | [`memory`] gives its size, [`family`] its [`pattern`], and [`slot`] its place in a cluster |
//! | Questions for a dump | [`summary`], [`big`], [`slots`], [`budget`], [`inspect`], [`plan`], [`values`], [`copies`] |
//! | Results | a [`report`], its [`findings`], and the [`diff`] of two |
//! | Text | [`name`], [`naming`], [`time`], [`units`] |

pub mod backup;
pub mod big;
mod block;
pub mod budget;
pub mod copies;
pub mod diff;
mod error;
pub mod family;
pub mod findings;
pub mod inspect;
pub mod memory;
pub mod name;
pub mod pattern;
pub mod pipeline;
pub mod plan;
mod printing;
pub mod report;
pub mod scan;
pub mod slot;
pub mod slots;
pub mod summary;
mod sums;
pub mod values;

pub use error::Error;
pub use keyweight_rdb as rdb;
pub use printing::{naming, time, units};
pub use sums::histogram;
use sums::{heavy, ranking, weight};
pub use weight::Weight;
