//! Sets, hashes and sorted sets: which encoding a load gives them, and what it costs.

use keyweight_rdb::{Container, DataType, Element, Str};

use super::allocator::{FRACTION, LARGEST};
use super::facts::{Design, Entries, FieldExpiries, SecondReserve, Table};
use super::field_expiry::ExpiryIndex;
use super::footprint::{Cliff, Cost, Encoding, Estimate, Footprint, Limit};
use super::model::Model;
use super::object::{DICT_ENTRY, length};
use super::packing::Packing;
use super::settings::Limits;
use super::table::Step::{Insert, Reserve};
use super::table::{COLLIDING_ENTRY, Shape, Step};

/// A table has a [`Cliff`] while it is within this many times its limits.
const NEAR: u64 = 4;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Kind {
    Set,
    #[default]
    Hash,
    SortedSet,
}

/// What the dump says about a collection ahead of its elements.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Source {
    pub kind: Kind,
    /// The blob that holds it, if it is not stored element by element.
    pub container: Option<Container>,
    pub has_expiries: bool,
    /// Whether the server keeps it in a way that is not modelled, so that it is sized as an ordinary one.
    pub is_foreign: bool,
}

impl Kind {
    #[inline(always)]
    pub fn of(data_type: DataType) -> Self {
        match data_type {
            DataType::Set => Self::Set,
            DataType::SortedSet => Self::SortedSet,
            _ => Self::Hash,
        }
    }

    #[inline(always)]
    fn limits(self, model: &Model) -> Limits {
        match self {
            Self::Set => model.settings.set,
            Self::Hash => model.settings.hash,
            Self::SortedSet => model.settings.sorted_set,
        }
    }

    fn table(self, model: &Model) -> Table {
        match self {
            Self::Set => model.line.tables.set,
            Self::Hash => model.line.tables.hash,
            Self::SortedSet => model.line.tables.sorted_set,
        }
    }

    /// The names of the limits on entries and on their length.
    fn settings(self, model: &Model) -> [&'static str; 2] {
        match (self, model.line.blobs.container) {
            (Self::Set, _) => ["set-max-listpack-entries", "set-max-listpack-value"],
            (Self::Hash, Container::Ziplist) => ["hash-max-ziplist-entries", "hash-max-ziplist-value"],
            (Self::Hash, _) => ["hash-max-listpack-entries", "hash-max-listpack-value"],
            (Self::SortedSet, Container::Ziplist) => ["zset-max-ziplist-entries", "zset-max-ziplist-value"],
            (Self::SortedSet, _) => ["zset-max-listpack-entries", "zset-max-listpack-value"],
        }
    }
}

impl Source {
    /// Whether a blob of `count` elements stays a blob. The loader does not look at their lengths. It drops an empty one.
    #[inline(always)]
    pub fn stays_packed(&self, model: &Model, container: Container, count: u64) -> bool {
        let limit = || match container {
            Container::Intset => model.settings.intset_entries,
            _ => self.kind.limits(model).entries,
        };
        let limit = if model.keeps_encodings { u64::MAX } else { limit() };
        count.wrapping_sub(1) < limit && (container == Container::Intset || self.has_blob_form(model))
    }

    /// Whether the server has a ziplist or listpack for this kind of collection.
    #[inline(always)]
    fn has_blob_form(&self, model: &Model) -> bool {
        (model.line.blobs.sets_and_lists || self.kind != Kind::Set)
            && !(self.has_expiries && model.line.field_expiries == FieldExpiries::VolatileSet)
    }
}

/// Some of a table's elements. Their order does not matter.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Members {
    pub count: u64,
    strings: Cost,
    /// A skip list's nodes, in [`FRACTION`]s of a byte.
    nodes: u64,
}

impl Members {
    /// Takes one, and leaves out any expiry that it has.
    #[inline(always)]
    pub fn add(&mut self, model: &Model, element: &Element<'_>) {
        let len = length(&element.value);
        self.count += 1;
        if let Some(field) = &element.field {
            self.strings += model.pair(length(field), len);
        } else if element.stored_score.is_some() {
            self.nodes = self.nodes.saturating_add(model.sorted_member(len));
        } else {
            self.strings += model.string(len);
        }
    }
}

/// The elements of one collection, as a table's and, while it is small, as a blob's.
#[derive(Debug, Default)]
pub(super) struct Collection {
    source: Source,
    members: Members,
    expiries: ExpiryIndex,
    /// Whether `packing` has seen every element. It is given up on once an element is longer than `longest_packed`.
    is_packing: bool,
    longest_packed: u64,
    packing: Packing,
    /// Whether nobody will ask for a [`cliff`](Self::cliff).
    pub ignores_cliffs: bool,
}

