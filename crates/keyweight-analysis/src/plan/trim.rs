//! What trimming a stream at its safe point removes.

use keyweight_rdb::{Fault, Item, Key, Scratch, StreamItem};
use serde::Serialize;

use crate::Weight;
use crate::inspect::Id;
use crate::memory::{Meter, Model};
use crate::scan::Follower;

/// A trim that loses nothing that a group has yet to read or to acknowledge.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Trim {
    /// The argument for `XTRIM MINID`: entries below it go.
    pub min_id: Id,
    /// The group that keeps it from being higher.
    pub slowest_group: String,
    /// How many entries are below it.
    pub entries_below: u64,
    /// How many of those fill whole nodes, which is all that `MINID ~` removes.
    pub entries_removed: u64,
    /// The stream without those nodes.
    pub after: Weight,
}

pub(super) struct Trimmer<'t> {
    model: &'t Model,
    meter: Meter,
    scratch: Scratch,
    trim: Trim,
    is_past: bool,
}

impl<'t> Trimmer<'t> {
    pub fn new(model: &'t Model, min_id: Id, slowest_group: String) -> Self {
        let trim = Trim { min_id, slowest_group, entries_below: 0, entries_removed: 0, after: Weight::default() };
        Self { model, meter: Meter::default(), scratch: Scratch::default(), trim, is_past: false }
    }

    pub fn finish(mut self) -> Trim {
        Trim { after: self.meter.finish(self.model).into(), ..self.trim }
    }
}

impl Follower for Trimmer<'_> {
    fn begin(&mut self, key: &Key<'_>) {
        self.meter.begin(self.model, key);
    }

    fn item(&mut self, item: Item<'_>) -> Result<(), Fault> {
        match item {
            Item::Packed(node) => {
                let entries = node.count(&mut self.scratch)?;
                if !self.is_past {
                    node.unpack(&mut self.scratch, |item| {
                        if let Item::Stream(StreamItem::Entry { id, .. }) = item {
                            self.is_past = id >= self.trim.min_id.0;
                            self.trim.entries_below += u64::from(!self.is_past);
                        }
                        Ok::<(), Fault>(())
                    })?;
                }
                if self.is_past {
                    return self.meter.packed(self.model, &node, entries, &mut self.scratch);
                }
                self.trim.entries_removed = self.trim.entries_below;
                Ok(())
            }
            Item::Stream(item) => self.meter.stream(self.model, &item, &mut self.scratch),
            _ => Ok(()),
        }
    }
}
