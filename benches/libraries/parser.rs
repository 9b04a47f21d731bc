//! `keyweight-rdb`, through each of its entry points.

use keyweight_rdb::{Decoder, Event, Item, Reader};

use crate::Group;

pub fn add(group: &mut Group<'_>, dump: &[u8]) {
    group.bench_function("keys of a slice", |bencher| {
        bencher.iter(|| keyweight_rdb::events(dump).filter(|event| matches!(event, Ok(Event::Key(_)))).count());
    });
    group.bench_function("keys of a reader", |bencher| {
        bencher.iter(|| {
            let mut keys = 0;
            let visited = Reader::new(dump).visit(|event| {
                keys += u64::from(matches!(event, Event::Key(_)));
                Ok(())
            });
            (visited.unwrap(), keys)
        });
    });
    group.bench_function("elements of a reader", |bencher| {
        bencher.iter(|| {
            let (mut decoder, mut bytes) = (Decoder::default(), 0);
            let visited = Reader::new(dump).visit(|event| {
                decoder.decode(event, |event| {
                    if let Event::Item(Item::Element(element)) = event {
                        bytes += element.longest();
                    }
                    Ok(())
                })
            });
            (visited.unwrap(), bytes)
        });
    });
}
