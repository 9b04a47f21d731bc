//! Turns the events of a key into its [`KeyStats`].

use keyweight_rdb::{
    Batch, Cursor, DataType, Element, Event, Fault, Item, Key, Packed, Scratch, Stop, Storage, Str, StreamItem, Visitor,
};

use super::contents::StreamWatch;
use super::{Contents, Dump, KeyStats, Worker};
use crate::copies::Sample;
use crate::memory::{Meter, Model};

/// Scratch beyond this was for one outsized item, and is given back after the batch.
const USUAL_SCRATCH: usize = 1 << 20;

/// The key that is being weighed. It owns all it holds, so it can move on to the thread that has the next batch.
#[derive(Default)]
pub(super) struct Scale {
    pub skipped_keys: u64,
    /// Of all names, whether they pass the filter or not.
    pub sample: Option<Sample>,
    /// Whether the latest key to begin passed the filter.
    is_wanted: bool,
    /// Whether its value ends with its first blob.
    is_one_blob: bool,
    /// Filled in field by field and never moved: a copy of fresh fields stalls the processor.
    stats: KeyStats,
    /// The name, unless the [`Weigher`] borrows it from the batch.
    name: Vec<u8>,
    elements: u64,
    longest: u64,
    read_bytes: u64,
    stream: StreamWatch,
    meter: Meter,
    recorded_meter: Meter,
    scratch: Scratch,
}

