//! Decompressed bytes, made here or on another thread.
//!
//! A decoder may lose the output of the call that fails. Both ways ask it for the same chunks, so that the same bytes
//! come before an error.

use std::io::{self, ErrorKind, Read};
use std::sync::mpsc::{Receiver, Sender, channel};

use super::Bytes;

const CHUNK_LEN: usize = 256 << 10;
const CHUNKS_AHEAD: usize = 4;

pub(super) struct Chunks {
    current: Chunk,
    /// How much of it has been handed out.
    taken: usize,
    supply: Supply,
}

enum Supply {
    Here(Bytes),
    Thread { full: Receiver<Chunk>, spent: Sender<Chunk> },
}

struct Chunk {
    buffer: Box<[u8]>,
    len: usize,
    /// Set in the last chunk.
    end: Option<io::Result<()>>,
}

impl Chunk {
    fn new() -> Self {
        Self { buffer: vec![0; CHUNK_LEN].into(), len: 0, end: None }
    }

    fn refill(&mut self, decoder: &mut Bytes) {
        self.len = 0;
        while self.len < CHUNK_LEN && self.end.is_none() {
            match decoder.read(&mut self.buffer[self.len..]) {
                Ok(0) => self.end = Some(Ok(())),
                Ok(read) => self.len += read,
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => self.end = Some(Err(error)),
            }
        }
    }
}

impl Chunks {
    /// Decodes the first chunk. Fails if the stream does so before it has shown what it holds.
    pub fn start(mut decoder: Bytes) -> io::Result<Self> {
        let mut current = Chunk::new();
        current.refill(&mut decoder);
        match current.end {
            Some(Err(error)) if super::Form::of(&current.buffer[..current.len]) != super::Form::Dump => Err(error),
            _ => Ok(Self { current, taken: 0, supply: Supply::Here(decoder) }),
        }
    }

    pub fn head(&self) -> &[u8] {
        &self.current.buffer[..self.current.len]
    }

    /// The thread is never joined, as it may be waiting on a pipe. It ends once the reader is gone.
    pub fn on_own_thread(self) -> io::Result<Self> {
        let (Supply::Here(_), None) = (&self.supply, &self.current.end) else { return Ok(self) };
        let Supply::Here(mut decoder) = self.supply else { unreachable!("checked above") };
        let ((filled, full), (spent, empty)) = (channel(), channel());
        std::thread::Builder::new().name("decompress".into()).spawn(move || {
            for mut chunk in std::iter::repeat_with(Chunk::new).take(CHUNKS_AHEAD).chain(empty) {
                chunk.refill(&mut decoder);
                let is_last = chunk.end.is_some();
                if filled.send(chunk).is_err() || is_last {
                    break;
                }
            }
        })?;
        Ok(Self { supply: Supply::Thread { full, spent }, ..self })
    }
}

impl Read for Chunks {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.taken == self.current.len {
            match (&self.current.end, &mut self.supply) {
                (Some(Ok(())), _) => return Ok(0),
                (Some(Err(error)), _) => return Err(io::Error::new(error.kind(), error.to_string())),
                (None, Supply::Here(decoder)) => self.current.refill(decoder),
                (None, Supply::Thread { full, spent }) => {
                    let next = full.recv().map_err(|_| io::Error::other("decompression stopped"))?;
                    // After the last chunk, nobody takes them back.
                    let _ = spent.send(std::mem::replace(&mut self.current, next));
                }
            }
            self.taken = 0;
        }
        let read = (&self.current.buffer[self.taken..self.current.len]).read(buffer)?;
        self.taken += read;
        Ok(read)
    }
}
