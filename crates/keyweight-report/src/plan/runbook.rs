//! A plan in Markdown.

use std::io::{self, Write};

use keyweight_analysis::Weight;
use keyweight_analysis::plan::{Balance, Plan, Rule, Split, Strategy};
use keyweight_analysis::rdb::DataType;
use keyweight_analysis::units::{bytes, count, counted, percent};

use crate::markdown::Column::{Left, Right};
use crate::markdown::{Document, code, text};

/// Writes the layout, what to know first, and the steps.
pub fn write_runbook(plan: &Plan, out: &mut dyn Write) -> io::Result<()> {
    let mut page = Document::new(out);
    let key = &plan.key;
    page.heading(1, &format!("Plan for {}", code(&key.key)))?;
    let noun = if key.data_type == DataType::String { "byte" } else { "element" };
    page.paragraph(&format!(
        "A {}{} in database {} of {}{}. It takes {} on {}.",
        text(&key.data_type.to_string()),
        key.num_elements.map(|elements| format!(" of {}", counted(elements, noun))).unwrap_or_default(),
        key.database,
        code(&key.source),
        key.saved_at.as_ref().map(|time| format!(", saved at {time}")).unwrap_or_default(),
        bytes(key.size_in_bytes),
        text(&key.model.to_string()),
    ))?;
    page.paragraph(&summary(plan))?;
    memory(plan, &mut page)?;
    if let Some(split) = plan.split.as_ref().filter(|_| plan.strategy != Strategy::Compress) {
        balance(split, if key.data_type == DataType::String { "bytes" } else { "elements" }, &mut page)?;
    }

    page.heading(2, "Before you start")?;
    plan.cautions.iter().try_for_each(|caution| page.item(caution))?;
    plan.notices.iter().try_for_each(|notice| page.item(&text(notice)))?;
    page.item(&format!(
        "Blocks of server commands are for the prompt of `redis-cli -n {}`, which reads `\\xNN` in double quotes as a \
         byte. Words in capitals after a key stand for your data.",
        key.database
    ))?;
    for (number, step) in (1..).zip(&plan.steps) {
        page.heading(2, &format!("{number}. {}", step.title))?;
        page.paragraph(&step.text)?;
        step.snippets.iter().try_for_each(|snippet| page.code_block(snippet.language, &snippet.code))?;
    }
    Ok(())
}

fn summary(plan: &Plan) -> String {
    let is_free = "No key in the input starts with that prefix";
    match (plan.strategy, &plan.split, &plan.trim) {
        (Strategy::Compress, Some(split), _) => {
            let compressed = plan.compression.map_or(0, |compression| compression.compressed_bytes);
            format!(
                "**Compress it** into {}, which no key in the input is called. LZF brings it to {}, or {}, in the dump.",
                code(&format!("{}0", split.prefix)),
                bytes(compressed),
                percent(compressed, plan.key.num_elements.unwrap_or(0)),
            )
        }
        (strategy, Some(split), _) => {
            let how = match (split.rule, strategy) {
                (Rule::Crc32 { .. }, _) => format!("{}** by CRC-32", counted(split.shard_count, "shard")),
                (Rule::Position { length }, Strategy::Chunks) => {
                    format!("{}** of {}, in order", counted(split.shard_count, "chunk"), counted(length, "element"))
                }
                (Rule::Position { length }, _) => {
                    format!("{}** of {}, in order", counted(split.shard_count, "piece"), counted(length, "byte"))
                }
            };
            format!(
                "**Split it into {how}, named {} and a number from 0 to {}. {is_free}, and the names fall in {}.",
                code(&split.prefix),
                split.shard_count - 1,
                counted(split.slots, "cluster slot"),
            )
        }
        (_, _, Some(trim)) if trim.entries_below == 0 => format!(
            "**Nothing can be trimmed yet**: the group {} still needs the oldest entry. Get it to read and acknowledge, \
             or remove it, and plan again.",
            code(&trim.slowest_group)
        ),
        (_, _, Some(trim)) => format!(
            "**Trim it below `{}`.** Every group has read and acknowledged the entries before that: {}. A trim frees \
             whole nodes only, and so removes {}. The slowest group is {}.",
            trim.min_id.0,
            count(trim.entries_below),
            count(trim.entries_removed),
            code(&trim.slowest_group),
        ),
        (Strategy::Trim, ..) => {
            "**Trim it**, at a point that only its readers can tell: it has no consumer groups.".into()
        }
        _ => "There is no general way to split this value. The steps only **remove it**.".into(),
    }
}

fn memory(plan: &Plan, page: &mut Document<'_>) -> io::Result<()> {
    let now = Weight { keys: 1, size_in_bytes: plan.key.size_in_bytes, allocated_bytes: plan.key.allocated_bytes };
    let outcomes = [
        plan.split.as_ref().map(|split| ("split", split.after)),
        plan.compression.map(|compression| ("compressed", compression.after)),
        plan.trim.as_ref().map(|trim| ("trimmed", trim.after)),
    ];
    if outcomes.iter().all(Option::is_none) {
        return Ok(());
    }
    let row = |(label, weight): (&str, Weight)| {
        let share = percent(weight.allocated_bytes, now.allocated_bytes);
        vec![label.into(), count(weight.keys), bytes(weight.size_in_bytes), bytes(weight.allocated_bytes), share]
    };
    let columns = [Left("memory"), Right("keys"), Right("MEMORY USAGE"), Right("allocated"), Right("of now")];
    page.table(&columns, [("now", now)].into_iter().chain(outcomes.into_iter().flatten()).map(row))
}

fn balance(split: &Split, unit: &str, page: &mut Document<'_>) -> io::Result<()> {
    let row = |label: &str, Balance { min, mean, max, .. }: Balance, show: fn(u64) -> String| {
        vec![label.into(), show(min), show(mean), show(max), percent(max, mean)]
    };
    let columns = [Left("each new key"), Right("least"), Right("mean"), Right("most"), Right("most, of the mean")];
    page.table(&columns, [row(unit, split.elements, count), row("MEMORY USAGE", split.size_in_bytes, bytes)])
}
