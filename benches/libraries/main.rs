//! Each library on one thread, on a dump in memory: `testdata/shop.rdb`, or the one that `KEYWEIGHT_BENCH_DUMP` names.

mod analysis;
mod formats;
mod parser;

use std::num::NonZeroUsize;
use std::{env, fs};

use criterion::measurement::WallTime;
use criterion::{BenchmarkGroup, Criterion, Throughput};
use keyweight_analysis::pipeline::Parallelism;
use keyweight_analysis::scan::{Scan, ScanOptions};

type Group<'c> = BenchmarkGroup<'c, WallTime>;

fn main() {
    let bundled = concat!(env!("CARGO_MANIFEST_DIR"), "/../testdata/shop.rdb");
    let dump = fs::read(env::var_os("KEYWEIGHT_BENCH_DUMP").unwrap_or(bundled.into())).expect("the dump can be read");
    let mut criterion = Criterion::default().sample_size(20).configure_from_args();
    let mut run = |name: &str, add: fn(&mut Group<'_>, &[u8])| {
        add(criterion.benchmark_group(name).throughput(Throughput::Bytes(dump.len() as u64)), &dump);
    };
    run("parser", parser::add);
    run("analysis", analysis::add);
    run("formats", formats::add);
    criterion.final_summary();
}

fn scan(dump: &[u8]) -> Scan<&[u8]> {
    let options = ScanOptions { parallelism: Parallelism::new(NonZeroUsize::MIN), ..ScanOptions::default() };
    Scan::open("dump.rdb", dump, &options).expect("the dump is valid")
}
