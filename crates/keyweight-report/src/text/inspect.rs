//! What is inside one key.

use std::io::{self, Write};

use keyweight_analysis::inspect::{
    Contents, GroupDetails, Id, Inspection, LargeElement, NameRow, Spread, StreamDetails,
};
use keyweight_analysis::rdb::DataType;
use keyweight_analysis::units::{bytes, count, percent, span};

use super::page::Column::{self, Left, Right};
use super::page::{Colour, LIST_WIDTH, Page, visible};

/// The key's facts, and then a section for each thing that its type has.
pub fn write_inspection(inspection: &Inspection, colour: Colour, out: &mut dyn Write) -> io::Result<()> {
    let mut page = Page::new(out, colour, LIST_WIDTH);
    let Inspection { key, contents, .. } = inspection;
    page.title(&visible(&key.key))?;
    facts(&mut page, key_facts(inspection))?;
    if let Some(stream) = &inspection.stream {
        write_stream(stream, &mut page)?;
    }
    if matches!(key.data_type, DataType::String | DataType::Json) {
        let Some(LargeElement { value: Some(value), truncated, .. }) = contents.largest_elements.first() else {
            return Ok(());
        };
        page.heading(if *truncated { "Start of the value (`keyweight export` has all of it)" } else { "Value" })?;
        return page.line(&format!("  {value}"));
    }
    write_sizes(contents, key.data_type, &mut page)?;
    write_largest(&contents.largest_elements, key.data_type, &mut page)?;
    write_patterns(contents, key.data_type, &mut page)
}

fn facts(page: &mut Page<'_>, facts: Vec<(&str, Option<String>)>) -> io::Result<()> {
    let mut known = facts.into_iter().filter_map(|(label, fact)| Some(format!("  {label:<12}{}", fact?)));
    known.try_for_each(|line| page.line(&page.fit(0, &line)))
}

fn key_facts(Inspection { key, contents, compressed_bytes, .. }: &Inspection) -> Vec<(&'static str, Option<String>)> {
    let left = match key.ttl_seconds {
        Some(seconds @ 1..) => format!(", {} after the save", span(seconds.unsigned_abs())),
        Some(_) => ", which had passed at the save".into(),
        None => String::new(),
    };
    let tag = key.hash_tag.as_ref().map(|tag| format!(", by the hash tag {tag}")).unwrap_or_default();
    let saved = key.saved_at.as_ref().map(|time| format!(", saved at {time}")).unwrap_or_default();
    let size =
        format!("{} by MEMORY USAGE ({} bytes, {})", bytes(key.size_in_bytes), count(key.size_in_bytes), key.estimate);
    let compressed = |len| format!("{} with LZF, or {}", bytes(len), percent(len, key.num_elements.unwrap_or(0)));
    let field_ttls = contents.field_ttls.as_ref().map(|ttls| {
        let expired = ttls.expired.filter(|&fields| fields > 0).map(|fields| format!(" ({} expired)", count(fields)));
        format!("{}{}, from {} to {}", count(ttls.fields), expired.unwrap_or_default(), ttls.earliest, ttls.latest)
    });
    vec![
        ("type", Some(format!("{}, encoded as {}", key.data_type, key.encoding))),
        ("length", key.num_elements.map(count)),
        ("size", Some(size)),
        ("allocated", Some(bytes(key.allocated_bytes))),
        ("in the dump", Some(bytes(key.serialized_bytes))),
        ("compressed", compressed_bytes.map(compressed)),
        ("severity", key.severity.map(|it| format!("{}: `keyweight plan` says what to do", it.as_str()))),
        ("expires", Some(key.expiry.as_ref().map_or("never".into(), |expiry| format!("{expiry}{left}")))),
        ("field TTLs", field_ttls),
        ("scores", contents.scores.as_ref().map(|scores| format!("from {} to {}", scores.min, scores.max))),
        ("idle", key.idle_seconds.map(span)),
        ("frequency", key.frequency.map(|counter| format!("{counter} on the LFU counter"))),
        ("slot", Some(format!("{}{tag}", key.slot))),
        ("database", Some(format!("{} of {}{saved}", key.database, key.source))),
        ("model", Some(key.model.to_string())),
    ]
}

fn write_sizes(contents: &Contents, data_type: DataType, page: &mut Page<'_>) -> io::Result<()> {
    if contents.element_bytes.is_none() {
        return Ok(());
    }
    let whole = match data_type {
        DataType::Stream => "entries",
        DataType::Set | DataType::SortedSet => "members",
        _ if contents.field_bytes.is_some() => "both",
        _ => "elements",
    };
    let row = |label: &str, spread: Option<Spread>| {
        let Spread { min, p50, p90, p99, max, total, .. } = spread?;
        Some([label.into()].into_iter().chain([min, p50, p90, p99, max, total].map(bytes)).collect())
    };
    let rows =
        [row("fields", contents.field_bytes), row("values", contents.value_bytes), row(whole, contents.element_bytes)];
    page.heading("Lengths")?;
    let columns = [Left(""), Right("min"), Right("p50"), Right("p90"), Right("p99"), Right("max"), Right("total")];
    page.table(&columns, rows.into_iter().flatten())
}

