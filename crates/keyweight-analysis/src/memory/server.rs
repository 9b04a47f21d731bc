//! Which release line a name or a dump stands for.

use std::fmt;
use std::str::FromStr;

use keyweight_rdb::{Dialect, Header, Origin, Product};

use super::facts::Line;
use super::lines::{LINES, PATCHES};

/// A release line that has a model. It is read from `redis-8.8` or `valkey-9.1.0`, and displays as `Redis 8.8`.
/// A patch number matters where the line changed its sizes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Server {
    /// Its place in `LINES`.
    index: usize,
    /// Its place in `PATCHES`, if it differs from its line.
    patch: Option<usize>,
}

/// A name that is no modelled release line.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("there is no model of {name:?}; the servers are {}", Server::all().map(Server::name).collect::<Vec<_>>().join(", "))]
pub struct ServerError {
    name: String,
}

/// What builds from the development branch call themselves.
const UNRELEASED: [(u32, u32); 2] = [(255, 255), (999, 999)];

impl Server {
    /// Every line: Redis's and then Valkey's, oldest first.
    pub fn all() -> impl DoubleEndedIterator<Item = Self> + Clone {
        (0..LINES.len()).map(|index| Self { index, patch: None })
    }

    /// Its name on a command line, such as `redis-8.8`.
    pub fn name(self) -> String {
        self.to_string().to_lowercase().replace(' ', "-")
    }

    fn line(self) -> &'static Line {
        &LINES[self.index]
    }

    /// The patch release of this line that `version` names, if it names one.
    fn at_version(self, version: &str) -> Self {
        let own = self.line();
        let number = numbers(version).nth(2).flatten().filter(|_| major_and_minor(version) == Some(own.version));
        let patch = PATCHES.iter().position(|(numbers, line)| {
            (line.product, line.version) == (own.product, own.version) && number.is_some_and(|it| numbers.contains(&it))
        });
        Self { patch, ..self }
    }

    pub(super) fn facts(self) -> Line {
        self.patch.map_or(*self.line(), |patch| PATCHES[patch].1)
    }

    /// The line that wrote a dump, or else the nearest with the reason why it is not the same.
    pub(super) fn of(origin: &Origin) -> (Self, Option<Mismatch>) {
        let valkey = origin.product == Product::Valkey || origin.header.is_some_and(|it| it.dialect == Dialect::Valkey);
        let product = if valkey { Product::Valkey } else { Product::Redis };
        let lines = Self::all().filter(|server| server.line().product == product);
        let oldest = lines.clone().next().unwrap_or(Self { index: 0, patch: None });
        let newest = lines.clone().next_back().unwrap_or(oldest);
        let version = origin.version.as_deref().and_then(major_and_minor);
        let Some(version) = version.filter(|version| !UNRELEASED.contains(version) && origin.product == product) else {
            let format = origin.header.map_or(0, |header| header.version);
            return (lines.clone().find(|it| it.line().rdb_version >= format).unwrap_or(newest), Some(Mismatch::Other));
        };
        // Release candidates of 7.4 call themselves 7.3.240, so a version between two lines leads up to the later.
        let server = lines.clone().find(|server| server.line().version >= version).unwrap_or(newest);
        let mismatch = match version {
            _ if version < oldest.line().version => Some(Mismatch::Older),
            _ if version > newest.line().version => Some(Mismatch::Newer),
            _ if version != server.line().version => Some(Mismatch::Other),
            _ => (origin.bits == Some(32)).then_some(Mismatch::Narrow),
        };
        (server.at_version(origin.version.as_deref().unwrap_or_default()), mismatch)
    }

    /// Whether it would start from a file with this header.
    pub(super) fn loads(self, header: Header) -> bool {
        /// The last format that both products write. Valkey's own formats start at 80.
        const LAST_SHARED: u16 = 11;
        let line = self.line();
        let own = (header.dialect == Dialect::Valkey) == (line.product == Product::Valkey);
        header.version <= line.rdb_version && (own || header.version <= LAST_SHARED)
    }
}

/// Why no line is the server that wrote a dump.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mismatch {
    Older,
    Newer,
    /// A 32-bit build.
    Narrow,
    /// Another product, a build between releases, or no version at all.
    Other,
}

fn numbers(version: &str) -> impl Iterator<Item = Option<u32>> {
    version.trim().split(['.', '-']).map(|number| number.parse().ok())
}

fn major_and_minor(version: &str) -> Option<(u32, u32)> {
    let mut numbers = numbers(version);
    Some((numbers.next()??, numbers.next()??))
}

impl FromStr for Server {
    type Err = ServerError;

    fn from_str(name: &str) -> Result<Self, ServerError> {
        let (product, version) = name.split_at(name.find(|c: char| c.is_ascii_digit()).unwrap_or(0));
        let product = product.trim_matches(|c: char| !c.is_alphabetic());
        let is_named = |server: &Self| {
            let line = server.line();
            Some(line.version) == major_and_minor(version) && line.product.to_string().eq_ignore_ascii_case(product)
        };
        let server = Self::all().find(is_named).ok_or_else(|| ServerError { name: name.into() })?;
        Ok(server.at_version(version))
    }
}

impl fmt::Display for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Line { product, version: (major, minor), .. } = self.line();
        write!(f, "{product} {major}.{minor}")
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
