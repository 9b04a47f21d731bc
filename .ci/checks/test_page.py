"""The HTML report in a real browser. Every test fails on a console error, a dialog or a request."""

import json
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest
from playwright.sync_api import Browser, Locator, Page, expect, sync_playwright
from support import AWKWARD_NAMES, SHOP, TESTDATA, json_of, keyweight, write_dump

NAMES = [*AWKWARD_NAMES, b"<!--<script>", b"{{ 7 * 7 }}", b"' onfocus='alert(1)", b"--help", b"", "שלום:1".encode()]
SHARDS = sorted(TESTDATA.glob("findings/shard-*.rdb"))


@pytest.fixture(scope="module")
def browser() -> Iterator[Browser]:
    chromium = shutil.which("chromium")
    assert chromium, "chromium is not on PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def page(browser: Browser, tmp_path: Path) -> Iterator[Page]:
    with browser.new_context(permissions=["clipboard-read", "clipboard-write"]) as context:
        page = context.new_page()
        events: set[str] = set()
        page.on("console", lambda message: events.add(message.text))
        page.on("pageerror", lambda error: events.add(error.message))
        page.on("dialog", lambda dialog: events.add(dialog.message))
        page.on("dialog", lambda dialog: dialog.dismiss())
        page.on("request", lambda request: events.add(request.url))
        yield page
        assert events == {(tmp_path / "report.html").as_uri()}


def visit(page: Page, directory: Path, *arguments: str | Path) -> None:
    keyweight("report", *arguments, "-o", directory / "report.html")
    page.goto((directory / "report.html").as_uri())


def names(page: Page, section: str) -> Locator:
    return page.locator(f"#{section} tbody tr:visible > th > code, #{section} tbody tr:visible summary > code")


def test_the_treemap_zooms_by_mouse_and_keyboard(page: Page, tmp_path: Path) -> None:
    visit(page, tmp_path, SHOP)
    tiles = page.locator("#tiles > button")
    whole, first = page.locator("#tiles").bounding_box(), tiles.first.bounding_box()
    assert whole and first
    share = sum(row["share"] for row in json_of("report", SHOP)["patterns"] if row["pattern"].startswith("cache:"))
    assert first["width"] * first["height"] / (whole["width"] * whole["height"]) == pytest.approx(share, abs=0.005)

    tiles.first.click()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("#trail button")).to_have_text(["All keys", "cache:", "cache:category:"])
    expect(tiles.locator("code")).to_have_text(["kitchen", "garden", "toys"])
    page.keyboard.press("Escape")
    expect(tiles.nth(1)).to_be_focused()
    page.get_by_role("button", name="All keys").click()
    expect(page.locator("#trail button")).to_have_text(["All keys"])


def test_tables_sort_and_search_all_their_rows(page: Page, tmp_path: Path) -> None:
    visit(page, tmp_path, SHOP)
    rows = json_of("report", SHOP)["patterns"]
    families = page.locator("#families")
    families.get_by_role("searchbox").fill("LOCK:")
    expect(names(page, "families")).to_have_text(["lock:checkout:<int>"])
    families.get_by_role("searchbox").clear()
    families.get_by_role("button", name=f"Show all {len(rows)}").click()
    expect(names(page, "families")).to_have_text([row["pattern"] for row in rows])

    for head, field, sign in [("Keys", "keys", -1), ("Keys", "keys", 1), ("Largest", "max_size_in_bytes", -1)]:
        families.get_by_role("button", name=head).click()
        figure = {row["pattern"]: sign * row[field] for row in rows}
        assert [figure[name] for name in names(page, "families").all_text_contents()] == sorted(figure.values())

    page.locator("#keys").get_by_role("button", name="Length").click()
    page.locator("#keys").get_by_role("searchbox").fill("cache:category")
    expect(names(page, "keys")).to_have_text([f"cache:category:{name}" for name in ("kitchen", "garden", "toys")])