/// Only the columns that some element has.
fn write_largest(elements: &[LargeElement], data_type: DataType, page: &mut Page<'_>) -> io::Result<()> {
    const FIELD_ROOM: usize = 80;
    type Cell<'c> = &'c dyn Fn(&LargeElement) -> Option<String>;
    if elements.is_empty() {
        return Ok(());
    }
    let is_member = matches!(data_type, DataType::Set | DataType::SortedSet);
    let field = |element: &LargeElement| Some(page.fit(LIST_WIDTH - FIELD_ROOM, &visible(element.field.as_ref()?)));
    let all: [(Column, Cell<'_>); 7] = [
        (Right("length"), &|element| Some(bytes(element.bytes))),
        (Right(if is_member { "rank" } else { "index" }), &|element| element.index.map(|index| index.to_string())),
        (Left("ID"), &|element| element.id.clone()),
        (Right("score"), &|element| element.score.clone()),
        (Left("expires"), &|element| element.expiry.clone()),
        (Left("field"), &field),
        (Left(if is_member { "member" } else { "value" }), &|element| element.value.clone()),
    ];
    let (columns, cells): (Vec<_>, Vec<_>) =
        all.into_iter().filter(|(_, cell)| elements.iter().any(|element| cell(element).is_some())).unzip();
    let row = |element| cells.iter().map(|cell| cell(element).unwrap_or_default()).collect();
    let rows: Vec<_> = elements.iter().map(row).collect();
    page.heading("Largest elements")?;
    page.table(&columns, rows)
}

fn write_patterns(contents: &Contents, data_type: DataType, page: &mut Page<'_>) -> io::Result<()> {
    if contents.patterns.is_empty() {
        return Ok(());
    }
    let (heading, title) = match data_type {
        DataType::Stream => ("Fields", "name"),
        DataType::Set | DataType::SortedSet => ("Patterns of members", "pattern"),
        _ if contents.field_bytes.is_some() => ("Patterns of field names", "pattern"),
        _ => ("Patterns of elements", "pattern"),
    };
    let total = contents.element_bytes.map_or(0, |spread| spread.total);
    let row = |row: &NameRow| {
        let pattern = row.pattern.as_deref().map_or("(the rest)".into(), visible);
        vec![count(row.elements), bytes(row.bytes), percent(row.bytes, total), pattern]
    };
    page.heading(heading)?;
    page.table(&[Right("count"), Right("length"), Right("share"), Left(title)], contents.patterns.iter().map(row))
}

fn write_stream(stream: &StreamDetails, page: &mut Page<'_>) -> io::Result<()> {
    let entry = |id: Option<Id>, age: Option<u64>| {
        id.map(|id| format!("{}{}", id.0, age.map(|age| format!(", {} old", span(age))).unwrap_or_default()))
    };
    let trim = stream.safe_trim_id.zip(stream.slowest_group.as_deref());
    page.heading("Entries")?;
    facts(
        page,
        vec![
            ("oldest", entry(stream.first_id, stream.oldest_age_seconds)),
            ("newest", entry(stream.last_id, stream.newest_age_seconds)),
            ("span", stream.span_seconds.map(span)),
            ("highest ID", Some(stream.last_generated_id.0.to_string())),
            ("ever added", stream.entries_added.map(count)),
            ("groups", Some(count(stream.group_count))),
            ("needed from", trim.map(|(id, group)| format!("{}, by the group {}", id.0, visible(group)))),
        ],
    )?;
    if stream.groups.is_empty() {
        return Ok(());
    }

    let row = |group: &GroupDetails| {
        vec![
            group.lag.map_or("unknown".into(), count),
            count(group.pending),
            group.longest_pending_seconds.map(span).unwrap_or_default(),
            group.most_deliveries.map(count).unwrap_or_default(),
            count(group.consumer_count),
            group.last_delivered_id.0.to_string(),
            visible(&group.name),
        ]
    };
    page.heading("Groups")?;
    let figures = ["lag", "pending", "longest wait", "most deliveries", "consumers"].map(Right);
    page.table(&[&figures[..], &[Left("last delivered"), Left("group")]].concat(), stream.groups.iter().map(row))?;

    let consumers = stream.groups.iter().flat_map(|group| group.consumers.iter().map(move |it| (group, it)));
    let rows = Vec::from_iter(consumers.map(|(group, consumer)| {
        let idle = consumer.idle_seconds.map(span).unwrap_or_default();
        vec![count(consumer.pending), idle, visible(&group.name), visible(&consumer.name)]
    }));
    if rows.is_empty() {
        return Ok(());
    }
    page.heading("Consumers, by pending entries")?;
    page.table(&[Right("pending"), Right("idle"), Left("group"), Left("consumer")], rows)
}
