//! Keys: what each type byte means, and the start and end of a value.

use nom::Parser as _;
use nom::combinator::cond;

use super::leaf::{count, length, millis, string};
use super::row::{Lead, Row, Trail};
use super::stream::StreamState;
use super::{Halt, Run, Stage, Step};
use crate::Container::{Intset, Listpack, Ziplist, Zipmap};
use crate::DataType::{Hash, List, Set, SortedSet};
use crate::packed::Layout;
use crate::{Container, DataType, Dialect, Event, Fault, Item, Key, ModuleId, Packed, Product, Storage, Str, Visitor};

/// What the opcodes ahead of a key said about it.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Prefixes {
    pub expiry: Option<i64>,
    pub idle_seconds: Option<u64>,
    pub frequency: Option<u8>,
    pub has_metadata: bool,
}

impl Prefixes {
    pub fn is_empty(&self) -> bool {
        self.expiry.is_none() && self.idle_seconds.is_none() && self.frequency.is_none()
    }
}

/// How a value is laid out: `count` rows, and then the stage `after`.
#[derive(Clone, Copy)]
struct Plan {
    data_type: DataType,
    storage: Storage,
    row: Row,
    count: u64,
    after: Stage,
}

impl Plan {
    #[inline(always)]
    const fn single(data_type: DataType, row: Row) -> Self {
        Self { data_type, storage: Storage::Single, row, count: 1, after: Stage::EndKey }
    }

    #[inline(always)]
    const fn packed(data_type: DataType, container: Container, layout: Layout) -> Self {
        Self { storage: Storage::Packed(container), ..Self::single(data_type, Row::packed(container, layout)) }
    }

    /// Reads the count that stands ahead of the rows.
    #[inline(always)]
    fn counted(input: &[u8], data_type: DataType, storage: Storage, row: Row) -> Result<(&[u8], Self), Halt> {
        let (rest, count) = count(input)?;
        Ok((rest, Self { storage, count, ..Self::single(data_type, row) }))
    }
}

/// The types that are one blob and mean the same in every dialect.
#[inline(always)]
const fn blob_type(type_byte: u8) -> Option<(DataType, Container, Layout)> {
    Some(match type_byte {
        9 => (Hash, Zipmap, Layout::Pairs),
        10 => (List, Ziplist, Layout::Values),
        11 => (Set, Intset, Layout::Values),
        12 => (SortedSet, Ziplist, Layout::Scored),
        13 => (Hash, Ziplist, Layout::Pairs),
        16 => (Hash, Listpack, Layout::Pairs),
        17 => (SortedSet, Listpack, Layout::Scored),
        _ => return None,
    })
}

const STRING: u8 = 0;
const QUICKLIST: u8 = 18;

impl<'a, V: Visitor<'a>> Run<'_, 'a, V> {
    /// A key, as far as the input goes. Strings and single blobs, which most keys are, get code of their own from the
    /// compiler: the same steps, with their plan known.
    #[inline(always)]
    pub(super) fn key(&mut self, type_byte: u8, input: &'a [u8]) -> Step {
        if type_byte == STRING {
            self.short_key(Plan::single(DataType::String, Row::VALUE), input, string(input)?)
        } else if let Some((data_type, container, layout)) = blob_type(type_byte) {
            self.short_key(Plan::packed(data_type, container, layout), input, string(input)?)
        } else if type_byte == QUICKLIST
            && let ([1, rest @ ..], name) = string(input)?
        {
            let one_node = Plan { storage: Storage::Nodes(Listpack), ..Plan::single(List, Row::LIST_NODE) };
            self.short_key(one_node, input, (rest, name))
        } else {
            self.aside(|run| run.long_key(type_byte, input))
        }
    }

    /// A key of one row, which starts at `rest`.
    #[inline(always)]
    fn short_key(&mut self, plan: Plan, input: &'a [u8], (rest, name): (&'a [u8], Str<'a>)) -> Step {
        let key = self.begin_key(input, name, plan);
        self.rest = rest;
        // The stage is stored only if the key cannot be finished now.
        if let Err(stop) = self.visitor.key(key) {
            self.begin_rows(plan.row, 1, Stage::EndKey);
            return Err(stop.into());
        }
        if let Err(halt) = plan.row.feed(&mut self.rest, self.visitor) {
            self.begin_rows(plan.row, halt.rows_left(1), Stage::EndKey);
            return Err(halt);
        }
        self.end_key()
    }

    #[inline(never)]
    fn long_key(&mut self, type_byte: u8, input: &'a [u8]) -> Step {
        let (after_name, name) = match string(input) {
            Ok(parsed) => parsed,
            Err(error) => return Err(self.fault_of_type(type_byte).unwrap_or(error.into())),
        };
        let (rest, plan, first) = self.plan(type_byte, after_name)?;
        let key = self.begin_key(input, name, plan);
        self.begin_rows(plan.row, plan.count, plan.after);
        if let Some(first) = first {
            self.parser.stage = first;
        }
        self.rest = rest;
        Ok(self.visitor.key(key)?)
    }

