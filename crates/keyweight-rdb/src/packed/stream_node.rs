//! The entries inside one node of a stream.

use super::entries::{Entries, Listpack};
use crate::{Element, Fault, Item, StreamId, StreamItem};

const DELETED: i64 = 1;
const SHARES_FIELDS: i64 = 2;

#[inline(always)]
pub(super) fn unpack<E: From<Fault>>(
    mut node: Listpack<'_>,
    base: StreamId,
    mut take: impl FnMut(Item<'_>) -> Result<(), E>,
) -> Result<(), E> {
    let entries = node.unsigned()? + node.unsigned()?;
    let shared_count = node.unsigned()?;
    let shared_fields = node;
    // The shared field names end with a zero.
    for _ in 0..=shared_count {
        node.required()?;
    }
    for _ in 0..entries {
        let flags = node.integer()?;
        let id = StreamId {
            ms: base.ms.wrapping_add_signed(node.integer()?),
            sequence: base.sequence.wrapping_add_signed(node.integer()?),
        };
        let (is_live, shares_fields) = (flags & DELETED == 0, flags & SHARES_FIELDS != 0);
        let fields = if shares_fields { shared_count } else { node.unsigned()? };
        if is_live {
            take(Item::Stream(StreamItem::Entry { id, fields }))?;
        }
        let mut names = shared_fields;
        for _ in 0..fields {
            let field = if shares_fields { names.required()? } else { node.required()? };
            let value = node.required()?;
            if is_live {
                take(Item::Element(Element { field: Some(field), ..Element::new(value) }))?;
            }
        }
        let _items_in_entry = node.required()?;
    }
    node.next()?.map_or(Ok(()), |_| Err(Fault::Invalid("stream node").into()))
}
