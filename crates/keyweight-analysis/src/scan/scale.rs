//! Turns the events of a key into its [`KeyStats`].

use keyweight_rdb::{
    Batch, Cursor, DataType, Element, Event, Fault, Item, Key, Packed, Scratch, Stop, Storage, Str, StreamItem, Visitor,
};

use super::contents::StreamWatch;
use super::{Contents, Dump, KeyStats, Worker};
use crate::copies::Sample;
use crate::memory::{Members, Meter, Model};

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
    /// Whether it was still unfinished when its batch ended.
    is_open: bool,
    /// Whether its count of elements is a length in bytes.
    is_string: bool,
    /// Whether its elements can be counted at all.
    is_counted: bool,
    fault_in_blobs: Option<Fault>,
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

    /// Whether the open key's elements may be given to [`add_sum`](Self::add_sum), if only its size and length matter.
    pub fn takes_sums(&self, dump: &Dump) -> bool {
        self.meter.takes_sums() && dump.recorded_model.is_none()
    }

    pub fn add_sum(&mut self, sum: Members) {
        self.elements += sum.count;
        self.meter.add_sum(sum);
    }

    /// The database and name of a wanted key that has begun and not ended.
    pub fn open_key(&self) -> Option<(u32, &[u8])> {
        (self.is_open && self.is_wanted).then_some((self.stats.database, &self.name))
    }
}

/// A scale at work on one batch.
///
/// It is not generic over the worker: the whole grammar is inlined around it, which is slow to compile once for each.
pub(super) struct Weigher<'w, 'a> {
    worker: &'w mut dyn Taker,
    key: OpenKey<'w, 'a>,
    is_filtered: bool,
    needs_longest: bool,
    needs_contents: bool,
    /// In a key that began in an earlier batch, what [`Head`] found in each blob.
    walked: Option<std::slice::Iter<'w, u64>>,
}

struct OpenKey<'w, 'a> {
    dump: &'w Dump,
    /// Held here while the batch lasts. Behind a pointer, every store to it would make the compiler load it again.
    scale: Scale,
    home: &'w mut Scale,
    name: Option<&'a [u8]>,
    /// Its blobs in this batch. They are inflated only if the worker turns out to want the key's longest element.
    unwalked: Vec<Packed<'a>>,
}

/// A [`Worker`] of any type.
trait Taker {
    fn wants(&mut self, name: &[u8]) -> bool;

    fn take(&mut self, key: &mut OpenKey<'_, '_>) -> Result<(), Fault>;
}

impl<W: Worker> Taker for W {
    fn wants(&mut self, name: &[u8]) -> bool {
        !W::CHOOSES_NAMES || self.chooses(name)
    }

    fn take(&mut self, key: &mut OpenKey<'_, '_>) -> Result<(), Fault> {
        if W::NEEDS_LONGEST && self.needs_longest_of(&key.scale.stats) && key.scale.stats.elements.is_some() {
            key.scale.fault_in_blobs.map_or(Ok(()), Err)?;
            key.walk_blobs()?;
            key.scale.stats.longest = Some(key.scale.longest);
        }
        let Scale { stats, meter, stream, read_bytes, name, .. } = &key.scale;
        let name = key.name.unwrap_or(name);
        if self.needs_contents_of(stats) {
            let backlog = matches!(stats.data_type, DataType::Stream).then_some(&stream.backlog);
            let contents = Contents { read_bytes: *read_bytes, cliff: meter.cliff(&key.dump.model), backlog };
            self.add_with_contents(name, stats, &contents);
        } else {
            self.add(name, stats);
        }
        Ok(())
    }
}

impl Drop for OpenKey<'_, '_> {
    fn drop(&mut self) {
        std::mem::swap(self.home, &mut self.scale);
    }
}

impl OpenKey<'_, '_> {
    #[inline(always)]
    fn walk_blobs(&mut self) -> Result<(), Fault> {
        for blob in &self.unwalked {
            self.scale.longest = self.scale.longest.max(blob.longest(&mut self.scale.scratch)?);
        }
        Ok(())
    }
}

impl<'w, 'a> Weigher<'w, 'a> {
    pub fn new<W: Worker>(dump: &'w Dump, scale: &'w mut Scale, worker: &'w mut W) -> Self {
        if !W::NEEDS_CONTENTS {
            scale.meter.ignore_cliffs();
        }
        Self {
            worker,
            key: OpenKey { dump, scale: std::mem::take(scale), home: scale, name: None, unwalked: Vec::new() },
            is_filtered: W::CHOOSES_NAMES || !dump.filter.is_empty(),
            needs_longest: W::NEEDS_LONGEST,
            needs_contents: W::NEEDS_CONTENTS,
            walked: None,
        }
    }

    /// Weighs the keys that begin in a batch. The last may stay open on the scale.
    pub fn weigh_keys(mut self, mut cursor: Cursor<'a>) -> Result<(), keyweight_rdb::Error> {
        cursor.visit(&mut self)?;
        self.key.scale.is_open = cursor.is_inside_key();
        if let Some(name) = self.key.name.filter(|_| self.key.scale.is_open) {
            name.clone_into(&mut self.key.scale.name);
        }
        // Its blobs are gone with the batch. A fault in them counts only if it would have, had the key been in one batch.
        self.key.scale.fault_in_blobs = self.key.scale.fault_in_blobs.or(self.key.walk_blobs().err());
        self.key.scale.scratch.release_above(USUAL_SCRATCH);
        if self.key.scale.name.capacity() > USUAL_SCRATCH && !self.key.scale.is_open {
            self.key.scale.name = Vec::new();
        }
        Ok(())
    }

