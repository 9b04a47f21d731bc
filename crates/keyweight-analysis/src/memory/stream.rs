//! Streams: their nodes, consumer groups and idempotent producers.

use keyweight_rdb::{Fault, Packed, Scratch, StreamId, StreamItem};

use super::allocator::LARGEST;
use super::facts::{Design, Producers, Trees};
use super::footprint::{Cost, Encoding, Estimate, Footprint};
use super::model::Model;
use super::object::{DICT_ENTRY, length};
use super::radix::{Tree, TreeSize};
use super::sample::Sample;
use super::table::{Shape, Step};

const ID_BYTES: u64 = 16;
/// `list` and `listNode`, which name the groups that have a pending ID.
const GROUP_LIST: u64 = 48;
const GROUP_LIST_NODE: u64 = 24;
/// `idmpProducer`, and `idmpEntry` without its ID.
const PRODUCER: u64 = 24;
const PRODUCED: u64 = 32;
/// A stream's average share of the database's table of streams with producers.
const PRODUCERS_LISTING: u64 = 48;

/// One stream. Its items come in a fixed order, so each part is counted when the next begins.
#[derive(Debug, Default)]
pub(super) struct Stream {
    sums: Sums,
    index: Tree,
    group_names: Tree,
    pending: Tree,
    consumer_names: Tree,
    owned: Tree,
    producer_names: Tree,
    /// The pending IDs of all groups, where there are several and the server has a tree of them.
    all_pending: Sample<0>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Sums {
    /// The nodes and the producers.
    own: Cost,
    groups: Parts,
    /// Those of the current group.
    consumers: Parts,
    several_groups: bool,
    /// The keys and the bytes of every group's tree of pending IDs.
    pending: u64,
    pending_tree_bytes: u64,
    /// The IDs of the current producer.
    produced: Option<u64>,
    estimate: Estimate,
}

/// Groups or consumers.
#[derive(Clone, Copy, Debug, Default)]
struct Parts {
    count: u64,
    cost: Cost,
}

impl Parts {
    fn added_to(self, model: &Model, base: Cost) -> Cost {
        match model.line.streams.trees {
            Trees::Averaged => base.plus_averaged(self.cost, self.count),
            Trees::Guessed | Trees::Counted => base + self.cost,
        }
    }
}

impl Sums {
    fn take(&mut self, model: &Model, tree: &mut Tree) -> TreeSize {
        let size = tree.finish(model);
        self.estimate = self.estimate.max(Estimate::Rough.when(size.disordered));
        size
    }

    /// A tree of names, which not every server reports.
    fn take_names(&mut self, model: &Model, tree: &mut Tree, reported: bool) -> Cost {
        Cost::both(self.take(model, tree).bytes).reported_if(reported)
    }
}

impl Stream {
    pub fn begin(&mut self) {
        let Self { sums, index, group_names, pending, consumer_names, owned, producer_names, all_pending } = self;
        *sums = Sums::default();
        [index, group_names, pending, consumer_names, owned, producer_names].into_iter().for_each(Tree::clear);
        all_pending.clear();
    }

    pub fn node(&mut self, model: &Model, node: &Packed<'_>) {
        self.sums.own += model.allocation(length(&node.blob()), model.line.streams.unrounded_nodes);
        add_id(&mut self.index, model, node.stream_id().unwrap_or_default());
    }

    pub fn item(&mut self, model: &Model, item: &StreamItem<'_>, scratch: &mut Scratch) -> Result<(), Fault> {
        let facts = &model.line.streams;
        match *item {
            StreamItem::Info(info) => self.sums.several_groups = info.groups > 1,
            StreamItem::Group(group) => {
                self.end_group(model);
                self.sums.groups.count += 1;
                self.group_names.add_name(model, group.name.read(scratch)?);
            }
            StreamItem::Pending { id, .. } => {
                add_id(&mut self.pending, model, id);
                if facts.indexes_pending && self.sums.several_groups {
                    self.all_pending.add(id.into());
                }
            }
            StreamItem::Consumer(consumer) => {
                self.end_consumer(model);
                let len = length(&consumer.name);
                let name = model.string(len);
                let name = if facts.trees == Trees::Counted { name } else { Cost { reported: len, ..name } };
                self.sums.consumers.count += 1;
                self.sums.consumers.cost += model.part(facts.consumer) + name;
                self.consumer_names.add_name(model, consumer.name.read(scratch)?);
            }
            StreamItem::Owned(id) => add_id(&mut self.owned, model, id),
            StreamItem::Producer(name) if facts.producers != Producers::Unsupported => {
                self.end_producer(model);
                self.sums.produced = Some(0);
                self.producer_names.add_name(model, name.read(scratch)?);
            }
            StreamItem::Produced { message, .. } if let Some(produced) = &mut self.sums.produced => {
                *produced += 1;
                self.sums.own += Cost::both(model.round(PRODUCED + length(&message)));
            }
            _ => {}
        }
        Ok(())
    }

