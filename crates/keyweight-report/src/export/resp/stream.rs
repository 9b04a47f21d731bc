//! The commands that rebuild a stream.
//!
//! No command sets a consumer's times, or leaves an entry pending once it is deleted. So groups are restored from the
//! dump's own bytes, as a stream without entries, and the entries are added to that. They come first in the dump, and
//! wait in a spool.

use keyweight_analysis::rdb::{Scratch, StreamId, StreamInfo, StreamItem};
use keyweight_analysis::values::{Head, Member, Out, Spool, Step};

use super::wire::{self, command, command_on, word};
use crate::export::payload::Payload;

/// What a server gives a new stream, unless it is configured otherwise.
const USUAL_IDEMPOTENCY: [StreamItem<'static>; 2] = [
    StreamItem::Idempotency { window_seconds: 100, max_ids: 100 },
    StreamItem::IdempotencyTotals { added: 0, duplicates: 0 },
];

#[derive(Default)]
pub struct StreamCommands {
    /// What follows the `RESTORE`.
    later: Spool,
    info: Option<StreamInfo>,
    has_entries: bool,
    has_state: bool,
    /// Whether it takes a run of entries for another, which is where those must wait.
    is_ahead: bool,
}

impl StreamCommands {
    pub fn begin(&mut self, is_ahead: bool) {
        self.later.clear();
        (self.info, self.has_entries, self.has_state, self.is_ahead) = (None, false, false, is_ahead);
    }

    #[inline]
    pub fn field(&mut self, member: Member<'_>, out: &mut Out<'_>) -> Step {
        let write = |out: &mut Out<'_>| {
            member.field.map_or(Ok(()), |field| wire::text(field, out))?;
            wire::text(member.value, out)
        };
        if self.is_ahead { write(out) } else { write(&mut self.later.out()) }
    }

    pub fn splice(&mut self, bytes: &[u8]) -> Step {
        self.has_entries |= !bytes.is_empty();
        self.later.out().pass(bytes)
    }

    pub fn item(&mut self, key: &Head, item: StreamItem<'_>, out: &mut Out<'_>) -> Step {
        if self.is_ahead
            && let StreamItem::Entry { id, fields } = item
        {
            begin_entry(key, id, fields, out);
            return Ok(());
        }
        let out = &mut self.later.out();
        match item {
            StreamItem::Entry { id, fields } => {
                self.has_entries = true;
                begin_entry(key, id, fields, out);
            }
            StreamItem::Info(info) => {
                self.info = Some(info);
                let counters = info.entries_added.zip(info.max_deleted_id);
                command_on("XSETID", key, if counters.is_some() { 5 } else { 1 }, out);
                wire::id(info.last_id, out);
                if let Some((added, max_deleted_id)) = counters {
                    word(b"ENTRIESADDED", out);
                    wire::number(added, out);
                    word(b"MAXDELETEDID", out);
                    wire::id(max_deleted_id, out);
                }
            }
            // A newer server guesses the entries read of an old group as it restores it, which is before there are
            // any. This makes the count unknown again.
            StreamItem::Group(group) if self.info.is_some_and(|info| info.entries_added.is_none()) => {
                self.has_state = true;
                group_command("SETID", key, group.name.read(&mut Scratch::default())?, 1, out);
                wire::id(group.last_delivered_id, out);
            }
            _ => self.has_state |= !USUAL_IDEMPOTENCY.contains(&item),
        }
        out.ease()
    }

    pub fn end(&mut self, key: &Head, stored: &Spool, out: &mut Out<'_>) -> Step {
        if let Some(info) = self.info.filter(|_| self.has_state) {
            wire::restore(key, &Payload::of_stream_state(&info, stored), out)?;
        } else if !self.has_entries {
            // Only a group can make a stream without taking up an ID.
            group_command("CREATE", key, b"keyweight", 2, out);
            word(b"0", out);
            word(b"MKSTREAM", out);
            group_command("DESTROY", key, b"keyweight", 0, out);
        }
        out.copy(self.later.text())?;
        self.later.clear();
        Ok(())
    }
}

fn begin_entry(key: &Head, id: StreamId, fields: u64, out: &mut Out<'_>) {
    command_on("XADD", key, fields.saturating_mul(2).saturating_add(1).min(u32::MAX.into()), out);
    wire::id(id, out);
}

fn group_command(action: &str, key: &Head, group: &[u8], arguments: u64, out: &mut Out<'_>) {
    command("XGROUP", 3 + arguments, out);
    [action.as_bytes(), &key.name, group].iter().for_each(|argument| word(argument, out));
}
