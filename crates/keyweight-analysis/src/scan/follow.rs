//! A pass that reads one key closely, and only the names of the others.

use std::io::Read;

use keyweight_rdb::{Batch, Element, Event, Fault, Item, Key, Packed, Scratch, Stop, Visitor};

use super::scale::{Scale, Weigher};
use super::{Dump, KeyStats, Scan, Scanned, Worker};
use crate::{Error, pipeline};

/// Takes the wanted key, in file order.
pub(crate) trait Follower: Send {
    fn begin(&mut self, key: &Key<'_>);

    fn item(&mut self, item: Item<'_>) -> Result<(), Fault>;

    fn element(&mut self, element: &Element<'_>) -> Result<(), Fault> {
        self.item(Item::Element(*element))
    }
}

impl Follower for () {
    fn begin(&mut self, _: &Key<'_>) {}

    fn item(&mut self, _: Item<'_>) -> Result<(), Fault> {
        Ok(())
    }
}

impl<A: Follower, B: Follower> Follower for (&mut A, &mut B) {
    fn begin(&mut self, key: &Key<'_>) {
        self.0.begin(key);
        self.1.begin(key);
    }

    fn item(&mut self, item: Item<'_>) -> Result<(), Fault> {
        self.0.item(item.clone()).and_then(|()| self.1.item(item))
    }

    fn element(&mut self, element: &Element<'_>) -> Result<(), Fault> {
        self.0.element(element).and_then(|()| self.1.element(element))
    }
}

/// What is done with a batch ahead of its turn. Each batch under way has its own.
pub(crate) trait Lookout<F>: Send {
    /// Takes the name of every key.
    fn see(&mut self, _name: &[u8]) {}

    /// Takes every batch in which no key begins.
    fn run_ahead(&mut self, _batch: &Batch) -> Result<(), Error> {
        Ok(())
    }

    /// Is called just before the follower gets a batch that continues its key.
    fn hand_over(&mut self, _batch: &Batch, _follower: &mut F) {}
}

impl<F> Lookout<F> for () {}

/// The outcome of [`Scan::follow`].
pub(crate) struct Followed<L> {
    pub scanned: Scanned,
    /// Every database that has the name, whether or not the filter takes it.
    pub databases: Vec<u32>,
    /// The key that was followed.
    pub stats: Option<KeyStats>,
    pub lookouts: Vec<L>,
}

impl<R: Read + Send> Scan<R> {
    /// Weighs the first key called `name` that passes the filter, and gives it to `follower`. The whole dump is verified.
    pub(crate) fn follow<F: Follower, L: Lookout<F>>(
        mut self,
        name: &[u8],
        follower: &mut F,
        new_lookout: impl Fn() -> L,
    ) -> Result<Followed<L>, Error> {
        let lane = |_| Lane { lookout: new_lookout(), databases: Vec::new(), scratch: Scratch::default() };
        let mut lanes: Vec<_> = (0..self.parallelism.workers()).map(lane).collect();
        let mut databases = Vec::new();
        let (dump, mut scale, mut kept, mut stage) = (&self.dump, Scale::default(), Kept(None), Stage::Before);

        let work = |Lane { lookout, databases, scratch }: &mut Lane<L>, batch: &Batch| match batch.begins_key() {
            true => {
                Ok(batch.visit(&mut Names { wanted: name, databases, scratch, see: &mut |name| lookout.see(name) })?)
            }
            false => lookout.run_ahead(batch),
        };
        let commit = |lane: &mut Lane<L>, batch: &Batch| {
            if stage == Stage::Within {
                lane.lookout.hand_over(batch, follower);
            }
            if stage == Stage::Within || !lane.databases.is_empty() {
                let (weigher, scratch) = (Weigher::new(dump, &mut scale, &mut kept), &mut lane.scratch);
                batch.visit(&mut Closely { name, dump, stage: &mut stage, weigher, follower, scratch })?;
            }
            databases.append(&mut lane.databases);
            Ok(())
        };
        pipeline::run(&mut self.reader, self.parallelism, &mut lanes, work, commit)?;

        let trailer = self.reader.trailer().expect("the pipeline ends at the trailer or at an error").clone();
        let scanned = Scanned { dump: self.dump, trailer, skipped_keys: 0, ended_early: false };
        Ok(Followed {
            scanned,
            databases,
            stats: kept.0,
            lookouts: lanes.into_iter().map(|lane| lane.lookout).collect(),
        })
    }
}

struct Lane<L> {
    lookout: L,
    /// Where the current batch has the name.
    databases: Vec<u32>,
    scratch: Scratch,
}

struct Names<'n> {
    wanted: &'n [u8],
    databases: &'n mut Vec<u32>,
    scratch: &'n mut Scratch,
    see: &'n mut dyn FnMut(&[u8]),
}

impl Visitor<'_> for Names<'_> {
    #[inline(always)]
    fn visit(&mut self, _: Event<'_>) -> Result<(), Stop> {
        Ok(())
    }

    #[inline(always)]
    fn key(&mut self, key: Key<'_>) -> Result<(), Stop> {
        let name = key.name.read(self.scratch)?;
        (self.see)(name);
        if name == self.wanted {
            self.databases.push(key.database);
        }
        Ok(())
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Before,
    Within,
    After,
}

/// Gives the wanted key's events to both the scale and the follower.
struct Closely<'c, 'a> {
    name: &'c [u8],
    dump: &'c Dump,
    stage: &'c mut Stage,
    weigher: Weigher<'c, 'a>,
    follower: &'c mut dyn Follower,
    scratch: &'c mut Scratch,
}

impl<'a> Visitor<'a> for Closely<'_, 'a> {
    fn visit(&mut self, event: Event<'a>) -> Result<(), Stop> {
        let (Event::Item(item), Stage::Within) = (&event, *self.stage) else { return Ok(()) };
        self.follower.item(item.clone())?;
        self.weigher.visit(event)
    }

    fn key(&mut self, key: Key<'a>) -> Result<(), Stop> {
        let is_named = *self.stage == Stage::Before && key.name.read(self.scratch)? == self.name;
        if !is_named || !self.dump.filter.accepts(self.name, &key, self.dump.saved_at()) {
            return Ok(());
        }
        *self.stage = Stage::Within;
        self.follower.begin(&key);
        self.weigher.key(key)
    }

    #[inline(always)]
    fn element(&mut self, element: Element<'a>) -> Result<(), Stop> {
        let Stage::Within = self.stage else { return Ok(()) };
        self.follower.element(&element)?;
        self.weigher.element(element)
    }

    fn packed(&mut self, packed: Packed<'a>) -> Result<(), Stop> {
        let Stage::Within = self.stage else { return Ok(()) };
        self.follower.item(Item::Packed(packed))?;
        self.weigher.packed(packed)
    }

    fn end_key(&mut self, stored_len: u64) -> Result<(), Stop> {
        let Stage::Within = self.stage else { return Ok(()) };
        *self.stage = Stage::After;
        self.weigher.end_key(stored_len)
    }
}

struct Kept(Option<KeyStats>);

impl Worker for Kept {
    fn add(&mut self, _name: &[u8], key: &KeyStats) {
        self.0 = Some(*key);
    }
}
