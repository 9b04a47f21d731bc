//! `keyweight-report`: the formats whose cost grows with the dump.

use std::io;

use keyweight_analysis::naming::Naming;
use keyweight_report::export::{Export, ExportFormat};
use keyweight_report::parquet::ParquetListing;
use keyweight_report::rows::{Listing, RowFormat};

use crate::{Group, scan};

pub fn add(group: &mut Group<'_>, dump: &[u8]) {
    let naming = Naming::default();
    for (name, format) in [("keys as CSV", RowFormat::Csv), ("keys as JSON Lines", RowFormat::JsonLines)] {
        group.bench_function(name, |bencher| {
            bencher.iter(|| Listing::new(format, false, io::sink()).add_dump(scan(dump), &naming).unwrap());
        });
    }
    group.bench_function("keys as Parquet", |bencher| {
        bencher.iter(|| ParquetListing::new(false, io::sink()).unwrap().add_dump(scan(dump), &naming).unwrap());
    });
    for (name, format) in [("values as JSON Lines", ExportFormat::JsonLines), ("values as RESP", ExportFormat::Resp)] {
        group.bench_function(name, |bencher| {
            bencher.iter(|| Export::new(format).add_dump(scan(dump), None, &mut io::sink()).unwrap());
        });
    }
}
