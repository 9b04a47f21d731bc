"""Splits or deletes one Redis or Valkey key without blocking the server. Written by `keyweight plan --script`.

  copy     add what the shards lack; never replaces a value that it did not write
  verify   compare the old key and the shards, in both directions
  repair   make the shards agree with the old key, which wins; only while the old key still gets every write
  delete   unlink the old key; a split key must pass verification

Only hashes, sets and sorted sets have the first three. Nothing changes without --apply.
While they run, the application must send each write and delete first to the old key and then to the shard.

Needs Python 3.10 and redis-py 5 or later. A cluster is detected. The password may be in REDISCLI_AUTH.
Exit codes: 0 done, 1 differences or a refusal, 2 wrong usage, 3 the server or the state file failed.
"""

from __future__ import annotations

import argparse
import getpass
import hashlib
import json
import os
import sys
import time
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import redis

# The plan.
KEY: bytes = b"example"
KIND: str = "hash"
DATABASE: int = 0
SHARD_PREFIX: bytes = b"example:shard:"
SHARDS: int = 7
BATCH: int = 250
# End of the plan.

# The scripts touch one key each, so they work across slots. Names reach them as arguments and never as code.
LUA_COMMON = """
local key, kind = KEYS[1], ARGV[1]
local function get(name)
  if kind == 'hash' then return redis.call('HGET', key, name) end
  if kind == 'zset' then return redis.call('ZSCORE', key, name) end
  return redis.call('SISMEMBER', key, name) == 1 and ''
end
"""
# ARGV: kind, whether fields can expire, names. Returns a value and an expiry for each.
LUA_READ = (
    LUA_COMMON
    + """
local found = {}
for i = 3, #ARGV do
  local value = get(ARGV[i])
  found[#found + 1] = value
  found[#found + 1] = value and ARGV[2] == '1' and redis.call('HPEXPIRETIME', key, 'FIELDS', 1, ARGV[i])[1] or -1
end
return found
"""
)
# Compare and set. ARGV: kind, the key's expiry, and for each name: the name, the expected value, the new value and its
# expiry. A value is '=' and its bytes, or empty if absent. Returns for each whether the new value is now there, so that
# a call that is sent twice gives the same answer.
LUA_SWAP = (
    LUA_COMMON
    + """
local function same(held, other)
  if not held or other == '' then return not held and other == '' end
  return held == other:sub(2) or (kind == 'zset' and tonumber(held) == tonumber(other:sub(2)))
end
local remove = ({hash = 'HDEL', set = 'SREM', zset = 'ZREM'})[kind]
local done = {}
for i = 3, #ARGV, 4 do
  local name, new, expiry = ARGV[i], ARGV[i + 2], ARGV[i + 3]
  local held = get(name)
  local matches = same(held, ARGV[i + 1])
  if matches then
    if new == '' then redis.call(remove, key, name)
    elseif kind == 'set' then redis.call('SADD', key, name)
    elseif kind == 'zset' then redis.call('ZADD', key, new:sub(2), name)
    else
      redis.call('HSET', key, name, new:sub(2))
      if expiry ~= '-1' then redis.call('HPEXPIREAT', key, expiry, 'FIELDS', 1, name) end
    end
  end
  done[#done + 1] = (matches or same(held, new)) and 1 or 0
end
if ARGV[2] ~= '-1' and redis.call('PTTL', key) == -1 then redis.call('PEXPIREAT', key, ARGV[2]) end
return done
"""
)
LUA_TIME = "return redis.call('TIME')"

NEVER, NO_KEY = -1, -2
# Dual writes with a relative TTL reach the two sides at slightly different times.
TTL_TOLERANCE_MS = 2000
# How often an element that keeps changing is looked at again.
MOST_ROUNDS = 100
MOST_SUSPECTS = 5000


class RefusedError(Exception):
    """Going on would not be safe."""


class Entry(NamedTuple):
    """A field's value or a member's score, which is None if it is absent, and its expiry."""

    value: bytes | None
    expiry: int = NEVER

    def encoded(self) -> bytes:
        return b"" if self.value is None else b"=" + self.value

    def agrees(self, other: Entry) -> bool:
        if self.value is None or other.value is None:
            return self.value is other.value
        same = float(self.value) == float(other.value) if KIND == "zset" else self.value == other.value
        return same and expire_together(self.expiry, other.expiry)


ABSENT = Entry(None)


def expire_together(one: int, other: int) -> bool:
    return one == other or (min(one, other) >= 0 and abs(one - other) <= TTL_TOLERANCE_MS)


