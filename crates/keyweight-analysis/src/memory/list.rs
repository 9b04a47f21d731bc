//! Lists: a chain of nodes, or one listpack.

use keyweight_rdb::{Container, Fault, Item, Packed, Scratch, Storage, Str};

use super::blob::{Blob, Entry};
use super::footprint::{Cost, Encoding, Estimate, Footprint};
use super::model::Model;
use super::object::length;

/// The most bytes in a node when the limit is a number of elements.
const SAFE_NODE: u64 = 8192;

/// The nodes of one list.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct List {
    /// Whether the dump has no nodes, so that the loader pushes the elements one by one.
    refills: bool,
    /// Whether the loader skips the check for a list that fits in one listpack.
    stays_linked: bool,
    nodes: u64,
    elements: u64,
    cost: Cost,
    /// The length of the last node, if that is a blob.
    last_blob: Option<u64>,
    /// The node being refilled, and its elements.
    open: Blob,
    open_elements: u64,
}

/// The most bytes and elements that `list-max-listpack-size` allows in a node.
#[inline(always)]
fn node_limits(model: &Model) -> (u64, u64) {
    match model.settings.list_node {
        elements @ 0.. => (u64::MAX, elements.unsigned_abs().max(1)),
        class => (2048 << class.unsigned_abs().min(5), u64::MAX),
    }
}

impl List {
    #[inline(always)]
    pub fn new(model: &Model, storage: Storage) -> Self {
        Self {
            refills: !matches!(storage, Storage::Nodes(_)),
            stays_linked: matches!(storage, Storage::Packed(_)),
            open: Blob::new(&model.line.blobs),
            ..Self::default()
        }
    }

    #[inline(always)]
    fn add_node(&mut self, model: &Model, bytes: u64, elements: u64, is_blob: bool) {
        self.nodes += 1;
        self.elements = self.elements.saturating_add(elements);
        self.cost += model.part(model.line.lists.node) + model.blob(bytes);
        self.last_blob = is_blob.then_some(bytes);
    }

    pub fn packed(&mut self, model: &Model, node: &Packed<'_>, count: u64, scratch: &mut Scratch) -> Result<(), Fault> {
        if self.refills || node.container() != model.line.blobs.container {
            node.unpack(scratch, |item| {
                match item {
                    Item::Element(element) if self.refills => self.element(model, &element.value),
                    Item::Element(element) => self.append(&element.value),
                    _ => {}
                }
                Ok::<(), Fault>(())
            })?;
            self.close(model);
        } else if count > 0 {
            self.add_node(model, length(&node.blob()), count, true);
        }
        Ok(())
    }

    /// A node that is one large element, or an element of a list without nodes.
    pub fn element(&mut self, model: &Model, value: &Str<'_>) {
        /// What the loader assumes that an entry takes beyond its text.
        const ENTRY_OVERHEAD: u64 = 8;
        let len = length(value);
        let (bytes, elements) = node_limits(model);
        let bytes = if bytes == u64::MAX { SAFE_NODE } else { bytes };
        if self.open.bytes() + len + ENTRY_OVERHEAD > bytes || self.open_elements >= elements {
            self.close(model);
        }
        let is_plain = if self.refills { model.line.lists.plain_nodes && len > bytes } else { true };
        if is_plain && model.line.blobs.container == Container::Listpack {
            return self.add_node(model, len, 1, false);
        }
        self.append(value);
        if !self.refills {
            self.close(model);
        }
    }

    fn append(&mut self, value: &Str<'_>) {
        self.open.push(Entry::of(value));
        self.open_elements += 1;
    }

    #[inline(always)]
    fn close(&mut self, model: &Model) {
        if self.open_elements > 0 {
            self.add_node(model, self.open.bytes(), self.open_elements, true);
            (self.open, self.open_elements) = (Blob::new(&model.line.blobs), 0);
        }
    }

    pub fn finish(&mut self, model: &Model, key: Cost) -> Footprint {
        self.close(model);
        let (line, depth) = (&model.line, model.settings.list_compress_depth);
        let compressed = depth > 0 && self.nodes > depth.saturating_mul(2);
        let mut rough = compressed || self.nodes == 0 || (self.refills && self.nodes > 1);
        if let (Some(bytes), 1, true) = (self.last_blob, self.nodes, line.blobs.sets_and_lists && !self.stays_linked) {
            let (most_bytes, most_elements) = node_limits(model);
            let fits = bytes <= most_bytes && self.elements <= most_elements;
            // A dump writes a listpack as a list of one node. One that is over the limit either had a higher limit,
            // or outgrew it by the few bytes an element that a push does not count.
            let ambiguous = !fits && model.keeps_encodings && self.elements > 1;
            rough |= ambiguous;
            if fits || (ambiguous && bytes > most_bytes.saturating_add(self.elements.saturating_mul(3))) {
                return (key + model.blob(bytes)).labelled(Encoding::Listpack, Estimate::Rough.when(rough));
            }
        }
        let count = if line.lists.averages_elements { self.elements } else { self.nodes };
        model
            .total(key, model.part(line.lists.header), self.cost, count)
            .labelled(Encoding::Quicklist, Estimate::Rough.when(rough))
    }
}
