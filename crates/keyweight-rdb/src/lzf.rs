//! LZF, the compression of strings and blobs inside a dump.
//!
//! The `lzf` crate allocates on every call, by the declared size, and can neither stop early nor stream.

use std::hint::select_unpredictable;

use crate::{Fault, Scratch, limits};

/// Three input bytes give at most 264 output bytes.
pub(crate) const MAX_RATIO: u64 = 88;
/// How far back a match can reach.
const WINDOW: usize = 8192;
/// Copies have a fixed width, which is far quicker than an exact one; later tokens overwrite the excess.
const COPY: usize = 32;
/// The input of one step: a run of literal bytes, then a match.
const STEP_INPUT: usize = 1 + COPY + 3;
/// Room past the wanted end for the output of one step and its excess.
const SLACK: usize = COPY + 264 + COPY;

const INVALID: Fault = Fault::Invalid("LZF data");

/// Decodes into `output[written..]` until `input[..end]` is used up or `goal` is reached. Returns how far it has read
/// and written. Past `end` there must be [`STEP_INPUT`] bytes, of more input or of zeros, and past `goal` [`SLACK`].
///
/// Which kind of token comes next cannot be predicted. So each step takes a literal run, which may be absent, and then
/// a match, without a branch on either.
#[inline(always)]
fn decode(
    input: &[u8],
    end: usize,
    output: &mut [u8],
    mut written: usize,
    goal: usize,
) -> Result<(usize, usize), Fault> {
    let mut read = 0;
    while read < end && written < goal {
        let step: &[u8; STEP_INPUT] = input[read..].first_chunk().ok_or(INVALID)?;
        let control = usize::from(step[0]);
        let is_literal = control < 32;
        output[written..][..COPY].copy_from_slice(&step[1..=COPY]);
        written += select_unpredictable(is_literal, control + 1, 0);
        let at = select_unpredictable(is_literal, (control & 31) + 2, 0);
        read += at;

        let [control, second, third] = [step[at], step[at + 1], step[at + 2]].map(usize::from);
        if control < 32 {
            continue;
        }
        let is_long = control >= 224;
        let len = (control >> 5) + 2 + select_unpredictable(is_long, second, 0);
        let distance = ((control & 31) << 8 | select_unpredictable(is_long, third, second)) + 1;
        read += 2 + usize::from(is_long);
        let from = written.checked_sub(distance).ok_or(INVALID)?;
        if len <= distance.min(COPY) {
            output.copy_within(from..from + COPY, written);
        } else {
            repeat(output, from, written, len);
        }
        written += len;
    }
    Ok((read, written))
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
    match decode_in(scratch, stored, len)? {
        (read, plain) if read == stored.len() && plain.len() == len => Ok(plain),
        _ => Err(INVALID),
    }
}

/// The first `len` bytes of a string that has at least as many.
#[inline]
pub(crate) fn inflate_prefix<'s>(stored: &'s [u8], len: usize, scratch: &'s mut Scratch) -> Result<&'s [u8], Fault> {
    // A blob's header is usually inside the first literal run.
    if let [control @ 0..32, literal @ ..] = stored
        && len <= usize::from(*control) + 1
    {
        return literal.get(..len).ok_or(INVALID);
    }
    // No token takes more than two bytes for each that it gives.
    let enough = stored.len().min(len.saturating_mul(2).saturating_add(STEP_INPUT));
    match decode_in(scratch, &stored[..enough], len)? {
        (read, plain) if read <= enough => plain.get(..len).ok_or(INVALID),
        _ => Err(INVALID),
    }
}

/// Decodes at least `goal` bytes if there are as many. Gives how much input that took, and the output.
#[inline(never)]
fn decode_in<'s>(scratch: &'s mut Scratch, stored: &[u8], goal: usize) -> Result<(usize, &'s [u8]), Fault> {
    let padded = stored.len() + STEP_INPUT;
    let (input, output) = scratch.room(goal.saturating_add(padded + SLACK))?.split_at_mut(padded);
    let (copy, padding) = input.split_at_mut(stored.len());
    copy.copy_from_slice(stored);
    padding[..STEP_INPUT].fill(0);
    let (read, written) = decode(input, stored.len(), output, 0, goal)?;
    Ok((read, &output[..written]))
}

/// Inflates a string of any size from pieces that are cut anywhere.
#[derive(Debug, Default)]
pub(crate) struct Inflater {
    /// Input that is too short for another step.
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
        if is_last {
            self.input.extend([0; STEP_INPUT]);
        }
        let (mut done, end) = (0, self.input.len().saturating_sub(STEP_INPUT));
        loop {
            let (read, written) = decode(&self.input[done..], end - done, output, self.window, GOAL)?;
            done += read;
            self.total += (written - self.window) as u64;
            let ends = is_last && done >= end;
            if self.total > len || (ends && (self.total < len || done > end)) {
                return Err(INVALID.into());
            }
            take(&output[self.window..written], ends)?;
            self.window = written.min(WINDOW);
            output.copy_within(written - self.window..written, 0);
            if ends {
                (self.window, self.total, done) = (0, 0, self.input.len());
            }
            if done >= end {
                self.input.drain(..done);
                return Ok(());
            }
        }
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