def shard_of(name: bytes) -> bytes:
    return SHARD_PREFIX + b"%d" % (zlib.crc32(name) % SHARDS)


def all_shards() -> list[bytes]:
    return [SHARD_PREFIX + b"%d" % number for number in range(SHARDS)]


def by_shard(names: Sequence[bytes]) -> dict[bytes, list[bytes]]:
    groups = defaultdict(list)
    for name in names:
        groups[shard_of(name)].append(name)
    return groups


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


@dataclass
class State:
    """What one run leaves for the next."""

    identity: str
    cursor: int = 0
    # A cursor means nothing to a server that has restarted or failed over.
    run_id: str = ""
    # Names, in hexadecimal, that may have been written without being checked again.
    unsettled: list[str] = field(default_factory=list)
    verified_at: str = ""
    deleted: bool = False


class Server:
    """A standalone server or a cluster, asked in small and throttled steps."""

    def __init__(self, options: argparse.Namespace) -> None:
        password = getpass.getpass() if options.ask_password else os.environ.get("REDISCLI_AUTH")
        settings: dict[str, Any] = {"password": password or None, "protocol": 2, "socket_timeout": 60}
        self.client: Any = redis.Redis.from_url(options.url, db=options.db, **settings)
        self.is_cluster = bool(self.client.info("cluster").get("cluster_enabled"))
        if self.is_cluster:
            if options.db != 0 or options.url.startswith("unix:"):
                raise RefusedError("a cluster needs a host and a port, and database 0")
            self.client.close()
            self.client = redis.RedisCluster.from_url(options.url, **settings)
        self.options = options
        self.next_batch_at = time.monotonic()
        self.has_field_ttls = KIND == "hash" and self.knows("HPEXPIRETIME", "FIELDS", 1, "")
        self.has_expire_time = SHARDS > 0 and self.knows("PEXPIRETIME")

    def route(self) -> dict[str, object]:
        """Sends a command to the old key's node, even one that has no key or that the client library does not know."""
        return {"target_nodes": self.client.get_node_from_key(KEY)} if self.is_cluster else {}

    def run_id(self) -> str:
        return str(self.client.info("server", **self.route()).get("run_id", ""))

    def knows(self, command: str, *arguments: object) -> bool:
        try:
            self.client.execute_command(command, KEY, *arguments, **self.route())
        except redis.ResponseError as error:
            if "unknown command" in str(error).lower():
                return False
            if "WRONGTYPE" not in str(error):
                raise
        return True

    def run(self, script: str, calls: dict[bytes, list[Any]]) -> list[Any]:
        """Runs a script once for each key, in one pipeline."""
        digest = hashlib.sha1(script.encode(), usedforsecurity=False).hexdigest()
        pipeline = self.client.pipeline(transaction=False)
        for key, arguments in calls.items():
            pipeline.execute_command("EVALSHA", digest, 1, key, KIND, *arguments)
        replies = []
        for (key, arguments), reply in zip(calls.items(), pipeline.execute(raise_on_error=False), strict=True):
            if isinstance(reply, redis.exceptions.NoScriptError):
                replies.append(self.client.eval(script, 1, key, KIND, *arguments))
            elif isinstance(reply, Exception):
                raise reply
            else:
                replies.append(reply)
        return replies

    def read(self, groups: dict[bytes, list[bytes]]) -> dict[bytes, Entry]:
        replies = self.run(LUA_READ, {key: [int(self.has_field_ttls), *names] for key, names in groups.items()})
        entries = {}
        for names, reply in zip(groups.values(), replies, strict=True):
            for name, value, expiry in zip(names, reply[::2], reply[1::2], strict=True):
                entries[name] = Entry(value, expiry) if isinstance(value, bytes) and expiry != NO_KEY else ABSENT
        return entries

    def read_both(self, names: list[bytes]) -> dict[bytes, tuple[Entry, Entry]]:
        """What the old key and the shards have under these names."""
        pairs = {}
        for batch in self.batches(names):
            old, new = self.read({KEY: batch}), self.read(by_shard(batch))
            pairs.update({name: (old[name], new[name]) for name in batch})
        return pairs

    def expiry(self, key: bytes) -> int:
        if self.has_expire_time:
            return int(self.client.pexpiretime(key))
        left = int(self.client.pttl(key))
        if left < 0:
            return left
        seconds, microseconds = self.client.eval(LUA_TIME, 1, key)
        return min(int(seconds) * 1000 + int(microseconds) // 1000 + left, 2**63 - 1)

    def length(self, key: bytes) -> int:
        return int(self.client.execute_command({"hash": "HLEN", "set": "SCARD", "zset": "ZCARD"}[KIND], key))

    def exists(self) -> bool:
        kind = self.client.type(KEY).decode()
        if kind not in (KIND, "none"):
            raise RefusedError(f"the key is a {kind}, but the plan is for a {KIND}")
        return bool(kind == KIND)

    def pages(self, key: bytes, cursor: int = 0) -> Iterator[tuple[int, list[bytes]]]:
        """The names in a key, each page with the cursor after it. Only a cursor of 0 ends it: a page may be empty."""
        scan = {"hash": self.client.hscan, "set": self.client.sscan, "zset": self.client.zscan}[KIND]
        while True:
            cursor, page = scan(key, cursor, count=self.options.batch)
            yield cursor, list(dict.fromkeys(item[0] if KIND == "zset" else item for item in page))
            if cursor == 0:
                return

    def batches(self, names: list[bytes]) -> Iterator[list[bytes]]:
        for start in range(0, len(names), self.options.batch):
            batch = names[start : start + self.options.batch]
            time.sleep(max(0.0, self.next_batch_at - time.monotonic()))
            self.next_batch_at = time.monotonic() + len(batch) / self.options.rate
            yield batch


class Migration:
    """The commands, and the state that they share."""

    def __init__(self, server: Server, options: argparse.Namespace) -> None:
        self.server, self.options = server, options
        self.last_news_at = time.monotonic()
        url = urlsplit(options.url)
        place = url.path if url.scheme == "unix" else (url.hostname, url.port)
        identity = hashlib.sha256(repr((place, options.db, KEY, SHARD_PREFIX, SHARDS)).encode()).hexdigest()[:16]
        self.path = options.state or Path(f"keyweight-{identity}.json")
        try:
            self.state = State(**json.loads(self.path.read_text())) if self.path.exists() else State(identity)
        except (TypeError, ValueError) as error:
            raise RefusedError(f"{self.path} is not a state file of this script") from error
        if self.state.identity != identity:
            raise RefusedError(f"{self.path} belongs to another key, plan or server")

    def save(self) -> None:
        if not self.options.apply:
            return
        draft = self.path.with_name(self.path.name + ".new")
        with open(draft, "w", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            json.dump(asdict(self.state), file)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(self.path)

    def progress(self, message: str) -> None:
        if time.monotonic() >= self.last_news_at + 10:
            self.last_news_at = time.monotonic()
            say(message)

    # Changing the shards.

    def transfer(self, held: dict[bytes, Entry]) -> None:
        """Gives each name the old key's entry, if its shard still has what `held` says.

        The old key may change between the read and the write. So it is read again afterwards, and what was written is
        corrected in the same way, until a read finds no change. Any later write reaches the shard by itself, because
        the application writes the old key first.
        """
        earlier = self.state.unsettled
        self.state.unsettled = earlier + [name.hex() for name in held]
        self.save()
        wanted = self.server.read({KEY: list(held)})
        for _ in range(MOST_ROUNDS):
            groups = by_shard([name for name, entry in held.items() if wanted[name] != entry])
            if not groups:
                self.state.unsettled = earlier
                return
            key_expiry = max(self.server.expiry(KEY), NEVER)
            calls: dict[bytes, list[Any]] = {shard: [key_expiry] for shard in groups}
            for shard, names in groups.items():
                for name in names:
                    calls[shard] += [name, held[name].encoded(), wanted[name].encoded(), wanted[name].expiry]
            replies = zip(groups.values(), self.server.run(LUA_SWAP, calls), strict=True)
            held = {
                name: wanted[name] for names, reply in replies for name, done in zip(names, reply, strict=True) if done
            }
            wanted = self.server.read({KEY: list(held)})
        raise RefusedError("some elements change too fast to be copied; run this again")

    def settle(self, names: list[bytes]) -> int:
        """Makes the old key win wherever the two sides differ for good. Returns how many did."""
        differences = self.lasting_differences(names)
        for batch in self.server.batches(list(differences)):
            self.transfer({name: differences[name] for name in batch})
        return len(differences)

    def begin_changes(self) -> None:
        """Finishes what an interrupted run left half done. An earlier verification no longer counts."""
        self.state.verified_at = ""
        self.settle([bytes.fromhex(name) for name in self.state.unsettled])
        self.state.unsettled = []

    def copy_key_expiry(self) -> None:
        for _ in range(MOST_ROUNDS):
            expiry = self.server.expiry(KEY)
            if expiry == NO_KEY:
                raise RefusedError("the old key has gone; if it was deleted on purpose, unlink the shards too")
            for shards in self.server.batches(all_shards()):
                for shard in shards:
                    if expiry == NEVER:
                        self.server.client.persist(shard)
                    else:
                        self.server.client.pexpireat(shard, expiry)
            if expire_together(expiry, self.server.expiry(KEY)):
                return
        raise RefusedError("the old key's TTL changes too fast to be copied")

    def require_source(self) -> None:
        """Once the shards are the only truth, the old key must never be copied over them."""
        if self.state.deleted:
            raise RefusedError(f"the old key was already deleted, according to {self.path}")
        if not self.server.exists():
            raise RefusedError(f"there is no key {KEY!r} in database {self.options.db}")

    def shard_total(self) -> int:
        return sum(self.server.length(shard) for shards in self.server.batches(all_shards()) for shard in shards)

    # Comparing.

    def lasting_differences(self, names: list[bytes]) -> dict[bytes, Entry]:
        """The shards' entries that differ from the old key's, other than between the two halves of a dual write."""
        lasting = {}
        suspects = {name: pair for name, pair in self.server.read_both(names).items() if not pair[0].agrees(pair[1])}
        for _ in range(MOST_ROUNDS):
            if not suspects:
                break
            time.sleep(self.options.settle)
            again = {
                name: pair
                for name, pair in self.server.read_both(list(suspects)).items()
                if not pair[0].agrees(pair[1])
            }
            lasting.update({name: pair[1] for name, pair in again.items() if pair == suspects[name]})
            suspects = {name: pair for name, pair in again.items() if name not in lasting}
        return {**lasting, **{name: pair[1] for name, pair in suspects.items()}}

    def suspects(self, strays: list[tuple[bytes, bytes]]) -> Iterator[list[bytes]]:
        """Names that differed at one look, from both sides. Names in the wrong shard go to `strays`."""
        found: set[bytes] = set()
        seen = 0
        for key in [KEY, *all_shards()]:
            for _, page in self.server.pages(key):
                strays += [(key, name) for name in page if key not in (KEY, shard_of(name))]
                pairs = self.server.read_both(page)
                # What both sides have is compared on the way through the old key.
                found.update(
                    name for name, (old, new) in pairs.items() if not old.agrees(new) and (key == KEY or old == ABSENT)
                )
                seen += len(page)
                self.progress(f"compared {seen:,} elements, of both sides")
                if len(found) >= MOST_SUSPECTS:
                    yield sorted(found)
                    found.clear()
        yield sorted(found)

    def wrong_expiries(self) -> list[bytes]:
        def is_wrong(shard: bytes) -> bool:
            expiry = self.server.expiry(shard)
            return expiry != NO_KEY and not expire_together(expiry, self.server.expiry(KEY))

        wrong = [shard for shards in self.server.batches(all_shards()) for shard in shards if is_wrong(shard)]
        time.sleep(self.options.settle if wrong else 0)
        return [shard for shard in wrong if is_wrong(shard)]

    def compare(self) -> bool:
        self.require_source()
        strays: list[tuple[bytes, bytes]] = []
        count = 0
        for names in self.suspects(strays):
            for name in self.lasting_differences(names):
                count += 1
                if count <= 10:
                    say(f"differs: {name[:100]!r} in {shard_of(name)!r}")
        for shard, name in strays[:10]:
            say(f"in the wrong shard: {name[:100]!r} in {shard!r}; check the application's bucket function")
        expiries = self.wrong_expiries()
        self.require_source()
        if count or strays or expiries:
            say(f"FAILED: different elements {count:,}, misplaced {len(strays):,}, wrong shard TTLs {len(expiries):,}")
            return False
        say(f"verified: the {SHARDS:,} shards equal the old key, which has {self.server.length(KEY):,} elements")
        return True

    # The commands.

    def copy(self) -> bool:
        self.require_source()
        total = self.server.length(KEY)
        if not self.options.apply:
            say(f"would copy {total:,} elements into {SHARDS:,} shards, which hold {self.shard_total():,}; add --apply")
            return True
        self.begin_changes()
        run_id = self.server.run_id()
        if self.state.cursor and self.state.run_id == run_id:
            say(f"resuming from {self.path}")
        else:
            self.state.cursor, self.state.run_id = 0, run_id
        seen = 0
        for cursor, page in self.server.pages(KEY, self.state.cursor):
            for batch in self.server.batches(page):
                self.transfer(dict.fromkeys(batch, ABSENT))
            self.state.cursor = cursor
            seen += len(page)
            self.progress(f"copied {seen:,} of about {total:,} elements")
        self.save()
        self.copy_key_expiry()
        say(f"copied: went through {seen:,} elements; next, verify")
        return True

    def verify(self) -> bool:
        passed = self.compare()
        self.state.verified_at = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()) if passed else ""
        self.save()
        return passed

    def repair(self) -> bool:
        if not self.options.apply:
            say("these differences would be repaired with --apply:")
            return self.compare()
        self.require_source()
        if self.shard_total() > 2 * self.server.length(KEY):
            raise RefusedError("the shards hold over twice as much as the old key, which looks like a leftover")
        self.begin_changes()
        strays: list[tuple[bytes, bytes]] = []
        repaired = sum(self.settle(names) for names in self.suspects(strays))
        for shard, name in strays:
            self.server.client.execute_command({"hash": "HDEL", "set": "SREM", "zset": "ZREM"}[KIND], shard, name)
        self.save()
        self.copy_key_expiry()
        say(f"repaired {repaired + len(strays):,} elements; next, verify")
        return True

    def delete(self) -> bool:
        if not self.server.exists():
            say(f"there is no key {KEY!r} in database {self.options.db}: nothing to delete")
            return True
        if SHARDS and self.options.after_cutover:
            if not self.state.verified_at:
                raise RefusedError(f"{self.path} records no pass of `verify --apply`, so the key stays")
            if 2 * self.shard_total() < self.server.length(KEY):
                raise RefusedError("the shards now hold less than half as much as the old key, so it stays")
            say(f"relying on the verification of {self.state.verified_at}")
        elif SHARDS and not self.compare():
            raise RefusedError("verification failed, so the key stays")
        if not self.options.apply:
            say(f"would unlink {KEY!r}; add --apply")
            return True
        self.server.client.unlink(KEY)
        say(f"unlinked {KEY!r}")
        if SHARDS:
            self.state.deleted = True
            self.save()
        return True


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("command", choices=["copy", "verify", "repair", "delete"] if SHARDS else ["delete"])
    add("--url", help="redis://[USER@]HOST:PORT, rediss://... or unix:///PATH (default: $KEYWEIGHT_URL)")
    add("--db", type=int, help=f"the database (default: {DATABASE}, as in the dump)")
    add("--ask-password", action="store_true", help="prompt for the password")
    add("--apply", action="store_true", help="make changes; with verify, record the outcome in the state file")
    add("--rate", type=int, default=40 * BATCH, help="the most elements a second (default: %(default)s)")
    add("--batch", type=int, default=BATCH, help="the most elements in one command (default: %(default)s)")
    add("--settle", type=float, default=0.5, help="seconds that a dual write may take (default: %(default)s)")
    add("--state", type=Path, help="the file that records progress (default: one in the current directory)")
    add("--after-cutover", action="store_true", help="delete on the recorded verification, not a fresh one")
    options = parser.parse_args()

    options.url = options.url or os.environ.get("KEYWEIGHT_URL", "")
    try:
        parts: Any = redis.connection.parse_url(options.url)  # type: ignore[no-untyped-call, unused-ignore]
    except ValueError:
        parts = {}
    if not (parts.get("host") or parts.get("path")):
        parser.error("name the server with --url or KEYWEIGHT_URL, as redis://HOST:PORT or unix:///PATH")
    options.db = DATABASE if options.db is None else options.db
    if parts.get("db", options.db) != options.db:
        parser.error(f"the URL names database {parts['db']} and not {options.db}; if that is right, give --db too")
    if options.rate < 1 or options.batch < 1 or not options.settle >= 0:
        parser.error("--rate and --batch must be at least 1, and --settle at least 0")
    return options


def main() -> int:
    options = read_options()
    try:
        return 0 if getattr(Migration(Server(options), options), options.command)() else 1
    except RefusedError as error:
        say(f"refused: {error}")
        return 1
    except (redis.RedisError, redis.exceptions.RedisClusterException, OSError) as error:
        say(f"error: {error}")
        return 3
    except KeyboardInterrupt:
        say("interrupted; run the same command to go on")
        return 130


if __name__ == "__main__":
    sys.exit(main())
