//! Hash tags that pin a large share to one slot.

use super::{Finding, Kind, MIB, Severity, is_share, keys_of};
use crate::Weight;
use crate::report::{Report, TagRow};
use crate::units::percent;

pub(super) fn diagnose(report: &Report) -> impl Iterator<Item = Finding> {
    report.skew.hash_tags.iter().filter_map(|tag| Some(finding(tag, judge(tag, report)?, report.totals.weight)))
}

fn judge(tag: &TagRow, report: &Report) -> Option<Severity> {
    let Weight { keys, allocated_bytes: held, .. } = tag.weight;
    // One key alone is a big key, which no other tag would spread.
    if keys < 1000 && (keys < 10 || held < MIB) {
        return None;
    }
    let (all, shards) = (report.totals.weight, report.sources.len().max(1) as u64);
    let fills =
        |percent| is_share(held, percent, all.allocated_bytes / shards) || is_share(keys, percent, all.keys / shards);
    if shards > 1 || report.sources.iter().any(|source| source.model.cluster) {
        return fills(10).then(|| Severity::of(true, held >= 256 * MIB && fills(50)));
    }
    // This may be a standalone server, where tags do no harm. A few of like size are its design, and no accident.
    let mut others = report.skew.hash_tags.iter().filter(|other| other.tag != tag.tag);
    let dwarfs_others = others.all(|other| other.weight.allocated_bytes <= held / 3);
    fills(10).then(|| Severity::of(fills(25) && dwarfs_others, false))
}

fn finding(tag: &TagRow, severity: Severity, all: Weight) -> Finding {
    let summary = format!(
        "The hash tag {{{}}} pins {} to {}: {} of all keys and {} of all memory.",
        tag.tag,
        keys_of(tag.weight),
        tag.slot.map_or("one slot".into(), |slot| format!("slot {slot}")),
        percent(tag.weight.keys, all.keys),
        percent(tag.weight.allocated_bytes, all.allocated_bytes),
    );
    let remedy = "A cluster cannot split a slot over shards. Tag only what one command or script must reach together, \
                  or add a bucket to the tag, as in {tenant:7}. See `keyweight slots`.";
    let evidence = [("all_keys", all.keys), ("all_allocated_bytes", all.allocated_bytes)];
    let finding = Finding::new(Kind::HashTagSkew, severity, tag.weight, summary, remedy);
    Finding { names: [("hash_tag".into(), tag.tag.clone())].into(), ..finding }
        .with(evidence)
        .with(tag.slot.map(|slot| ("slot", slot.into())))
}
