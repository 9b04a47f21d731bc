//! One row for each key, as Parquet.
//!
//! Batches are cut differently for each number of threads, so their rows are first regrouped, in file order, into blocks
//! of a fixed size. Whichever thread is free encodes a block into one page for each column, and the pages are written in
//! order. The file's bytes therefore do not depend on the threads.

mod block;
mod encodings;
mod file;
mod pages;

use std::collections::{BTreeMap, VecDeque};
use std::io::{self, Read, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};

use keyweight_analysis::Error;
use keyweight_analysis::naming::Naming;
use keyweight_analysis::scan::{Dump, KeyStats, Scan, Scanned, Sink, Worker};
use parquet::errors::ParquetError;

use self::block::{Block, Rows, Taken};
use self::file::File;
use self::pages::{Layout, Pages};

/// A Parquet file that is being written. It has the [columns](crate::rows::COLUMNS) of the other listings.
///
/// Numbers are 64-bit integers, and `expiry` is a timestamp in UTC. An expiry outside the years 1 to 9999 is moved to
/// the nearer end of that range, since readers fail on it.
pub struct ParquetListing<W: Write + Send> {
    layout: Layout,
    file: File<W>,
}

impl<W: Write + Send> ParquetListing<W> {
    /// With `has_pattern`, each dump's [`Naming`] must know its families.
    pub fn new(has_pattern: bool, out: W) -> io::Result<Self> {
        let layout = Layout::new(has_pattern).map_err(io_error)?;
        Ok(Self { file: File::new(&layout, out).map_err(io_error)?, layout })
    }

    /// Lists a dump's keys in file order.
    pub fn add_dump<R: Read + Send>(&mut self, scan: Scan<R>, naming: &Naming) -> Result<Scanned, Error> {
        let shop = Shop { layout: &self.layout, naming, sealed: Mutex::default(), encoded: Mutex::default() };
        let open = Block::new(&scan.dump().name);
        let mut rows = DumpRows { shop: &shop, file: &mut self.file, open, sealed_blocks: 0, written_blocks: 0 };
        let scanned = scan.run(&mut rows);
        // Even after damage, so that the next dump starts a row group of its own.
        let finished = rows.finish().map_err(|error| Error::Output(io_error(error)));
        scanned.and_then(|scanned| finished.map(|()| scanned))
    }

    /// Writes the footer, without which no reader takes the file.
    pub fn finish(self) -> io::Result<()> {
        self.file.finish().map_err(io_error)
    }
}

/// The blocks on their way through the threads, each with its number.
struct Shop<'s> {
    layout: &'s Layout,
    naming: &'s Naming,
    sealed: Mutex<VecDeque<(u64, Block)>>,
    encoded: Mutex<BTreeMap<u64, Result<Pages, ParquetError>>>,
}

impl Shop<'_> {
    /// Encodes blocks until no more than `left` are waiting.
    #[inline(never)]
    fn encode_all_but(&self, left: usize) {
        let next = || Some(lock(&self.sealed)).filter(|sealed| sealed.len() > left)?.pop_front();
        while let Some((number, block)) = next() {
            let pages = self.layout.encode(block);
            lock(&self.encoded).insert(number, pages);
        }
    }
}

struct DumpRows<'s, 'f, W: Write + Send> {
    shop: &'s Shop<'s>,
    file: &'f mut File<W>,
    open: Block,
    sealed_blocks: u64,
    written_blocks: u64,
}

impl<W: Write + Send> DumpRows<'_, '_, W> {
    fn seal(&mut self) {
        lock(&self.shop.sealed).push_back((self.sealed_blocks, self.open.take()));
        self.sealed_blocks += 1;
    }

    fn write_encoded(&mut self) -> Result<(), ParquetError> {
        loop {
            let Some(pages) = lock(&self.shop.encoded).remove(&self.written_blocks) else { return Ok(()) };
            self.file.add(pages?, self.shop.naming)?;
            self.written_blocks += 1;
        }
    }

    fn finish(mut self) -> Result<(), ParquetError> {
        if self.open.rows.len() > 0 {
            self.seal();
        }
        self.shop.encode_all_but(0);
        self.write_encoded()?;
        self.file.end_row_group(self.shop.naming)
    }
}

impl<'s, W: Write + Send> Sink for DumpRows<'s, '_, W> {
    type Worker = RowMaker<'s>;

    fn worker(&mut self, _: &Dump) -> RowMaker<'s> {
        RowMaker { shop: self.shop, rows: Rows::default() }
    }

    fn commit(&mut self, worker: &mut RowMaker<'s>) -> Result<(), Error> {
        /// Blocks pile up only where batches have too few keys to encode them.
        const MOST_WAITING: usize = 4;

        let mut taken = Taken::default();
        while self.open.fill(&worker.rows, &mut taken) {
            self.seal();
        }
        worker.rows.clear();
        self.shop.encode_all_but(MOST_WAITING);
        self.write_encoded().map_err(|error| Error::Output(io_error(error)))
    }
}

struct RowMaker<'s> {
    shop: &'s Shop<'s>,
    rows: Rows,
}

impl Worker for RowMaker<'_> {
    const NEEDS_LONGEST: bool = true;

    #[inline(always)]
    fn add(&mut self, name: &[u8], key: &KeyStats) {
        self.rows.add(name, key, self.shop.naming, self.shop.layout.has_pattern);
        // Not at the first key: one that spans batches comes alone, while all other threads wait for their turn.
        if self.rows.len() == 2 {
            self.shop.encode_all_but(0);
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The library's own conversion would hide a closed pipe.
fn io_error(error: ParquetError) -> io::Error {
    match error {
        ParquetError::External(cause) => cause.downcast().map_or_else(io::Error::other, |cause| *cause),
        error => io::Error::other(error),
    }
}
