//! What a run asks of the operating system beyond reading and writing.

#[cfg(not(unix))]
pub use other::*;
#[cfg(unix)]
pub use unix::*;

#[cfg(unix)]
mod unix {
    use std::fs::File;
    use std::os::fd::AsRawFd;
    use std::os::unix::fs::MetadataExt;

    use nix::sys::resource::{Resource, getrlimit, setrlimit};
    use nix::sys::signal::{SigSet, SigmaskHow, Signal};

    /// To be called ahead of any thread. A run works without any of it, so failures are passed over.
    pub fn prepare() {
        // A write beyond `ulimit -f` then fails as on a full disk, and does not dump core.
        let _ = SigSet::from(Signal::SIGXFSZ).thread_block();
        /// macOS refuses more.
        const OPEN_FILES: nix::libc::rlim_t = 10_240;
        if let Ok((soft, hard)) = getrlimit(Resource::RLIMIT_NOFILE) {
            let _ = setrlimit(Resource::RLIMIT_NOFILE, OPEN_FILES.clamp(soft, hard), hard);
        }
        // Through a pipe of the usual 64 KiB, the two ends spend their time waking each other.
        #[cfg(target_os = "linux")]
        {
            use nix::fcntl::{FcntlArg, fcntl};
            const PIPE_BYTES: i32 = 1 << 20;
            let _ = fcntl(std::io::stdin(), FcntlArg::F_SETPIPE_SZ(PIPE_BYTES));
            let _ = fcntl(std::io::stdout(), FcntlArg::F_SETPIPE_SZ(PIPE_BYTES));
        }
    }

    /// Whether keeping this file open leaves room for the others that a pass opens.
    pub fn may_keep_open(file: &File) -> bool {
        const SPARE: nix::libc::rlim_t = 32;
        getrlimit(Resource::RLIMIT_NOFILE).is_ok_and(|(soft, _)| file.as_raw_fd() as nix::libc::rlim_t + SPARE < soft)
    }

    pub fn is_unnamed(file: &File) -> bool {
        file.metadata().is_ok_and(|metadata| metadata.nlink() == 0)
    }

    /// Has Ctrl-C and its like wait for the end of `task`. No other thread may be running.
    pub fn uninterrupted<T>(task: impl FnOnce() -> T) -> T {
        let held = Signal::SIGINT | Signal::SIGTERM | Signal::SIGHUP | Signal::SIGQUIT;
        let before = held.thread_swap_mask(SigmaskHow::SIG_BLOCK);
        let result = task();
        let _ = before.and_then(|before| before.thread_set_mask());
        result
    }
}

#[cfg(not(unix))]
mod other {
    use std::fs::File;

    pub fn prepare() {}

    pub fn may_keep_open(_: &File) -> bool {
        true
    }

    pub fn is_unnamed(_: &File) -> bool {
        false
    }

    pub fn uninterrupted<T>(task: impl FnOnce() -> T) -> T {
        task()
    }
}
