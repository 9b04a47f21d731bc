//! The size of a radix tree (`rax`), counted from its keys in ascending order.

use super::facts::Trees;
use super::footprint::Cost;
use super::model::Model;
use super::object::POINTER;

/// A finished tree.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct TreeSize {
    pub keys: u64,
    nodes: u64,
    /// What is allocated for it.
    pub bytes: u64,
    /// Whether the keys did not ascend, which happens only in a damaged dump.
    pub disordered: bool,
}

impl TreeSize {
    /// For a tree of stream IDs.
    pub fn cost(&self, model: &Model) -> Cost {
        let guess = || self.keys.saturating_mul(16).saturating_add(self.nodes.saturating_mul(244));
        Cost {
            reported: if model.line.streams.trees == Trees::Guessed { guess() } else { self.bytes },
            held: self.bytes,
        }
    }

    /// A node with `label` bytes that lead to `children`.
    #[inline]
    fn add_node(&mut self, model: &Model, label: u64, children: u64, is_key: bool) {
        let bytes = model.round((4 + label).next_multiple_of(8) + POINTER * (children + u64::from(is_key)));
        (self.nodes, self.bytes) = (self.nodes + 1, self.bytes.saturating_add(bytes));
    }

    /// The bytes between a fork and what lies `distance` below it. The first of them is in the fork.
    #[inline]
    fn add_branch(&mut self, model: &Model, distance: u64) {
        if distance > 1 {
            self.add_node(model, distance - 1, 1, false);
        }
    }
}

/// A place on the path to the latest key where a key ends or the tree forks.
#[derive(Clone, Copy, Debug, Default)]
struct Junction {
    depth: u64,
    is_key: bool,
    children: u64,
    /// How far below it the first child lies. Whether that is a branch is not known until there is a second.
    first_distance: u64,
}

/// A tree that keys are added to. It holds the latest key and the path to it.
#[derive(Debug, Default)]
pub(super) struct Tree {
    size: TreeSize,
    /// The deepest junction, and those above it.
    tip: Junction,
    path: Vec<Junction>,
    last_number: u128,
    last_name: Vec<u8>,
}

impl Tree {
    pub fn clear(&mut self) {
        (self.size, self.tip) = Default::default();
        self.path.clear();
    }

    /// Adds a big-endian number of `len` bytes.
    pub fn add_number(&mut self, model: &Model, number: u128, len: u64) {
        let differing = u64::from(128 - (number ^ self.last_number).leading_zeros()).div_ceil(8);
        self.add(model, len.saturating_sub(differing), len, number > self.last_number);
        self.last_number = number;
    }

    pub fn add_name(&mut self, model: &Model, name: &[u8]) {
        let shared = name.iter().zip(&self.last_name).take_while(|(a, b)| a == b).count();
        self.add(model, shared as u64, name.len() as u64, *name > *self.last_name);
        name.clone_into(&mut self.last_name);
    }

    /// Adds a key of `len` bytes that starts with `shared` bytes of the one before.
    fn add(&mut self, model: &Model, shared: u64, len: u64, ascends: bool) {
        if self.size.keys > 0 {
            self.size.disordered |= !ascends;
            self.climb(model, shared);
        }
        self.size.keys += 1;
        if len > self.tip.depth {
            self.path.push(std::mem::replace(&mut self.tip, Junction { depth: len, ..Junction::default() }));
        }
        self.tip.is_key = true;
    }

    /// Counts all that lies below `depth`, and leaves a junction there.
    fn climb(&mut self, model: &Model, depth: u64) {
        while self.tip.depth > depth {
            self.count_tip(model);
            let above = self.path.pop_if(|above| above.depth >= depth);
            let mut parent = above.unwrap_or(Junction { depth, ..Junction::default() });
            let distance = self.tip.depth - parent.depth;
            match parent.children {
                0 => parent.first_distance = distance,
                _ => self.size.add_branch(model, distance),
            }
            parent.children += 1;
            self.tip = parent;
        }
    }

    fn count_tip(&mut self, model: &Model) {
        let Junction { is_key, children, first_distance, .. } = self.tip;
        if children == 1 {
            self.size.add_node(model, first_distance, 1, is_key);
        } else {
            self.size.add_node(model, children, children, is_key);
            self.size.add_branch(model, first_distance);
        }
    }

    /// Gives the size, and leaves the tree empty.
    pub fn finish(&mut self, model: &Model) -> TreeSize {
        self.climb(model, 0);
        self.count_tip(model);
        // Servers that report the real size keep it in the header.
        let header = model.round(if model.line.streams.trees == Trees::Guessed { 24 } else { 32 });
        let size = TreeSize { bytes: self.size.bytes.saturating_add(header), ..self.size };
        self.clear();
        size
    }
}
