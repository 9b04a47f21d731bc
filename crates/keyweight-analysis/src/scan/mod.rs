//! One pass over a dump that weighs every key and hands it to a [`Sink`].

mod contents;
mod filter;
mod follow;
mod scale;
mod stats;

use std::io::Read;
use std::sync::{Arc, OnceLock};

pub use contents::{Backlog, Contents, Laggard};
pub use filter::{Filter, TtlFilter, TypeFilter, UnknownType};
pub(crate) use follow::{Follower, Lookout};
use keyweight_rdb::{Batch, ErrorKind, Origin, Reader, Tail, Trailer};
pub use stats::KeyStats;

use self::scale::{Head, Scale, Weigher};
use crate::Error;
use crate::copies::{Fingerprint, Sample};
use crate::memory::{Model, Quantum, Target};
use crate::pipeline::{self, Parallelism};

/// Which keys to weigh, and for which server.
#[derive(Clone, Debug, Default)]
pub struct ScanOptions {
    /// Other keys are passed over.
    pub filter: Filter,
    /// The allocator's step.
    pub quantum: Quantum,
    /// Size keys for a fresh load into this server, and not as the dump records them.
    pub target: Option<Target>,
    /// How many threads to use.
    pub parallelism: Parallelism,
}

/// What is known of a dump before its keys are read.
pub struct Dump {
    /// What to call it in results, as printable text.
    pub name: String,
    /// What it says about its writer.
    pub origin: Origin,
    /// The model that sizes its keys.
    pub model: Model,
    /// In a what-if, the model of the server that wrote it.
    pub recorded_model: Option<Model>,
    /// Which of its keys count.
    pub filter: Filter,
    /// How many commands follow it in the other files of a multi-part AOF.
    pub later_commands: u64,
}

impl Dump {
    /// When the save began, in Unix milliseconds. Ages count from here and never from today.
    pub fn saved_at(&self) -> Option<i64> {
        self.origin.ctime.map(|seconds| seconds.saturating_mul(1000))
    }
}

/// The half of an analysis that runs in file order, on one thread at a time.
pub trait Sink: Send {
    /// The half that runs in parallel.
    type Worker: Worker;

    /// Private state, which takes one batch at a time. Each thread has a few.
    fn worker(&mut self, dump: &Dump) -> Self::Worker;

    /// Takes what a worker has gathered from one batch of keys. Batches come in file order.
    fn commit(&mut self, worker: &mut Self::Worker) -> Result<(), Error>;

    /// Takes the key that the input ended in, if it did. No worker gets that key.
    fn cut_short(&mut self, _database: u32, _name: &[u8]) {}

    /// Takes a worker back at the end of a dump, even a damaged one.
    fn retire(&mut self, _worker: Self::Worker) {}
}

/// The half of an analysis that runs in parallel.
pub trait Worker: Send {
    /// Whether it wants only the keys that it [`chooses`](Self::chooses). The others are not weighed, and count as
    /// [skipped](Scanned::skipped_keys).
    const CHOOSES_NAMES: bool = false;

    /// Whether it wants the key of this name.
    #[inline(always)]
    fn chooses(&mut self, _name: &[u8]) -> bool {
        true
    }

    /// Whether [`KeyStats::longest`] is ever wanted. Finding it means inflating packed values, which is most of the cost
    /// of weighing them.
    const NEEDS_LONGEST: bool = false;

    /// Whether it is wanted for this key.
    #[inline(always)]
    fn needs_longest_of(&self, _key: &KeyStats) -> bool {
        Self::NEEDS_LONGEST
    }

    /// Whether the [`Contents`] of a key are ever wanted.
    const NEEDS_CONTENTS: bool = false;

    /// Whether they are wanted for this key, which then goes to [`add_with_contents`](Self::add_with_contents).
    #[inline(always)]
    fn needs_contents_of(&self, _key: &KeyStats) -> bool {
        Self::NEEDS_CONTENTS
    }

