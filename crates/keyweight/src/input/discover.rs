//! From the paths on a command line to the inputs that they stand for.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};

use keyweight_analysis::backup::{Form, Manifest};
use keyweight_analysis::rdb::{ErrorKind, count_commands};
use keyweight_analysis::units::counted;
use same_file::Handle;
use walkdir::WalkDir;

use super::sort::Sort;
use super::{Input, InputError, printable};

/// What some paths stand for.
#[derive(Default)]
pub struct Found {
    /// In the order given, and within a directory by name. No file comes twice.
    pub inputs: Vec<Input>,
    pub errors: Vec<InputError>,
    pub notices: Vec<String>,
    /// The files of multi-part AOFs that failed, and so belong to no input.
    pub orphans: Vec<PathBuf>,
    /// The files of multi-part AOFs other than their bases.
    claimed: BTreeSet<Identity>,
}

/// Equal for two paths to one file.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Identity {
    /// A hash of the device and inode, as a handle would keep each of thousands of files open.
    File(u64),
    Path(PathBuf),
}

impl Identity {
    fn of(path: &Path) -> Self {
        // Opening a named pipe would wait for its writer.
        let handle = (path != "-" && path.is_file()).then(|| Handle::from_path(path).ok()).flatten();
        let hasher = BuildHasherDefault::<DefaultHasher>::default();
        handle.map_or_else(|| Self::Path(path.into()), |handle| Self::File(hasher.hash_one(handle)))
    }

    fn of_input(input: &Input) -> Self {
        Self::of(input.path.as_deref().unwrap_or(Path::new("-")))
    }
}

pub fn discover(paths: &[PathBuf]) -> Found {
    let mut found = Found::default();
    for path in paths {
        if path != "-" && path.is_dir() {
            found.add_directory(path);
        } else {
            let input = if is_manifest(path) { found.read_aof(path) } else { found.read_file(path) };
            found.add(input);
        }
    }
    found.drop_repeats();
    found
}

/// A server writes its next manifest under a name that starts with `temp-`.
fn is_manifest(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let starts_like_one = || {
        let mut start = [0; _];
        File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == *b"file "
    };
    name.ends_with(".manifest")
        && !name.starts_with("temp-")
        && !name.starts_with("._")
        && (name.ends_with(".aof.manifest") || path.is_file() && starts_like_one())
}

fn read_manifest(path: &Path) -> Result<Manifest, InputError> {
    let file = File::open(path).map_err(|error| InputError::cannot_open(path, error))?;
    Manifest::read(file).map_err(|error| InputError::new(&printable(path), error))
}

impl Found {
    fn add(&mut self, input: Result<Input, InputError>) {
        match input {
            Ok(input) => self.inputs.push(input),
            Err(error) => self.errors.push(error),
        }
    }

    /// The base of an AOF is no whole dump, even if it is given alone.
    fn read_file(&mut self, path: &Path) -> Result<Input, InputError> {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let aof = name.strip_suffix(".base.rdb").and_then(|rest| rest.rsplit_once('.'));
        let manifest = aof.map(|(aof, _sequence)| path.with_file_name(format!("{aof}.manifest")));
        match manifest.filter(|manifest| read_manifest(manifest).is_ok_and(|listed| listed.base == name)) {
            Some(manifest) => self.read_aof(&manifest),
            None => Input::new(path),
        }
    }

    /// The base that a manifest names.
    fn read_aof(&mut self, manifest: &Path) -> Result<Input, InputError> {
        let earlier_orphans = self.orphans.len();
        self.orphans.push(manifest.into());
        let Manifest { base, increments, history, .. } = read_manifest(manifest)?;
        let beside = |name: &String| manifest.with_file_name(name);
        let companions: Vec<_> = increments.iter().chain(&history).map(beside).chain([manifest.into()]).collect();
        self.claimed.extend(companions.iter().map(|path| Identity::of(path)));
        self.orphans.extend(companions.iter().cloned().chain([beside(&base)]));
        let mut input = Input { companions, ..Input::new(&beside(&base))? };
        for path in increments.iter().map(beside) {
            let file = File::open(&path).map_err(|error| InputError::cannot_open(&path, error))?;
            input.later_commands += count_commands(BufReader::new(file)).map_err(|error| match error {
                ErrorKind::Tail => InputError::new(&printable(&path), "the AOF is corrupt: not all of it is commands"),
                error => InputError::new(&printable(&path), error),
            })?;
        }
        let notice = format!("{}: only the base of this multi-part AOF is analysed", input.name);
        if input.later_commands == 0 && !self.notices.iter().any(|said| said.starts_with(&notice)) {
            self.notices.push(format!("{notice}; its increments are empty"));
        }
        self.orphans.truncate(earlier_orphans);
        Ok(input)
    }