impl Scale {
    pub fn new(samples_names: bool) -> Self {
        Self { sample: samples_names.then(Sample::default), ..Self::default() }
    }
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
    fn meters(&mut self, step: impl Fn(&mut Meter, &Model, &mut Scratch) -> Result<(), Fault>) -> Result<(), Stop> {
        let Scale { meter, recorded_meter, scratch, .. } = self.scale;
        step(meter, &self.dump.model, scratch)?;
        if let Some(model) = &self.dump.recorded_model {
            std::hint::cold_path();
            step(recorded_meter, model, scratch)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn finish_key(&mut self, serialized_bytes: u64) -> Result<(), Fault> {
        let Scale { stats, meter, recorded_meter, scratch, .. } = self.scale;
        stats.footprint = meter.finish(&self.dump.model);
        if let Some(model) = &self.dump.recorded_model {
            std::hint::cold_path();
            stats.recorded_footprint = Some(recorded_meter.finish(model));
        }
        let unwalked = if W::NEEDS_LONGEST { self.unwalked.as_ref() } else { None };
        if stats.footprint.size_in_bytes < self.dump.filter.min_size {
            self.scale.skipped_keys += 1;
            return Ok(());
        }
        stats.serialized_bytes = serialized_bytes;
        stats.elements = match stats.data_type {
            DataType::String => Some(self.scale.longest),
            DataType::Module(_) | DataType::Bitmap | DataType::Json => None,
            _ => Some(self.scale.elements),
        };
        stats.longest = None;
        if self.worker.needs_longest_of(stats) && stats.elements.is_some() {
            let in_blob = unwalked.map_or(Ok(0), |packed| packed.longest(scratch))?;
            stats.longest = Some(self.scale.longest.max(in_blob));
        }
        let name = self.name.unwrap_or(&self.scale.name);
        if self.worker.needs_contents_of(stats) {
            let backlog = matches!(stats.data_type, DataType::Stream).then_some(&self.scale.stream.backlog);
            let (read_bytes, cliff) = (self.scale.read_bytes, meter.cliff(&self.dump.model));
            self.worker.add_with_contents(name, stats, &Contents { read_bytes, cliff, backlog });
        } else {
            self.worker.add(name, stats);
        }
        Ok(())
    }
}

impl<'a, W: Worker> Visitor<'a> for Weigher<'_, 'a, W> {
    #[inline(always)]
    fn key(&mut self, key: Key<'a>) -> Result<(), Stop> {
        let scale = &mut *self.scale;
        self.name = match key.name {
            Str::Plain(name) => Some(name),
            other => {
                other.read(&mut scale.scratch)?.clone_into(&mut scale.name);
                None
            }
        };
        if let Some(sample) = &mut scale.sample {
            sample.add(key.database, self.name.unwrap_or(&scale.name));
        }
        scale.is_wanted =
            !self.is_filtered || self.dump.filter.accepts(self.name.unwrap_or(&scale.name), &key, self.dump.saved_at());
        if !scale.is_wanted {
            return Ok(());
        }
        let stats = &mut scale.stats;
        (stats.database, stats.data_type, stats.expiry) = (key.database, key.data_type, key.expiry);
        (stats.idle_seconds, stats.frequency) = (key.idle_seconds, key.frequency);
        (scale.elements, scale.longest, scale.read_bytes) = (0, 0, 0);
        if W::NEEDS_CONTENTS && matches!(key.data_type, DataType::Stream) {
            scale.stream.begin();
        }
        scale.is_one_blob = key.count == 1 && !matches!(key.data_type, DataType::Stream);
        self.unwalked = None;
        self.meters(
            #[inline(always)]
            |meter, model, _| {
                meter.begin(model, &key);
                Ok(())
            },
        )
    }

    #[inline(always)]
    fn element(&mut self, element: Element<'a>) -> Result<(), Stop> {
        if !self.scale.is_wanted {
            return Ok(());
        }
        self.scale.elements += 1;
        self.scale.longest = self.scale.longest.max(element.longest());
        if W::NEEDS_CONTENTS {
            let field = if let Some(field) = &element.field { field.len() } else { 0 };
            let score = 8 * u64::from(element.stored_score.is_some());
            let bytes = element.value.len().wrapping_add(field).wrapping_add(score);
            self.scale.read_bytes = self.scale.read_bytes.wrapping_add(bytes);
        }
        self.meters(
            #[inline(always)]
            |meter, model, _| {
                meter.element(model, &element);
                Ok(())
            },
        )
    }

    #[inline(always)]
    fn packed(&mut self, packed: Packed<'a>) -> Result<(), Stop> {
        if !self.scale.is_wanted {
            return Ok(());
        }
        let count = packed.count(&mut self.scale.scratch)?;
        if W::NEEDS_CONTENTS {
            self.scale.read_bytes = self.scale.read_bytes.wrapping_add(packed.blob().len());
            self.scale.stream.blob(&packed, self.scale.elements);
        }
        self.scale.elements = self.scale.elements.saturating_add(count);
        if W::NEEDS_LONGEST {
            if let Some(&longest) = self.walked.as_mut().and_then(Iterator::next) {
                self.scale.longest = self.scale.longest.max(longest);
            } else if self.scale.is_one_blob {
                self.unwalked = Some(packed);
            } else {
                self.scale.longest = self.scale.longest.max(packed.longest(&mut self.scale.scratch)?);
            }
        }
        self.meters(
            #[inline(always)]
            |meter, model, scratch| meter.packed(model, &packed, count, scratch),
        )
    }

    #[inline(always)]
    fn end_key(&mut self, stored_len: u64) -> Result<(), Stop> {
        if self.scale.is_wanted {
            self.finish_key(stored_len)?;
        } else {
            self.scale.skipped_keys += 1;
        }
        if self.walked.is_some() { Err(Stop::Enough) } else { Ok(()) }
    }

    fn visit(&mut self, event: Event<'a>) -> Result<(), Stop> {
        match event {
            Event::Item(Item::Stream(item)) if self.scale.is_wanted => {
                if let StreamItem::Info(info) = item {
                    self.scale.elements = info.len;
                }
                if W::NEEDS_CONTENTS {
                    self.scale.stream.item(&item, self.dump.saved_at(), &mut self.scale.scratch)?;
                }
                self.meters(|meter, model, scratch| meter.stream(model, &item, scratch))
            }
            Event::Item(Item::Template(template)) => {
                self.scale.longest = template.fields().iter().map(|field| field.len() as u64).max().unwrap_or(0);
                Ok(())
            }
            _ => Ok(()),
        }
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
    fn visit(&mut self, _: Event<'_>) -> Result<(), Stop> {
        Ok(())
    }

    #[inline(always)]
    fn element(&mut self, _: Element<'_>) -> Result<(), Stop> {
        Ok(())
    }

    fn packed(&mut self, packed: Packed<'_>) -> Result<(), Stop> {
        if self.walks_blobs {
            // A fault is left for the key's turn, where it is known whether the key passed the filter.
            match packed.longest(self.scratch) {
                Ok(longest) => self.longest.push(longest),
                Err(_) => self.walks_blobs = false,
            }
        }
        Ok(())
    }

    fn end_key(&mut self, _: u64) -> Result<(), Stop> {
        Err(Stop::Enough)
    }
}
