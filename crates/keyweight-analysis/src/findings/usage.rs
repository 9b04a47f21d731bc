//! Hot and cold keys.

use super::{Finding, Kind, MIB, Severity, agreeing, is_share, keys_of};
use crate::Weight;
use crate::report::{PatternRow, Report, Sign};
use crate::units::{bytes, count, percent, span};

pub(super) fn hot(family: &PatternRow, all: Weight) -> Option<Finding> {
    /// With the default `lfu-log-factor`, this counter takes some 17,000 accesses.
    const VERY_HOT: u64 = 64;
    let hot = family.sign(Sign::Hot)?;
    let is = agreeing(hot.weight, "is", "are");
    let summary =
        format!("{} {is} used very often, with an LFU counter of up to {} of 255.", keys_of(hot.weight), hot.highest);
    let finding = match family.sign(Sign::HotAndBig) {
        Some(big) => {
            let also = match hot.weight.keys {
                1 => "It is also big: one full read moves about".into(),
                _ => format!("Also big: {} of them, and one full read moves up to", count(big.weight.keys)),
            };
            let summary = format!("{summary} {also} {}.", bytes(big.highest));
            let remedy = "A big key that is read this often can fill the network link of its shard: read only the \
                          parts that are needed, cache it in the clients, and split it (see `keyweight plan`).";
            let finding = Finding::of_sign(Kind::HotKey, Severity::Severe, big, summary, remedy);
            Finding { weight: hot.weight, ..finding }.with([("big_keys", big.weight.keys), ("read_bytes", big.highest)])
        }
        None => {
            // Where much is hot, the server is merely busy.
            let stands_out = hot.weight.keys <= 100 || !is_share(hot.weight.keys, 1, all.keys);
            let severity = Severity::of(stands_out && hot.highest >= VERY_HOT, false);
            let remedy = "One key is served by one thread of one shard: cache it in the clients (CLIENT TRACKING), \
                          read it from replicas, or spread its writes over several keys.";
            Finding::of_sign(Kind::HotKey, severity, hot, summary, remedy)
        }
    };
    Some(finding.with([("highest_frequency", hot.highest)]))
}

pub(super) fn cold(family: &PatternRow, all: Weight) -> Option<Finding> {
    let cold = family.sign(Sign::Cold)?;
    let held = cold.weight.allocated_bytes;
    let is_much = is_share(held, 10, all.allocated_bytes) && (cold.weight.keys >= 100 || held >= MIB);
    let summary = format!(
        "{}, {} of all memory, {} not been used for a week or more; the longest for {}.",
        keys_of(cold.weight),
        percent(held, all.allocated_bytes),
        agreeing(cold.weight, "has", "have"),
        span(cold.highest),
    );
    let remedy = "Give such keys a TTL that each use renews, move them to a store on disk, or delete them with UNLINK.";
    let evidence =
        [("longest_idle_seconds", cold.highest), ("mean_idle_seconds", cold.total / cold.weight.keys.max(1))];
    let finding = Finding::of_sign(Kind::ColdData, Severity::of(is_much, false), cold, summary, remedy).with(evidence);
    (held >= MIB || is_share(held, 1, all.allocated_bytes)).then_some(finding)
}

pub(super) fn unrecorded(report: &Report) -> Option<Finding> {
    let summary = "Hot and cold keys cannot be told: the dump has no access counters or idle times.";
    let remedy = "A maxmemory-policy of allkeys-lfu or volatile-lfu records counters, and allkeys-lru or volatile-lru \
                  idle times. Either also evicts keys once maxmemory is reached.";
    let is_unrecorded = report.totals.weight.keys > 0 && !report.sources.iter().any(|source| source.records_usage);
    is_unrecorded.then(|| Finding::new(Kind::NoUsageData, Severity::Info, Weight::default(), summary.into(), remedy))
}
