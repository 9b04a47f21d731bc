//! `keyweight-analysis`: each question that takes a pass.

use keyweight_analysis::inspect::{InspectOptions, Inspector};
use keyweight_analysis::name;
use keyweight_analysis::naming::Naming;
use keyweight_analysis::slots::DumpSlots;
use keyweight_analysis::summary::{SummaryOptions, summarize};

use crate::{Group, scan};

pub fn add(group: &mut Group<'_>, dump: &[u8]) {
    let summary = || summarize(scan(dump), &SummaryOptions::default()).unwrap();
    group.bench_function("summary", |bencher| bencher.iter(summary));
    group.bench_function("slots", |bencher| bencher.iter(|| DumpSlots::count(scan(dump), &Naming::default()).unwrap()));

    let largest = name::unescape(summary().report.largest_keys[0].key.as_bytes()).unwrap();
    group.bench_function("largest key", |bencher| {
        bencher.iter(|| {
            let mut inspector = Inspector::new(&largest, InspectOptions::default(), Naming::default());
            inspector.add_dump(scan(dump)).unwrap();
            inspector.finish()
        });
    });
}
