//! Shards, slots and hash tags for programs.

use std::io::{self, Write};

use keyweight_analysis::report::{ShardRow, TagRow};
use keyweight_analysis::slots::Spread;

use crate::data::{inert, write_csv};

/// One row for each slot with its heaviest tag and key, and one with a `rest_of` for those that were cut.
pub fn write_slots_csv(spread: &Spread, out: &mut dyn Write) -> io::Result<()> {
    let header = [
        "slot",
        "keys",
        "size_in_bytes",
        "allocated_bytes",
        "share",
        "skew",
        "source",
        "hash_tag",
        "largest_key",
        "rest_of",
    ];
    let rows = spread.slots.iter().map(|row| {
        let source = inert(&row.sources.join("; ")).into_owned();
        let (tag, key) = (row.hash_tags.first(), row.largest_keys.first());
        let names = (source, tag.map(|tag| inert(&tag.tag)), key.map(|key| inert(&key.key)));
        (row.slot, row.weight, format!("{:.6}", row.share), Some(row.skew), names, None)
    });
    let (rest, rest_of) = (spread.other_slots, spread.used_slots - spread.slots.len() as u64);
    let share = format!("{:.6}", rest.allocated_bytes as f64 / spread.totals.allocated_bytes.max(1) as f64);
    let rest = (rest_of > 0).then(|| (None, rest, share, None, Default::default(), Some(rest_of)));
    write_csv(&header, rows.chain(rest), out)
}

/// One row for each shard.
pub fn write_shards_csv(shards: &[ShardRow], out: &mut dyn Write) -> io::Result<()> {
    let header = ["shard", "keys", "size_in_bytes", "allocated_bytes", "share", "skew", "used_slots"];
    let rows =
        shards.iter().map(|row| (inert(&row.name), row.weight, format!("{:.6}", row.share), row.skew, row.used_slots));
    write_csv(&header, rows, out)
}

/// One row for each hash tag.
pub fn write_tags_csv(tags: &[TagRow], out: &mut dyn Write) -> io::Result<()> {
    let header = ["hash_tag", "slot", "keys", "size_in_bytes", "allocated_bytes", "share"];
    write_csv(&header, tags.iter().map(|row| (inert(&row.tag), row.slot, row.weight, format!("{:.6}", row.share))), out)
}
