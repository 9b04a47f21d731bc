//! The IDs of a stream's entries, in about a byte each.
//!
//! A dump has a stream's groups after its entries, so the IDs must be kept to count what each group has yet to read.

use keyweight_rdb::StreamId;

/// Several million entries fit. Of a longer stream, the newest are kept, since that is where groups usually are.
const MOST_BYTES: usize = 16 << 20;
const BLOCK_BYTES: usize = 4 << 10;

/// Ascending IDs.
#[derive(Debug, Default)]
pub(super) struct IdLog {
    blocks: std::collections::VecDeque<Block>,
    last: StreamId,
    len: u64,
}

#[derive(Debug)]
struct Block {
    first: StreamId,
    /// How many IDs came before `first`.
    before: u64,
    /// For each later ID: twice the step in milliseconds, plus 1 if the sequence follows because it is not the usual one.
    steps: Vec<u8>,
}

impl IdLog {
    #[inline]
    pub fn push(&mut self, id: StreamId) {
        match self.blocks.back_mut().filter(|block| block.steps.len() + 20 <= BLOCK_BYTES) {
            Some(block) => {
                let step = id.ms.wrapping_sub(self.last.ms);
                let is_unusual = id.sequence != usual_sequence(self.last, step);
                write(u128::from(step) << 1 | u128::from(is_unusual), &mut block.steps);
                if is_unusual {
                    write(id.sequence.into(), &mut block.steps);
                }
            }
            None => {
                if self.blocks.len() == MOST_BYTES / BLOCK_BYTES {
                    self.blocks.pop_front();
                }
                self.blocks.push_back(Block { first: id, before: self.len, steps: Vec::with_capacity(BLOCK_BYTES) });
            }
        }
        self.last = id;
        self.len += 1;
    }

    /// How many IDs are higher than `id`. `None` if that is among those that were dropped.
    pub fn count_above(&self, id: StreamId) -> Option<u64> {
        let Some(place) = self.blocks.partition_point(|block| block.first <= id).checked_sub(1) else {
            return self.blocks.front().is_none_or(|block| block.before == 0).then_some(self.len);
        };
        let block = &self.blocks[place];
        let mut bytes = block.steps.iter().copied();
        let ids = std::iter::successors(Some(block.first), |&last| {
            let word = read(&mut bytes)?;
            let step = (word >> 1) as u64;
            let sequence = if word & 1 == 1 { read(&mut bytes)? as u64 } else { usual_sequence(last, step) };
            Some(StreamId { ms: last.ms.wrapping_add(step), sequence })
        });
        Some(self.len - block.before - ids.take_while(|other| *other <= id).count() as u64)
    }
}

/// The sequence that `XADD *` gives.
fn usual_sequence(last: StreamId, step: u64) -> u64 {
    if step == 0 { last.sequence.wrapping_add(1) } else { 0 }
}

#[inline]
fn write(mut number: u128, bytes: &mut Vec<u8>) {
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
}

fn read(bytes: &mut impl Iterator<Item = u8>) -> Option<u128> {
    let mut number = 0;
    for (place, byte) in bytes.enumerate() {
        number |= u128::from(byte & 0x7f) << (7 * place);
        if byte < 0x80 {
            return Some(number);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn any_id() -> impl Strategy<Value = StreamId> {
        let part = || prop_oneof![0..3u64, 0..2000u64, any::<u64>(), Just(u64::MAX)];
        (part(), part()).prop_map(|(ms, sequence)| StreamId { ms, sequence })
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(32))]
        #[test]
        fn counts_are_those_of_a_plain_list(ids in prop::collection::btree_set(any_id(), 0..2000), other in any_id()) {
            let mut log = IdLog::default();
            ids.iter().for_each(|&id| log.push(id));
            for &id in ids.iter().step_by(97).chain([&other]) {
                prop_assert_eq!(log.count_above(id), Some(ids.iter().filter(|&&above| above > id).count() as u64));
            }
        }
    }

    #[test]
    fn a_very_long_stream_keeps_its_newest_ids() {
        let id = |number: u64| StreamId { ms: number << 40, sequence: u64::MAX };
        let mut log = IdLog::default();
        (1..=1_200_000).for_each(|number| log.push(id(number)));
        assert_eq!([log.count_above(id(5)), log.count_above(id(1_000_000))], [None, Some(200_000)]);
    }
}
