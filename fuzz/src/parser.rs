//! Reads a dump by every path, and decodes all that is lazy in it.

use keyweight_rdb::{
    Batch, Container, Decoder, Error, Event, Item, Packed, Reader, Scratch, Stop, Str, StreamItem, Trailer, events,
};

/// What a dump holds, whichever way it was cut into buffers.
#[derive(Default)]
pub struct Transcript {
    decoder: Decoder,
    chunks: [Vec<u8>; 2],
    /// The bytes of each field and value.
    pub strings: Vec<Vec<u8>>,
    /// Everything else.
    facts: Vec<String>,
}

impl Transcript {
    fn take(&mut self, event: Event<'_>) -> Result<(), Stop> {
        if let Event::Item(Item::Packed(packed)) = &event {
            check_shortcuts(packed);
        }
        let Self { decoder, chunks, strings, facts } = self;
        decoder.decode(event, |event| {
            match event {
                Event::Item(Item::Chunk(chunk)) => chunks[usize::from(chunk.is_field)].extend(chunk.bytes),
                Event::Item(Item::Element(element)) => {
                    for (string, chunks) in [Some(element.value), element.field].iter().zip(&mut *chunks) {
                        let Some(string) = string else { continue };
                        let bytes = match string {
                            Str::Chunked { .. } => std::mem::take(chunks),
                            _ => string.read(&mut Scratch::default())?.to_vec(),
                        };
                        assert_eq!(bytes.len() as u64, string.len());
                        strings.push(bytes);
                    }
                    facts.push(format!("{:?}", (element.score(), element.expiry, element.index)));
                }
                other => facts.push(format!("{other:?}")),
            }
            Ok(())
        })
    }
}

/// A blob's count and longest element, which are found without unpacking it, must be those of its elements.
fn check_shortcuts(packed: &Packed<'_>) {
    let scratch = &mut Scratch::default();
    let (mut count, mut longest, mut numbers) = (0, 0, Vec::new());
    let unpacked = packed.unpack(scratch, |item| {
        match item {
            Item::Element(element) => {
                count += u64::from(packed.stream_id().is_none());
                longest = longest.max(element.longest());
                numbers.push(element.value.as_int());
            }
            Item::Stream(StreamItem::Entry { .. }) => count += 1,
            other => panic!("{other:?} in a blob"),
        }
        Ok::<(), Stop>(())
    });
    let (quick_count, quick_longest) = (packed.count(scratch), packed.longest(scratch));
    assert_eq!(quick_longest.is_ok(), unpacked.is_ok());
    // Like a server, the parser trusts an intset's order and a stream node's count of live entries.
    if unpacked.is_ok() && (packed.container() != Container::Intset || numbers.is_sorted()) {
        assert_eq!(quick_longest, Ok(longest));
    }
    if unpacked.is_ok() && packed.stream_id().is_none() {
        assert_eq!(quick_count, Ok(count));
    }
}

fn described(end: Result<Option<&Trailer>, Error>) -> String {
    format!("{:?}", end.map_err(|error| (error.to_string(), error.last_key().map(<[u8]>::to_vec))))
}

/// Checks that a slice and a reader with buffers of `capacity` bytes agree. Gives the contents of a sound dump.
pub fn read(dump: &[u8], capacity: usize) -> Option<Transcript> {
    let (mut of_slice, mut decoded, mut slice) = (Transcript::default(), Ok(()), events(dump));
    let framed = slice.try_for_each(|event| event.map(|event| decoded = decoded.and_then(|()| of_slice.take(event))));
    let is_sound = framed.is_ok() && decoded.is_ok();
    let expected_end = described(framed.map(|()| slice.trailer()));

    let (mut of_batches, mut decoded) = (Transcript::default(), Ok(()));
    let (mut reader, mut batch) = (Reader::with_capacity(capacity, dump), Batch::default());
    reader.origin().expect("a slice can be read");
    let framed = loop {
        match reader.read_batch(&mut batch) {
            Ok(true) => decoded = decoded.and_then(|()| batch.visit(&mut |event| of_batches.take(event))),
            end => break end,
        }
    };
    assert_eq!(framed.is_ok() && decoded.is_ok(), is_sound);
    assert_eq!(described(framed.map(|_| reader.trailer())), expected_end);

    let mut of_visit = Transcript::default();
    assert_eq!(Reader::with_capacity(capacity, dump).visit(|event| of_visit.take(event)).is_ok(), is_sound);
    for found in [of_batches, of_visit].iter().filter(|_| is_sound) {
        assert_eq!((&found.strings, &found.facts), (&of_slice.strings, &of_slice.facts));
    }
    is_sound.then_some(of_slice)
}
