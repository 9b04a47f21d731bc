//! Memory that a setting or compression would save.

use std::collections::BTreeMap;

use super::{Finding, Kind, MIB, Severity, agreeing, is_share, keys_of};
use crate::Weight;
use crate::report::{CliffRow, PatternRow, Sign};
use crate::units::{bytes, percent};
use crate::weight::total;

fn is_worth_telling(saving: u64, all: Weight) -> bool {
    saving >= MIB || (saving >= 16 << 10 && is_share(saving, 1, all.allocated_bytes))
}

pub(super) fn cliff(family: &PatternRow, all: Weight) -> Option<Finding> {
    let up_to = |percent: u64| family.cliffs.iter().filter(move |row| row.percent <= percent);
    let saving_at = |percent| total(up_to(percent).map(|row| row.saving_bytes));
    // A setting has one value for all keys, and packed keys get slower as they grow: a few outliers must not set it.
    let most = saving_at(u64::MAX);
    let raise = family.cliffs.iter().map(|row| row.percent).find(|&percent| is_share(saving_at(percent), 90, most))?;
    let (saving, weight): (_, Weight) = (saving_at(raise), up_to(raise).map(|row| row.weight).sum());
    if !is_worth_telling(saving, all) {
        return None;
    }
    let limits: BTreeMap<_, _> = up_to(raise).flat_map(|CliffRow { limits, .. }| limits.clone()).collect();
    let settings: BTreeMap<_, _> =
        limits.iter().map(|(name, current)| (name.clone(), current.saturating_mul(raise) / 100)).collect();
    let list = |settings: &BTreeMap<String, u64>, link: &str| {
        Vec::from_iter(settings.iter().map(|(name, value)| format!("{name} {link} {value}"))).join(" and ")
    };
    let summary = format!(
        "{} {} not far over {}. Packing would save {}, or {} of that.",
        keys_of(weight),
        agreeing(weight, "is", "are"),
        list(&limits, "of"),
        bytes(saving),
        percent(saving, weight.allocated_bytes),
    );
    let remedy = format!(
        "Set {}. Keys are packed when they are next loaded or created, and each command on them then scans the blob.",
        list(&settings, "to"),
    );
    let severity = Severity::of(saving >= MIB && is_share(saving, 10, all.allocated_bytes), false);
    Some(
        Finding { settings, ..Finding::new(Kind::EncodingCliff, severity, weight, summary, &remedy) }
            .with([("saving_bytes", saving)]),
    )
}

pub(super) fn compressible(family: &PatternRow, all: Weight) -> Option<Finding> {
    let strings = family.sign(Sign::Compressible).filter(|strings| is_worth_telling(strings.total, all))?;
    let summary = format!(
        "{} {} {} smaller as the server compressed {} in the dump, which is {} of all memory.",
        keys_of(strings.weight),
        agreeing(strings.weight, "is", "are"),
        bytes(strings.total),
        agreeing(strings.weight, "it", "them"),
        percent(strings.total, all.allocated_bytes),
    );
    let remedy =
        "Compress in the client, with LZ4 or Zstandard, unless commands such as GETRANGE or GETBIT look inside.";
    Some(
        Finding::of_sign(Kind::Compressible, Severity::Info, strings, summary, remedy)
            .with([("saving_bytes", strings.total)]),
    )
}
