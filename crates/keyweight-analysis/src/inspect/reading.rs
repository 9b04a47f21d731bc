//! The wanted key, from its first event to its [`Inspection`].

use std::sync::atomic::{AtomicBool, Ordering};

use keyweight_rdb::{Batch, DataType, Element, Fault, Item, Key, Str};

use super::elements::Elements;
use super::stream::Stream;
use super::walk::Walker;
use super::{Contents, Context, Inspection, KeyFacts};
use crate::big::Thresholds;
use crate::scan::{Dump, Follower, KeyStats};
use crate::{Error, slot, time};

pub(super) struct Reading<'c> {
    context: Context<'c>,
    wants_near: &'c AtomicBool,
    body: Option<(Body<'c>, Walker)>,
    /// `Some` for a string.
    compressed_bytes: Option<u64>,
}

enum Body<'c> {
    Elements(Box<Elements<'c>>),
    Stream(Box<Stream<'c>>),
}

impl Follower for Reading<'_> {
    fn begin(&mut self, key: &Key<'_>) {
        self.wants_near.store(false, Ordering::Relaxed);
        self.compressed_bytes = (key.data_type == DataType::String).then_some(0);
        self.body = match key.data_type {
            DataType::Module(_) | DataType::Bitmap => None,
            DataType::Stream => {
                let (stream, walker) = Stream::new(self.context);
                Some((Body::Stream(Box::new(stream)), walker))
            }
            _ => {
                let (elements, walker) = Elements::new(self.context, key);
                Some((Body::Elements(Box::new(elements)), walker))
            }
        };
    }

    #[inline(never)]
    fn item(&mut self, item: Item<'_>) -> Result<(), Fault> {
        if let Some(compressed_bytes) = &mut self.compressed_bytes {
            *compressed_bytes += compressed_len(&item);
        }
        let Some((body, walker)) = &mut self.body else { return Ok(()) };
        walker.walk(item, &mut |item, sides| match (&mut *body, item) {
            (Body::Elements(elements), Item::Element(element)) => elements.add(element, sides),
            (Body::Stream(stream), Item::Element(element)) => stream.add(element, sides),
            (Body::Stream(stream), Item::Stream(item)) => stream.item(item),
            _ => Ok(()),
        })
    }

    #[inline(always)]
    fn element(&mut self, element: &Element<'_>) -> Result<(), Fault> {
        if let (Some((Body::Elements(elements), walker)), None) = (&mut self.body, self.compressed_bytes)
            && let Some(sides) = walker.sides_if_plain(element)
        {
            return elements.add(element, sides);
        }
        self.item(Item::Element(*element))
    }

    fn helper(&self) -> Option<Self> {
        let Some((Body::Elements(elements), walker)) = &self.body else { return None };
        let walker = walker.twin()?;
        Some(Self { body: Some((Body::Elements(Box::new(elements.helper())), walker)), ..*self })
    }

    fn absorb(&mut self, helper: &mut Self, _: &Batch) -> Result<(), Error> {
        if let (Some((Body::Elements(own), _)), Some((Body::Elements(theirs), _))) = (&mut self.body, &mut helper.body)
        {
            own.absorb(theirs);
        }
        Ok(())
    }

    fn retire(&mut self, helper: Self) {
        if let (Some((Body::Elements(own), _)), Some((Body::Elements(theirs), _))) = (&mut self.body, helper.body) {
            own.retire(*theirs);
        }
    }
}

fn compressed_len(item: &Item<'_>) -> u64 {
    match item {
        Item::Chunk(chunk) if chunk.compressed => chunk.bytes.len() as u64,
        Item::Element(Element { value: Str::Lzf { stored, .. }, .. }) => stored.len() as u64,
        _ => 0,
    }
}

impl<'c> Reading<'c> {
    pub fn new(context: Context<'c>, wants_near: &'c AtomicBool) -> Self {
        Self { context, wants_near, body: None, compressed_bytes: None }
    }

    pub fn finish(self, name: &[u8], stats: &KeyStats, dump: &Dump) -> Inspection {
        let (contents, stream) = match self.body {
            Some((Body::Elements(elements), _)) => (elements.finish(), None),
            Some((Body::Stream(stream), _)) => {
                let (contents, details) = stream.finish();
                (contents, Some(details))
            }
            None => (Contents::default(), None),
        };
        let longest = match (contents.field_bytes, contents.value_bytes) {
            (Some(fields), Some(values)) => fields.max.max(values.max),
            _ => contents.element_bytes.map_or(0, |elements| elements.max),
        };
        let Context { naming, saved_at, .. } = self.context;
        let left = |(expiry, now): (i64, i64)| expiry.saturating_sub(now).saturating_add(999).div_euclid(1000);
        let key = KeyFacts {
            database: stats.database,
            data_type: stats.data_type,
            key: naming.key(name),
            size_in_bytes: stats.footprint.size_in_bytes,
            encoding: stats.footprint.encoding,
            num_elements: stats.elements,
            len_largest_element: stats.elements.map(|_| longest),
            expiry: stats.expiry.map(time::rfc3339),
            ttl_seconds: stats.expiry.zip(saved_at).map(left),
            allocated_bytes: stats.footprint.allocated_bytes,
            serialized_bytes: stats.serialized_bytes,
            estimate: stats.footprint.estimate,
            severity: Thresholds::default().judge(stats),
            idle_seconds: stats.idle_seconds,
            frequency: stats.frequency,
            slot: slot::slot_of(name),
            hash_tag: slot::hash_tag(name).map(|tag| naming.other(tag)),
            source: dump.name.clone(),
            saved_at: saved_at.map(time::rfc3339),
            model: dump.model.assumptions(),
        };
        let compressed_bytes = self.compressed_bytes.filter(|&bytes| bytes > 0);
        Inspection { key, contents, compressed_bytes, stream, notices: Vec::new() }
    }
}
