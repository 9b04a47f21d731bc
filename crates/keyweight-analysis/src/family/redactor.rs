//! Short keyed hashes that stand in for names.

use std::fmt;

use siphasher::sip128::SipHasher24;

/// Gives each name an id that cannot be traced back to it without the key.
///
/// ```
/// use keyweight_analysis::family::Redactor;
///
/// let redactor = Redactor::from_secret(b"correct horse");
/// assert_eq!(redactor.id(b"user:42"), Redactor::from_secret(b"correct horse").id(b"user:42"));
/// assert_ne!(redactor.id(b"user:42"), Redactor::from_secret(b"battery staple").id(b"user:42"));
/// assert_eq!(redactor.id(b"user:42").to_string().len(), 12);
/// ```
#[derive(Clone)]
pub struct Redactor(SipHasher24);

/// A name's keyed hash. It prints as 12 hexadecimal digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RedactedId(u64);

impl Redactor {
    /// Ids that are the same in every run with this secret, which may have any length.
    pub fn from_secret(secret: &[u8]) -> Self {
        Self(SipHasher24::new_with_key(&SipHasher24::new().hash(secret).as_bytes()))
    }

    /// Ids that hold for this value and its clones only. Fails if the system has no random numbers to give.
    pub fn random() -> std::io::Result<Self> {
        let mut key = [0; 16];
        getrandom::fill(&mut key).map_err(|error| std::io::Error::other(error.to_string()))?;
        Ok(Self(SipHasher24::new_with_key(&key)))
    }

    /// The id of a key, hash tag, field, group or consumer name.
    pub fn id(&self, name: &[u8]) -> RedactedId {
        RedactedId(self.0.hash(name).h1 >> 16)
    }
}

/// Leaves the key out.
impl fmt::Debug for Redactor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Redactor").finish_non_exhaustive()
    }
}

impl fmt::Display for RedactedId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:012x}", self.0)
    }
}