def test_a_command_is_copied(page: Page, tmp_path: Path) -> None:
    visit(page, tmp_path, shutil.copy(SHOP, tmp_path))
    page.get_by_role("button", name="Copy").first.click()
    expected = f'keyweight inspect {tmp_path}/shop.rdb "cache:catalog:full" --db 0'
    assert page.evaluate("navigator.clipboard.readText()") == expected


def test_the_command_for_missing_ttls_lists_those_keys(page: Page, tmp_path: Path) -> None:
    visit(page, tmp_path, SHOP)
    command = page.locator(".finding", has_text="Missing TTL").locator(".command code").inner_text()
    rows = json.loads(subprocess.run(["bash", "-c", f"{command} -f json"], capture_output=True, check=True).stdout)
    lasting = [row for row in json_of("keys", SHOP) if row["key"].startswith("session:") and not row["expiry"]]
    assert rows == lasting != []


def test_names_stay_text_and_their_commands_find_them(page: Page, tmp_path: Path) -> None:
    dump = write_dump(tmp_path / "<img src=x> '$(touch ran)'!.rdb", [*NAMES, b"<u>" * 24_000])
    empty = TESTDATA / "special/empty.rdb"
    visit(page, tmp_path, dump, "--big-string", "1", "--baseline", empty)
    expect(page.locator("#tiles > button").first).to_be_visible()
    for tile in page.locator("#tiles > button:not(.group)").all():
        tile.focus()
    expect(page.locator("img, u, [onfocus], [onerror], a:not([href^='#'])")).to_have_count(0)
    expect(page.locator("script")).to_have_count(4)

    found = set()
    for row in page.locator("#keys tbody tr").all():
        name = "".join(row.locator("summary > code").all_text_contents())
        commands = row.locator(".command code").all_text_contents()
        assert len(commands) == (0 if name.startswith("<u>") else 2) and len(name) < 200
        for command in commands:
            run = subprocess.run(["bash", "-c", f"{command} -f json"], cwd=tmp_path, capture_output=True, check=True)
            assert json.dumps(name, ensure_ascii=False) in run.stdout.decode()
            found.add(name)
    assert found == {row["key"] for row in json_of("keys", dump) if len(row["key"]) < 200}
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    "arguments",
    [
        [SHOP, "--baseline", SHARDS[0], "--examples"],
        [*SHARDS, "--redact"],
        [TESTDATA / "special/empty.rdb"],
        [TESTDATA / "redis-8.8.0/types.rdb", "--server", "redis-8.6"],
        [TESTDATA / "findings/troubles-valkey-9.1.0.rdb", "--top", "1"],
    ],
)
def test_the_page_fits_a_phone(page: Page, tmp_path: Path, arguments: list[str | Path]) -> None:
    page.set_viewport_size({"width": 360, "height": 740})
    visit(page, tmp_path, *arguments)
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_the_theme_follows_the_system_and_the_switch(page: Page, tmp_path: Path) -> None:
    page.emulate_media(color_scheme="dark")
    visit(page, tmp_path, SHOP)
    expect(page.locator("body")).to_have_css("background-color", "rgb(17, 20, 24)")
    page.get_by_role("button", name="light and dark").click()
    expect(page.locator("body")).to_have_css("background-color", "rgb(247, 247, 244)")


def test_tables_and_charts_read_without_scripts(browser: Browser, tmp_path: Path) -> None:
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        visit(page, tmp_path, SHOP)
        report = json_of("report", SHOP)
        assert names(page, "families").all_text_contents() == [row["pattern"] for row in report["patterns"]]
        sizes = [row["size_in_bytes"] for row in json_of("keys", SHOP)]
        counts = [int(text.replace(",", "")) for text in page.locator("#sizes .plot b").all_text_contents()]
        assert (page.locator("#sizes small").first.text_content(), sum(counts)) == ("to 128 B", len(sizes))
        assert counts[0] == sum(size < 128 for size in sizes)
