//! The elements of a string, list, set, sorted set, hash or array.

use keyweight_rdb::{DataType, Element, Fault, Key, Storage, Str};
use serde::Serialize;

use super::names::{NameCounter, NameRow, Patterns};
use super::spread::{Series, Spread, Top};
use super::walk::{Depth, HEAD_BYTES, Sides, Walker};
use super::{Context, seconds_between};
use crate::{name, time};

/// The sizes and names of a value's elements. Sizes are lengths as text, and not memory.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Contents {
    /// Whole elements: a member, a field with its value, or a stream's entry.
    pub element_bytes: Option<Spread>,
    /// Field names alone.
    pub field_bytes: Option<Spread>,
    /// The values of fields alone.
    pub value_bytes: Option<Spread>,
    /// The largest first.
    pub largest_elements: Vec<LargeElement>,
    /// The patterns of field or member names, by bytes.
    pub patterns: Vec<NameRow>,
    /// A sorted set's scores.
    pub scores: Option<Scores>,
    /// The expiries of fields or members, if any has one.
    pub field_ttls: Option<FieldTtls>,
}

/// One of the largest elements. What its type does not have, or what was not asked for, is `None`.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct LargeElement {
    /// Its length, with that of its field.
    pub bytes: u64,
    /// Its index in a list or an array, or its rank in a sorted set, from 0.
    pub index: Option<u64>,
    /// Its ID in a stream.
    pub id: Option<String>,
    /// Its field name.
    pub field: Option<String>,
    /// Its value, or the member.
    pub value: Option<String>,
    /// Its score, which is shown with values only.
    pub score: Option<String>,
    /// When it expires.
    pub expiry: Option<String>,
    /// Whether the field or the value is cut at [`HEAD_BYTES`].
    pub truncated: bool,
}

/// The range of scores, as text since JSON has no infinity.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Scores {
    /// The lowest.
    pub min: String,
    /// The highest.
    pub max: String,
}

/// The fields or members that expire by themselves.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct FieldTtls {
    /// How many there are.
    pub fields: u64,
    /// How many had expired when the dump was saved.
    pub expired: Option<u64>,
    /// The first expiry.
    pub earliest: String,
    /// The last expiry.
    pub latest: String,
    /// The seconds that the others had left.
    pub ttl_seconds: Option<Spread>,
}

/// The sizes of elements, and the largest of them.
pub(super) struct Sizes {
    pub elements: Series,
    pub fields: Series,
    pub values: Series,
    pub largest: Top<LargeElement>,
}

impl Sizes {
    pub fn new(top: usize) -> Self {
        let series = Series::default;
        Self { elements: series(), fields: series(), values: series(), largest: Top::new(top) }
    }

    /// Counts the two sides of a field, and returns the element's length.
    #[inline(always)]
    pub fn add_sides(&mut self, element: &Element<'_>) -> u64 {
        let value = element.value.len();
        let Some(field) = element.field.as_ref().map(Str::len) else { return value };
        self.fields.add(field);
        self.values.add(value);
        field + value
    }

    pub fn finish(self) -> Contents {
        Contents {
            element_bytes: self.elements.spread(),
            field_bytes: self.fields.spread(),
            value_bytes: self.values.spread(),
            largest_elements: self.largest.into_entries().collect(),
            ..Contents::default()
        }
    }
}

pub(super) struct Elements<'c> {
    context: Context<'c>,
    data_type: DataType,
    seen: u64,
    sizes: Sizes,
    counter: Option<NameCounter>,
    /// A helper has only the counter.
    patterns: Option<Patterns>,
    scores: Option<(f64, f64)>,
    /// A skip list is saved from its highest score down, though before Redis 4.0 in no order.
    is_reversed: bool,
    is_ranked: bool,
    expiries: Option<(i64, i64)>,
    expiring: u64,
    expired: u64,
    ttls: Series,
}

impl<'c> Elements<'c> {
    pub fn new(context: Context<'c>, key: &Key<'_>) -> (Self, Walker) {
        let (has_values, top) = (context.options.values, context.options.top);
        let is_redacted = context.naming.is_redacted();
        // Concealment relies on names being distinct. A list's elements repeat, so its patterns would show them.
        let (patterns, reads_values) = match key.data_type {
            DataType::Hash | DataType::PathHash => (Some(Patterns::new(is_redacted, top)), has_values),
            DataType::Set | DataType::SortedSet => (Some(Patterns::new(!has_values, top)), true),
            DataType::List | DataType::Array if has_values => (Some(Patterns::new(false, top)), true),
            _ => (None, has_values),
        };
        let is_reversed = key.data_type == DataType::SortedSet && key.storage == Storage::Elements;
        let empty = Self::empty(context, key.data_type, is_reversed, patterns.as_ref());
        (Self { patterns, ..empty }, Walker::new(Depth::Head, if reads_values { Depth::Head } else { Depth::Length }))
    }

    fn empty(context: Context<'c>, data_type: DataType, is_reversed: bool, patterns: Option<&Patterns>) -> Self {
        Self {
            context,
            data_type,
            seen: 0,
            sizes: Sizes::new(context.options.top),
            counter: patterns.map(Patterns::counter),
            patterns: None,
            scores: None,
            is_reversed,
            is_ranked: true,
            expiries: None,
            expiring: 0,
            expired: 0,
            ttls: Series::default(),
        }
    }

    /// One for later parts of the same value, on another thread.
    pub fn helper(&self) -> Self {
        Self::empty(self.context, self.data_type, self.is_reversed, self.patterns.as_ref())
    }

