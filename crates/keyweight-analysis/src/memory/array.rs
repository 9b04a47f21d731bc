//! Arrays: a directory of slices, each sparse or dense.

use keyweight_rdb::{Element, Str};

use super::footprint::{Cost, Encoding, Estimate, Footprint};
use super::model::Model;
use super::object::{POINTER, length};

/// `redisArray`.
const HEADER: u64 = 80;
const SLICE: u64 = 4096;
/// The slices of a flat directory, and of each block of a larger one.
const BLOCK: u64 = 2048;
/// The longest text that is kept inside a pointer.
const LONGEST_INLINE: u64 = 7;

/// One array, whose indexes ascend.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Array {
    cost: Cost,
    slice: Option<Slice>,
    blocks: u64,
    disordered: bool,
}

/// The slice being filled: its first and last index, and how many it has.
#[derive(Clone, Copy, Debug)]
struct Slice {
    first: u64,
    last: u64,
    elements: u64,
}

impl Slice {
    fn cost(self, model: &Model) -> Cost {
        Cost::both(model.round(match self.elements {
            ..=4 => 72,
            5..=8 => 112,
            9..=10 => 136,
            _ => 32 + POINTER * (self.last.abs_diff(self.first) + 1).next_power_of_two(),
        }))
    }
}

impl Array {
    pub fn element(&mut self, model: &Model, element: &Element<'_>) {
        if !matches!(element.value, Str::Int(_) | Str::Float(_)) && length(&element.value) > LONGEST_INLINE {
            let len = length(&element.value);
            self.cost += Cost::both(model.round(len + if len < 32768 { 2 } else { 8 }));
        }
        let index = element.index.unwrap_or(0);
        self.disordered |= self.slice.is_some_and(|slice| index <= slice.last);
        match &mut self.slice {
            Some(slice) if slice.last / SLICE == index / SLICE => {
                (slice.last, slice.elements) = (index, slice.elements + 1)
            }
            slice => {
                self.blocks += u64::from(slice.is_none_or(|slice| slice.last / SLICE / BLOCK != index / SLICE / BLOCK));
                let full = slice.replace(Slice { first: index, last: index, elements: 1 });
                self.cost += full.map_or_else(Cost::default, |full| full.cost(model));
            }
        }
    }

    pub fn finish(&self, model: &Model, key: Cost) -> Footprint {
        let allocation = |bytes| Cost::both(model.round(bytes));
        let directory = match self.slice.map(|slice| slice.last / SLICE) {
            None => Cost::default(),
            Some(highest @ ..BLOCK) => allocation(POINTER * (highest + 1).next_power_of_two()),
            Some(_) => {
                allocation(POINTER * BLOCK).times(self.blocks) + allocation(24 * self.blocks.max(4).next_power_of_two())
            }
        };
        let last = self.slice.map_or_else(Cost::default, |slice| slice.cost(model));
        let rough = self.disordered || !model.line.has_arrays || model.settings.changes_arrays();
        (key + Cost::both(HEADER) + self.cost + last + directory)
            .labelled(Encoding::SlicedArray, Estimate::Rough.when(rough))
    }
}