    /// Takes one key that passed the filter.
    fn add(&mut self, name: &[u8], key: &KeyStats);

    /// Takes one such key whose contents are wanted.
    fn add_with_contents(&mut self, name: &[u8], key: &KeyStats, _contents: &Contents<'_>) {
        self.add(name, key);
    }
}

/// A dump that has been opened and is ready for its one pass.
pub struct Scan<R> {
    reader: Reader<R>,
    dump: Dump,
    parallelism: Parallelism,
    ends_early: bool,
    fingerprint: Option<Arc<OnceLock<Fingerprint>>>,
}

/// A dump that has been read to its end and verified.
pub struct Scanned {
    /// What was known from the start.
    pub dump: Dump,
    /// How it ended.
    pub trailer: Trailer,
    /// How many keys the filter left out.
    pub skipped_keys: u64,
    /// Whether it was only [salvaged](Scan::ending_early), and so not verified.
    pub ended_early: bool,
}

/// The state for one batch at a time. The seam has one more, for the keys that run from one batch into the next.
///
/// Neighbours belong to different threads, so they must not share a cache line.
#[repr(align(128))]
struct Lane<W> {
    worker: W,
    scale: Scale,
    /// The longest element of each blob in the batch that belongs to such a key.
    head_longest: Vec<u64>,
}

impl<R: Read + Send> Scan<R> {
    /// Reads as far as the first key, to learn which server wrote the dump.
    pub fn open(name: impl Into<String>, source: R, options: &ScanOptions) -> Result<Self, Error> {
        let mut reader = options.parallelism.reader(source);
        let origin = reader.origin()?;
        let recorded = Model::recorded(&origin, options.quantum);
        let (model, recorded_model) = match &options.target {
            Some(target) => (Model::loaded(&origin, options.quantum, target), Some(recorded)),
            None => (recorded, None),
        };
        let dump = Dump {
            name: name.into(),
            origin,
            model,
            recorded_model,
            filter: options.filter.clone(),
            later_commands: 0,
        };
        Ok(Self { reader, dump, parallelism: options.parallelism, ends_early: false, fingerprint: None })
    }

    /// For the base of a multi-part AOF, whose other files hold this many commands.
    pub fn followed_by(mut self, commands: u64) -> Self {
        self.dump.later_commands = commands;
        self
    }

    /// Lets the input end at any byte, and then counts the keys that are whole.
    ///
    /// To salvage a damaged dump, scan its bytes up to the error's offset in this way. No thread can then get past the
    /// damage, so the result is the same with any number of them.
    pub fn ending_early(self) -> Self {
        Self { ends_early: true, ..self }
    }

    /// Has the pass take the dump's fingerprint, at the cost of one hash a key. It is there once the pass has succeeded.
    pub fn take_fingerprint(&mut self) -> Arc<OnceLock<Fingerprint>> {
        self.fingerprint.get_or_insert_default().clone()
    }

    /// What is known so far.
    pub fn dump(&self) -> &Dump {
        &self.dump
    }

    /// For a pass that does not weigh keys. The flag is [`Scanned::ended_early`].
    pub(crate) fn into_parts(self) -> (Reader<R>, Dump, Parallelism, bool) {
        (self.reader, self.dump, self.parallelism, self.ends_early)
    }

