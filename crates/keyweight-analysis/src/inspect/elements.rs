//! The elements of a string, list, set, sorted set, hash or array.

use keyweight_rdb::{DataType, Element, Fault, Key, Storage, Str};
use serde::Serialize;

use super::names::{NameRow, Patterns};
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
    pub patterns: Option<Patterns>,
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
        let elements = Self {
            context,
            data_type: key.data_type,
            seen: 0,
            sizes: Sizes::new(top),
            patterns,
            scores: None,
            is_reversed: key.data_type == DataType::SortedSet && key.storage == Storage::Elements,
            is_ranked: true,
            expiries: None,
            expiring: 0,
            expired: 0,
            ttls: Series::default(),
        };
        (elements, Walker::new(Depth::Head, if reads_values { Depth::Head } else { Depth::Length }))
    }

    pub fn add(&mut self, element: &Element<'_>, sides: &mut Sides) -> Result<(), Fault> {
        let bytes = self.sizes.add_sides(element);
        self.sizes.elements.add(bytes);
        if let Some(patterns) = &mut self.patterns {
            patterns.add(element, bytes, sides)?;
        }
        if let Some(score) = element.score()? {
            let (min, max) = self.scores.unwrap_or((score, score));
            self.is_ranked &= if self.is_reversed { score <= min } else { score >= max };
            self.scores = Some((min.min(score), max.max(score)));
        }
        if let Some(expiry) = element.expiry {
            self.add_expiry(expiry);
        }
        if self.sizes.largest.admits(bytes) {
            let large = self.describe(element, bytes, sides)?;
            self.sizes.largest.insert(bytes, large);
        }
        self.seen += 1;
        Ok(())
    }

    fn add_expiry(&mut self, expiry: i64) {
        let (earliest, latest) = self.expiries.unwrap_or((expiry, expiry));
        self.expiries = Some((earliest.min(expiry), latest.max(expiry)));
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
        let is_ordered = matches!(self.data_type, DataType::List | DataType::SortedSet);
        Ok(LargeElement {
            bytes,
            index: element.index.or(is_ordered.then_some(self.seen)),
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
        contents.patterns = self.patterns.map(Patterns::finish).unwrap_or_default();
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
