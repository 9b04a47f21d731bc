//! Why an analysis failed.

use std::io;

/// A failure while a dump was being analysed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The dump could not be read, or is damaged.
    #[error(transparent)]
    Dump(#[from] keyweight_rdb::Error),
    /// Rows could not be written as they were made.
    #[error("cannot write the output")]
    Output(#[source] io::Error),
    /// A value could not be written out.
    #[error(transparent)]
    Value(#[from] crate::values::ValueError),
    /// The system would not start more threads.
    #[error("cannot start threads")]
    Threads(#[from] rayon::ThreadPoolBuildError),
}
