//! The change in each key family.

use std::cmp::Reverse;

use serde::Serialize;

use super::{Change, Status};
use crate::Weight;
use crate::family::{self, Aligned};
use crate::pattern::Pattern;
use crate::report::{PatternRow, Report};

/// One family before and after, or all those that a cut list leaves out.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct PatternChange {
    /// It covers the family on both sides. In the row for the rest it is `*`.
    pub pattern: Pattern,
    /// Which way it changed.
    pub status: Status,
    /// By how much.
    #[serde(flatten)]
    pub change: Change,
    /// Whether one side's list was cut above this family. That side counts as 0 here, and in the row for the rest.
    pub approximate: bool,
    /// Whether this is the row for the rest.
    pub is_rest: bool,
    /// The family's patterns in the old report.
    pub old_patterns: Vec<Pattern>,
    /// Its patterns in the new report.
    pub new_patterns: Vec<Pattern>,
}

/// A report's families.
struct List<'r> {
    named: Vec<&'r PatternRow>,
    rest: Weight,
    /// If the list was cut, no family that it leaves out has more allocated bytes than this.
    floor: Option<u64>,
}

impl<'r> List<'r> {
    fn of(report: &'r Report) -> Self {
        let (rest, named): (Vec<_>, Vec<_>) = report.patterns.iter().partition(|row| row.rest_of.is_some());
        let lightest = report.patterns.iter().map(|row| row.weight.allocated_bytes).min();
        Self { named, rest: weight(&rest), floor: lightest.filter(|_| !rest.is_empty()) }
    }

    fn rows(&self) -> impl Iterator<Item = (Pattern, u64, &'r PatternRow)> {
        self.named.iter().map(|&row| (row.pattern.clone(), row.weight.keys, row))
    }

    /// Moves to the rest those of `rows` that the other side, which has `others` for this family, may have cut.
    fn set_aside(&mut self, rows: &mut Vec<&PatternRow>, others: &[&PatternRow], other_floor: Option<u64>) {
        let lists = |rows: &[&PatternRow], row: &PatternRow| rows.iter().any(|own| own.pattern == row.pattern);
        if let Some(floor) = other_floor.filter(|_| others.iter().all(|other| lists(rows, other))) {
            let cut = rows.extract_if(.., |row| row.weight.allocated_bytes <= floor && !lists(others, row));
            self.rest += cut.map(|row| row.weight).sum();
        }
    }
}

fn weight(rows: &[&PatternRow]) -> Weight {
    rows.iter().map(|row| row.weight).sum()
}

/// A pattern that names nothing, such as the `<word>:<int>` that redaction makes of a small family, takes in families
/// that have nothing to do with it. Those that have one pattern on both sides are taken out again.
fn untangle(mut family: Aligned<&PatternRow>) -> Vec<Aligned<&PatternRow>> {
    let mut literals = family.pattern.as_str().split(['<', '>']).step_by(2);
    let mut families = Vec::new();
    if !literals.any(|text| text.contains(char::is_alphanumeric)) {
        for old in family.old.clone() {
            let place = family.new.iter().position(|new| new.pattern == old.pattern && new.pattern != family.pattern);
            if let Some(place) = place {
                family.old.retain(|row| !std::ptr::eq(*row, old));
                families.push(Aligned {
                    pattern: old.pattern.clone(),
                    old: vec![old],
                    new: vec![family.new.remove(place)],
                });
            }
        }
    }
    families.push(family);
    families
}

pub(super) fn compare(
    old: &Report,
    new: &Report,
    seconds: Option<i64>,
    notices: &mut Vec<String>,
) -> Vec<PatternChange> {
    let options = new.family_options();
    let (mut before, mut after) = (List::of(old), List::of(new));
    let mut changes = Vec::new();
    for Aligned { pattern, mut old, mut new } in
        family::align(before.rows(), after.rows(), &options).into_iter().flat_map(untangle)
    {
        before.set_aside(&mut old, &new, after.floor);
        after.set_aside(&mut new, &old, before.floor);
        let change = Change::new(weight(&old), weight(&new), seconds);
        let approximate = old.is_empty() && before.floor.is_some() || new.is_empty() && after.floor.is_some();
        let status = match (old.is_empty(), new.is_empty()) {
            (true, _) if !approximate => Status::New,
            (_, true) if !approximate => Status::Gone,
            _ => Status::of(change.allocated_bytes_delta),
        };
        if change.before() != change.after() {
            let [old_patterns, new_patterns] =
                [old, new].map(|rows| rows.iter().map(|row| row.pattern.clone()).collect());
            let is_rest = false;
            changes.push(PatternChange { pattern, status, change, approximate, is_rest, old_patterns, new_patterns });
        }
    }
    // The sort is stable, and the families come in order of pattern.
    changes.sort_by_key(|row| Reverse((row.change.allocated_bytes_delta.abs(), row.change.keys_delta.abs())));
    changes.extend(rest(before.rest, after.rest, seconds));
    if changes.iter().any(|row| row.approximate || row.is_rest) {
        notices.push("a saved report's list of families was cut, so those below the cut are compared as one".into());
    }
    changes
}

fn rest(old: Weight, new: Weight, seconds: Option<i64>) -> Option<PatternChange> {
    let change = Change::new(old, new, seconds);
    (old != new).then(|| PatternChange {
        pattern: Pattern::anything(),
        status: Status::of(change.allocated_bytes_delta),
        change,
        approximate: false,
        is_rest: true,
        old_patterns: Vec::new(),
        new_patterns: Vec::new(),
    })
}

pub(super) fn cut(rows: &mut Vec<PatternChange>, keep: usize, seconds: Option<i64>) {
    let others = rows.split_off(keep.min(rows.len()));
    let sum = |side: fn(&Change) -> Weight| others.iter().map(|row| side(&row.change)).sum();
    rows.extend(rest(sum(Change::before), sum(Change::after), seconds));
}
