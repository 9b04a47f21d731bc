//! Reports add up to the same in any order and grouping.

use keyweight_analysis::family::Redactor;
use keyweight_analysis::report::Report;
use keyweight_analysis::scan::Scan;
use keyweight_analysis::summary::{SummaryOptions, summarize};
use proptest::prelude::*;

use crate::common::read;

/// Some have the same keys, so that slots, tags and families meet.
const DUMPS: [&str; 10] = [
    "findings/shard-1.rdb",
    "findings/shard-2.rdb",
    "findings/shard-3.rdb",
    "findings/lfu.rdb",
    "special/cluster-redis-7.4.7.rdb",
    "special/cluster-redis-8.8.0.rdb",
    "special/cluster-valkey-9.1.0.rdb",
    "special/empty.rdb",
    "redis-6.2.6/types.rdb",
    "redis-8.8.0/types.rdb",
];

fn reports(options: &SummaryOptions) -> Vec<Report> {
    let report = |name: &&str| {
        let dump = read(name);
        summarize(Scan::open(*name, &dump[..], &Default::default()).unwrap(), options).unwrap().report
    };
    DUMPS.iter().map(report).collect()
}

/// The sum, saved and read again.
fn sum(reports: &[Report], options: &SummaryOptions) -> Report {
    let saved = serde_json::to_vec(&Report::merge(reports.to_vec(), options).report).unwrap();
    Report::read(&saved[..]).unwrap()
}

/// Sorts the lists that follow the inputs' order.
fn sorted(mut report: Report) -> Report {
    report.notices.sort();
    report.sources.sort_by_key(|source| source.name.clone());
    report.skew.shards.sort_by_key(|shard| shard.name.clone());
    report
}

#[test]
fn order_changes_nothing_and_grouping_no_sum() {
    for redactor in [None, Some(Redactor::from_secret(b"secret"))] {
        let options = SummaryOptions { redactor, examples: true, slots: true, ..SummaryOptions::default() };
        let reports = reports(&options);
        let expected = sorted(sum(&reports, &options));
        let orders = Just(Vec::from_iter(0..DUMPS.len())).prop_shuffle();
        let config = ProptestConfig { cases: 8, max_shrink_iters: 0, ..ProptestConfig::default() };
        proptest!(config, |(order in orders, group in 2..DUMPS.len())| {
            let shuffled = Vec::from_iter(order.iter().map(|&place| reports[place].clone()));
            prop_assert!(sorted(sum(&shuffled, &options)) == expected);

            // Families and the causes of heavy slots are chosen anew in each sum, so they may differ.
            let groups = Vec::from_iter(shuffled.chunks(group).map(|group| sum(group, &options)));
            let Report { totals, databases, types, ttl, sizes, .. } = sum(&groups, &options);
            prop_assert_eq!((&totals, &databases, &types), (&expected.totals, &expected.databases, &expected.types));
            prop_assert_eq!((&ttl, &sizes), (&expected.ttl, &expected.sizes));
        });
    }
}
