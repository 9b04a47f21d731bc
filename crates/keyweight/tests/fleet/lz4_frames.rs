//! LZ4 frames of every layout, however the bytes arrive.

use std::io::{self, Cursor, Read, Write};

use keyweight_analysis::backup::Backup;
use lz4::liblz4::BlockChecksum::{BlockChecksumEnabled, NoBlockChecksum};
use lz4::{ContentChecksum, EncoderBuilder};
use proptest::prelude::*;

/// Gives this many bytes at a time at most, like a pipe.
struct Trickle(Cursor<Vec<u8>>, u64);

impl Read for Trickle {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        (&mut self.0).take(self.1).read(buffer)
    }
}

/// A frame stores these bytes as they are, since they do not compress.
fn noise(len: usize) -> Vec<u8> {
    let next = |state: &u64| Some(state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1));
    std::iter::successors(Some(len as u64), next).take(len).map(|state| (state >> 56) as u8).collect()
}

fn frame(content: &[u8], [has_checksum, has_block_checksums, has_size]: [bool; 3]) -> Vec<u8> {
    let mut encoder = EncoderBuilder::new()
        .checksum(if has_checksum { ContentChecksum::ChecksumEnabled } else { ContentChecksum::NoChecksum })
        .block_checksum(if has_block_checksums { BlockChecksumEnabled } else { NoBlockChecksum })
        .content_size(if has_size { content.len() as u64 } else { 0 })
        .build(Vec::new())
        .unwrap();
    encoder.write_all(content).unwrap();
    encoder.finish().0
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, max_shrink_iters: 20, ..ProptestConfig::default() })]

    #[test]
    fn no_frame_takes_bytes_from_the_next(
        frames in prop::collection::vec(
            (prop_oneof![0..9usize, 100_000..300_000usize], any::<bool>(), any::<[bool; 3]>(), prop::option::of(0..6u8)),
            1..5,
        ),
        piece in prop_oneof![20..40u64, Just(1 << 20)],
    ) {
        let (mut stream, mut expected) = (Vec::new(), Vec::new());
        for (len, compresses, layout, skipped) in frames {
            if let Some(skipped) = skipped {
                stream.extend([0x50, 0x2a, 0x4d, 0x18, skipped, 0, 0, 0].into_iter().chain(0..skipped));
            }
            let content = if compresses { vec![b'a'; len] } else { noise(len) };
            stream.extend(frame(&content, layout));
            expected.extend(content);
        }
        let mut found = Vec::new();
        Backup::open(Trickle(Cursor::new(stream), piece))?.into_reader().read_to_end(&mut found)?;
        prop_assert!(found == expected);
    }
}
