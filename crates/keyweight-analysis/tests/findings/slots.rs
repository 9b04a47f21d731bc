use std::collections::BTreeMap;
use std::num::NonZeroU16;

use keyweight_analysis::findings::Severity;
use keyweight_analysis::naming::Naming;
use keyweight_analysis::slots::{DumpSlots, SlotSum, Spread, even_ranges};

use super::*;

fn spread(names: &[&str], shards: u16) -> Spread {
    let mut sum = SlotSum::default();
    for name in names {
        let dump = read(name);
        let scan = Scan::open(*name, &dump[..], &ScanOptions::default()).unwrap();
        sum.add(DumpSlots::count(scan, &Naming::default()).unwrap());
    }
    sum.finish(NonZeroU16::new(shards))
}

#[test]
fn slots_hold_what_a_real_cluster_counts_and_name_their_causes() {
    let spread = spread(&SHARDS, 0);
    let counted: BTreeMap<u16, u64> = serde_json::from_value(answers()["keys_in_slot"].clone()).unwrap();
    assert_eq!(counted, spread.slots.iter().map(|row| (row.slot.unwrap(), row.weight.keys)).collect());
    let tag = &spread.slots[0].hash_tags[0];
    assert_eq!((tag.tag.as_str(), tag.weight.keys), ("megacorp", 1200));
    assert_eq!(spread.slots[1].largest_keys[0].key, "blob");
}

#[test]
fn a_preview_of_three_shards_is_the_real_cluster() {
    let spread = spread(&SHARDS, 3);
    let figures = |shards: &[keyweight_analysis::report::ShardRow]| {
        Vec::from_iter(shards.iter().map(|shard| (shard.weight, shard.used_slots, shard.skew)))
    };
    assert_eq!(figures(&spread.preview.unwrap()), figures(&spread.shards));
}

#[test]
fn ranges_are_those_of_the_client_and_cover_every_slot_once() {
    let ends = |shards: u16| Vec::from_iter(even_ranges(shards.try_into().unwrap()).map(|slots| *slots.end()));
    // As `redis-cli --cluster create` printed them.
    assert_eq!(ends(5), [3276, 6553, 9829, 13106, 16383]);
    assert_eq!(ends(7), [2340, 4680, 7021, 9361, 11702, 14042, 16383]);
    for shards in [1, 2, 1000, 9999, 16383, 16384] {
        assert!(even_ranges(shards.try_into().unwrap()).flatten().eq(0..16384), "{shards}");
        assert!(ends(shards).is_sorted_by(|left, right| left < right));
    }
}

#[test]
fn a_slot_that_is_being_imported_does_not_count() {
    const NODE: &str = "../special/slot-import.rdb";
    let spread = spread(&[NODE], 0);
    assert_eq!((spread.totals.keys, spread.slots.len()), (0, 0));
    for notices in [spread.notices, report(NODE).notices] {
        assert!(notices.iter().any(|notice| notice.contains("being imported hold 1 key")), "{notices:?}");
    }
}

#[test]
fn a_report_on_shards_has_their_skew() {
    let options = SummaryOptions { slots: true, ..SummaryOptions::default() };
    let reports = SHARDS.map(|name| report_with(name, &read(name), &ScanOptions::default(), &options));
    let (merged, spread) = (Report::merge(reports.into(), &options).report, spread(&SHARDS, 0));
    assert_eq!(merged.skew.slots[..2], spread.slots[..2]);
    assert_eq!(merged.skew.used_slots, Some(spread.used_slots));
    assert!(merged.skew.shards.iter().map(|it| it.skew).eq(spread.shards.iter().map(|it| it.skew)));
    assert_eq!(finding(&merged, Kind::HashTagSkew, "").severity, Severity::Warning);
    assert_eq!(report(SHARDS[0]).skew.used_slots, None);
}
