//! A stream's entries, groups and consumers.

use foldhash::HashMap;
use keyweight_rdb::{Consumer, Element, Fault, Group, Scratch, StreamId, StreamInfo, StreamItem};
use serde::{Serialize, Serializer};

use super::elements::{Contents, LargeElement, Sizes};
use super::ids::IdLog;
use super::names::{self, Share};
use super::spread::Top;
use super::walk::{Depth, HEAD_BYTES, Sides, Walker};
use super::{Context, seconds_between};
use crate::family::Tally;
use crate::name;

/// Bounds memory. Further groups are counted, and hold back the trim point, but are not listed.
const MOST_GROUPS: usize = 1000;
const MOST_FIELD_NAMES: usize = 1000;

/// What a stream has besides fields and values. Ages count back from the save, and read IDs as times.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct StreamDetails {
    /// The oldest entry.
    pub first_id: Option<Id>,
    /// The newest entry.
    pub last_id: Option<Id>,
    /// The highest ID ever added.
    pub last_generated_id: Id,
    /// Entries ever added (Redis 7.0 on).
    pub entries_added: Option<u64>,
    /// The time between the oldest and the newest entry.
    pub span_seconds: Option<u64>,
    /// The age of the oldest entry.
    pub oldest_age_seconds: Option<u64>,
    /// The age of the newest entry.
    pub newest_age_seconds: Option<u64>,
    /// Every group has read and acknowledged all entries below this ID. `None` without groups.
    pub safe_trim_id: Option<Id>,
    /// The group that keeps that ID from being higher.
    pub slowest_group: Option<String>,
    /// How many groups there are.
    pub group_count: u64,
    /// The first 1,000 of them.
    pub groups: Vec<GroupDetails>,
}

/// An entry's ID, which is stored as `milliseconds-sequence`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Id(pub StreamId);

impl Serialize for Id {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&self.0)
    }
}

/// A consumer group.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct GroupDetails {
    /// Its name.
    pub name: String,
    /// The highest ID that it has delivered.
    pub last_delivered_id: Id,
    /// How many entries it has yet to deliver. `None` only far back in a very long stream with deleted entries.
    pub lag: Option<u64>,
    /// How many it has delivered and nobody has acknowledged.
    pub pending: u64,
    /// The lowest of those.
    pub oldest_pending_id: Option<Id>,
    /// The longest time since one of those was delivered.
    pub longest_pending_seconds: Option<u64>,
    /// The most deliveries of one of those.
    pub most_deliveries: Option<u64>,
    /// How many consumers it has.
    pub consumer_count: u64,
    /// Those with the most pending entries.
    pub consumers: Vec<ConsumerDetails>,
}

/// A member of a group.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ConsumerDetails {
    /// Its name.
    pub name: String,
    /// How many pending entries it holds.
    pub pending: u64,
    /// The time since it last tried to read.
    pub idle_seconds: Option<u64>,
}

pub(super) struct Stream<'c> {
    context: Context<'c>,
    details: StreamDetails,
    info: Option<StreamInfo>,
    ids: IdLog,
    sizes: Sizes,
    /// The length of the current entry so far, and with values its fields as `name=value`.
    entry: Option<(u64, Vec<u8>)>,
    field_names: HashMap<Box<[u8]>, Share>,
    other_fields: Share,
    group: Option<(GroupDetails, Top<ConsumerDetails>)>,
    scratch: Scratch,
}

impl<'c> Stream<'c> {
    pub fn new(context: Context<'c>) -> (Self, Walker) {
        let stream = Self {
            context,
            details: StreamDetails::default(),
            info: None,
            ids: IdLog::default(),
            sizes: Sizes::new(context.options.top),
            entry: None,
            field_names: HashMap::default(),
            other_fields: Share::default(),
            group: None,
            scratch: Scratch::default(),
        };
        (stream, Walker::new(Depth::Head, Depth::Head))
    }

    #[inline]
    pub fn add(&mut self, element: &Element<'_>, sides: &mut Sides) -> Result<(), Fault> {
        let (Some(field), Some((entry_bytes, text))) = (element.field, &mut self.entry) else { return Ok(()) };
        let (bytes, name) = (self.sizes.add_sides(element), sides.field.head(field)?);
        *entry_bytes += bytes;
        if let Some(share) = self.field_names.get_mut(name) {
            share.add(name, &bytes);
        } else if self.field_names.len() < MOST_FIELD_NAMES && field.len() <= HEAD_BYTES as u64 {
            self.field_names.entry(name.into()).or_default().add(name, &bytes);
        } else {
            self.other_fields.add(name, &bytes);
        }
        if self.context.options.values && text.len() <= HEAD_BYTES {
            let separator: &[u8] = if text.is_empty() { b"" } else { b" " };
            [separator, name, b"=", sides.value.head(element.value)?].iter().for_each(|part| text.extend(*part));
        }
        Ok(())
    }

