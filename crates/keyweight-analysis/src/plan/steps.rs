//! The steps of a runbook.

use keyweight_rdb::DataType;
use serde::Serialize;

use super::names::{quoted, shard_name};
use super::{Plan, Rule, Strategy};
use crate::inspect::walk::CRC32;
use crate::units::{bytes, count};

/// One step.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Step {
    /// What it does.
    pub title: &'static str,
    /// How, in Markdown without any of the dump's text.
    pub text: String,
    /// Commands and code. Names in them are [`quoted`].
    pub snippets: Vec<Snippet>,
}

/// Lines to copy.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Snippet {
    /// `redis` for the prompt of `redis-cli`, `sh`, or a programming language.
    pub language: &'static str,
    /// The lines.
    pub code: String,
}

impl Step {
    fn new(title: &'static str, text: impl Into<String>) -> Self {
        Self { title, text: text.into(), snippets: Vec::new() }
    }

    fn with(mut self, language: &'static str, code: impl Into<String>) -> Self {
        self.snippets.push(Snippet { language, code: code.into() });
        self
    }
}

pub(super) fn of(plan: &Plan) -> Vec<Step> {
    let mut steps = match (plan.strategy, plan.split.as_ref().map(|split| split.rule)) {
        (Strategy::Buckets, Some(Rule::Crc32 { modulo })) => buckets(plan, modulo),
        (Strategy::Chunks, Some(Rule::Position { length })) => chunks(plan, length),
        (Strategy::Pieces, Some(Rule::Position { length })) => pieces(plan, length),
        (Strategy::Compress, _) => compress(plan),
        (Strategy::Trim, _) => return trim(plan),
        _ => {
            let text = "Stop every reader and writer of the key, and keep a backup: nothing replaces it.";
            return vec![Step::new("Retire the key", text), delete(plan)];
        }
    };
    steps.extend([move_reads(), roll_back(), stop_old_writes(plan), delete(plan)]);
    steps
}

fn buckets(plan: &Plan, shards: u64) -> Vec<Step> {
    let batch = plan.batch;
    let (noun, scan, relative) = match plan.key.data_type {
        DataType::Hash => ("field", "HSCAN", "After `HINCRBY` on the old key, `HSET` its result in the shard."),
        DataType::Set => ("member", "SSCAN", "After `SPOP` on the old key, `SREM` its result from the shard."),
        _ => (
            "member",
            "ZSCAN",
            "After `ZINCRBY` or `ZPOPMIN` on the old key, `ZADD` or `ZREM` its result in the shard.",
        ),
    };
    let check = u64::from(CRC32.checksum(b"123456789")) % shards;
    vec![
        Step::new(
            "Add the bucket function",
            format!(
                "A {noun} belongs in the shard whose number is the CRC-32 of its bytes, modulo {shards}. To check yours: \
                 the {noun} `123456789` belongs in shard {check}."
            ),
        )
        .with("java", format!("var crc = new java.util.zip.CRC32();\ncrc.update({noun});\nlong shard = crc.getValue() % {shards};"))
        .with("python", format!("shard = zlib.crc32({noun}) % {shards}"))
        .with("go", format!("shard := crc32.ChecksumIEEE({noun}) % {shards}"))
        .with("rust", format!("let shard = crc32fast::hash({noun}) % {shards};")),
        Step::new(
            "Dual write",
            format!(
                "Send every write and every delete **first to the old key, then to the shard**. The copy relies on that \
                 order. Give the shard outcomes and not increments, since it may not have the {noun} yet. {relative} \
                 Reads stay on the old key. Go on only when every writer runs this code."
            ),
        ),
        Step::new(
            "Copy in throttled batches",
            format!(
                "Run the same `keyweight plan` command with `--script -o split.py`. The script walks the old key with \
                 `{scan}`, {batch} {noun}s at a time, and adds only what a shard lacks. It then reads those {noun}s again, \
                 and takes back whatever changed in between. It keeps TTLs, and goes on where it stopped. Until the old \
                 key is deleted, the server holds both."
            ),
        )
        .with(
            "sh",
            "export KEYWEIGHT_URL=redis://HOST:PORT   # and the password in REDISCLI_AUTH\n\
             python3 split.py copy                    # a dry run\n\
             python3 split.py copy --apply            # --rate N sets the elements a second",
        ),
        Step::new(
            "Verify",
            format!(
                "Every {noun} of the old key must be in its shard with the same content and TTL, and the shards must hold \
                 nothing else. A difference means that a writer does not follow step 2. Fix that writer, and then let \
                 `repair` make the shards agree with the old key."
            ),
        )
        .with("sh", "python3 split.py verify\npython3 split.py repair --apply   # only after differences"),
    ]
}

