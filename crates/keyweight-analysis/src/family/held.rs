//! Keys that wait, with their samples, for a family to be found.

/// Keys and samples in the order they came, in two buffers.
pub(super) struct HeldKeys<S> {
    bytes: Vec<u8>,
    /// Where each key ends, and its sample.
    entries: Vec<(usize, S)>,
}

impl<S> Default for HeldKeys<S> {
    fn default() -> Self {
        Self { bytes: Vec::new(), entries: Vec::new() }
    }
}

/// Roughly what one key costs beside its name, held and during inference.
const KEY_OVERHEAD: usize = 96;

/// The room that a key takes.
pub(super) fn load(key: &[u8]) -> usize {
    key.len() + KEY_OVERHEAD
}

impl<S: Copy> HeldKeys<S> {
    pub fn push(&mut self, key: &[u8], sample: S) {
        self.bytes.extend_from_slice(key);
        self.entries.push((self.bytes.len(), sample));
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// The sum of the keys' [`load`].
    pub fn load(&self) -> usize {
        self.bytes.len() + KEY_OVERHEAD * self.len()
    }

    pub fn get(&self, index: usize) -> (&[u8], &S) {
        let start = index.checked_sub(1).map_or(0, |previous| self.entries[previous].0);
        let (end, sample) = &self.entries[index];
        (&self.bytes[start..*end], sample)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&[u8], &S)> {
        (0..self.len()).map(|index| self.get(index))
    }

    pub fn retain(&mut self, mut keep: impl FnMut(&[u8], &S) -> bool) {
        let (mut start, mut kept) = (0, 0);
        self.entries.retain_mut(|(end, sample)| {
            let key = std::mem::replace(&mut start, *end)..*end;
            let stays = keep(&self.bytes[key.clone()], sample);
            if stays {
                *end = kept + key.len();
                self.bytes.copy_within(key, kept);
                kept = *end;
            }
            stays
        });
        self.bytes.truncate(kept);
    }

    /// Also gives back most of the memory, since only the first batches of a dump are large.
    pub fn clear(&mut self) {
        self.bytes.clear();
        self.bytes.shrink_to(32 << 10);
        self.entries.clear();
        self.entries.shrink_to(512);
    }
}