impl Collection {
    pub fn begin(&mut self, model: &Model, source: Source, count: u64) {
        let limits = source.kind.limits(model);
        let entries = limits.entries.max(if source.kind == Kind::Set { model.settings.intset_entries } else { 0 });
        (self.source, self.members) = (source, Members::default());
        // A hash past the assumed limit may have been packed under a higher one, which changes its table.
        let reach = if self.ignores_cliffs && !(source.kind == Kind::Hash && model.keeps_encodings) { 1 } else { NEAR };
        self.is_packing = source.container.is_some() || count <= entries.saturating_mul(reach);
        self.longest_packed = match source.container {
            Some(_) => u64::MAX,
            // No integer is longer, and an intset has no limit on length.
            None => limits.value.saturating_mul(NEAR).max(20),
        };
        self.packing = Packing::new(model);
        self.expiries.clear();
    }

    #[inline(always)]
    pub fn element(&mut self, model: &Model, element: &Element<'_>) {
        match (element.expiry, &element.field) {
            (Some(expiry), Some(field)) if self.source.has_expiries => {
                self.expiries.add(model, expiry);
                self.members.count += 1;
                self.members.strings += model.work_out_pair(length(field), length(&element.value), true);
            }
            _ => self.members.add(model, element),
        }
        if self.is_packing {
            self.pack(model, element);
        }
    }

    /// Whether all that matters of the elements to come is their sum.
    pub fn takes_sums(&self) -> bool {
        !self.is_packing && !self.source.has_expiries
    }

    pub fn add_sum(&mut self, sum: Members) {
        self.members.count += sum.count;
        self.members.strings += sum.strings;
        self.members.nodes = self.members.nodes.saturating_add(sum.nodes);
    }

    #[inline(always)]
    fn pack(&mut self, model: &Model, element: &Element<'_>) {
        // Old dumps have scores as text, which the loader reads and prints again.
        let score = match (element.stored_score, self.source.container) {
            (Some(Str::Plain(_)), None) => { *element }.score().ok().flatten().map(Str::Float),
            (score, _) => score,
        };
        self.packing.push(model, element, score, self.source.kind.limits(model).value, self.source.has_expiries);
        self.is_packing = self.packing.longest <= self.longest_packed;
    }

    pub fn finish(&mut self, model: &Model, key: Cost) -> Footprint {
        let packed = self.packed(model);
        // A table that a load would pack has shrunk or had lower limits, and the dump does not say how large it was.
        let shrunk = packed.is_some() && model.keeps_encodings && self.source.container.is_none();
        let doubt = Estimate::Rough.when(shrunk || self.source.is_foreign || self.members.count == 0);
        if let Some((value, encoding)) = packed.filter(|_| !shrunk) {
            return (key + value).labelled(encoding, doubt);
        }
        let (shape, certain) = self.shape(model);
        let (table, random) = self.table(model, key, &shape);
        let encoding = if self.source.kind == Kind::SortedSet { Encoding::Skiplist } else { Encoding::Hashtable };
        table.labelled(encoding, doubt.max(Estimate::Expected.when(random || !certain)))
    }

    /// The blob that a load makes of it, if any.
    fn packed(&self, model: &Model) -> Option<(Cost, Encoding)> {
        let Self { source, packing, members: Members { count, .. }, .. } = self;
        let within = *count <= source.kind.limits(model).entries && packing.first_long.is_none();
        let packs = match source.container {
            _ if !self.is_packing => false,
            Some(Container::Intset) if *count == 0 => return Some(packing.as_intset(model)),
            Some(_) if *count == 0 => source.has_blob_form(model),
            Some(Container::Intset) => false,
            Some(container @ (Container::Listpack | Container::Ziplist)) if source.has_blob_form(model) => {
                source.stays_packed(model, container, *count)
            }
            // A set too large for an intset starts as a table, whatever the listpack limits are.
            _ if source.kind == Kind::Set && *count > model.settings.intset_entries => false,
            _ if source.kind == Kind::Set && packing.is_all_integers() => return Some(packing.as_intset(model)),
            _ => within && source.has_blob_form(model),
        };
        packs.then(|| match source.kind {
            Kind::Set => packing.as_former_intset(model),
            Kind::Hash | Kind::SortedSet => packing.as_blob(model, source.has_expiries),
        })
    }

