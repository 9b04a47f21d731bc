//! From one key's items to its footprint.

use keyweight_rdb::{Container, DataType, Element, Fault, Item, Key, Packed, Scratch, Storage, Str, StreamItem};

use super::array::Array;
use super::collection::{Collection, Kind, Members, Source};
use super::facts::FieldExpiries;
use super::footprint::{Cliff, Cost, Encoding, Estimate, Footprint};
use super::list::List;
use super::model::Model;
use super::object::{Head, length};
use super::stream::Stream;

/// Measures keys, one after another.
///
/// Call [`begin`](Self::begin), then a method for each item in the order of the dump, then [`finish`](Self::finish), all
/// with the same model. Items that have no method here do not count. A key that is left unfinished does no harm.
#[derive(Debug, Default)]
pub struct Meter {
    route: Route,
    head: Head,
    /// Whether the dump has the key's idle time or frequency, which shows a policy that rules out shared integers.
    use_tracked: bool,
    /// The best that the key's estimate can be. Only a module knows the size of the metadata that it attached.
    best_estimate: Estimate,
    source: Source,
    /// The answer, which for one string or one blob is known before the end.
    settled: Settled,
    collection: Collection,
    list: List,
    stream: Stream,
    array: Array,
    /// The bytes of a value whose layout is not known.
    opaque: Cost,
}

/// Laid out like a [`Footprint`], and for the same reason.
#[derive(Debug, Default)]
#[repr(C)]
struct Settled {
    reported: u64,
    encoding: Encoding,
    held: u64,
}

/// Which part of the meter takes the current key's items.
#[derive(Clone, Copy, Debug, Default)]
#[repr(u8)]
enum Route {
    #[default]
    String,
    /// A set, hash or sorted set in one blob, unless the load turns out to change it.
    Blob,
    Collection,
    List,
    Stream,
    Array,
    Opaque(Encoding),
}

impl Meter {
    /// Spares the work that only [`cliff`](Self::cliff) needs, which may then miss one.
    pub(crate) fn ignore_cliffs(&mut self) {
        self.collection.ignores_cliffs = true;
    }

    /// Starts a key.
    #[inline(always)]
    pub fn begin(&mut self, model: &Model, key: &Key<'_>) {
        self.head = Head::of(key);
        self.best_estimate = if key.has_metadata { Estimate::Rough } else { model.best_estimate };
        match (key.data_type, key.storage) {
            (DataType::String, _) => {
                self.route = Route::String;
                self.use_tracked = key.idle_seconds.is_some() | key.frequency.is_some();
            }
            (DataType::Set | DataType::Hash | DataType::SortedSet, Storage::Packed(container)) => {
                self.route = Route::Blob;
                self.source = source(model, key.data_type, Some(container), key.element_expiries);
            }
            _ => self.begin_other(model, key.data_type, key.storage, key.element_expiries, key.count),
        }
    }

    #[inline(never)]
    fn begin_other(&mut self, model: &Model, data_type: DataType, storage: Storage, has_expiries: bool, count: u64) {
        self.opaque = Cost::default();
        self.route = match (data_type, storage) {
            (DataType::List, _) => {
                self.list = List::new(model, storage);
                Route::List
            }
            (_, Storage::Templated { packed: true }) => Route::Opaque(Encoding::Listpack),
            (_, Storage::Templated { packed: false }) => Route::Opaque(Encoding::Hashtable),
            (DataType::Set | DataType::Hash | DataType::SortedSet | DataType::PathHash, _) => {
                let count = if data_type == DataType::PathHash { u64::MAX } else { count };
                self.collection.begin(model, source(model, data_type, None, has_expiries), count);
                Route::Collection
            }
            (DataType::Stream, _) => {
                self.stream.begin();
                Route::Stream
            }
            (DataType::Array, _) => {
                self.array = Array::default();
                Route::Array
            }
            _ => Route::Opaque(Encoding::Raw),
        };
    }

    /// Takes an element that the dump stores on its own, and not one from inside a blob.
    #[inline(always)]
    pub fn element(&mut self, model: &Model, element: &Element<'_>) {
        match self.route {
            Route::String => {
                let shares = model.shares_integers & !(model.keeps_encodings & self.use_tracked);
                self.settle(model.string_key(self.head, &element.value, shares));
            }
            Route::Collection => self.collection.element(model, element),
            _ => self.other_element(model, *element),
        }
    }

