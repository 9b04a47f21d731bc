//! Writes the results of [`keyweight_analysis`] for people and for programs.
//!
//! Writers only format: every figure comes from the analysis. They keep the cause of an I/O error, so a caller can tell
//! a closed pipe from a full disk.
//!
//! ```
//! use keyweight_analysis::naming::Naming;
//! use keyweight_analysis::scan::{Scan, ScanOptions};
//! use keyweight_report::rows::{Listing, RowFormat};
//!
//! let file: &[u8] = b"REDIS0011\xfa\x09redis-ver\x067.2.11\x00\x06user:1\x05hello\xff\0\0\0\0\0\0\0\0";
//! let mut csv = Vec::new();
//! let mut listing = Listing::new(RowFormat::Csv, false, &mut csv);
//! listing.add_dump(Scan::open("dump.rdb", file, &ScanOptions::default())?, &Naming::default())?;
//! listing.finish()?;
//! assert!(String::from_utf8(csv)?.contains("\n0,string,user:1,64,embstr,5,5,"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Modules
//!
//! | Writes | Modules |
//! |---|---|
//! | A row for each key, during the scan | [`rows`], and `parquet` with the default feature of that name |
//! | Values, during the scan | [`export`] |
//! | Results for people | [`text`], [`markdown`], [`html`], [`plan`] |
//! | Results for programs | [`data`], [`patterns`], [`slots`], [`diff`], [`junit`], [`prometheus`] |
//! | The mark on an incomplete result | [`partial`] |

pub mod data;
pub mod diff;
pub mod export;
pub mod html;
pub mod junit;
pub mod markdown;
#[cfg(feature = "parquet")]
pub mod parquet;
pub mod partial;
pub mod patterns;
pub mod plan;
pub mod prometheus;
pub mod rows;
pub mod slots;
pub mod text;
