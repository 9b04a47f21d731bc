//! Giving every pass over an input the same dump.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use crate::system;

/// An input as it was ahead of its first pass.
#[derive(Clone)]
pub struct Pin {
    /// A server saves to a new file and renames that, so an open one stays as it is. `None` if too many are open.
    file: Option<Arc<File>>,
    len: u64,
    /// The first and last bytes, which hold a dump's time and its checksum. An AOF that grows keeps them.
    ends: Vec<u8>,
}

/// One pass over a pinned file. The decompressor of a pass that stopped early may still be reading it.
pub struct Reader {
    file: Arc<File>,
    position: u64,
}

impl Pin {
    /// Holds on to a file that has no name.
    pub fn hold(file: File) -> io::Result<Self> {
        let (len, file) = (file.metadata()?.len(), Arc::new(file));
        Ok(Self { ends: ends_of(&file, len)?, len, file: Some(file) })
    }

    pub fn at(path: &Path) -> io::Result<Self> {
        let mut pin = Self::hold(File::open(path)?)?;
        pin.file.take_if(|file| !system::may_keep_open(file));
        Ok(pin)
    }

    pub fn stored_len(&self) -> u64 {
        self.len
    }

    /// Fails if the file is not as it was, as after a `cp` onto it.
    pub fn open(&self, path: Option<&Path>) -> io::Result<Reader> {
        let file = match &self.file {
            Some(file) => file.clone(),
            None => Arc::new(File::open(path.ok_or(io::ErrorKind::NotFound)?)?),
        };
        if ends_of(&file, self.len)? != self.ends {
            return Err(io::Error::other("it changed between two passes over it; run again, or give a copy"));
        }
        Ok(Reader { file, position: 0 })
    }
}

fn ends_of(file: &Arc<File>, len: u64) -> io::Result<Vec<u8>> {
    let (end_len, mut ends) = (len.min(256), Vec::new());
    for position in [0, len - end_len] {
        Reader { file: file.clone(), position }.take(end_len).read_to_end(&mut ends)?;
    }
    Ok(ends)
}

impl Read for Reader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        #[cfg(unix)]
        let read = std::os::unix::fs::FileExt::read_at(&*self.file, buffer, self.position)?;
        #[cfg(windows)]
        let read = std::os::windows::fs::FileExt::seek_read(&*self.file, buffer, self.position)?;
        self.position += read as u64;
        Ok(read)
    }
}