    #[inline(never)]
    fn other_element(&mut self, model: &Model, element: Element<'_>) {
        match self.route {
            Route::List => self.list.element(model, &element.value),
            Route::Array => self.array.element(model, &element),
            _ => {
                let is_number = matches!(element.value, Str::Int(_) | Str::Float(_));
                self.opaque += Cost::both(if is_number { 8 } else { length(&element.value) });
            }
        }
    }

    /// Whether the elements to come may be given to [`add_sum`](Self::add_sum) instead, in any order.
    pub(crate) fn takes_sums(&self) -> bool {
        matches!(self.route, Route::Collection) && self.collection.takes_sums()
    }

    pub(crate) fn add_sum(&mut self, sum: Members) {
        self.collection.add_sum(sum);
    }

    /// Takes a blob, of which `count` is the [`Packed::count`]. It is unpacked only if the load changes it.
    #[inline(always)]
    pub fn packed(
        &mut self,
        model: &Model,
        packed: &Packed<'_>,
        count: u64,
        scratch: &mut Scratch,
    ) -> Result<(), Fault> {
        let container = packed.container();
        let is_native = (container == model.line.blobs.container) | (container == Container::Intset);
        if matches!(self.route, Route::Blob)
            && is_native
            && !self.source.is_foreign
            && self.source.stays_packed(model, container, count)
        {
            let (value, encoding) = model.packed_value(container, length(&packed.blob()), self.source.has_expiries);
            self.settle((model.key(self.head) + value).labelled(encoding, model.best_estimate));
            return Ok(());
        }
        self.other_packed(model, *packed, count, scratch)
    }

    #[inline(never)]
    fn other_packed(
        &mut self,
        model: &Model,
        packed: Packed<'_>,
        count: u64,
        scratch: &mut Scratch,
    ) -> Result<(), Fault> {
        match self.route {
            Route::List => return self.list.packed(model, &packed, count, scratch),
            Route::Stream => self.stream.node(model, &packed),
            Route::Blob => {
                self.route = Route::Collection;
                self.collection.begin(model, self.source, count);
                return packed.unpack(scratch, |item| {
                    if let Item::Element(element) = item {
                        self.unpacked_element(model, &element);
                    }
                    Ok(())
                });
            }
            _ => self.opaque += model.blob(length(&packed.blob())),
        }
        Ok(())
    }

    /// Out of line, since it would be inlined for every layout of a blob.
    #[inline(never)]
    fn unpacked_element(&mut self, model: &Model, element: &Element<'_>) {
        self.collection.element(model, element);
    }

    /// Takes a piece of a stream's bookkeeping.
    pub fn stream(&mut self, model: &Model, item: &StreamItem<'_>, scratch: &mut Scratch) -> Result<(), Fault> {
        self.stream.item(model, item, scratch)
    }

    /// Ends the key.
    #[inline(always)]
    pub fn finish(&mut self, model: &Model) -> Footprint {
        let is_settled = matches!(self.route, Route::String | Route::Blob);
        let estimate = if is_settled { self.best_estimate } else { self.finish_other(model) };
        Cost { reported: self.settled.reported, held: self.settled.held }.labelled(self.settled.encoding, estimate)
    }

    #[inline(always)]
    fn settle(&mut self, footprint: Footprint) {
        let Footprint { size_in_bytes: reported, allocated_bytes: held, encoding, .. } = footprint;
        self.settled = Settled { reported, encoding, held };
    }

    #[inline(never)]
    fn finish_other(&mut self, model: &Model) -> Estimate {
        let key = model.key(self.head);
        let footprint = match self.route {
            Route::String | Route::Blob => return self.best_estimate,
            Route::Collection => self.collection.finish(model, key),
            Route::List => self.list.finish(model, key),
            Route::Stream => self.stream.finish(model, key),
            Route::Array => self.array.finish(model, key),
            Route::Opaque(encoding) => (key + self.opaque).labelled(encoding, Estimate::Rough),
        };
        self.settle(footprint);
        footprint.estimate.max(self.best_estimate)
    }

    /// What it would take to pack the key just finished, if that is a table within four times its limits.
    #[inline(always)]
    pub fn cliff(&self, model: &Model) -> Option<Cliff> {
        if matches!(self.route, Route::Collection) { self.collection.cliff(model, model.key(self.head)) } else { None }
    }
}

#[inline(always)]
fn source(model: &Model, data_type: DataType, container: Option<Container>, has_expiries: bool) -> Source {
    let modelled = data_type == DataType::Hash && model.line.field_expiries != FieldExpiries::Unsupported;
    Source {
        kind: Kind::of(data_type),
        container,
        has_expiries: has_expiries && modelled,
        is_foreign: (has_expiries && !modelled) || data_type == DataType::PathHash,
    }
}
