//! Getting past bad inputs: `--keep-going` and `--salvage`.

use anyhow::bail;
use keyweight_analysis::Error;
use keyweight_analysis::rdb::{self, Decoder, Event, Item, Reader};
use keyweight_analysis::report::Failure;
use keyweight_analysis::scan::{Dump, KeyStats, Sink, Worker};

use super::Session;
use super::pass::Pass;
use crate::input::{Input, InputError, Source};

impl Session {
    pub(super) fn is_tolerable(&self, error: &anyhow::Error) -> bool {
        self.settings.keeps_going && error.is::<InputError>()
    }

    /// Leaves an input out, or else hands its error back.
    pub(super) fn tolerate(&self, number: Option<usize>, error: anyhow::Error) -> anyhow::Result<()> {
        if !self.is_tolerable(&error) {
            return Err(error);
        }
        let InputError { name, cause } = error.downcast()?;
        self.learnt().left_out.extend(number);
        self.record(Failure { source: name, error: cause, salvaged: false });
        Ok(())
    }

    pub(super) fn record(&self, failure: Failure) {
        self.settings.log.failure(&failure);
        self.learnt().failures.push(failure);
    }

    /// A result on nothing would replace yesterday's good one.
    pub(super) fn require_survivor(&self) -> anyhow::Result<()> {
        if self.survivors().is_empty() {
            bail!("no input could be read");
        }
        Ok(())
    }

    /// Finds the inputs that fail before any of their keys reach a result: a checksum comes only at the end.
    pub(super) fn verify(&self) -> anyhow::Result<()> {
        let is_known = self.settings.salvages || self.learnt().is_surveyed;
        if self.settings.keeps_going && self.inputs.len() > 1 && !is_known {
            self.open_all(|opened| opened.scan(|scan| scan.run(&mut Verifier).map(drop)))?;
        }
        Ok(())
    }

    /// For a command whose own pass weighs no keys, and so cannot tell copies from shards. One input costs no pass.
    pub fn survey(&mut self) -> anyhow::Result<()> {
        if self.wants_fingerprints() {
            self.pin()?;
            self.scan_each(&mut |_, scan| scan.run(&mut Verifier).map(drop))?;
        }
        Ok(())
    }

    /// Shortens each damaged dump to what precedes its damage, so that later passes need not know of it.
    pub(super) fn find_damage(&mut self) -> anyhow::Result<()> {
        self.pin()?;
        let pass = Pass::new(self, 1)?;
        let damage: Vec<_> = self.inputs.iter().map(|input| self.damage_in(input, &pass)).collect();
        drop(pass);
        for (number, damage) in damage.into_iter().enumerate() {
            match damage {
                Ok(None) => {}
                Ok(Some((offset, error))) => {
                    self.record(Failure { source: self.inputs[number].name.clone(), error, salvaged: true });
                    // Every row that names its source is marked by this, in any format.
                    self.inputs[number].name += " (partial)";
                    self.inputs[number].sound_len = Some(offset);
                }
                Err(error) => self.tolerate(Some(number), error)?,
            }
        }
        self.require_survivor()
    }

    /// Where the first damage is, and what.
    fn damage_in(&self, input: &Input, pass: &Pass<'_>) -> anyhow::Result<Option<(u64, String)>> {
        let opened = pass.open(input)?;
        if opened.is_saved_report() {
            return Ok(None);
        }
        let noticed = match opened.try_scan(|scan| scan.run(&mut Verifier))? {
            Ok(scanned) if scanned.trailer.checksum.is_some() => return Ok(None),
            Ok(_) => None,
            Err(Error::Dump(error)) if error.origin().header.is_some() => Some(error),
            Err(Error::Dump(error)) => return Err(input.error(self.explain(&error)).into()),
            Err(error) => return Err(error.into()),
        };
        let hidden = decode_all(pass.open(input)?.into_source()).err();
        let Some(first) = noticed.into_iter().chain(hidden).min_by_key(rdb::Error::offset) else { return Ok(None) };
        // A fault between two parts of a key, such as a stream's pending lists, shows only once the later one is whole.
        let mut ahead = input.clone();
        ahead.sound_len = Some(first.offset());
        let is_within = matches!(first.kind(), rdb::ErrorKind::Fault(_))
            && pass.open(&ahead)?.try_scan(|scan| scan.run(&mut Verifier))?.is_err();
        Ok(Some((first.offset().saturating_sub(is_within.into()), self.explain(&first))))
    }
}

/// Finds the damage in what a scan passes over, such as a compressed string. An export would stop at it.
fn decode_all(dump: Source) -> Result<(), rdb::Error> {
    let mut decoder = Decoder::default();
    let check = |plain: Event<'_>| match plain {
        Event::Item(Item::Element(element)) => Ok(element.score().map(drop)?),
        _ => Ok(()),
    };
    Reader::new(dump).visit(|event| decoder.decode(event, check)).map(drop)
}

/// Looks as deep into every key as any analysis does, and keeps nothing.
struct Verifier;

impl Sink for Verifier {
    type Worker = Self;

    fn worker(&mut self, _: &Dump) -> Self {
        Self
    }

    fn commit(&mut self, _: &mut Self) -> Result<(), Error> {
        Ok(())
    }
}

impl Worker for Verifier {
    const NEEDS_LONGEST: bool = true;

    fn add(&mut self, _: &[u8], _: &KeyStats) {}
}
