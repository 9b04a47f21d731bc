//! The part of an inspection that runs on every thread: looking at names of keys, and matching those of elements.

use std::sync::atomic::{AtomicBool, Ordering};

use keyweight_rdb::{Batch, Element, Event, Fault, Item, Stop, Visitor};

use super::Reading;
use super::lookup::NearNames;
use super::names::NameCounter;
use super::walk::{Sides, Walker};
use crate::Error;
use crate::scan::Lookout;

pub(super) struct Watcher<'w> {
    wanted: &'w [u8],
    wants_near: &'w AtomicBool,
    see: &'w (dyn Fn(&[u8]) + Sync),
    near: NearNames,
    helper: Option<Helper>,
}

struct Helper {
    /// The [`Batch::inside_key`] of the key that is inspected.
    key: u64,
    walker: Walker,
    counter: NameCounter,
    has_counted: bool,
}

impl<'w> Watcher<'w> {
    pub fn new(wanted: &'w [u8], wants_near: &'w AtomicBool, see: &'w (dyn Fn(&[u8]) + Sync)) -> Self {
        Self { wanted, wants_near, see, near: NearNames::default(), helper: None }
    }

    pub fn retire(self, reading: &mut Reading<'_>) -> NearNames {
        if let Some((helper, (patterns, _))) = self.helper.zip(reading.patterns()) {
            patterns.retire(helper.counter);
        }
        self.near
    }
}

impl<A> Lookout<(&mut Reading<'_>, A)> for Watcher<'_> {
    #[inline]
    fn see(&mut self, name: &[u8]) {
        (self.see)(name);
        if self.wants_near.load(Ordering::Relaxed) {
            self.near.see(self.wanted, name);
        }
    }

    fn run_ahead(&mut self, batch: &Batch) -> Result<(), Error> {
        let Some(helper) = self.helper.as_mut().filter(|helper| Some(helper.key) == batch.inside_key()) else {
            return Ok(());
        };
        helper.has_counted = true;
        Ok(batch.visit(helper)?)
    }

    fn hand_over(&mut self, batch: &Batch, (reading, _): &mut (&mut Reading<'_>, A)) {
        let Some((patterns, walker)) = reading.patterns() else { return };
        let busy = self.helper.as_mut().and_then(|it| std::mem::take(&mut it.has_counted).then_some(&mut it.counter));
        patterns.relieve(busy);
        if self.helper.is_none()
            && let (Some(key), Some(walker), Some(counter)) = (batch.inside_key(), walker.twin(), patterns.helper())
        {
            self.helper = Some(Helper { key, walker, counter, has_counted: false });
        }
    }
}

impl Visitor<'_> for Helper {
    fn visit(&mut self, event: Event<'_>) -> Result<(), Stop> {
        let Event::Item(item) = event else { return Ok(()) };
        Ok(self.walker.walk(item, &mut |item, sides| match item {
            Item::Element(element) => count(&mut self.counter, element, sides),
            _ => Ok(()),
        })?)
    }

    #[inline(always)]
    fn element(&mut self, element: Element<'_>) -> Result<(), Stop> {
        match self.walker.sides_if_plain(&element) {
            Some(sides) => Ok(count(&mut self.counter, &element, sides)?),
            None => self.visit(Event::Item(Item::Element(element))),
        }
    }
}

#[inline(always)]
fn count(counter: &mut NameCounter, element: &Element<'_>, sides: &mut Sides) -> Result<(), Fault> {
    counter.add(element, element.value.len() + element.field.map_or(0, |field| field.len()), sides)
}
