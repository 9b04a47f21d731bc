//! Blobs that hold many elements.

mod entries;
mod stream_node;

use self::entries::{Entries, Intset, Listpack, Ziplist, Zipmap};
use crate::{Element, Fault, Item, Scratch, Str, StreamId};

/// The format of a blob.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Container {
    /// Redis 7.0 on, Valkey, and every stream.
    Listpack,
    /// Redis 2.4 to 6.2.
    Ziplist,
    /// Sets of integers.
    Intset,
    /// Hashes before Redis 2.6.
    Zipmap,
}

/// How a blob's entries group into elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Layout {
    Values,
    Pairs,
    /// Member, score.
    Scored,
    /// Member, expiry or 0.
    ExpiringValues,
    /// Field, value, expiry or 0.
    ExpiringPairs,
    /// A template's ID, then values.
    Templated,
    /// A stream's entries, counted from this ID.
    Entries(StreamId),
}

/// A blob of elements that has not been decoded, nor even inflated.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Packed<'a> {
    pub(crate) container: Container,
    pub(crate) layout: Layout,
    pub(crate) blob: Str<'a>,
}

const UNEVEN: Fault = Fault::Invalid("number of packed entries");

impl<'a> Packed<'a> {
    /// The blob's format.
    pub fn container(&self) -> Container {
        self.container
    }

    /// The blob as it is stored. Its [`len`](Str::len) is its size in the memory of the server that wrote it.
    pub fn blob(&self) -> Str<'a> {
        self.blob
    }

    /// The ID under which a stream files this node.
    pub fn stream_id(&self) -> Option<StreamId> {
        match self.layout {
            Layout::Entries(id) => Some(id),
            _ => None,
        }
    }

    /// How many elements there are, or live entries in a stream's node. Usually only a few bytes are inflated.
    #[inline(always)]
    pub fn count(&self, scratch: &mut Scratch) -> Result<u64, Fault> {
        let (blob, len) = (self.blob, self.blob.len());
        let entries = match (self.container, self.layout) {
            (_, Layout::Entries(_)) => return first_number(blob, scratch),
            (Container::Listpack, _) => Listpack::stated_count(blob.read_prefix(Listpack::HEADER, scratch)?, len)?,
            (Container::Ziplist, _) => Ziplist::stated_count(blob.read_prefix(Ziplist::HEADER, scratch)?, len)?,
            (Container::Intset, _) => Intset::stated_count(blob.read_prefix(Intset::HEADER, scratch)?, len)?,
            (Container::Zipmap, _) => None,
        };
        let Some(entries) = entries else { return { *self }.count_by_walking(scratch) };
        match self.layout {
            Layout::Values => Ok(entries),
            Layout::Pairs | Layout::Scored | Layout::ExpiringValues if entries % 2 == 0 => Ok(entries / 2),
            Layout::ExpiringPairs if entries % 3 == 0 => Ok(entries / 3),
            Layout::Templated if entries > 0 => Ok(entries - 1),
            _ => Err(UNEVEN),
        }
    }

    #[cold]
    fn count_by_walking(&self, scratch: &mut Scratch) -> Result<u64, Fault> {
        let mut count = 0;
        self.unpack(scratch, |_| {
            count += 1;
            Ok::<(), Fault>(())
        })?;
        Ok(count)
    }

    /// The length of the longest field, value or member as text. Scores and deleted stream entries do not count.
    pub fn longest(&self, scratch: &mut Scratch) -> Result<u64, Fault> {
        if self.container == Container::Intset {
            return Ok(Intset::open(self.blob.read(scratch)?)?.longest());
        }
        let mut longest = 0;
        self.unpack(
            scratch,
            #[inline(always)]
            |item| {
                if let Item::Element(element) = item {
                    longest = longest.max(element.longest());
                }
                Ok::<(), Fault>(())
            },
        )?;
        Ok(longest)
    }

    /// Gives `take` each [`Item::Element`], and ahead of a stream entry's fields a
    /// [`StreamItem::Entry`](crate::StreamItem::Entry). No string in them is compressed.
    #[inline(always)]
    pub fn unpack<E: From<Fault>>(
        &self,
        scratch: &mut Scratch,
        take: impl FnMut(Item<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        let blob = self.blob.read(scratch)?;
        match (self.container, self.layout) {
            (_, Layout::Entries(base)) => stream_node::unpack(Listpack::open(blob)?, base, take),
            // The common layouts are named so that the compiler makes a tight loop for each.
            (Container::Listpack, Layout::Values) => group(Listpack::open(blob)?, Layout::Values, take),
            (Container::Listpack, Layout::Pairs) => group(Listpack::open(blob)?, Layout::Pairs, take),
            (Container::Listpack, Layout::Scored) => group(Listpack::open(blob)?, Layout::Scored, take),
            (Container::Listpack, layout) => group(Listpack::open(blob)?, layout, take),
            (Container::Ziplist, layout) => group(Ziplist::open(blob)?, layout, take),
            (Container::Intset, _) => group(Intset::open(blob)?, Layout::Values, take),
            (Container::Zipmap, _) => group(Zipmap::open(blob)?, Layout::Pairs, take),
        }
    }

    pub(crate) fn template_id(blob: Str<'_>) -> Result<u64, Fault> {
        first_number(blob, &mut Scratch::default())
    }
}

/// The first entry of a listpack that starts with a count or an ID.
fn first_number(blob: Str<'_>, scratch: &mut Scratch) -> Result<u64, Fault> {
    const LONGEST_INTEGER_ENTRY: usize = 10;
    let start = blob.read_prefix(Listpack::HEADER + LONGEST_INTEGER_ENTRY, scratch)?;
    Listpack::stated_count(start, blob.len())?;
    Listpack::peek(start).unsigned()
}

#[inline(always)]
fn group<'b, E: From<Fault>>(
    mut entries: impl Entries<'b>,
    layout: Layout,
    mut take: impl FnMut(Item<'_>) -> Result<(), E>,
) -> Result<(), E> {
    let expiry = |time: i64| (time != 0).then_some(time);
    if layout == Layout::Templated {
        entries.unsigned()?;
    }
    while let Some(first) = entries.next()? {
        let mut element = Element::new(first);
        match layout {
            Layout::Values | Layout::Templated | Layout::Entries(_) => {}
            Layout::Pairs => (element.field, element.value) = (Some(first), entries.required()?),
            Layout::Scored => element.stored_score = Some(entries.required()?),
            Layout::ExpiringValues => element.expiry = expiry(entries.integer()?),
            Layout::ExpiringPairs => {
                (element.field, element.value) = (Some(first), entries.required()?);
                element.expiry = expiry(entries.integer()?);
            }
        }
        take(Item::Element(element))?;
    }
    Ok(())
}