    fn add_directory(&mut self, root: &Path) {
        let (mut files, mut others) = (Vec::new(), Vec::new());
        let errors_before = self.errors.len();
        let walk = WalkDir::new(root).min_depth(1).follow_links(true).sort_by_file_name().into_iter();
        // A volume of its own has this folder, which only root may read.
        for entry in walk.filter_entry(|entry| entry.file_name() != "lost+found") {
            match entry {
                Ok(entry) if entry.file_type().is_dir() => {}
                Ok(entry) if entry.file_type().is_file() => files.push(entry.into_path()),
                Ok(entry) => others.push(printable(entry.path())),
                Err(error) => {
                    let path = error.path().unwrap_or(root);
                    let is_stray_link = path.is_symlink() && !path.exists() && Sort::by_name(path) == Sort::Other;
                    match error.io_error() {
                        Some(cause) if !is_stray_link => self.errors.push(InputError::cannot_open(path, cause)),
                        _ => others.push(printable(path)),
                    }
                }
            }
        }

        let mut sorted = BTreeMap::new();
        let (manifests, mut files): (Vec<_>, Vec<_>) = files.into_iter().partition(|path| is_manifest(path));
        for manifest in manifests {
            if let Ok(listed) = read_manifest(&manifest) {
                files.retain(|path| *path != manifest.with_file_name(&listed.base));
            }
            match self.read_aof(&manifest) {
                Ok(base) => drop(sorted.insert(manifest, (Sort::Dump, base))),
                Err(error) => self.errors.push(error),
            }
        }
        for path in files.into_iter().filter(|path| !self.claimed.contains(&Identity::of(path))) {
            match Input::new(&path) {
                Ok(input) => drop(sorted.insert(path, (Sort::of(&input), input))),
                Err(error) => self.errors.push(error),
            }
        }

        // A report that lies beside dumps was most likely made from them.
        let has = |wanted| sorted.values().any(|(sort, _)| *sort == wanted);
        let wanted = if has(Sort::Dump) { Sort::Dump } else { Sort::Report };
        let is_barren = !has(wanted) && self.errors.len() == errors_before;
        for (sort, input) in sorted.into_values() {
            match input.form {
                _ if sort == wanted => self.inputs.push(input),
                Some(Form::Archive { format, .. }) => {
                    others.push(format!("{} ({format}, not looked into)", input.name))
                }
                _ => others.push(input.name),
            }
        }
        let name = printable(root);
        if is_barren {
            let only = if others.is_empty() { String::new() } else { format!(", only {}", some_of(&others)) };
            self.errors.push(InputError::new(&name, format_args!("the directory holds no dump or saved report{only}")));
        } else if !others.is_empty() {
            let files = counted(others.len() as u64, "other file");
            self.notices.push(format!("{name}: passed over {files}: {}", some_of(&others)));
        }
    }

    fn drop_repeats(&mut self) {
        let mut first_names = BTreeMap::<Identity, String>::new();
        self.inputs.retain(|input| {
            let identity = Identity::of_input(input);
            if self.claimed.contains(&identity) {
                return false;
            }
            match first_names.get(&identity) {
                None => return first_names.insert(identity, input.name.clone()).is_none(),
                // As in `appendonlydir/*`, which names a base and its manifest.
                Some(_) if !input.companions.is_empty() => {}
                Some(first) if *first == input.name => self.notices.push(format!("{first}: given twice, counted once")),
                Some(first) => self.notices.push(format!("{}: the same file as {first}, counted once", input.name)),
            }
            false
        });
    }
}

fn some_of(names: &[String]) -> String {
    const SHOWN: usize = 5;
    let more = if names.len() > SHOWN { ", …" } else { "" };
    format!("{}{more}", names[..names.len().min(SHOWN)].join(", "))
}
