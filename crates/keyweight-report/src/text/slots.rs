//! Shards, slots and hash tags.

use std::io::{self, Write};

use keyweight_analysis::Weight;
use keyweight_analysis::report::{ShardRow, SlotRow, TagRow};
use keyweight_analysis::slots::Spread;
use keyweight_analysis::units::{bytes, count, counted, percent};

use super::page::Column::{self, Left, Right};
use super::page::{Colour, LIST_WIDTH, Page, visible};

/// How the keys spread, and what makes the heaviest slots heavy.
pub fn write_slots(spread: &Spread, colour: Colour, out: &mut dyn Write) -> io::Result<()> {
    let (page, all) = (&mut Page::new(out, colour, LIST_WIDTH), spread.totals);
    if all.keys == 0 {
        return page.title("No keys.");
    }
    page.title(&format!(
        "{} of {} in {}, which hold {} on average.",
        counted(all.keys, "key"),
        bytes(all.allocated_bytes),
        counted(spread.used_slots, "slot"),
        bytes(spread.mean_slot_bytes),
    ))?;
    let has_shards = spread.shards.len() > 1;
    if has_shards {
        shards(page, "Shards", "source", &spread.shards, all)?;
    }
    if let Some(preview) = &spread.preview {
        shards(page, &format!("A new cluster of {}", counted(preview.len() as u64, "shard")), "range", preview, all)?;
    }

    page.heading("Heaviest slots")?;
    let mut columns = vec![Right("skew"), Right("slot")];
    columns.extend(has_shards.then_some(Left("source")));
    columns.push(Left("made heavy by"));
    let row = |row: &SlotRow| {
        let mut cells = vec![times(row.skew), number(row.slot)];
        cells.extend(has_shards.then(|| row.sources.join(", ")));
        cells.push(causes(row));
        (row.weight, cells)
    };
    let more = spread.used_slots - spread.slots.len() as u64;
    let mut rest = vec![String::new(); columns.len() - 1];
    rest.push(format!("({})", counted(more, "more slot")));
    table(page, &columns, spread.slots.iter().map(row).chain((more > 0).then_some((spread.other_slots, rest))), all)?;

    if spread.hash_tags.is_empty() {
        return Ok(());
    }
    page.heading("Heaviest hash tags")?;
    let row = |row: &TagRow| (row.weight, vec![number(row.slot), format!("{{{}}}", row.tag)]);
    table(page, &[Right("slot"), Left("hash tag")], spread.hash_tags.iter().map(row), all)
}

fn shards(page: &mut Page<'_>, heading: &str, label: &'static str, shards: &[ShardRow], all: Weight) -> io::Result<()> {
    let worst = shards.iter().map(|shard| shard.skew).fold(0.0, f64::max);
    page.heading(&format!("{heading}: the heaviest holds {worst:.2} times the mean"))?;
    let row = |row: &ShardRow| {
        (row.weight, vec![times(row.skew), row.used_slots.map(count).unwrap_or_default(), row.name.clone()])
    };
    table(page, &[Right("skew"), Right("used slots"), Left(label)], shards.iter().map(row), all)
}

/// A table whose rows start with a weight.
fn table(
    page: &mut Page<'_>,
    columns: &[Column],
    rows: impl Iterator<Item = (Weight, Vec<String>)>,
    all: Weight,
) -> io::Result<()> {
    let rows = rows.map(|(Weight { keys, allocated_bytes: held, .. }, cells)| {
        [vec![bytes(held), percent(held, all.allocated_bytes), count(keys)], cells].concat()
    });
    page.table(&[&[Right("allocated"), Right("share"), Right("keys")], columns].concat(), rows)
}

fn causes(slot: &SlotRow) -> String {
    let tag = |tag: &TagRow| {
        let share = percent(tag.weight.allocated_bytes, slot.weight.allocated_bytes);
        format!("tag {{{}}} ({share})", tag.tag)
    };
    let keys = slot.largest_keys.iter().map(|key| format!("key {} ({})", visible(&key.key), bytes(key.size_in_bytes)));
    Vec::from_iter(slot.hash_tags.iter().map(tag).chain(keys)).join(", ")
}

fn times(skew: f64) -> String {
    if skew < 100.0 { format!("{skew:.2}x") } else { format!("{}x", count(skew.round() as u64)) }
}

fn number(slot: Option<u16>) -> String {
    slot.map_or("hidden".into(), |slot| slot.to_string())
}
