//! LZF, the compression of strings and blobs inside a dump.
//!
//! The `lzf` crate allocates on every call, by the declared size, and can neither stop early nor stream.

use crate::{Fault, Scratch, limits};

/// Three input bytes give at most 264 output bytes.
pub(crate) const MAX_RATIO: u64 = 88;
/// How far back a match can reach.
const WINDOW: usize = 8192;
/// Copies have a fixed width, which is far quicker than an exact one; later tokens overwrite the excess.
const COPY: usize = 32;
/// Room past the wanted end for the longest token and its excess.
const SLACK: usize = 264 + COPY;

const INVALID: Fault = Fault::Invalid("LZF data");

/// Decodes whole tokens into `output[written..]` until the input runs out or `goal` is reached.
/// Returns the input that is left and the new `written`. `output` must have [`SLACK`] bytes past `goal`.
#[inline(always)]
fn decode<'i>(
    mut input: &'i [u8],
    output: &mut [u8],
    mut written: usize,
    goal: usize,
) -> Result<(&'i [u8], usize), Fault> {
    while written < goal {
        let (control, len, low, rest) = match *input {
            [control @ 0..32, ref rest @ ..] => {
                let len = usize::from(control) + 1;
                match (rest.first_chunk::<COPY>(), rest.get(..len)) {
                    (Some(wide), _) => output[written..][..COPY].copy_from_slice(wide),
                    (None, Some(exact)) => output[written..][..len].copy_from_slice(exact),
                    (None, None) => break,
                }
                (input, written) = (&rest[len..], written + len);
                continue;
            }
            [control @ 32..224, low, ref rest @ ..] => (control, usize::from(control >> 5) + 2, low, rest),
            [control @ 224..=255, more, low, ref rest @ ..] => (control, usize::from(more) + 9, low, rest),
            _ => break,
        };
        let distance = (usize::from(control & 31) << 8 | usize::from(low)) + 1;
        let from = written.checked_sub(distance).ok_or(INVALID)?;
        if len <= distance.min(COPY) {
            output.copy_within(from..from + COPY, written);
        } else {
            repeat(output, from, written, len);
        }
        (input, written) = (rest, written + len);
    }
    Ok((input, written))
}

/// Copies a match that is long, or that overlaps the bytes it produces.
#[inline(never)]
fn repeat(output: &mut [u8], from: usize, mut to: usize, len: usize) {
    let end = to + len;
    while to < end {
        let run = (to - from).min(end - to);
        output.copy_within(from..from + run, to);
        to += run;
    }
}

/// The whole of a string that must inflate to exactly `len` bytes.
pub(crate) fn inflate<'s>(stored: &[u8], len: u64, scratch: &'s mut Scratch) -> Result<&'s [u8], Fault> {
    if len > limits::WHOLE_ITEM {
        return Err(Fault::TooLarge("a name or packed value of over 4 GiB"));
    }
    let len = usize::try_from(len).map_err(|_| Fault::OutOfMemory)?;
    let output = scratch.room(len.saturating_add(SLACK))?;
    match decode(stored, output, 0, len)? {
        ([], written) if written == len => Ok(&output[..len]),
        _ => Err(INVALID),
    }
}

/// The first `len` bytes of a string that has at least as many.
#[inline]
pub(crate) fn inflate_prefix<'s>(stored: &[u8], len: usize, scratch: &'s mut Scratch) -> Result<&'s [u8], Fault> {
    let output = scratch.room(len.saturating_add(SLACK))?;
    let (_, written) = decode(stored, output, 0, len)?;
    output[..written].get(..len).ok_or(INVALID)
}

/// Inflates a string of any size from pieces that are cut anywhere.
#[derive(Debug, Default)]
pub(crate) struct Inflater {
    /// Input that is not yet a whole token.
    input: Vec<u8>,
    /// The window, then fresh output.
    output: Scratch,
    window: usize,
    total: u64,
}

impl Inflater {
    /// Takes the next piece of a string of `len` bytes, and gives its output with whether the string ends there.
    pub(crate) fn push<E: From<Fault>>(
        &mut self,
        piece: &[u8],
        is_last: bool,
        len: u64,
        mut take: impl FnMut(&[u8], bool) -> Result<(), E>,
    ) -> Result<(), E> {
        const GOAL: usize = 16 * WINDOW;
        let output = self.output.room(GOAL + SLACK)?;
        self.input.extend_from_slice(piece);
        let mut input = &self.input[..];
        loop {
            let (rest, written) = decode(input, output, self.window, GOAL)?;
            input = rest;
            self.total += (written - self.window) as u64;
            let is_drained = written < GOAL || rest.is_empty();
            let ends = is_last && is_drained;
            if self.total > len || (ends && (self.total < len || !rest.is_empty())) {
                return Err(INVALID.into());
            }
            take(&output[self.window..written], ends)?;
            self.window = written.min(WINDOW);
            output.copy_within(written - self.window..written, 0);
            if ends {
                (self.window, self.total) = (0, 0);
            }
            if is_drained {
                break;
            }
        }
        self.input.drain(..self.input.len() - input.len());
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn in_pieces(stored: &[u8], len: usize, piece: usize) -> Result<Vec<u8>, Fault> {
        let (mut inflater, mut plain, mut ends) = (Inflater::default(), Vec::new(), 0);
        let mut pieces = stored.chunks(piece).peekable();
        while let Some(piece) = pieces.next() {
            inflater.push(piece, pieces.peek().is_none(), len as u64, |bytes, is_last| {
                plain.extend_from_slice(bytes);
                ends += u32::from(is_last);
                Ok(())
            })?;
        }
        assert_eq!(ends, 1);
        Ok(plain)
    }

    #[test]
    fn the_declared_length_must_be_met_exactly() {
        let thirty = b"\x01aa\xe0\x11\x00\x01aa";
        let scratch = &mut Scratch::default();
        assert_eq!(inflate(thirty, 30, scratch), Ok(&[b'a'; 30][..]));
        for wrong in [28, 29, 31] {
            assert_eq!(inflate(thirty, wrong, scratch), Err(INVALID));
            assert_eq!(in_pieces(thirty, wrong as usize, 2), Err(INVALID));
        }
    }

    proptest! {
        #[test]
        fn every_mode_undoes_the_reference_compressor(
            runs in prop::collection::vec((prop::collection::vec(any::<u8>(), 1..70), 1..300usize), 1..40),
            piece in 1..5000usize,
        ) {
            let plain: Vec<u8> = runs.iter().flat_map(|(run, times)| run.repeat(*times)).chain([0; 99]).collect();
            let stored = ::lzf::compress(&plain).unwrap();
            let scratch = &mut Scratch::default();
            prop_assert_eq!(inflate(&stored, plain.len() as u64, scratch), Ok(&plain[..]));
            prop_assert_eq!(inflate_prefix(&stored, 10, scratch), Ok(&plain[..10]));
            prop_assert_eq!(in_pieces(&stored, plain.len(), piece), Ok(plain));
        }

        #[test]
        fn arbitrary_input_is_judged_as_the_reference_judges_it(
            stored in prop::collection::vec(prop_oneof![0..4u8, 32..34u8, Just(224), any::<u8>()], 1..12),
        ) {
            let expected = ::lzf::decompress(&stored, 4096).ok();
            let len = expected.as_ref().map_or(7, Vec::len);
            let found = inflate(&stored, len as u64, &mut Scratch::default()).ok().map(<[u8]>::to_vec);
            prop_assert_eq!(found, expected);
        }
    }
}
