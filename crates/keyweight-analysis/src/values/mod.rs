//! One pass over a dump that gives the values of the chosen keys, decoded, to an [`Encoder`].
//!
//! The keys that begin in a batch are encoded by the thread that read it, and so is a batch from the middle of a long
//! key. The rest, and whatever would outgrow that thread's buffer, is encoded in file order.

mod buffer;
mod choice;
mod lane;
mod tally;

use std::io::{self, Read, Write};
use std::sync::{Arc, Mutex, PoisonError};

pub use buffer::{Out, Spool, Text};
pub use choice::{Choice, KeySet};
use keyweight_rdb::{Batch, DataType, Fault, Storage, StreamItem};
pub use tally::Tally;

use self::lane::{Lane, Part, Rules};
use crate::scan::{Dump, Scan, Scanned, trailer_after};
use crate::{Error, pipeline};

/// The key whose value is being encoded.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Head {
    /// The database number.
    pub database: u32,
    /// Any bytes.
    pub name: Vec<u8>,
    /// What the value is.
    pub data_type: DataType,
    /// How the dump stores it.
    pub storage: Storage,
    /// When it expires, in Unix milliseconds.
    pub expiry: Option<i64>,
}

/// One element of any type but a string. What its type does not have is `None`.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Member<'a> {
    /// The field name, in a hash or a stream entry.
    pub field: Option<Text<'a>>,
    /// The value or the member.
    pub value: Text<'a>,
    /// The score in a sorted set.
    pub score: Option<f64>,
    /// When the field or member expires, in Unix milliseconds.
    pub expiry: Option<i64>,
    /// The position in an array.
    pub index: Option<u64>,
}

/// A piece of a string key's value. Where the cuts fall depends on the size of the batches.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Piece<'a> {
    /// The next bytes.
    pub bytes: &'a [u8],
    /// The length of the whole value.
    pub total_len: u64,
    /// Whether the value starts here.
    pub is_first: bool,
    /// Whether the value ends here.
    pub is_last: bool,
}

