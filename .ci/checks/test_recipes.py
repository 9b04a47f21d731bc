"""Runs the code blocks of docs/recipes.md as they stand, with stand-ins for whatever is on a network."""

import email
import email.policy
import gzip
import json
import os
import re
import shutil
import subprocess
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any

import duckdb
import pytest
from support import AWKWARD_NAMES, ROOT, SHOP, TESTDATA, json_of, write_dump

RECIPES = ROOT / "docs/recipes"


class Webhook(HTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Receiver)
        self.messages: list[Any] = []
        self.status, self.answer = 200, b'{"errcode": 0, "errmsg": "ok"}'


class Receiver(BaseHTTPRequestHandler):
    server: Webhook

    def do_POST(self) -> None:
        self.server.messages.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(self.server.status)
        self.end_headers()
        self.wfile.write(self.server.answer)


@pytest.fixture(autouse=True)
def workplace(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{RECIPES}:{os.environ['PATH']}")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    for directory in ("bin", "backups", "textfile"):
        Path(directory).mkdir()
    stand_in("sendmail", 'echo "$@" >recipients; cat >mail')
    stand_in("aws", "cat object")
    Path("budgets.toml").write_text("[[budget]]\npattern = '*'\nmax_growth = '10%'\n")


@pytest.fixture
def webhook(workplace: None) -> Iterator[Webhook]:
    with Webhook() as server:
        threading.Thread(target=server.serve_forever).start()
        Path("webhook.url").write_text(f"http://127.0.0.1:{server.server_port}/send?access_token=1&a=b\r\n")
        yield server
        server.shutdown()


def stand_in(name: str, script: str) -> None:
    Path("bin", name).write_text(f"#!/bin/sh\n{script}\n")
    Path("bin", name).chmod(0o755)


def blocks(heading: str) -> list[str]:
    section = (ROOT / "docs/recipes.md").read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return re.findall(r"```\w+\n(.*?)```", section, re.DOTALL)


def shell(script: str) -> int:
    return subprocess.run(["bash", "-ec", script], check=False).returncode


def night(channel: str) -> int:
    (line,) = (line for line in blocks("A nightly check with an alert")[0].splitlines() if f"alert {channel}" in line)
    return shell(line.split(maxsplit=5)[5])


def two_shards() -> None:
    shutil.copy(SHOP, "backups/a.rdb")
    shutil.copy(TESTDATA / "redis-8.8.0/types.rdb", "backups/b.rdb")


@pytest.mark.parametrize("channel", ["chat", "dingtalk", "mail"])
def test_growth_raises_one_alert_in_which_names_are_data(channel: str, webhook: Webhook) -> None:
    write_dump(Path("backups/a.rdb"), [b"a"])
    assert night(channel) == 0
    assert not webhook.messages and not Path("mail").exists()

    write_dump(Path("backups/a.rdb"), AWKWARD_NAMES[-5:])
    assert [night(channel), night(channel)] == [1, 0]
    if channel == "mail":
        mail = email.message_from_bytes(Path("mail").read_bytes(), policy=email.policy.default)
        assert Path("recipients").read_text() == "-i -- oncall@example.com\n"
        text = mail.get_content()
        assert '"quoted" & ]]> <!channel> @all' in text
    else:
        (message,) = webhook.messages
        text = message["text"] if channel == "chat" else message["text"]["content"]
        assert "@all" not in text
        assert ("&amp; ]]&gt; &lt;!channel&gt;" if channel == "chat" else "& ]]> <!channel>") in text
    assert "max_growth" in text and "$(touch ran); `touch ran`" in text and "用户" in text
    assert not Path("ran").exists()


def test_a_damaged_backup_raises_an_alert_and_keeps_the_baseline(webhook: Webhook) -> None:
    two_shards()
    assert night("chat") == 0
    baseline = Path("state/last.json").read_bytes()
    Path("backups/a.rdb").write_bytes(SHOP.read_bytes()[:5000])
    assert night("chat") == 3
    assert "a.rdb" in webhook.messages[0]["text"]
    assert Path("state/last.json").read_bytes() == baseline


def test_an_alert_that_is_refused_is_noticed(webhook: Webhook) -> None:
    webhook.answer = b'{"errcode": 310000, "errmsg": "keywords not in content"}'
    assert night("dingtalk") == 4
    webhook.status = 500
    assert night("chat") == 4
    assert len(webhook.messages) == 2


@pytest.mark.parametrize(("limit", "code"), [(1, 1), (1_000_000, 0)])
def test_the_ci_step_leaves_both_files(limit: int, code: int) -> None:
    shutil.copy(SHOP, "dump.rdb")
    Path("budgets.toml").write_text(f"[[budget]]\npattern = '*'\nmax_keys = {limit}\n")
    assert shell(blocks("A CI step")[0]) == code
    assert f'failures="{code}"' in Path("budgets.xml").read_text()
    assert Path("budgets.md").read_text().startswith("# Failed" if code else "# Passed")


def test_a_broken_download_leaves_the_earlier_report() -> None:
    packed = gzip.compress(SHOP.read_bytes())
    for body, code in [(packed, 0), (packed[:-500], 3), (b"", 3)]:
        Path("object").write_bytes(body)
        assert shell(blocks("A backup in object storage")[0]) == code
        assert json.loads(Path("report.json").read_text())["totals"] == json_of("report", SHOP)["totals"]


def test_the_page_lists_every_metric() -> None:
    two_shards()
    assert shell(blocks("Prometheus")[0]) == 0
    names = re.findall(r"# TYPE keyweight_(\w+)", Path("textfile/keyweight.prom").read_text())
    page = (ROOT / "docs/recipes.md").read_text()
    assert names and [name for name in names if f"`{name}`" not in page] == []


def test_the_query_gives_the_reports_families() -> None:
    two_shards()
    command, query = blocks("DuckDB")
    assert shell(command) == 0
    fields = ("pattern", "keys", "allocated_bytes", "keys_without_ttl")
    families = {tuple(row[field] for field in fields) for row in json_of("report", "backups")["patterns"]}
    assert set(duckdb.execute(query).fetchall()) == families


def test_spark_with_two_workers_gives_one_runs_totals(monkeypatch: pytest.MonkeyPatch) -> None:
    two_shards()
    shutil.copy(TESTDATA / "special/lru.rdb", "backups/c.rdb")
    shutil.copy(RECIPES / "spark_fleet.py", ".")
    home = subprocess.check_output(["find_spark_home.py"], text=True).strip()
    Path("spark-defaults.conf").write_text("spark.ui.enabled false\nspark.master.rest.enabled false\n")
    settings = {"SPARK_HOME": home, "SPARK_CONF_DIR": os.getcwd(), "SPARK_SCALA_VERSION": "2.13"}
    settings |= {"SPARK_LOCAL_IP": "127.0.0.1", "SPARK_LOCAL_HOSTNAME": "127.0.0.1"}
    for name, value in {**settings, "SPARK_MASTER": "local-cluster[2,1,1024]"}.items():
        monkeypatch.setenv(name, value)
    shown = subprocess.check_output(["bash", "-ec", blocks("Spark")[0]], text=True)

    merged, direct = json.loads(Path("fleet/report.json").read_text()), json_of("report", "backups")
    assert merged["totals"] == direct["totals"]
    assert re.search(rf"\| *{direct['totals']['keys']}\| *{direct['totals']['allocated_bytes']}\|", shown)
