//! Turns the events of a key into its [`KeyStats`].

use keyweight_rdb::{
    Batch, Cursor, DataType, Element, Event, Fault, Item, Key, Packed, Scratch, Stop, Storage, Str, StreamItem, Visitor,
};

use super::{Dump, KeyStats, Worker};
use crate::memory::{Meter, Model};

/// Scratch beyond this was for one outsized item, and is given back after the batch.
const USUAL_SCRATCH: usize = 1 << 20;

/// The key that is being weighed. It owns all it holds, so it can move on to the thread that has the next batch.
#[derive(Default)]
pub(super) struct Scale {
    pub skipped_keys: u64,
    /// The latest key to begin. `None` if the filter left it out.
    open: Option<OpenKey>,
    /// The name, unless the [`Weigher`] borrows it from the batch.
    name: Vec<u8>,
    elements: u64,
    longest: u64,
    meter: Meter,
    recorded_meter: Meter,
    scratch: Scratch,
}

#[derive(Clone, Copy)]
struct OpenKey {
    database: u32,
    data_type: DataType,
    /// Whether the value ends with its first blob.
    is_one_blob: bool,
    expiry: Option<i64>,
    idle_seconds: Option<u64>,
    frequency: Option<u8>,
}

/// A scale at work on one batch.
pub(super) struct Weigher<'w, 'a, W> {
    dump: &'w Dump,
    is_filtered: bool,
    scale: &'w mut Scale,
    worker: &'w mut W,
    name: Option<&'a [u8]>,
    /// A key's only blob. It is inflated only if the worker turns out to want the key's longest element.
    unwalked: Option<Packed<'a>>,
    /// In a key that began in an earlier batch, what [`Head`] found in each blob.
    walked: Option<std::slice::Iter<'w, u64>>,
}

impl<'w, 'a, W: Worker> Weigher<'w, 'a, W> {
    pub fn new(dump: &'w Dump, scale: &'w mut Scale, worker: &'w mut W) -> Self {
        Self { dump, is_filtered: !dump.filter.is_empty(), scale, worker, name: None, unwalked: None, walked: None }
    }

    /// Weighs the keys that begin in a batch. The last may stay open on the scale.
    pub fn weigh_keys(mut self, mut cursor: Cursor<'a>) -> Result<(), keyweight_rdb::Error> {
        cursor.visit(&mut self)?;
        if let Some(name) = self.name {
            name.clone_into(&mut self.scale.name);
        }
        self.scale.scratch.release_above(USUAL_SCRATCH);
        Ok(())
    }

    /// Goes on with the key that is open on the scale, up to its end.
    pub fn continue_key(self, batch: &'a Batch, walked: &'w [u64]) -> Result<(), keyweight_rdb::Error> {
        Self { walked: Some(walked.iter()), ..self }.weigh_keys(batch.cursor())
    }

    /// Runs the model, and in a what-if the recorded model too.
    #[inline(always)]
    fn meters<T>(&mut self, step: impl Fn(&mut Meter, &Model, &mut Scratch) -> T) -> (T, Option<T>) {
        #[cold]
        #[inline(never)]
        fn seldom<T>(step: impl FnOnce() -> T) -> T {
            step()
        }
        let Scale { meter, recorded_meter, scratch, .. } = self.scale;
        let first = step(meter, &self.dump.model, scratch);
        (first, self.dump.recorded_model.as_ref().map(|model| seldom(|| step(recorded_meter, model, scratch))))
    }

    #[inline(always)]
    fn begin(&mut self, key: Key<'a>) -> Result<(), Fault> {
        self.name = match key.name {
            Str::Plain(name) => Some(name),
            other => {
                other.read(&mut self.scale.scratch)?.clone_into(&mut self.scale.name);
                None
            }
        };
        if self.is_filtered
            && !self.dump.filter.accepts(self.name.unwrap_or(&self.scale.name), &{ key }, self.dump.saved_at())
        {
            self.scale.open = None;
            return Ok(());
        }
        let Key { database, data_type, expiry, idle_seconds, frequency, .. } = key;
        let is_one_blob = key.count == 1 && data_type != DataType::Stream;
        self.scale.open = Some(OpenKey { database, data_type, is_one_blob, expiry, idle_seconds, frequency });
        (self.scale.elements, self.scale.longest) = (0, 0);
        self.meters(
            #[inline(always)]
            move |meter, model, _| meter.begin(model, &key),
        );
        Ok(())
    }

    #[inline(always)]
    fn element(&mut self, element: Element<'a>) {
        self.scale.elements += 1;
        let longer = element.value.len().max(element.field.map_or(0, |field| field.len()));
        self.scale.longest = self.scale.longest.max(longer);
        self.meters(
            #[inline(always)]
            move |meter, model, _| meter.element(model, &element),
        );
    }