fn chunks(plan: &Plan, length: u64) -> Vec<Step> {
    let (key, first) = (quoted(&plan.name), quoted(&shard_name(&plan.prefix, 0)));
    let last = plan.batch.min(length) - 1;
    vec![
        Step::new(
            "Dual write",
            format!(
                "The element at index `i` belongs in chunk `i / {length}`, at index `i % {length}`. Pause the writers \
                 while you copy the last, partial chunk. From then on, push each element to the old list and then to its \
                 chunk: `RPUSH` returns `i + 1`. Keep that count in a key of its own, to take over from the old list. Do \
                 not pop, insert or trim until the copy is verified, since that moves the indexes."
            ),
        )
        .with("redis", format!("LLEN {key}")),
        Step::new(
            "Copy in throttled batches",
            format!(
                "Fill the full chunks in order, at most {} elements at a time, with a pause of 10 ms after each batch. \
                 To resume, go on from the `LLEN` of the unfinished chunk.",
                last + 1
            ),
        )
        .with("redis", format!("LRANGE {key} 0 {last}\nRPUSH {first} ELEMENTS")),
        Step::new("Verify", "The chunks' lengths must add up to the list's. Compare their contents in the same batches.")
            .with("redis", format!("LRANGE {key} 0 {last}\nLRANGE {first} 0 {last}")),
    ]
}

fn pieces(plan: &Plan, length: u64) -> Vec<Step> {
    let (key, first) = (quoted(&plan.name), quoted(&shard_name(&plan.prefix, 0)));
    vec![
        Step::new(
            "Dual write",
            format!(
                "The byte at offset `i` belongs in piece `i / {length}`, at offset `i % {length}`. Write the old key and \
                 then the pieces, in a pipeline, and delete the pieces beyond the end of a shorter value."
            ),
        ),
        Step::new(
            "Copy in throttled batches",
            "Read one piece at a time, never the whole string, with a pause of 10 ms after each megabyte. `NX` keeps a \
             piece that a writer has already replaced.",
        )
        .with("redis", format!("GETRANGE {key} 0 {}\nSET {first} BYTES NX", length - 1)),
        Step::new("Verify", "The pieces' lengths must add up to the string's, and each must equal its range.")
            .with("redis", format!("STRLEN {key}\nGETRANGE {key} 0 {}\nGET {first}", length - 1)),
    ]
}

fn compress(plan: &Plan) -> Vec<Step> {
    const RANGE: u64 = 256 << 10;
    let (key, new) = (quoted(&plan.name), quoted(&shard_name(&plan.prefix, 0)));
    vec![
        Step::new(
            "Dual write",
            "Write the old key, and then the compressed value to the new one. Compress in the client, with zstd or LZ4: \
             the server does not. Delete both together.",
        )
        .with("redis", format!("SET {new} COMPRESSED")),
        Step::new(
            "Copy in throttled batches",
            format!(
                "If no writer replaces the value soon, read it {} at a time with a pause of 10 ms, and compress it. `NX` \
                 keeps a value that a writer has stored meanwhile.",
                bytes(RANGE)
            ),
        )
        .with("redis", format!("GETRANGE {key} 0 {}\nSET {new} COMPRESSED NX", RANGE - 1)),
        Step::new("Verify", "Decompress the new value, and compare it with the old one in the same ranges."),
    ]
}

fn move_reads() -> Step {
    Step::new(
        "Move reads",
        "Behind a switch, send 10% of reads to the new keys, then 50%, then 100%, and stay at each stage through a peak. \
         On a miss or an error, fall back to the old key. Watch the fallbacks that find something, which must stay at \
         zero; the clients' 99th percentile of latency; the slow log; `used_memory` and `evicted_keys`.",
    )
    .with("redis", "SLOWLOG GET 20\nINFO memory\nINFO stats")
}

fn roll_back() -> Step {
    Step::new(
        "Roll back, if need be",
        "Up to here the old key has had every write. Turn the read switch back to 0%, stop writing the new keys, and \
         `UNLINK` them one by one. After the next step the old key goes stale, and there is no way back but a copy.",
    )
}

fn stop_old_writes(plan: &Plan) -> Step {
    let title = "Stop using the old key";
    let text = "Verify once more. Then turn off the fallback, and after that the writes to the old key.";
    match plan.strategy {
        Strategy::Buckets => Step::new(
            title,
            format!(
                "{text} The two sides drift apart from then on, so `--apply` records this last pass for the delete. Never \
                 copy or repair after this step."
            ),
        )
        .with("sh", "python3 split.py verify --apply"),
        _ => Step::new(title, text),
    }
}