    /// Takes what depends on order from a helper that has had the next part.
    pub fn absorb(&mut self, helper: &mut Self) {
        self.catch_up();
        if let Some((patterns, counter)) = self.patterns.as_mut().zip(helper.counter.as_mut()) {
            patterns.absorb(counter);
        }
        if let Some((min, max)) = helper.scores.take() {
            self.is_ranked &= helper.is_ranked;
            self.add_scores(min, max);
        }
        let before = if self.is_ordered() { self.seen } else { 0 };
        let placed = |large: LargeElement| LargeElement { index: large.index.map(|index| before + index), ..large };
        self.sizes.largest.absorb(&mut helper.sizes.largest, placed);
        self.seen += std::mem::take(&mut helper.seen);
    }

    /// Takes all the rest from a helper.
    pub fn retire(&mut self, helper: Self) {
        self.catch_up();
        if let Some((patterns, counter)) = self.patterns.as_mut().zip(helper.counter) {
            patterns.retire(counter);
        }
        self.sizes.elements.merge(&helper.sizes.elements);
        self.sizes.fields.merge(&helper.sizes.fields);
        self.sizes.values.merge(&helper.sizes.values);
        if let Some((earliest, latest)) = helper.expiries {
            self.widen_expiries(earliest, latest);
        }
        (self.expiring, self.expired) = (self.expiring + helper.expiring, self.expired + helper.expired);
        self.ttls.merge(&helper.ttls);
    }

    #[inline(never)]
    fn catch_up(&mut self) {
        if let Some((patterns, counter)) = self.patterns.as_mut().zip(self.counter.as_mut()) {
            patterns.absorb(counter);
        }
    }

    fn is_ordered(&self) -> bool {
        matches!(self.data_type, DataType::List | DataType::SortedSet)
    }

    #[inline(always)]
    pub fn add(&mut self, element: &Element<'_>, sides: &mut Sides) -> Result<(), Fault> {
        const NAMES_IN_BATCH: u64 = 512;

        let bytes = self.sizes.add_sides(element);
        self.sizes.elements.add(bytes);
        if let Some(counter) = &mut self.counter {
            counter.add(element, bytes, sides)?;
        }
        if let Some(score) = element.score()? {
            self.add_scores(score, score);
        }
        if let Some(expiry) = element.expiry {
            self.add_expiry(expiry);
        }
        if self.sizes.largest.admits(bytes) {
            let large = self.describe(element, bytes, sides)?;
            self.sizes.largest.insert(bytes, large);
        }
        self.seen += 1;
        if self.seen.is_multiple_of(NAMES_IN_BATCH) {
            self.catch_up();
        }
        Ok(())
    }

    /// Takes the range of the scores that come next.
    #[inline(always)]
    fn add_scores(&mut self, low: f64, high: f64) {
        let first = if self.is_reversed { high } else { low };
        let (min, max) = self.scores.unwrap_or((first, first));
        self.is_ranked &= if self.is_reversed { high <= min } else { low >= max };
        self.scores = Some((min.min(low), max.max(high)));
    }

    fn widen_expiries(&mut self, from: i64, to: i64) {
        let (earliest, latest) = self.expiries.unwrap_or((from, to));
        self.expiries = Some((earliest.min(from), latest.max(to)));
    }

    fn add_expiry(&mut self, expiry: i64) {
        self.widen_expiries(expiry, expiry);
        self.expiring += 1;
        match self.context.saved_at {
            Some(now) if expiry <= now => self.expired += 1,
            Some(now) => self.ttls.add(seconds_between(now, expiry)),
            None => {}
        }
    }

    #[cold]
    fn describe(&self, element: &Element<'_>, bytes: u64, sides: &mut Sides) -> Result<LargeElement, Fault> {
        let Context { naming, options, .. } = self.context;
        let value = options.values.then_some(element.value);
        Ok(LargeElement {
            bytes,
            index: element.index.or(self.is_ordered().then_some(self.seen)),
            id: None,
            field: element.field.map(|field| sides.field.head(field).map(|head| naming.other(head))).transpose()?,
            value: value.map(|value| sides.value.head(value).map(name::escape)).transpose()?,
            score: element.score()?.filter(|_| options.values).map(score_text),
            expiry: element.expiry.map(time::rfc3339),
            truncated: element.field.iter().chain(&value).any(|text| text.len() > HEAD_BYTES as u64),
        })
    }

    pub fn finish(self) -> Contents {
        let mut contents = self.sizes.finish();
        for element in &mut contents.largest_elements {
            let rank = |index| if self.is_reversed { self.seen - 1 - index } else { index };
            element.index = element.index.filter(|_| self.is_ranked).map(rank);
        }
        if let Some((mut patterns, counter)) = self.patterns.zip(self.counter) {
            patterns.retire(counter);
            contents.patterns = patterns.finish();
        }
        contents.scores = self.scores.map(|(min, max)| Scores { min: score_text(min), max: score_text(max) });
        contents.field_ttls = self.expiries.map(|(earliest, latest)| FieldTtls {
            fields: self.expiring,
            expired: self.context.saved_at.map(|_| self.expired),
            earliest: time::rfc3339(earliest),
            latest: time::rfc3339(latest),
            ttl_seconds: self.ttls.spread(),
        });
        contents
    }
}

/// The shortest text that reads back as the score.
fn score_text(score: f64) -> String {
    let text = format!("{score:?}");
    text.strip_suffix(".0").unwrap_or(&text).into()
}