    /// An unknown type is the cause to name, even where what follows is no string.
    #[cold]
    #[inline(never)]
    fn fault_of_type(&mut self, type_byte: u8) -> Option<Halt> {
        self.plan(type_byte, &[]).err().filter(|halt| matches!(halt, Halt::Fault(_)))
    }

    #[inline(always)]
    fn begin_key(&mut self, name_onwards: &[u8], name: Str<'a>, plan: Plan) -> Key<'a> {
        self.parser.names.open_at = self.offset_of(name_onwards);
        self.parser.storage = Some(plan.storage);
        let Prefixes { expiry, idle_seconds, frequency, has_metadata } = &mut self.parser.prefixes;
        Key {
            database: self.parser.database,
            name,
            data_type: plan.data_type,
            storage: plan.storage,
            element_expiries: plan.row.has_expiry(),
            count: if plan.storage == Storage::Opaque { 1 } else { plan.count },
            expiry: expiry.take(),
            idle_seconds: idle_seconds.take(),
            frequency: frequency.take(),
            has_metadata: std::mem::take(has_metadata),
        }
    }

    #[inline(always)]
    pub(super) fn end_key(&mut self) -> Step {
        let offset = self.offset_of(self.rest);
        self.parser.stage = Stage::Record;
        self.parser.names.done_at = self.parser.names.open_at;
        let stored_len = offset - std::mem::replace(&mut self.parser.record_start, offset);
        Ok(self.visitor.end_key(stored_len)?)
    }

    /// Reads what stands between a key's name and its rows. Gives the plan, and any stage that comes before the rows.
    #[inline(always)]
    fn plan(&mut self, type_byte: u8, input: &'a [u8]) -> Result<(&'a [u8], Plan, Option<Stage>), Halt> {
        let origin = &self.parser.origin;
        let version = origin.header.map_or(0, |header| header.version);
        let valkey = origin.header.is_some_and(|header| header.dialect == Dialect::Valkey);
        let dragonfly = origin.product == Product::Dragonfly;
        let elements = |input, data_type, row| Plan::counted(input, data_type, Storage::Elements, row);
        let with_expiries = |input, data_type, row: Row| {
            let (input, base) = millis(input)?;
            elements(input, data_type, Row { lead: Lead::Expiry { base }, ..row })
        };
        let unsupported = |what| Err(Fault::Unsupported(what).into());
        let mut first = None;
        let (rest, plan) = match type_byte {
            1 => elements(input, List, Row::VALUE)?,
            2 => elements(input, Set, Row::VALUE)?,
            3 => elements(input, SortedSet, Row::VALUE.then(Trail::TextScore))?,
            4 => elements(input, Hash, Row::PAIR)?,
            5 => elements(input, SortedSet, Row::SCORED)?,
            6 => return unsupported("a module value in the format of Redis 4.0's release candidates"),
            7 => {
                let (rest, id) = length(input)?;
                let plan = Plan::single(DataType::Module(ModuleId(id)), Row::MODULE_ITEM);
                (rest, Plan { storage: Storage::Opaque, count: u64::MAX, ..plan })
            }
            14 => Plan::counted(input, List, Storage::Nodes(Ziplist), Row::packed(Ziplist, Layout::Values))?,
            QUICKLIST => Plan::counted(input, List, Storage::Nodes(Listpack), Row::LIST_NODE)?,
            15 => self.plan_stream(input, 1)?,
            19 => self.plan_stream(input, 2)?,
            21 => self.plan_stream(input, 3)?,

            20 | 30 if dragonfly => (input, Plan::single(DataType::Json, Row::VALUE)),
            31 if dragonfly => elements(input, Hash, Row::PAIR.then(Trail::DragonflyExpiry))?,
            32 if dragonfly => elements(input, Set, Row::VALUE.then(Trail::DragonflyExpiry))?,
            33..=37 if dragonfly => return unsupported("a Dragonfly filter or sketch"),
            20 => (input, Plan::packed(Set, Listpack, Layout::Values)),

            22 if valkey => elements(input, Hash, Row::PAIR.then(Trail::Expiry))?,
            23 if valkey => {
                let (rest, plan) = elements(input, DataType::PathHash, Row::PAIR)?;
                (self.parser.outer_left, first) = (plan.count, Some(Stage::Paths));
                (rest, plan)
            }
            24 if valkey => elements(input, Set, Row::VALUE.then(Trail::Expiry))?,
            _ if valkey => return Err(Fault::UnknownByte(type_byte).into()),

            22 => elements(input, Hash, Row { lead: Lead::Expiry { base: 1 }, ..Row::PAIR })?,
            23 => (input, Plan::packed(Hash, Listpack, Layout::ExpiringPairs)),
            24 => with_expiries(input, Hash, Row::PAIR)?,
            // The time ahead of the blob is meant to be the earliest expiry, but servers leave it stale.
            25 => (millis(input)?.0, Plan::packed(Hash, Listpack, Layout::ExpiringPairs)),
            26 => self.plan_stream(input, 4)?,
            27 => self.plan_stream(input, 5)?,
            28 => {
                let (input, plan) = elements(input, DataType::Array, Row::ARRAY_SLOT)?;
                let (input, has_cursor) = length(input)?;
                let (rest, cursor) = cond(has_cursor != 0, length).parse(input)?;
                first = cursor.map(Stage::ArrayCursor);
                (rest, plan)
            }
            29 | 31 => return unsupported("a self-contained templated hash, which only DUMP writes,"),
            30 | 32 => {
                let (rest, plan) = self.plan_templated(input, type_byte == 30)?;
                first = Some(Stage::Template(plan.row));
                (rest, plan)
            }
            // The rate limiter's number moved when bitmaps came.
            33 if version >= 16 => (length(input)?.0, Plan::single(DataType::Bitmap, Row::VALUE)),
            33 | 36 => (input, Plan::single(DataType::Gcra, Row { lead: Lead::Number, ..Row::VALUE })),
            34 => (millis(input)?.0, Plan::packed(Set, Listpack, Layout::ExpiringValues)),
            35 => with_expiries(input, Set, Row::VALUE)?,
            64 => {
                let plan = Plan::single(DataType::Cron, Row::VALUE);
                (input, Plan { storage: Storage::Opaque, after: Stage::CronSchedule, ..plan })
            }
            _ => return Err(Fault::UnknownByte(type_byte).into()),
        };
        Ok((rest, plan, first))
    }

    fn plan_stream(&mut self, input: &'a [u8], version: u8) -> Result<(&'a [u8], Plan), Halt> {
        let (rest, plan) = Plan::counted(input, DataType::Stream, Storage::Nodes(Listpack), Row::STREAM_NODE)?;
        self.parser.stream = StreamState::new(version, plan.count > 0);
        Ok((rest, Plan { after: Stage::Stream, ..plan }))
    }

    /// The number of values is not stored: only the template tells where the key ends.
    fn plan_templated(&mut self, input: &'a [u8], packed: bool) -> Result<(&'a [u8], Plan), Halt> {
        let (rest, id) = if packed { (input, Packed::template_id(string(input)?.1)?) } else { length(input)? };
        let template = self.parser.templates.get(&id).ok_or(Fault::Invalid("hash template ID"))?;
        let (row, count) =
            if packed { (Row::packed(Listpack, Layout::Templated), 1) } else { (Row::VALUE, template.fields().len()) };
        self.parser.template = Some(template.clone());
        Ok((rest, Plan { storage: Storage::Templated { packed }, count: count as u64, ..Plan::single(Hash, row) }))
    }

    pub(super) fn template(&mut self, row: Row) -> Step {
        self.parser.stage = Stage::Rows(row);
        let template = self.parser.template.take();
        template.map_or(Ok(()), |template| self.emit(self.rest, Event::Item(Item::Template(template))))
    }

    pub(super) fn array_cursor(&mut self, cursor: u64) -> Step {
        self.parser.stage = Stage::Rows(Row::ARRAY_SLOT);
        self.emit(self.rest, Event::Item(Item::ArrayCursor(cursor)))
    }

    pub(super) fn path(&mut self) -> Step {
        if self.parser.outer_left == 0 {
            return self.end_key();
        }
        let (rest, (path, fields)) = (string, count).parse(self.rest)?;
        self.parser.outer_left -= 1;
        self.begin_rows(Row::PAIR, fields, Stage::Paths);
        self.emit(rest, Event::Item(Item::Path(path)))
    }

    /// A cron job's start and interval. Two lists follow: its keys and its arguments.
    pub(super) fn cron_schedule(&mut self) -> Step {
        (self.rest, _) = (millis, millis).parse(self.rest)?;
        (self.parser.outer_left, self.parser.stage) = (2, Stage::CronList);
        Ok(())
    }

    pub(super) fn cron_list(&mut self) -> Step {
        if self.parser.outer_left == 0 {
            return self.end_key();
        }
        let (rest, len) = count(self.rest)?;
        self.rest = rest;
        self.parser.outer_left -= 1;
        self.begin_rows(Row::VALUE, len, Stage::CronList);
        Ok(())
    }
}
