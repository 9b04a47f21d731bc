//! All of a stream that follows its nodes.

use nom::Parser as _;
use nom::combinator::cond;

use super::leaf::{Parsed, count, failure, fixed, length, millis, string};
use super::{Run, Stage, Step};
use crate::{Consumer, Event, Fault, Group, Item, StreamId, StreamInfo, StreamItem, Visitor};

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct StreamState {
    /// 1 to 5. Each adds to the one before.
    version: u8,
    has_nodes: bool,
    next: Part,
    /// Groups or producers still to come.
    owners_left: u64,
    consumers_left: u64,
    ids_left: u64,
    unclaimed: Unclaimed,
}

/// A group's pending IDs, less those that its consumers own or that were released. The group and its consumers each
/// list them, so damage to one list shows without holding the other.
#[derive(Clone, Copy, Debug, Default)]
struct Unclaimed {
    count: i64,
    sum: u64,
}

impl Unclaimed {
    fn add(&mut self, id: StreamId, times: i64) {
        let word = id.ms.rotate_left(32) ^ id.sequence;
        self.count = self.count.wrapping_add(times);
        self.sum = self.sum.wrapping_add(word.wrapping_mul(times.cast_unsigned()));
    }

    /// Servers load a group with IDs that have no owner or two, so lists of unequal length prove nothing.
    fn has_stranger(self) -> bool {
        self.count == 0 && self.sum != 0
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Part {
    #[default]
    Info,
    Groups,
    Pending,
    Consumers,
    Owned,
    Released,
    Producers,
    Produced,
    End,
}

impl StreamState {
    pub fn new(version: u8, has_nodes: bool) -> Self {
        Self { version, has_nodes, ..Self::default() }
    }

    /// Parses one item, or one count between items. Changes nothing unless it succeeds.
    fn step<'a>(&mut self, input: &'a [u8]) -> Parsed<'a, Option<StreamItem<'a>>> {
        let version = self.version;
        let (rest, item) = match self.next {
            Part::Info => {
                let (rest, (len, last_id, more, groups)) =
                    (length, id, cond(version >= 2, (id, id, length)), count).parse(input)?;
                if len > 0 && !self.has_nodes {
                    return Err(failure(&Fault::Invalid("stream length")));
                }
                (self.next, self.owners_left) = (Part::Groups, groups);
                let (first_id, max_deleted_id, entries_added) =
                    (more.map(|m| m.0), more.map(|m| m.1), more.map(|m| m.2));
                let info = StreamInfo { version, len, last_id, first_id, max_deleted_id, entries_added, groups };
                (rest, StreamItem::Info(info))
            }
            Part::Groups if self.owners_left > 0 => {
                let (rest, (name, last_delivered_id, entries_read, pending)) =
                    (string, id, cond(version >= 2, length), count).parse(input)?;
                (self.next, self.owners_left, self.ids_left) = (Part::Pending, self.owners_left - 1, pending);
                self.unclaimed = Unclaimed::default();
                let entries_read = entries_read.filter(|&read| read != u64::MAX);
                (rest, StreamItem::Group(Group { name, last_delivered_id, entries_read, pending }))
            }
            Part::Pending if self.ids_left > 0 => {
                let (rest, (id, delivered_at, deliveries)) = (raw_id, millis, length).parse(input)?;
                self.ids_left -= 1;
                self.unclaimed.add(id, 1);
                (rest, StreamItem::Pending { id, delivered_at, deliveries })
            }
            Part::Pending => {
                let (rest, consumers) = count(input)?;
                (self.next, self.consumers_left) = (Part::Consumers, consumers);
                return Ok((rest, None));
            }
            Part::Consumers if self.consumers_left > 0 => {
                let (rest, (name, seen_at, active_at, pending)) =
                    (string, millis, cond(version >= 3, millis), count).parse(input)?;
                (self.next, self.consumers_left, self.ids_left) = (Part::Owned, self.consumers_left - 1, pending);
                let active_at = active_at.filter(|&time| time != -1);
                (rest, StreamItem::Consumer(Consumer { name, seen_at, active_at, pending }))
            }
            Part::Consumers => {
                let (rest, released) = cond(version >= 5, count).parse(input)?;
                (self.next, self.ids_left) = (Part::Released, released.unwrap_or(0));
                return Ok((rest, None));
            }
            Part::Owned | Part::Released if self.ids_left > 0 => {
                let (rest, id) = raw_id(input)?;
                self.ids_left -= 1;
                self.unclaimed.add(id, -1);
                (rest, if self.next == Part::Owned { StreamItem::Owned(id) } else { StreamItem::Released(id) })
            }
            Part::Groups if version >= 4 => {
                let (rest, (window_seconds, max_ids, producers)) = (length, length, count).parse(input)?;
                (self.next, self.owners_left) = (Part::Producers, producers);
                (rest, StreamItem::Idempotency { window_seconds, max_ids })
            }
            Part::Producers if self.owners_left > 0 => {
                let (rest, (name, ids)) = (string, count).parse(input)?;
                (self.next, self.owners_left, self.ids_left) = (Part::Produced, self.owners_left - 1, ids);
                (rest, StreamItem::Producer(name))
            }
            Part::Produced if self.ids_left > 0 => {
                let (rest, (message, id)) = (string, id).parse(input)?;
                self.ids_left -= 1;
                (rest, StreamItem::Produced { message, id })
            }
            Part::Producers => {
                let (rest, (added, duplicates)) = (length, length).parse(input)?;
                self.next = Part::End;
                (rest, StreamItem::IdempotencyTotals { added, duplicates })
            }
            Part::Owned => return self.go_to(Part::Consumers, input),
            Part::Released if self.unclaimed.has_stranger() => {
                return Err(failure(&Fault::Invalid("pending entry of a stream's consumer")));
            }
            Part::Released => return self.go_to(Part::Groups, input),
            Part::Produced => return self.go_to(Part::Producers, input),
            Part::Groups | Part::End => return self.go_to(Part::End, input),
        };
        Ok((rest, Some(item)))
    }

    fn go_to<'a>(&mut self, part: Part, input: &'a [u8]) -> Parsed<'a, Option<StreamItem<'a>>> {
        self.next = part;
        Ok((input, None))
    }
}

fn id(input: &[u8]) -> Parsed<'_, StreamId> {
    (length, length).map(|(ms, sequence)| StreamId { ms, sequence }).parse(input)
}

fn raw_id(input: &[u8]) -> Parsed<'_, StreamId> {
    fixed::<16, _>(input, StreamId::from)
}

impl<'a, V: Visitor<'a>> Run<'_, 'a, V> {
    pub(super) fn stream(&mut self) -> Step {
        while self.parser.stream.next != Part::End {
            match self.parser.stream.step(self.rest)? {
                (rest, Some(item)) => self.emit(rest, Event::Item(Item::Stream(item)))?,
                (rest, None) => self.rest = rest,
            }
        }
        self.parser.stage = Stage::EndKey;
        Ok(())
    }
}
