//! Streams that are not trimmed, or whose readers do not keep up.

use super::{Finding, Kind, Severity};
use crate::Weight;
use crate::report::{PatternRow, Sign, SignRow};
use crate::units::{bytes, count, counted, span};

/// Unread or pending entries.
const SEVERE_BACKLOG: u64 = 100_000;

/// Each sign with its name in the evidence and its remedy, the most telling first.
const SYMPTOMS: [(Sign, &str, &str); 6] = [
    (Sign::Lag, "lag", "add consumers, or XGROUP DESTROY a group that is gone"),
    (Sign::Pending, "pending", "XACK what is done"),
    (Sign::IdleConsumer, "consumer_idle_seconds", "take over stalled entries with XAUTOCLAIM"),
    (Sign::StalePending, "oldest_pending_seconds", "take over stalled entries with XAUTOCLAIM"),
    (
        Sign::Untrimmed,
        "untrimmed_entries",
        "cap it with XADD MAXLEN ~ or XTRIM MINID; `keyweight plan` finds a safe point",
    ),
    (Sign::AbsentConsumer, "consumer_absent_seconds", "remove consumers that are gone with XGROUP DELCONSUMER"),
];

pub(super) fn backlog(family: &PatternRow, _: Weight) -> Option<Finding> {
    let streams = family.sign(Sign::Backlog)?;
    let found: Vec<_> =
        SYMPTOMS.iter().filter_map(|&(sign, name, cure)| Some((family.sign(sign)?, name, cure))).collect();
    let (worst, ..) = *found.first()?;
    let is_severe =
        found.iter().any(|(row, ..)| matches!(row.sign, Sign::Lag | Sign::Pending) && row.highest >= SEVERE_BACKLOG);

    let size = bytes(streams.weight.allocated_bytes);
    let subject = match streams.weight.keys {
        1 => format!("In a stream of {size}"),
        keys => format!("In {} of {size} in all, at worst", counted(keys, "stream")),
    };
    let summary = format!("{subject}: {}.", Vec::from_iter(found.iter().map(|(row, ..)| clause(row))).join("; "));
    let mut cures: Vec<_> = found.iter().map(|&(.., cure)| cure).collect();
    cures.dedup();
    let mut remedy = cures.join("; ") + ".";
    remedy[..1].make_ascii_uppercase();

    let severity = Severity::of(worst.sign != Sign::AbsentConsumer, is_severe);
    let mut finding = Finding::of_sign(Kind::StreamBacklog, severity, worst, summary, &remedy);
    finding.weight = streams.weight;
    finding.names.extend(worst.group.clone().map(|group| ("group".into(), group)));
    finding.names.extend(found.iter().find_map(|(row, ..)| Some(("consumer".into(), row.consumer.clone()?))));
    Some(finding.with(found.iter().map(|&(row, name, _)| (name, row.highest))))
}

fn clause(row: &SignRow) -> String {
    let called = |what: &str, name: &Option<String>| {
        name.as_ref().map_or(format!("a {what}"), |name| format!("{what} \"{name}\""))
    };
    let (group, consumer) = (called("group", &row.group), called("consumer", &row.consumer));
    let (entries, time) = (count(row.highest), span(row.highest));
    match row.sign {
        Sign::Lag => format!("{group} has {entries} entries yet to read"),
        Sign::Pending => format!("{group} has {entries} entries pending"),
        Sign::IdleConsumer => format!("{consumer} of {group} holds entries and has been silent for {time}"),
        Sign::StalePending => format!("an entry of {group} has been pending for {time}"),
        Sign::AbsentConsumer => format!("{consumer} of {group} has been silent for {time}"),
        _ => format!("{entries} entries have piled up with no sign of a trim"),
    }
}
