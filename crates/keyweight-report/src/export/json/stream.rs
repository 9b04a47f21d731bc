//! A stream's entries, groups and idempotency state as JSON. The dump marks no ends, so each item closes what it must.

use keyweight_analysis::rdb::{Scratch, Str, StreamId, StreamItem};
use keyweight_analysis::values::{Halt, Out, Step, Text};

use super::integer_or_null;
use super::text::Quoter;
use crate::export::number::stream_id;

/// The innermost list that is open.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum List {
    #[default]
    Entries,
    Fields,
    Groups,
    Pending,
    Consumers,
    Owned,
    Released,
    Producers,
    Produced,
    None,
}

#[derive(Default, PartialEq)]
pub struct StreamWriter {
    open: List,
    has_items: bool,
}

impl StreamWriter {
    pub const AFTER_ENTRY: Self = Self { open: List::Fields, has_items: false };

    pub fn item(&mut self, item: StreamItem<'_>, quoter: &mut Quoter, out: &mut Out<'_>) -> Step {
        let mut quote =
            |name: Str<'_>, out: &mut Out<'_>| quoter.quote(Text::Bytes(name.read(&mut Scratch::default())?), out);
        match item {
            StreamItem::Entry { id, .. } => {
                self.next_in(List::Entries, out);
                id_after(br#"{"id":"#, Some(id), out);
                self.enter(List::Fields, br#","fields":["#, out);
            }
            StreamItem::Info(info) => {
                self.move_to(List::Entries, out);
                id_after(br#"],"last_id":"#, Some(info.last_id), out);
                id_after(br#","first_id":"#, info.first_id, out);
                id_after(br#","max_deleted_id":"#, info.max_deleted_id, out);
                number_after(br#","entries_added":"#, info.entries_added, out);
                self.enter(List::Groups, br#","groups":["#, out);
            }
            StreamItem::Group(group) => {
                self.next_in(List::Groups, out);
                out.put(br#"{"name":"#);
                quote(group.name, out)?;
                id_after(br#","last_delivered_id":"#, Some(group.last_delivered_id), out);
                number_after(br#","entries_read":"#, group.entries_read, out);
                self.enter(List::Pending, br#","pending":["#, out);
            }
            StreamItem::Pending { id, delivered_at, deliveries } => {
                self.next_in(List::Pending, out);
                id_after(br#"{"id":"#, Some(id), out);
                number_after(br#","delivered_ms":"#, Some(delivered_at), out);
                number_after(br#","deliveries":"#, Some(deliveries), out);
                out.put(b"}");
            }
            StreamItem::Consumer(consumer) => {
                self.next_in(List::Consumers, out);
                out.put(br#"{"name":"#);
                quote(consumer.name, out)?;
                number_after(br#","seen_ms":"#, Some(consumer.seen_at), out);
                number_after(br#","active_ms":"#, consumer.active_at, out);
                self.enter(List::Owned, br#","pending":["#, out);
            }
            StreamItem::Owned(id) | StreamItem::Released(id) => {
                self.next_in(if matches!(item, StreamItem::Owned(_)) { List::Owned } else { List::Released }, out);
                id_after(b"", Some(id), out);
            }
            StreamItem::Idempotency { window_seconds, max_ids } => {
                self.move_to(List::Groups, out);
                number_after(br#"],"idempotency":{"window_seconds":"#, Some(window_seconds), out);
                number_after(br#","max_ids":"#, Some(max_ids), out);
                self.enter(List::Producers, br#","producers":["#, out);
            }
            StreamItem::Producer(name) => {
                self.next_in(List::Producers, out);
                out.put(br#"{"name":"#);
                quote(name, out)?;
                self.enter(List::Produced, br#","messages":["#, out);
            }
            StreamItem::Produced { message, id } => {
                self.next_in(List::Produced, out);
                out.put(b"[");
                quote(message, out)?;
                id_after(b",", Some(id), out);
                out.put(b"]");
            }
            StreamItem::IdempotencyTotals { added, duplicates } => {
                self.move_to(List::Producers, out);
                number_after(br#"],"added":"#, Some(added), out);
                number_after(br#","duplicates":"#, Some(duplicates), out);
                self.enter(List::None, b"}", out);
            }
            _ => return Err(Halt::cannot_carry("an unknown kind of stream state")),
        }
        Ok(())
    }

    pub fn end(&mut self, out: &mut Out<'_>) {
        self.move_to(List::None, out);
    }

    #[inline(always)]
    fn enter(&mut self, list: List, opening: &[u8], out: &mut Out<'_>) {
        out.put(opening);
        (self.open, self.has_items) = (list, false);
    }

    fn next_in(&mut self, list: List, out: &mut Out<'_>) {
        self.move_to(list, out);
        if std::mem::replace(&mut self.has_items, true) {
            out.put(b",");
        }
    }

    /// Closes lists, and writes the empty ones on the way, until `goal` is the open one.
    fn move_to(&mut self, goal: List, out: &mut Out<'_>) {
        while self.open != goal {
            let (text, next, has_items): (&[u8], _, _) = match self.open {
                List::Fields => (b"]}", List::Entries, true),
                List::Pending => (br#"],"consumers":["#, List::Consumers, false),
                List::Owned => (b"]}", List::Consumers, true),
                List::Consumers => (br#"],"released":["#, List::Released, false),
                List::Released => (b"]}", List::Groups, true),
                List::Produced => (b"]}", List::Producers, true),
                List::Groups => (b"]", List::None, false),
                List::Entries | List::Producers | List::None => unreachable!("the parser gives items in file order"),
            };
            out.put(text);
            (self.open, self.has_items) = (next, has_items);
        }
    }
}

#[inline(always)]
fn id_after(lead: &[u8], id: Option<StreamId>, out: &mut Out<'_>) {
    out.put(lead);
    let Some(id) = id else { return out.put(b"null") };
    out.put(b"\"");
    stream_id(id, out);
    out.put(b"\"");
}

fn number_after(lead: &[u8], number: Option<impl itoa::Integer>, out: &mut Out<'_>) {
    out.put(lead);
    integer_or_null(number, out);
}
