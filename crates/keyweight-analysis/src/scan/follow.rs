//! A pass that reads one key closely, and only the names of the others.

use std::io::Read;

use keyweight_rdb::{Batch, Element, Event, Fault, Item, Key, Packed, Scratch, Stop, Visitor};

use super::scale::{Scale, Weigher};
use super::{Dump, KeyStats, Scan, Scanned, Worker};
use crate::memory::{Members, Model};
use crate::{Error, pipeline};

/// Takes the wanted key, in file order.
///
/// A key may span thousands of batches. Those that lie wholly inside it go to helpers, in parallel, if it has any.
pub(crate) trait Follower: Send {
    fn begin(&mut self, key: &Key<'_>);

    fn item(&mut self, item: Item<'_>) -> Result<(), Fault>;

    fn element(&mut self, element: &Element<'_>) -> Result<(), Fault> {
        self.item(Item::Element(*element))
    }

    /// One that can take any later batch of this key in its place.
    fn helper(&self) -> Option<Self>
    where
        Self: Sized,
    {
        None
    }

    /// Takes what depends on order from a helper, in the turn of the batch that the helper has had.
    fn absorb(&mut self, _helper: &mut Self, _batch: &Batch) -> Result<(), Error>
    where
        Self: Sized,
    {
        Ok(())
    }

    /// Takes a batch that lies wholly inside the key.
    fn take_batch(&mut self, batch: &Batch) -> Result<(), Error>
    where
        Self: Sized,
    {
        Ok(batch.visit(&mut Inside { follower: self, sum: None })?)
    }

    /// Takes all the rest from a helper, after the last batch.
    fn retire(&mut self, _helper: Self)
    where
        Self: Sized,
    {
    }
}

impl Follower for () {
    fn begin(&mut self, _: &Key<'_>) {}

    fn item(&mut self, _: Item<'_>) -> Result<(), Fault> {
        Ok(())
    }

    fn helper(&self) -> Option<Self> {
        Some(())
    }
}

impl<A: Follower, B: Follower> Follower for (A, B) {
    fn begin(&mut self, key: &Key<'_>) {
        self.0.begin(key);
        self.1.begin(key);
    }

    #[inline(never)]
    fn item(&mut self, item: Item<'_>) -> Result<(), Fault> {
        self.0.item(item.clone()).and_then(|()| self.1.item(item))
    }

    #[inline(always)]
    fn element(&mut self, element: &Element<'_>) -> Result<(), Fault> {
        self.0.element(element)?;
        self.1.element(element)
    }

    fn helper(&self) -> Option<Self> {
        let second = self.1.helper()?;
        Some((self.0.helper()?, second))
    }

    fn absorb(&mut self, helper: &mut Self, batch: &Batch) -> Result<(), Error> {
        self.0.absorb(&mut helper.0, batch)?;
        self.1.absorb(&mut helper.1, batch)
    }

    fn retire(&mut self, helper: Self) {
        self.0.retire(helper.0);
        self.1.retire(helper.1);
    }
}

/// Takes the name of every key, in no order. Each batch under way has its own.
pub(crate) trait Lookout: Send {
    fn see(&mut self, name: &[u8]);
}

impl Lookout for () {
    fn see(&mut self, _: &[u8]) {}
}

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
    pub(crate) fn follow<F: Follower, L: Lookout>(
        mut self,
        name: &[u8],
        follower: &mut F,
        new_lookout: impl Fn() -> L,
    ) -> Result<Followed<L>, Error> {
        let lane =
            |_| Lane { lookout: new_lookout(), helper: None, databases: Vec::new(), scratch: Scratch::default() };
        let mut lanes: Vec<_> = (0..self.parallelism.workers()).map(lane).collect();
        let mut databases = Vec::new();
        let (dump, mut scale, mut kept, mut stage) = (&self.dump, Scale::default(), Kept(None), Stage::Before);

        let work = |lane: &mut Lane<F, L>, batch: &Batch| {
            if let Some(helper) = lane.helper_for(batch) {
                let sum = helper.sum.as_mut().map(|sum| (sum, &dump.model));
                batch.visit(&mut Inside { follower: &mut helper.follower, sum })?;
            } else if batch.begins_key() {
                let Lane { lookout, databases, scratch, .. } = lane;
                batch.visit(&mut Names { wanted: name, databases, scratch, lookout })?;
            }
            Ok(())
        };
        let commit = |lane: &mut Lane<F, L>, batch: &Batch| {
            if let Some(helper) = lane.helper_for(batch) {
                follower.absorb(&mut helper.follower, batch)?;
                match &mut helper.sum {
                    Some(sum) => scale.add_sum(std::mem::take(sum)),
                    None => Weigher::new(dump, &mut scale, &mut kept).continue_key(batch, &[])?,
                }
            } else if stage == Stage::Within || !lane.databases.is_empty() {
                let (weigher, scratch) = (Weigher::new(dump, &mut scale, &mut kept), &mut lane.scratch);
                batch.visit(&mut Closely { name, dump, stage: &mut stage, weigher, follower, scratch })?;
                if let (Stage::Within, None, Some(key)) = (stage, &lane.helper, batch.inside_key()) {
                    let sum = scale.takes_sums(dump).then(Members::default);
                    lane.helper = follower.helper().map(|follower| Helper { key, follower, sum });
                }
            }
            databases.append(&mut lane.databases);
            Ok(())
        };
        pipeline::run(&mut self.reader, self.parallelism, &mut lanes, work, commit)?;

        let trailer = self.reader.trailer().expect("the pipeline ends at the trailer or at an error").clone();
        let scanned = Scanned { dump: self.dump, trailer, skipped_keys: 0, ended_early: false };
        let (helpers, lookouts): (Vec<_>, _) = lanes.into_iter().map(|lane| (lane.helper, lane.lookout)).unzip();
        helpers.into_iter().flatten().for_each(|helper| follower.retire(helper.follower));
        Ok(Followed { scanned, databases, stats: kept.0, lookouts })
    }
}

/// Neighbours belong to different threads, so they must not share a cache line.
#[repr(align(128))]
struct Lane<F, L> {
    lookout: L,
    helper: Option<Helper<F>>,
    /// Where the current batch has the name.
    databases: Vec<u32>,
    scratch: Scratch,
}

struct Helper<F> {
    /// The [`Batch::inside_key`] of the wanted key.
    key: u64,
    follower: F,
    /// The batch's elements, if the scale needs no more than that.
    sum: Option<Members>,
}

impl<F, L> Lane<F, L> {
    fn helper_for(&mut self, batch: &Batch) -> Option<&mut Helper<F>> {
        self.helper.as_mut().filter(|helper| Some(helper.key) == batch.inside_key())
    }
}

/// Gives a follower a batch from the middle of its key.
struct Inside<'i> {
    follower: &'i mut dyn Follower,
    sum: Option<(&'i mut Members, &'i Model)>,
}

impl Visitor<'_> for Inside<'_> {
    fn visit(&mut self, event: Event<'_>) -> Result<(), Stop> {
        if let Event::Item(item) = event { Ok(self.follower.item(item)?) } else { Ok(()) }
    }

    #[inline(always)]
    fn element(&mut self, element: Element<'_>) -> Result<(), Stop> {
        if let Some((sum, model)) = &mut self.sum {
            sum.add(model, &element);
        }
        Ok(self.follower.element(&element)?)
    }
}

struct Names<'n> {
    wanted: &'n [u8],
    databases: &'n mut Vec<u32>,
    scratch: &'n mut Scratch,
    lookout: &'n mut dyn Lookout,
}

impl Visitor<'_> for Names<'_> {
    #[inline(always)]
    fn visit(&mut self, _: Event<'_>) -> Result<(), Stop> {
        Ok(())
    }

    #[inline(always)]
    fn key(&mut self, key: Key<'_>) -> Result<(), Stop> {
        let name = key.name.read(self.scratch)?;
        self.lookout.see(name);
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