/// Turns values into bytes. Each thread has its own.
///
/// A key may be abandoned at any point and given to another encoder, so [`begin`](Self::begin) must forget the last one.
pub trait Encoder: Send {
    /// Takes the database of the keys that follow, whenever it changes.
    fn database(&mut self, _database: u32, _out: &mut Out<'_>) {}

    /// Takes the source of a function library, if the [`Choice`] asks for those.
    fn function(&mut self, _source: &[u8], _out: &mut Out<'_>) -> Step {
        Ok(())
    }

    /// Starts a key.
    fn begin(&mut self, key: &Head, out: &mut Out<'_>) -> Step;

    /// Takes the next piece of a string.
    fn piece(&mut self, key: &Head, piece: Piece<'_>, out: &mut Out<'_>) -> Step;

    /// Takes the next element of any other type.
    fn member(&mut self, key: &Head, member: Member<'_>, out: &mut Out<'_>) -> Step;

    /// Takes a stream's bookkeeping. Its names are not compressed.
    fn stream(&mut self, key: &Head, item: StreamItem<'_>, out: &mut Out<'_>) -> Step;

    /// Takes the index at which an array was last inserted into, ahead of its elements.
    fn array_cursor(&mut self, cursor: u64);

    /// Ends a key. `stored` has the dump's own bytes of what follows a module's ID, or a stream's
    /// [`Info`](StreamItem::Info); for other types it is empty.
    fn end(&mut self, key: &Head, stored: &Spool, out: &mut Out<'_>) -> Step;

    /// Prepares to take elements from the middle of a key that another encoder has begun, if it can. Should a later step
    /// fail, that other encoder gets the elements instead.
    fn resume(&mut self, _key: &Head) -> bool {
        false
    }

    /// Takes what `ahead` wrote since it resumed, in place of those elements. Returns `false` to get them instead.
    fn splice(&mut self, _key: &Head, _ahead: &Self, _bytes: &[u8], _out: &mut Out<'_>) -> Result<bool, Halt>
    where
        Self: Sized,
    {
        Ok(false)
    }
}

/// The outcome of one step of encoding.
pub type Step = Result<(), Halt>;

/// Why encoding cannot go on.
#[derive(Debug)]
pub struct Halt(Box<Cause>);

#[derive(Debug)]
enum Cause {
    /// The thread's buffer is full, so the key must wait for its turn.
    Full,
    Fault(Fault),
    Refused(String),
    Failed(Error),
}

impl Halt {
    /// The format cannot carry this, such as "a score that is not a number".
    #[cold]
    pub fn cannot_carry(what: impl Into<String>) -> Self {
        Cause::Refused(what.into()).into()
    }
}

impl From<Cause> for Halt {
    #[cold]
    fn from(cause: Cause) -> Self {
        Self(Box::new(cause))
    }
}

impl From<Fault> for Halt {
    fn from(fault: Fault) -> Self {
        Cause::Fault(fault).into()
    }
}

/// Why a value could not be written out.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ValueError {
    /// The format has no way to say something that the dump holds.
    #[error("{dump}: {subject} has {what}, which this format cannot carry; leave it out with a filter")]
    CannotCarry {
        /// The dump's name.
        dump: String,
        /// The key or library, as printable text.
        subject: String,
        /// What it holds.
        what: String,
    },
    /// A large part of a value could not be set aside.
    #[error("cannot set a large value aside in {}", std::env::temp_dir().display())]
    Spool(#[source] io::Error),
}

/// A dump whose values have been written.
pub struct Encoded {
    /// The dump, read to its end and verified.
    pub scanned: Scanned,
    /// What was written, and what was not.
    pub tally: Tally,
}

/// Writes the keys that pass both the scan's filter and `choice`, in file order.
///
/// # Panics
///
/// If `choice` has no [`KeySet`] though the filter has a `min_size` or the scan may end early. A key's size, and
/// whether it is whole, are known only after its value has gone by.
pub fn encode<R: Read + Send, E: Encoder>(
    scan: Scan<R>,
    choice: &Choice<'_>,
    new_encoder: impl Fn(&Dump) -> E,
    output: &mut (dyn Write + Send),
) -> Result<Encoded, Error> {
    /// What all threads together may hold ahead of its turn.
    const BYTES_AHEAD: usize = 12 << 20;

    let (mut reader, dump, parallelism, ended_early) = scan.into_parts();
    let needs_earlier_pass = dump.filter.min_size > 0 || ended_early;
    assert!(choice.among.is_some() || !needs_earlier_pass, "the keys of an earlier pass are missing");
    let rules = Rules::new(&dump, choice);
    let room = BYTES_AHEAD / parallelism.workers().max(2);
    let mut workers: Vec<_> = (0..parallelism.workers()).map(|_| (Lane::new(new_encoder(&dump)), Vec::new())).collect();
    let (mut seam, mut seam_bytes) = (Lane::new(new_encoder(&dump)), Vec::new());

    // The latest chosen key to fill a whole batch.
    let long_key = Mutex::new(None::<(u64, Arc<Head>)>);
    let long_key = || long_key.lock().unwrap_or_else(PoisonError::into_inner);

    let work = |(lane, bytes): &mut (Lane<E>, Vec<u8>), batch: &Batch| {
        bytes.clear();
        lane.start_afresh();
        if batch.begins_key() {
            lane.run(&rules, batch, Part::FromKey(0), &mut Out::up_to(bytes, room))
        } else {
            let known = long_key().clone();
            if let Some((_, key)) = known.filter(|(number, _)| Some(*number) == batch.inside_key()) {
                lane.run_inside(&rules, &key, batch, &mut Out::up_to(bytes, room));
            }
            Ok(())
        }
    };
    let commit = |(lane, bytes): &mut (Lane<E>, Vec<u8>), batch: &Batch| {
        let mut out = Out::to_writer(&mut seam_bytes, output);
        if !seam.splice(&rules, lane, bytes, &mut out)? {
            seam.run(&rules, batch, Part::BeforeKeys, &mut out)?;
            if let Some(inside) = batch.inside_key().zip(seam.divisible_key()) {
                *long_key() = Some((inside.0, Arc::new(inside.1.clone())));
            }
        }
        if batch.begins_key() {
            let left_from = seam.take_over(lane, &mut out);
            out.write_through(bytes)?;
            if let Some(key) = left_from {
                seam.run(&rules, batch, Part::FromKey(key), &mut out)?;
            }
        }
        out.write_through(&[])
    };
    let trailer =
        trailer_after(pipeline::run(&mut reader, parallelism, &mut workers, work, commit), &reader, ended_early)?;

    let tally = workers.into_iter().fold(seam.tally, |sum, (lane, _)| sum.merge(lane.tally));
    Ok(Encoded { scanned: Scanned { dump, trailer, skipped_keys: tally.skipped_keys, ended_early }, tally })
}