    /// The table's buckets, and whether they are certain.
    fn shape(&self, model: &Model) -> (Shape, bool) {
        let (line, count) = (&model.line, self.members.count.min(LARGEST));
        let presized = Shape::sized_for(line.tables.design, count);
        let replay = |steps: &[Step]| Shape::after(line.tables.design, line.loader.reserve_shrinks, steps);
        let from_blob = self.source.container.is_some();
        match self.source.kind {
            Kind::Hash if !self.source.has_blob_form(model) => (presized, true),
            Kind::Hash if from_blob && !line.loader.presizes_hash => replay(&[Insert(count)]),
            Kind::SortedSet if from_blob && !line.loader.presizes_sorted_set => replay(&[Insert(count)]),
            _ if from_blob => (presized, true),
            Kind::Hash => {
                let converted = self.packing.first_long.map(|position| replay(&self.conversion(model, position)));
                let unconverted = || if self.source.has_expiries { replay(&[Insert(count)]) } else { (presized, true) };
                match converted {
                    Some(converted) if count <= model.settings.hash.entries => converted,
                    // The server may have had a higher limit than the one assumed.
                    Some((converted, sure)) if model.keeps_encodings => {
                        let (shape, certain) = unconverted();
                        (shape, certain && sure && shape.bucket_bytes() == converted.bucket_bytes())
                    }
                    _ => unconverted(),
                }
            }
            Kind::Set if !line.blobs.sets_and_lists && count <= model.settings.intset_entries => {
                let integers = self.packing.leading_integers;
                replay(&[Reserve(integers), Insert(integers), Reserve(count), Insert(count - integers)])
            }
            Kind::Set | Kind::SortedSet => (presized, true),
        }
    }

    /// The loader's steps for a hash that it packs until it meets a long element at `position`.
    fn conversion(&self, model: &Model, position: u64) -> [Step; 4] {
        const NOTHING: Step = Insert(0);
        let loader = &model.line.loader;
        let (count, rest) = (self.members.count, self.members.count - position - 1);
        let first = if loader.presizes_hash { Reserve(position) } else { NOTHING };
        let second = match loader.second_reserve {
            SecondReserve::Rest if rest > 4 => Reserve(rest),
            SecondReserve::AnyRest => Reserve(rest),
            SecondReserve::All if count > 4 => Reserve(count),
            SecondReserve::Rest | SecondReserve::All => NOTHING,
        };
        let early = position + u64::from(!self.source.has_expiries);
        [first, Insert(early), second, Insert(count - early)]
    }

    /// The whole key as a table, and whether its reported size is random.
    fn table(&mut self, model: &Model, key: Cost, shape: &Shape) -> (Cost, bool) {
        let (line, kind, count) = (&model.line, self.source.kind, shape.entries);
        let table = kind.table(model);
        let header = Cost { reported: table.header, held: model.round(table.header + table.metadata) };
        let mut fixed = header + Cost::both(shape.bucket_bytes());
        let mut elements =
            self.members.strings + Cost::both(self.members.nodes.saturating_add(FRACTION / 2) / FRACTION);
        let mut random = kind == Kind::SortedSet || table.entries == Entries::CollidingReported;
        let colliding = || (COLLIDING_ENTRY as f64 * shape.collisions()).round() as u64;
        match table.entries {
            Entries::Each => elements += model.structure(DICT_ENTRY).times(count),
            Entries::EachUnderstated => {
                elements += Cost { reported: COLLIDING_ENTRY, ..model.structure(DICT_ENTRY) }.times(count);
            }
            Entries::Colliding { reported } => elements += Cost { reported: reported * count, held: colliding() },
            Entries::CollidingReported => elements += Cost::both(colliding()),
            Entries::None if shape.can_overflow() => {
                let (buckets, bytes) = (shape.overflow_buckets(), Design::Bucketed.bucket_bytes());
                fixed += Cost { reported: buckets.round() as u64 * bytes, held: (buckets * bytes as f64) as u64 };
                random = true;
            }
            Entries::None => {}
        }
        if kind == Kind::SortedSet {
            fixed += Cost { reported: line.skiplists.fixed_reported, held: line.skiplists.fixed_held };
        }
        let expiries = if self.source.has_expiries { self.expiries.cost(model) } else { Cost::default() };
        (model.total(key, fixed, elements, count) + expiries, random)
    }

    pub fn cliff(&self, model: &Model, key: Cost) -> Option<Cliff> {
        let Self { source, packing, members: Members { count, .. }, .. } = self;
        if !self.is_packing || self.packed(model).is_some() {
            return None;
        }
        let over = |setting, current, needed| (needed > current).then_some(Limit { setting, current, needed });
        let intset_entries = model.settings.intset_entries;
        let (entries, value, (cost, _)) = if source.kind == Kind::Set && packing.is_all_integers() {
            (over("set-max-intset-entries", intset_entries, *count), None, packing.as_intset(model))
        } else if source.has_blob_form(model) && (source.kind != Kind::Set || *count <= intset_entries) {
            let (limits, [entries, value]) = (source.kind.limits(model), source.kind.settings(model));
            let blob = packing.as_blob(model, source.has_expiries);
            (over(entries, limits.entries, *count), over(value, limits.value, packing.longest), blob)
        } else {
            return None;
        };
        let mut limits = entries.iter().chain(&value).peekable();
        let near = limits.peek().is_some() && limits.all(|limit| limit.needed <= limit.current.saturating_mul(NEAR));
        near.then_some(Cliff { entries, value, allocated_bytes: (key + cost).held })
    }
}
