//! What a scan can tell about a value besides its size.

use keyweight_rdb::{Fault, Group, Packed, Scratch, StreamId, StreamInfo, StreamItem};

use crate::memory::Cliff;

/// The facts about a value that few keys need. See [`Worker::needs_contents_of`](super::Worker::needs_contents_of).
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Contents<'s> {
    /// The bytes of its fields and values, which one full read moves. A blob counts with its inflated length.
    pub read_bytes: u64,
    /// What it would take to pack it, if it is a table not far over its limits.
    pub cliff: Option<Cliff>,
    /// How its readers are doing, if it is a stream.
    pub backlog: Option<&'s Backlog>,
}

/// The worst that can be said of one stream's groups and consumers. Ages are in seconds as of the save.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Backlog {
    /// Entries ever added, from Redis 7.0 on.
    pub entries_added: Option<u64>,
    /// The most entries that a group has yet to read. Where the server does not know, only whole nodes count.
    pub lag: Laggard,
    /// The most entries that a group has not acknowledged.
    pub pending: Laggard,
    /// The longest that a pending entry has waited since its last delivery.
    pub oldest_pending: Laggard,
    /// The longest silence of a consumer that has pending entries.
    pub idle_owner: Laggard,
    /// The longest silence of a consumer that has none.
    pub idle_bystander: Laggard,
}

/// A figure, and the first group or consumer to reach it.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Laggard {
    /// 0 if there is none.
    pub amount: u64,
    /// The group's name.
    pub group: Vec<u8>,
    /// The consumer's name, if the figure is a consumer's.
    pub consumer: Option<Vec<u8>>,
}

impl Laggard {
    fn offer(&mut self, amount: u64, group: &[u8], consumer: Option<&[u8]>) {
        if amount > self.amount {
            self.amount = amount;
            group.clone_into(&mut self.group);
            if let Some(consumer) = consumer {
                consumer.clone_into(self.consumer.get_or_insert_default());
            }
        }
    }
}

/// Follows the items of one stream.
#[derive(Default)]
pub(super) struct StreamWatch {
    pub backlog: Backlog,
    info: Option<StreamInfo>,
    group: Vec<u8>,
    /// The first ID of every `1 << thinning`th node, and how many entries come before it.
    marks: Vec<(StreamId, u64)>,
    thinning: u32,
    nodes: u64,
}

impl StreamWatch {
    #[inline(never)]
    pub fn begin(&mut self) {
        let Backlog { lag, pending, oldest_pending, idle_owner, idle_bystander, .. } = &mut self.backlog;
        [lag, pending, oldest_pending, idle_owner, idle_bystander].into_iter().for_each(|worst| worst.amount = 0);
        (self.info, self.thinning, self.nodes) = (None, 0, 0);
        self.marks.clear();
    }

    #[inline(always)]
    pub fn blob(&mut self, packed: &Packed<'_>, entries_before: u64) {
        if let Some(first) = packed.stream_id() {
            self.node(first, entries_before);
        }
    }

    #[inline(never)]
    fn node(&mut self, first: StreamId, entries_before: u64) {
        const MOST_MARKS: usize = 2048;
        if self.nodes.trailing_zeros() >= self.thinning {
            if self.marks.len() == MOST_MARKS {
                self.marks = self.marks.iter().copied().step_by(2).collect();
                self.thinning += 1;
            }
            self.marks.push((first, entries_before));
        }
        self.nodes += 1;
    }

    pub fn item(&mut self, item: &StreamItem<'_>, saved_at: Option<i64>, scratch: &mut Scratch) -> Result<(), Fault> {
        let age = |then: i64| saved_at.map_or(0, |now| now.saturating_sub(then).max(0) as u64 / 1000);
        match item {
            StreamItem::Info(info) => (self.info, self.backlog.entries_added) = (Some(*info), info.entries_added),
            StreamItem::Group(group) => {
                group.name.read(scratch)?.clone_into(&mut self.group);
                let lag = self.info.map_or(0, |info| self.lag(&info, group));
                self.backlog.lag.offer(lag, &self.group, None);
                self.backlog.pending.offer(group.pending, &self.group, None);
            }
            // `XNACK` gives an entry back by setting its time to 0.
            StreamItem::Pending { delivered_at: at @ 1.., .. } => {
                self.backlog.oldest_pending.offer(age(*at), &self.group, None);
            }
            StreamItem::Consumer(consumer) => {
                let Backlog { idle_owner, idle_bystander, .. } = &mut self.backlog;
                let worst = if consumer.pending > 0 { idle_owner } else { idle_bystander };
                worst.offer(age(consumer.seen_at), &self.group, Some(consumer.name.read(scratch)?));
            }
            _ => {}
        }
        Ok(())
    }

    fn lag(&self, info: &StreamInfo, group: &Group<'_>) -> u64 {
        let read_to = group.last_delivered_id;
        let has_gaps = info.max_deleted_id.is_some_and(|deleted| deleted > read_to);
        match info.entries_added.zip(group.entries_read) {
            _ if read_to >= info.last_id => 0,
            _ if info.first_id.is_some_and(|first| read_to < first) => info.len,
            Some((added, read)) if !has_gaps => added.saturating_sub(read).min(info.len),
            _ => {
                let unread = self.marks.get(self.marks.partition_point(|(first, _)| *first <= read_to));
                unread.map_or(0, |(_, before)| info.len.saturating_sub(*before))
            }
        }
    }
}
