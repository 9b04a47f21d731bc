//! A file that replaces another whole or not at all.

use std::fs::File;
use std::io::{self, Seek};
use std::path::PathBuf;

use atomic_write_file::AtomicWriteFile;

use crate::system;

/// It has a temporary name only while signals are held, so that a run that is stopped leaves nothing behind.
pub enum Draft {
    /// A file without a name, which can be given one.
    Unnamed(AtomicWriteFile),
    /// Where the file system has no such files, as on NFS or macOS: a deleted file, to be copied to that path.
    Deleted(File, PathBuf),
}

impl Draft {
    pub fn of(path: PathBuf) -> io::Result<Self> {
        system::uninterrupted(|| match AtomicWriteFile::open(&path)? {
            file if system::is_unnamed(&file) => Ok(Self::Unnamed(file)),
            _ => Self::deleted(path),
        })
    }

    fn deleted(path: PathBuf) -> io::Result<Self> {
        Ok(Self::Deleted(tempfile::tempfile_in(path.with_file_name("."))?, path))
    }

    pub fn file(&mut self) -> &mut File {
        match self {
            Self::Unnamed(file) => file,
            Self::Deleted(file, _) => file,
        }
    }

    pub fn commit(self) -> io::Result<()> {
        match self {
            // The sync is the slow part, and may be interrupted.
            Self::Unnamed(file) => file.sync_all().and_then(|()| system::uninterrupted(|| file.commit())),
            Self::Deleted(mut draft, path) => system::uninterrupted(|| {
                let mut file = AtomicWriteFile::open(path)?;
                draft.rewind()?;
                io::copy(&mut draft, file.as_file_mut())?;
                file.commit()
            }),
        }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs;
    use std::io::Write;

    use super::*;

    #[test]
    fn a_deleted_draft_is_out_of_sight_until_it_is_committed() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("out");
        let seen = || (fs::read_to_string(&path).unwrap(), fs::read_dir(&folder).unwrap().count());
        fs::write(&path, "yesterday").unwrap();
        let mut draft = Draft::deleted(path.clone()).unwrap();
        draft.file().write_all(b"today").unwrap();
        assert_eq!(seen(), ("yesterday".into(), 1));
        draft.commit().unwrap();
        assert_eq!(seen(), ("today".into(), 1));
    }
}