    #[inline(always)]
    fn packed(&mut self, packed: Packed<'a>, is_one_blob: bool) -> Result<(), Fault> {
        let count = packed.count(&mut self.scale.scratch)?;
        self.scale.elements = self.scale.elements.saturating_add(count);
        if W::NEEDS_LONGEST {
            if let Some(&longest) = self.walked.as_mut().and_then(Iterator::next) {
                self.scale.longest = self.scale.longest.max(longest);
            } else if is_one_blob {
                self.unwalked = Some(packed);
            } else {
                self.scale.longest = self.scale.longest.max(packed.longest(&mut self.scale.scratch)?);
            }
        }
        let (first, second) = self.meters(
            #[inline(always)]
            move |meter, model, scratch| meter.packed(model, &packed, count, scratch),
        );
        first.and(second.unwrap_or(Ok(())))
    }

    #[inline(never)]
    fn rare_item(&mut self, item: Item<'a>) -> Result<(), Fault> {
        match item {
            Item::Stream(item) => {
                if let StreamItem::Info(info) = item {
                    self.scale.elements = info.len;
                }
                let (first, second) = self.meters(|meter, model, scratch| meter.stream(model, &item, scratch));
                first.and(second.unwrap_or(Ok(())))?;
            }
            Item::Template(template) => {
                self.scale.longest = template.fields().iter().map(|field| field.len() as u64).max().unwrap_or(0);
            }
            _ => {}
        }
        Ok(())
    }

    #[inline(always)]
    fn end(&mut self, key: OpenKey, serialized_bytes: u64) -> Result<(), Fault> {
        let (footprint, recorded_footprint) = self.meters(
            #[inline(always)]
            |meter, model, _| meter.finish(model),
        );
        let unwalked = if W::NEEDS_LONGEST { self.unwalked.take() } else { None };
        if footprint.size_in_bytes < self.dump.filter.min_size {
            self.scale.skipped_keys += 1;
            return Ok(());
        }
        let OpenKey { database, data_type, expiry, idle_seconds, frequency, .. } = key;
        let mut stats = KeyStats {
            database,
            data_type,
            footprint,
            recorded_footprint,
            elements: match data_type {
                DataType::String => Some(self.scale.longest),
                DataType::Module(_) | DataType::Bitmap | DataType::Json => None,
                _ => Some(self.scale.elements),
            },
            longest: None,
            serialized_bytes,
            expiry,
            idle_seconds,
            frequency,
        };
        if self.worker.needs_longest_of(&stats) && stats.elements.is_some() {
            let in_blob = unwalked.map_or(Ok(0), |packed| packed.longest(&mut self.scale.scratch))?;
            stats.longest = Some(self.scale.longest.max(in_blob));
        }
        self.worker.add(self.name.unwrap_or(&self.scale.name), &stats);
        Ok(())
    }
}

impl<'a, W: Worker> Visitor<'a> for Weigher<'_, 'a, W> {
    #[inline(always)]
    fn visit(&mut self, event: Event<'a>) -> Result<(), Stop> {
        match (event, self.scale.open) {
            (Event::Key(key), _) => self.begin(key)?,
            (Event::Item(Item::Element(element)), Some(_)) => self.element(element),
            (Event::Item(Item::Packed(packed)), Some(key)) => self.packed(packed, key.is_one_blob)?,
            (Event::Item(item), Some(_)) => self.rare_item(item)?,
            (Event::EndKey { stored_len }, key) => {
                match key {
                    Some(key) => self.end(key, stored_len)?,
                    None => self.scale.skipped_keys += 1,
                }
                if self.walked.is_some() {
                    return Err(Stop::Enough);
                }
            }
            _ => {}
        }
        Ok(())
    }
}

/// Passes over the start of a batch that continues a key, and does that key's heavy work ahead of its turn.
pub(super) struct Head<'h> {
    walks_blobs: bool,
    scratch: &'h mut Scratch,
    longest: &'h mut Vec<u64>,
}

impl<'h> Head<'h> {
    pub fn new(needs_longest: bool, storage: Storage, scale: &'h mut Scale, longest: &'h mut Vec<u64>) -> Self {
        Self {
            walks_blobs: needs_longest && matches!(storage, Storage::Nodes(_)),
            scratch: &mut scale.scratch,
            longest,
        }
    }

    pub fn has_work(&self) -> bool {
        self.walks_blobs
    }
}

impl Visitor<'_> for Head<'_> {
    #[inline(always)]
    fn visit(&mut self, event: Event<'_>) -> Result<(), Stop> {
        match event {
            // A fault is left for the key's turn, where it is known whether the key passed the filter.
            Event::Item(Item::Packed(packed)) if self.walks_blobs => match packed.longest(self.scratch) {
                Ok(longest) => self.longest.push(longest),
                Err(_) => self.walks_blobs = false,
            },
            Event::EndKey { .. } => return Err(Stop::Enough),
            _ => {}
        }
        Ok(())
    }
}