    fn end_consumer(&mut self, model: &Model) {
        if self.sums.consumers.count > 0 {
            let owned = self.sums.take(model, &mut self.owned);
            self.sums.consumers.cost += owned.cost(model);
        }
    }

    fn end_group(&mut self, model: &Model) {
        if self.sums.groups.count == 0 {
            return;
        }
        self.end_consumer(model);
        let (sums, facts) = (&mut self.sums, &model.line.streams);
        let pending = sums.take(model, &mut self.pending);
        let names = sums.take_names(model, &mut self.consumer_names, facts.trees == Trees::Counted);
        let entries = model.part(facts.pending).times(pending.keys);
        sums.groups.cost += model.part(facts.group) + pending.cost(model) + entries + names;
        sums.groups.cost = std::mem::take(&mut sums.consumers).added_to(model, sums.groups.cost);
        sums.pending += pending.keys;
        sums.pending_tree_bytes = sums.pending_tree_bytes.saturating_add(pending.bytes);
    }

    fn end_producer(&mut self, model: &Model) {
        if let Some(ids) = self.sums.produced {
            let (shape, _) = Shape::after(Design::Chained, false, &[Step::Insert(ids.min(LARGEST))]);
            let table = model.round(model.line.tables.set.header) + shape.bucket_bytes();
            let entries = Cost::unreported(model.round(DICT_ENTRY)).times(ids);
            self.sums.own += model.part(PRODUCER) + Cost::unreported(table) + entries;
        }
    }

    /// The tree that leads from each pending ID to its groups.
    fn pending_index(&mut self, model: &Model) -> Cost {
        let (sums, is_reported) = (&mut self.sums, model.line.streams.trees == Trees::Counted);
        let (ids, tree) = if !sums.several_groups {
            (sums.pending, sums.pending_tree_bytes)
        } else if self.all_pending.is_complete() {
            self.all_pending.sorted().into_iter().for_each(|(id, _)| self.pending.add_number(model, id, ID_BYTES));
            let tree = self.pending.finish(model);
            (tree.keys, tree.bytes)
        } else {
            sums.estimate = sums.estimate.max(Estimate::Expected.when(is_reported));
            let ids = self.all_pending.distinct().min(sums.pending);
            (ids, (sums.pending_tree_bytes as f64 * ids as f64 / sums.pending as f64) as u64)
        };
        let list = |bytes, count| Cost::unreported(model.round(bytes)).times(count);
        Cost::both(tree).reported_if(is_reported) + list(GROUP_LIST, ids) + list(GROUP_LIST_NODE, sums.pending)
    }

    pub fn finish(&mut self, model: &Model, key: Cost) -> Footprint {
        let facts = &model.line.streams;
        self.end_group(model);
        self.end_producer(model);
        let index = self.sums.take(model, &mut self.index);
        let mut value = model.part(facts.header).reported_if(facts.reports_header) + index.cost(model) + self.sums.own;
        if self.sums.groups.count > 0 {
            value += self.sums.take_names(model, &mut self.group_names, facts.trees == Trees::Counted);
        }
        if facts.indexes_pending && self.sums.pending > 0 {
            value += self.pending_index(model);
        }
        if self.sums.produced.is_some() {
            value += self.sums.take_names(model, &mut self.producer_names, facts.producers == Producers::NamesReported);
            value += Cost::unreported(PRODUCERS_LISTING);
            // A server forgets these IDs within minutes, so the size depends on when the dump is loaded.
            self.sums.estimate = self.sums.estimate.max(Estimate::Expected);
        }
        self.sums.groups.added_to(model, key + value).labelled(Encoding::Stream, self.sums.estimate)
    }
}

fn add_id(tree: &mut Tree, model: &Model, id: StreamId) {
    tree.add_number(model, id.into(), ID_BYTES);
}