    /// Weighs every key. After an error, the sink holds the keys ahead of the damage and perhaps a few behind it.
    ///
    /// Walking a collection's elements costs no more than finding where they end, which is serial anyway. So a key that
    /// spans batches is summed in file order, and only its blobs are inflated in parallel.
    pub fn run<S: Sink>(mut self, sink: &mut S) -> Result<Scanned, Error> {
        let dump = &self.dump;
        let mut lane = || Lane {
            worker: sink.worker(dump),
            scale: Scale::new(self.fingerprint.is_some()),
            head_longest: Vec::new(),
        };
        let mut seam = lane();
        let mut lanes: Vec<_> = (0..self.parallelism.workers()).map(|_| lane()).collect();

        let commit = |lane: &mut Lane<S::Worker>, batch: &Batch| {
            if batch.continued_key().is_some() {
                Weigher::new(dump, &mut seam.scale, &mut seam.worker).continue_key(batch, &lane.head_longest)?;
                sink.commit(&mut seam.worker)?;
            }
            if batch.begins_key() {
                std::mem::swap(&mut seam.scale, &mut lane.scale);
            }
            sink.commit(&mut lane.worker)
        };
        let result =
            pipeline::run(&mut self.reader, self.parallelism, &mut lanes, |lane, batch| lane.work(dump, batch), commit);

        if let Some((database, name)) = seam.scale.open_key() {
            sink.cut_short(database, name);
        }
        lanes.push(seam);
        let skipped_keys = lanes.iter().map(|lane| lane.scale.skipped_keys).sum();
        let names = Sample::union(lanes.iter_mut().filter_map(|lane| lane.scale.sample.take()));
        lanes.into_iter().for_each(|lane| sink.retire(lane.worker));
        let trailer = trailer_after(result, &self.reader, self.ends_early)?;
        if let Some(fingerprint) = &self.fingerprint {
            fingerprint.get_or_init(|| Fingerprint::of_scan(dump, &trailer, names));
        }
        Ok(Scanned { dump: self.dump, trailer, skipped_keys, ended_early: self.ends_early })
    }
}

/// How a dump ended, given how the pipeline did.
pub(crate) fn trailer_after<R: Read>(
    result: Result<(), Error>,
    reader: &Reader<R>,
    ends_early: bool,
) -> Result<Trailer, Error> {
    match result {
        Ok(()) => Ok(reader.trailer().expect("the pipeline ends at the trailer or at an error").clone()),
        Err(Error::Dump(error)) if ends_early && matches!(error.kind(), ErrorKind::Truncated) => {
            Ok(Trailer::in_place_of(&error))
        }
        Err(error) => Err(error),
    }
}

impl<W: Worker> Lane<W> {
    fn work(&mut self, dump: &Dump, batch: &Batch) -> Result<(), Error> {
        let mut cursor = batch.cursor();
        self.head_longest.clear();
        if let Some(storage) = batch.continued_key() {
            let mut head = Head::new(W::NEEDS_LONGEST, storage, &mut self.scale, &mut self.head_longest);
            if head.has_work() || batch.begins_key() {
                cursor.visit(&mut head)?;
            }
        }
        if batch.begins_key() {
            Weigher::new(dump, &mut self.scale, &mut self.worker).weigh_keys(cursor)?;
        }
        Ok(())
    }
}

impl Scanned {
    /// How many commands follow the dump in an append-only file. They are not analysed.
    pub fn unread_commands(&self) -> u64 {
        match self.trailer.tail {
            Tail::Commands(commands) => commands.saturating_add(self.dump.later_commands),
            Tail::None | Tail::EndMark => self.dump.later_commands,
        }
    }

    /// What the user should know to judge the results, each starting with the dump's name.
    pub fn notices(&self) -> Vec<String> {
        let Dump { name, origin, model, filter, .. } = &self.dump;
        let mut notices = model.notices();
        if self.unread_commands() > 0 {
            notices.push(format!(
                "the snapshot is followed by AOF commands ({}), which were not analysed: newer writes are missing",
                self.unread_commands()
            ));
        }
        if self.trailer.checksum.is_none() && !self.ended_early {
            notices.push("the dump has no checksum, so damage to it may go unnoticed".into());
        }
        if filter.ttl == Some(TtlFilter::Expired) && origin.ctime.is_none() {
            notices.push("the dump does not say when it was saved, so no key counts as expired".into());
        }
        notices.iter().map(|notice| format!("{name}: {notice}")).collect()
    }
}
