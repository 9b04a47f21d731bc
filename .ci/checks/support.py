"""What the checks share. The binary is found on PATH."""

import json
import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
TESTDATA = ROOT / "testdata"
SHOP = TESTDATA / "shop.rdb"

AWKWARD_NAMES = [
    b"</script><img src=x onerror=alert(1)>",
    b"[link](http://example.com) www.example.com a@example.com",
    b"**bold** _it_ ~~gone~~ $x$ :smile:",
    b"a|b\\|c\\\\|d",
    b"`tick``",
    b" two  spaces ",
    b'"quoted" & ]]> <!channel> @all',
    b"$(touch ran); `touch ran`",
    b"line\n.\n~!touch ran\r\n# heading",
    b"\xff\x00\x1b[31m" + "\u202e\uffff用户".encode(),
]


def keyweight(*arguments: str | Path, code: int = 0) -> bytes:
    result = subprocess.run(["keyweight", *arguments], capture_output=True, check=False)
    assert result.returncode == code, result.stderr
    return result.stdout


def json_of(*arguments: str | Path) -> Any:
    return json.loads(keyweight(*arguments, "--format", "json"))


def write_dump(path: Path, names: Iterable[bytes]) -> Path:
    """A dump of strings without TTLs, and without a checksum."""
    records = b"".join(b"\0\x80" + len(name).to_bytes(4) + name + b"\x05value" for name in names)
    path.write_bytes(b"REDIS0011\xfa\x09redis-ver\x067.2.11" + records + b"\xff" + bytes(8))
    return path
