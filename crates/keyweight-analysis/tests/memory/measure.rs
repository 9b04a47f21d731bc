//! Runs a meter over a dump in memory.

use std::collections::BTreeMap;

use keyweight_analysis::memory::{Cliff, Footprint, Meter, Model};
use keyweight_rdb::{DataType, Event, Item, Origin, Reader, Scratch};

pub struct Measured {
    pub database: u32,
    pub name: Vec<u8>,
    pub data_type: DataType,
    pub expires: bool,
    pub footprint: Footprint,
    pub cliff: Option<Cliff>,
}

pub fn origin(dump: &[u8]) -> Origin {
    Reader::new(dump).origin().unwrap_or_default()
}

/// Every key that is whole before the first fault.
pub fn measure(dump: &[u8], model: &Model) -> Vec<Measured> {
    let (mut meter, mut scratch) = (Meter::default(), Scratch::default());
    let (mut keys, mut current) = (Vec::new(), None);
    let _fault = keyweight_rdb::events(dump).map_while(Result::ok).try_for_each(|event| {
        match event {
            Event::Key(key) => meter.begin(model, current.insert(key)),
            Event::Item(Item::Element(element)) => meter.element(model, &element),
            Event::Item(Item::Packed(packed)) => {
                meter.packed(model, &packed, packed.count(&mut scratch)?, &mut scratch)?
            }
            Event::Item(Item::Stream(item)) => meter.stream(model, &item, &mut scratch)?,
            Event::EndKey { .. } => {
                let key = current.expect("a key ends after it begins");
                keys.push(Measured {
                    database: key.database,
                    name: key.name.read(&mut scratch)?.to_vec(),
                    data_type: key.data_type,
                    expires: key.expiry.is_some(),
                    footprint: meter.finish(model),
                    cliff: meter.cliff(model),
                });
            }
            _ => {}
        }
        Ok::<(), keyweight_rdb::Fault>(())
    });
    keys
}

/// How far `used_memory` grows on a load.
pub fn dataset_bytes(keys: &[Measured], model: &Model, slot_of: impl Fn(&Measured) -> u16) -> u64 {
    let mut databases = BTreeMap::<u32, BTreeMap<u16, (u64, u64)>>::new();
    for key in keys {
        let slot = if model.tables_per_slot() { slot_of(key) } else { 0 };
        let (keys, expiring) = databases.entry(key.database).or_default().entry(slot).or_default();
        (*keys, *expiring) = (*keys + 1, *expiring + u64::from(key.expires));
    }
    let tables =
        databases.values().flat_map(BTreeMap::values).map(|&(keys, expiring)| model.table_bytes(keys, expiring));
    let allocated = keys.iter().map(|key| key.footprint.allocated_bytes);
    tables.chain(allocated).sum::<u64>() + databases.len() as u64 * model.database_bytes()
}
