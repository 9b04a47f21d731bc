"""Other programs read keyweight's outputs."""

import json
import re
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import cmarkgfm  # type: ignore[import-untyped]
import duckdb
import pytest
from support import AWKWARD_NAMES, SHOP, TESTDATA, json_of, keyweight, write_dump

DUMPS = [SHOP, *sorted(TESTDATA.glob("*/types.rdb")), *sorted(TESTDATA.glob("special/[elm]*.rdb"))]


@pytest.fixture
def awkward(tmp_path: Path) -> Path:
    return write_dump(tmp_path / "<b>*a*|.rdb", AWKWARD_NAMES)


@pytest.fixture
def check(tmp_path: Path, awkward: Path) -> list[str | Path]:
    budgets = tmp_path / "budgets.toml"
    budgets.write_text("[[budget]]\npattern = '*'\nowner = '<i>@team</i> *&* \"x\"'\nrequire_ttl = true\n")
    return ["check", awkward, "--budget", budgets, "--top", "99"]


def printed_names(dump: Path) -> set[str]:
    return {row["key"] for row in json_of("keys", dump)}


@pytest.mark.parametrize("options", [[], ["--patterns"], ["--patterns", "--redact"]])
def test_duckdb_reads_the_rows_and_totals(options: list[str], tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("KEYWEIGHT_REDACT_KEY", "secret")
    # Several pages, names that fill a page alone, and more patterns than one byte can number.
    names = [b"user:%d" % number for number in range(9000)] + [b"%d" % number * 300_000 for number in range(3)]
    words = [bytes(97 + int(digit) for digit in f"{number:03}") for number in range(300)]
    names += [b"%s:x:%d" % (word, number) for word in words for number in range(2)] + AWKWARD_NAMES
    own = [f"--pattern={word.decode()}:*" for word in words] if options else []
    dumps = [*DUMPS, write_dump(tmp_path / "many.rdb", names)]
    parquet = tmp_path / "keys.parquet"
    parquet.write_bytes(keyweight("keys", *dumps, *options, *own, "--format", "parquet"))

    as_text = "strftime(expiry AT TIME ZONE 'UTC', '%Y-%m-%dT%H:%M:%S.%gZ')"
    table = duckdb.execute(f"SELECT * REPLACE ({as_text} AS expiry) FROM '{parquet}'")
    expected = json_of("keys", *dumps, *options, *own)
    far = [row for row in expected if (row["expiry"] or "").startswith("292278994")]
    assert far
    for row in far:
        row["expiry"] = "9999-12-31T23:59:59.999Z"
    assert [column[0] for column in table.description] == list(expected[0])
    assert table.fetchall() == [tuple(row.values()) for row in expected]

    totals = json_of("report", *dumps)["totals"]
    sums = duckdb.execute(f"SELECT count(*), sum(size_in_bytes), sum(allocated_bytes), count(expiry) FROM '{parquet}'")
    fields = ("keys", "size_in_bytes", "allocated_bytes", "keys_with_ttl")
    assert sums.fetchone() == tuple(totals[field] for field in fields)


def test_duckdb_reads_a_listing_without_keys(tmp_path: Path) -> None:
    keyweight("keys", TESTDATA / "special/empty.rdb", "-o", tmp_path / "keys.parquet")
    assert duckdb.execute(f"SELECT key, expiry FROM '{tmp_path}/keys.parquet'").fetchall() == []


def test_promtool_accepts_metrics_that_add_up(tmp_path: Path) -> None:
    shared = [b'say "\\\n\xe7\x94\xa8:%d' % number for number in range(30)]
    odd = write_dump(tmp_path / "odd.rdb", [*shared, *AWKWARD_NAMES, b"secret-name"])
    long = [f"--pattern={'x' * 300}{end}" for end in "ab"]
    twins = write_dump(tmp_path / "twins.rdb", [b"x" * 300 + end for end in (b"a", b"b")])
    cases: list[list[str | Path]] = [[*DUMPS], [odd], [twins, *long], [TESTDATA / "special/empty.rdb"]]
    for arguments in cases:
        metrics = keyweight("report", *arguments, "--format", "prometheus")
        subprocess.run(["promtool", "check", "metrics"], input=metrics, check=True)
        lines = [line.rsplit(" ", 1) for line in metrics.decode().splitlines() if not line.startswith("#")]
        series = {name: int(value) for name, value in lines}
        assert len(series) == len(lines) <= 358
        assert b"secret-name" not in metrics
        total = json_of("report", *arguments)["totals"]["allocated_bytes"]
        for group in ("", "pattern_", "type_", "database_", "ttl_"):
            prefix = f"keyweight_{group}allocated_bytes"
            assert sum(value for name, value in series.items() if name.startswith(prefix)) == total


def test_names_stay_text_in_markdown(awkward: Path, check: list[str | Path]) -> None:
    report = keyweight("report", awkward, "--top", "99", "--format", "markdown")
    for markdown in (report, keyweight(*check, "--format", "markdown", code=1)):
        html = cmarkgfm.github_flavored_markdown_to_html(markdown.decode())
        page = ElementTree.fromstring(f"<p>{html}</p>")
        own_tags = {"p", "h1", "h2", "h3", "ul", "li", "strong", "code", "table", "thead", "tbody", "tr", "th", "td"}
        assert {element.tag for element in page.iter()} <= own_tags
        assert printed_names(awkward) <= {element.text for element in page.iter("code")}
        assert not re.search("@|raw HTML", re.sub("<code>.*?</code>", "", html))


def test_names_stay_text_in_junit(awkward: Path, check: list[str | Path]) -> None:
    suites = ElementTree.fromstring(keyweight(*check, "--format", "junit", code=1))
    assert [element.tag for element in suites.iter()] == ["testsuites", "testsuite", "testcase", "failure"]
    assert (suites[0].get("tests"), suites[0].get("failures")) == ("1", "1")
    case = suites[0][0]
    assert case.get("classname") == json.loads(keyweight(*check, "-f", "json", code=1))["budgets"][0]["owner"]
    assert {line.split(".rdb: ")[1] for line in (case[0].text or "").splitlines()[1:]} == printed_names(awkward)
