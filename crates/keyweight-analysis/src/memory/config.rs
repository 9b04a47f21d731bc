//! Settings from a redis.conf or valkey.conf.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::settings::{SettingError, Settings};

/// A configuration file that cannot be used. Its message does not name the outermost file.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ConfigError {
    /// The file cannot be read.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The file has NUL bytes.
    #[error("this is not a text file in UTF-8; if it is UTF-16, save it again as UTF-8")]
    NotText,
    /// A line is neither a setting nor a comment. Its text is left out, since it may hold a password.
    #[error("line {0}: expected a setting's name and then its value")]
    Syntax(usize),
    /// A setting has a wrong value, or its name is a misspelt encoding limit.
    #[error("line {0}: {1}")]
    Setting(usize, SettingError),
    /// An included file cannot be used.
    #[error("line {0}: include {1:?}: {2}")]
    Include(usize, PathBuf, Box<ConfigError>),
    /// Includes go round in a circle.
    #[error("files include each other more than {DEEPEST_INCLUDE} deep")]
    TooDeep,
}

const DEEPEST_INCLUDE: usize = 8;

impl Settings {
    /// Takes the settings that bear on memory from the text of a configuration file, and passes over the others.
    /// Included files are read too; relative paths start at the working directory, as they do for a server.
    pub fn read_config(&mut self, text: &[u8]) -> Result<(), ConfigError> {
        self.read_lines(text, Path::new(""), 0).map(drop)
    }

    /// The same for a file. Relative paths in it start at its directory. Returns every file that was read.
    pub fn read_config_file(&mut self, path: &Path) -> Result<Vec<PathBuf>, ConfigError> {
        self.read_file(path, 0)
    }

    fn read_file(&mut self, path: &Path, depth: usize) -> Result<Vec<PathBuf>, ConfigError> {
        if depth > DEEPEST_INCLUDE {
            return Err(ConfigError::TooDeep);
        }
        let included = self.read_lines(&fs::read(path)?, path.parent().unwrap_or(path), depth)?;
        Ok([vec![path.into()], included].concat())
    }

    fn read_lines(&mut self, text: &[u8], directory: &Path, depth: usize) -> Result<Vec<PathBuf>, ConfigError> {
        if text.contains(&0) {
            return Err(ConfigError::NotText);
        }
        let text = String::from_utf8_lossy(text).replace("\r\n", "\n");
        let mut files = Vec::new();
        for (number, line) in (1..).zip(text.split(['\n', '\r'])) {
            let line = line.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
            if line.is_empty() || line.starts_with('#') {
                continue;
            }
            let (name, value) = name_and_value(line).ok_or(ConfigError::Syntax(number))?;
            if name == "include" {
                let placed = |error: ConfigError| ConfigError::Include(number, directory.join(value), error.into());
                files.extend(self.include(directory, value, depth).map_err(placed)?);
                continue;
            }
            match self.set(&name, value) {
                Err(SettingError::Unknown(_)) if !looks_like_a_limit(&name) => {}
                result => result.map_err(|error| ConfigError::Setting(number, error))?,
            }
        }
        Ok(files)
    }

    /// As on a server, a path with wildcards may match nothing, and they pass over hidden files.
    fn include(&mut self, directory: &Path, path: &str, depth: usize) -> Result<Vec<PathBuf>, ConfigError> {
        if !path.contains(['*', '?', '[']) {
            return self.read_file(&directory.join(path), depth + 1);
        }
        let pattern = Path::new(&glob::Pattern::escape(&directory.to_string_lossy())).join(path);
        // The library's own option for this panics at a name that is not UTF-8.
        let is_hidden = |path: &Path| path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        let mut files = Vec::new();
        for path in glob::glob(&pattern.to_string_lossy()).map_err(io::Error::other)? {
            let path = path.map_err(io::Error::other)?;
            if !is_hidden(&path) || is_hidden(&pattern) {
                files.extend(self.read_file(&path, depth + 1)?);
            }
        }
        Ok(files)
    }
}

/// The name in lower case, and the value without its quotes or a comment after it.
fn name_and_value(line: &str) -> Option<(String, &str)> {
    let (name, value) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    let name = unquoted(name);
    let is_name = name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
    let comment = value.match_indices('#').find(|&(at, _)| value[..at].ends_with(char::is_whitespace));
    let value = value[..comment.map_or(value.len(), |(at, _)| at)].trim();
    is_name.then(|| (name.to_ascii_lowercase(), unquoted(value)))
}

fn unquoted(word: &str) -> &str {
    ['"', '\''].into_iter().find_map(|quote| word.strip_prefix(quote)?.strip_suffix(quote)).unwrap_or(word)
}

/// Passing over a misspelt limit would give the answer for the default.
fn looks_like_a_limit(name: &str) -> bool {
    let retired = matches!(name, "list-max-ziplist-entries" | "list-max-ziplist-value");
    let name = name.replace('_', "-");
    !retired && ["hash-max", "set-max", "zset-max", "list-max"].iter().any(|start| name.starts_with(start))
}