fn delete(plan: &Plan) -> Step {
    let (key, batch) = (quoted(&plan.name), plan.batch);
    let batches = match plan.key.data_type {
        DataType::Hash => Some(format!("HSCAN {key} CURSOR COUNT {batch}\nHDEL {key} FIELDS")),
        DataType::Set => Some(format!("SPOP {key} {batch}")),
        DataType::SortedSet => Some(format!("ZREMRANGEBYRANK {key} 0 {}", batch - 1)),
        DataType::List => Some(format!("LTRIM {key} {batch} -1")),
        _ => None,
    };
    let (script, command) = match plan.strategy {
        Strategy::Buckets => (
            "The script deletes only after a verification passes: a fresh one, or with `--after-cutover` the recorded one.",
            "python3 split.py delete --apply --after-cutover",
        ),
        _ => (
            "The same `keyweight plan` command with `--script -o delete.py` gives a script that checks the key's type and \
             unlinks it.",
            "python3 delete.py delete --url redis://HOST:PORT --apply",
        ),
    };
    let text = format!(
        "Use `UNLINK`, which frees the memory on another thread, and never `DEL`. {script} Watch \
         `lazyfree_pending_objects` return to 0. The settings below make a stray `DEL`, an overwrite, an expiry or an \
         eviction as harmless; set them on replicas too.{}",
        if batches.is_some() {
            " Where `UNLINK` is not allowed, repeat the last block until the key is gone."
        } else {
            ""
        }
    );
    let settings =
        ["user-del", "server-del", "expire", "eviction"].map(|it| format!("CONFIG SET lazyfree-lazy-{it} yes"));
    let title = if plan.strategy == Strategy::Trim {
        "Only if the stream is retired: delete it"
    } else {
        "Delete without blocking"
    };
    let select = if plan.key.database == 0 { String::new() } else { format!("SELECT {}\n", plan.key.database) };
    let step = Step::new(title, text)
        .with("sh", command)
        .with("redis", format!("{select}UNLINK {key}"))
        .with("redis", settings.join("\n"));
    batches.into_iter().fold(step, |step, batches| step.with("redis", batches))
}

fn trim(plan: &Plan) -> Vec<Step> {
    /// The server's own limit for `~`: 100 nodes of the usual size.
    const LIMIT: u64 = 10_000;
    let key = quoted(&plan.name);
    let (id, point) = match &plan.trim {
        Some(trim) => (
            trim.min_id.0.to_string(),
            Step::new(
                "Check the trim point",
                format!(
                    "Every group had read and acknowledged all entries below `{}`. Groups only move forward, so that still \
                     holds, unless one has been added or set back since the dump. For a later point, take the lowest of \
                     each group's `last-delivered-id` and its first ID in `XPENDING`.",
                    trim.min_id.0
                ),
            ),
        ),
        None => (
            "ID".into(),
            Step::new(
                "Choose a trim point",
                "The stream has no consumer groups, so the dump cannot show that any entry has been read. Ask each reader \
                 for its last ID and take the lowest, or take the start of the time to keep, in Unix milliseconds.",
            ),
        ),
    };
    vec![
        point.with("redis", format!("XINFO GROUPS {key}")),
        Step::new(
            "Keep a way back",
            "A trim cannot be rolled back. Keep this dump: `keyweight export` can bring the stream back into a scratch \
             server.",
        ),
        Step::new(
            "Trim in throttled batches",
            format!(
                "Repeat this until it returns 0, with a pause of 10 ms. Each call frees whole nodes, of at most {} \
                 entries in all. It needs Redis 6.2 or later. `MAXLEN` would not look at what is unread.",
                count(LIMIT)
            ),
        )
        .with("redis", format!("XTRIM {key} MINID ~ {id} LIMIT {LIMIT}")),
        Step::new("Verify", "The groups' lag and pending counts must not have jumped, and the slow log must be quiet.")
            .with("redis", format!("XLEN {key}\nXINFO GROUPS {key}\nSLOWLOG GET 20")),
        Step::new(
            "Keep it short",
            "Trim on a schedule, at a fresh point each time. A group that nobody reads holds the point back for ever: \
             remove it with `XGROUP DESTROY`. Hand the pending entries of dead consumers on with `XAUTOCLAIM`.",
        ),
        delete(plan),
    ]
}