    #[inline]
    pub fn item(&mut self, item: &StreamItem<'_>) -> Result<(), Fault> {
        match *item {
            StreamItem::Entry { id, .. } => {
                let text = self.close_entry();
                self.entry = Some((0, text));
                self.ids.push(id);
                self.details.first_id.get_or_insert(Id(id));
                self.details.last_id = Some(Id(id));
            }
            StreamItem::Info(info) => self.info = Some(info),
            StreamItem::Group(group) => self.open_group(&group)?,
            StreamItem::Pending { id, delivered_at, deliveries } => {
                // An entry that XNACK gave back has no time of delivery.
                let waited = self.context.age_of(delivered_at).filter(|_| delivered_at > 0);
                if let Some((group, _)) = &mut self.group {
                    group.oldest_pending_id = Some(group.oldest_pending_id.map_or(Id(id), |known| known.min(Id(id))));
                    group.longest_pending_seconds = group.longest_pending_seconds.max(waited);
                    group.most_deliveries = group.most_deliveries.max(Some(deliveries));
                }
            }
            StreamItem::Consumer(consumer) => self.add_consumer(&consumer)?,
            _ => {}
        }
        Ok(())
    }

    /// Returns the entry's buffer, emptied.
    #[inline]
    fn close_entry(&mut self) -> Vec<u8> {
        let Some((bytes, mut text)) = self.entry.take() else { return Vec::new() };
        self.sizes.elements.add(bytes);
        if self.sizes.largest.admits(bytes) {
            let large = LargeElement {
                bytes,
                id: self.details.last_id.map(|id| id.0.to_string()),
                value: self.context.options.values.then(|| name::escape(&text[..text.len().min(HEAD_BYTES)])),
                truncated: text.len() > HEAD_BYTES,
                ..LargeElement::default()
            };
            self.sizes.largest.insert(bytes, large);
        }
        text.clear();
        text
    }

    fn open_group(&mut self, group: &Group<'_>) -> Result<(), Fault> {
        self.close_group();
        let details = GroupDetails {
            name: self.context.naming.other(group.name.read(&mut self.scratch)?),
            last_delivered_id: Id(group.last_delivered_id),
            lag: self.ids.count_above(group.last_delivered_id).or_else(|| self.lag_from_counters(group)),
            pending: group.pending,
            ..GroupDetails::default()
        };
        self.group = Some((details, Top::new(self.context.options.top)));
        Ok(())
    }

    /// The counters hold only while no entry ahead of the group has been deleted.
    fn lag_from_counters(&self, group: &Group<'_>) -> Option<u64> {
        let info = self.info?;
        if Some(Id(group.last_delivered_id)) < self.details.first_id {
            return Some(info.len);
        }
        let unread = info.entries_added?.checked_sub(group.entries_read?)?;
        (info.max_deleted_id? <= group.last_delivered_id).then_some(unread)
    }

    fn add_consumer(&mut self, consumer: &Consumer<'_>) -> Result<(), Fault> {
        let Some((group, consumers)) = &mut self.group else { return Ok(()) };
        group.consumer_count += 1;
        if consumers.admits(consumer.pending) {
            let name = self.context.naming.other(consumer.name.read(&mut self.scratch)?);
            let idle_seconds = self.context.age_of(consumer.seen_at);
            consumers.insert(consumer.pending, ConsumerDetails { name, pending: consumer.pending, idle_seconds });
        }
        Ok(())
    }

    fn close_group(&mut self) {
        let (Some((mut group, consumers)), Some(info)) = (self.group.take(), self.info) else { return };
        // A group can be set ahead of the stream, but entries that are added after the save must stay.
        let read_up_to = u128::from(group.last_delivered_id.0.min(info.last_id));
        let first_unread = Id(read_up_to.saturating_add(1).to_be_bytes().into());
        let first_needed = group.oldest_pending_id.map_or(first_unread, |pending| pending.min(first_unread));
        if self.details.safe_trim_id.is_none_or(|known| first_needed < known) {
            (self.details.safe_trim_id, self.details.slowest_group) = (Some(first_needed), Some(group.name.clone()));
        }
        self.details.group_count += 1;
        if self.details.groups.len() < MOST_GROUPS {
            group.consumers = consumers.into_entries().collect();
            self.details.groups.push(group);
        }
    }

    pub fn finish(mut self) -> (Contents, StreamDetails) {
        self.close_entry();
        self.close_group();
        let Self { context, mut details, info, .. } = self;
        let time = |id: Option<Id>| id.map(|id| i64::try_from(id.0.ms).unwrap_or(i64::MAX));
        let (first, last) = (time(details.first_id), time(details.last_id));
        details.span_seconds = first.zip(last).map(|(first, last)| seconds_between(first, last));
        details.oldest_age_seconds = first.and_then(|time| context.age_of(time));
        details.newest_age_seconds = last.and_then(|time| context.age_of(time));
        details.last_generated_id = Id(info.map(|info| info.last_id).unwrap_or_default());
        details.entries_added = info.and_then(|info| info.entries_added);

        let fields = self.field_names.into_iter().map(|(name, share)| (context.naming.other(&name), share));
        let patterns = names::rows(fields.collect(), self.other_fields, context.options.top);
        (Contents { patterns, ..self.sizes.finish() }, details)
    }
}