    /// Goes on with the key that is open on the scale, up to its end.
    pub fn continue_key(mut self, batch: &'a Batch, walked: &'w [u64]) -> Result<(), keyweight_rdb::Error> {
        self.walked = Some(walked.iter());
        self.weigh_keys(batch.cursor())
    }

    /// Runs the model, and in a what-if the recorded model too.
    #[inline(always)]
    fn meters(&mut self, step: impl Fn(&mut Meter, &Model, &mut Scratch) -> Result<(), Fault>) -> Result<(), Stop> {
        let OpenKey { dump, scale: Scale { meter, recorded_meter, scratch, .. }, .. } = &mut self.key;
        step(meter, &dump.model, scratch)?;
        if let Some(model) = &dump.recorded_model {
            std::hint::cold_path();
            step(recorded_meter, model, scratch)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn finish_key(&mut self, serialized_bytes: u64) -> Result<(), Fault> {
        let OpenKey { dump, scale, .. } = &mut self.key;
        let stats = &mut scale.stats;
        stats.footprint = scale.meter.finish(&dump.model);
        if let Some(model) = &dump.recorded_model {
            std::hint::cold_path();
            stats.recorded_footprint = Some(scale.recorded_meter.finish(model));
        }
        if stats.footprint.size_in_bytes < dump.filter.min_size {
            scale.skipped_keys += 1;
            return Ok(());
        }
        stats.serialized_bytes = serialized_bytes;
        stats.elements = scale.is_counted.then_some(scale.elements);
        stats.longest = None;
        self.worker.take(&mut self.key)
    }
}

impl<'a> Visitor<'a> for Weigher<'_, 'a> {
    #[inline(always)]
    fn key(&mut self, key: Key<'a>) -> Result<(), Stop> {
        let OpenKey { dump, scale, name, .. } = &mut self.key;
        *name = match key.name {
            Str::Plain(name) => Some(name),
            other => {
                other.read(&mut scale.scratch)?.clone_into(&mut scale.name);
                None
            }
        };
        if let Some(sample) = &mut scale.sample {
            sample.add(key.database, name.unwrap_or(&scale.name));
        }
        scale.is_wanted = !self.is_filtered || {
            let name = name.unwrap_or(&scale.name);
            dump.filter.accepts(name, &key, dump.saved_at()) && self.worker.wants(name)
        };
        if !scale.is_wanted {
            return Ok(());
        }
        let stats = &mut scale.stats;
        (stats.database, stats.data_type, stats.expiry) = (key.database, key.data_type, key.expiry);
        (stats.idle_seconds, stats.frequency) = (key.idle_seconds, key.frequency);
        (scale.elements, scale.longest, scale.read_bytes, scale.fault_in_blobs) = (0, 0, 0, None);
        scale.is_string = matches!(key.data_type, DataType::String);
        scale.is_counted = !matches!(key.data_type, DataType::Module(_) | DataType::Bitmap | DataType::Json);
        if matches!(key.data_type, DataType::Stream) {
            scale.stream.begin();
        }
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
        let scale = &mut self.key.scale;
        if !scale.is_wanted {
            return Ok(());
        }
        let (value, field) = (element.value.len(), if let Some(field) = &element.field { field.len() } else { 0 });
        scale.elements += if scale.is_string { value } else { 1 };
        scale.longest = scale.longest.max(value.max(field));
        let score = 8 * u64::from(element.stored_score.is_some());
        scale.read_bytes = scale.read_bytes.wrapping_add(value + field + score);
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
        let scale = &mut self.key.scale;
        if !scale.is_wanted {
            return Ok(());
        }
        let count = packed.count(&mut scale.scratch)?;
        scale.read_bytes = scale.read_bytes.wrapping_add(packed.blob().len());
        scale.stream.blob(&packed, scale.elements);
        scale.elements = scale.elements.saturating_add(count);
        if self.needs_longest {
            match self.walked.as_mut().and_then(Iterator::next) {
                Some(&longest) => scale.longest = scale.longest.max(longest),
                None => self.key.unwalked.push(packed),
            }
        }
        self.meters(
            #[inline(always)]
            |meter, model, scratch| meter.packed(model, &packed, count, scratch),
        )
    }

    #[inline(always)]
    fn end_key(&mut self, stored_len: u64) -> Result<(), Stop> {
        if self.key.scale.is_wanted {
            self.finish_key(stored_len)?;
        } else {
            self.key.scale.skipped_keys += 1;
        }
        self.key.unwalked.clear();
        if self.walked.is_some() { Err(Stop::Enough) } else { Ok(()) }
    }

    fn visit(&mut self, event: Event<'a>) -> Result<(), Stop> {
        let OpenKey { dump, scale, .. } = &mut self.key;
        match event {
            Event::Item(Item::Stream(item)) if scale.is_wanted => {
                if let StreamItem::Info(info) = item {
                    scale.elements = info.len;
                }
                if self.needs_contents {
                    scale.stream.item(&item, dump.saved_at(), &mut scale.scratch)?;
                }
                self.meters(|meter, model, scratch| meter.stream(model, &item, scratch))
            }
            Event::Item(Item::Template(template)) => {
                scale.longest = template.fields().iter().map(|field| field.len() as u64).max().unwrap_or(0);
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
