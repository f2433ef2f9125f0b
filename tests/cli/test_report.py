"""`--report`, from the command to the page as Chromium shows it."""

import csv
import html
import itertools
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from hyperweft.cli import main

SCRIPT, MATHS = "<script>window.ran=1</script>", "$x$ 東京 Ωμέγα"
IMAGE = '"><img src=x onerror=window.ran=1>'
COMMANDS = {
    "cluster": (["cluster", "it's.csv", "-k", "2", "--ignore", "kind"], [SCRIPT, MATHS, IMAGE]),
    "label": (["label", "it's.csv", "--target", "kind"], [SCRIPT, MATHS, IMAGE, "<i>مرحبا"]),
    "embed": (["embed", "it's.csv", "--ignore", "kind"], [SCRIPT, MATHS]),
    "drawn": (["cluster", "small.txt", "-k", "2"], ["<script>", "$x$", "東京", "A small square"]),
    "recover": (["recover", "signs.txt"], ["80 labels from 237 observations"]),
}
QUIET_BROWSER = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    with Path("it's.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow([IMAGE, "w" * 200, *"abcdefgh", "kind"])
        for row in range(120):
            sides = (row % 2) ^ (rng.random(9) < (0.5 if row > 100 else 0.15))
            kind = ("<i>مرحبا", "$y$")[row % 2] if row < 12 else ""
            cells = [("v" * 200, "u")[side] for side in sides]
            writer.writerow([(SCRIPT, MATHS)[row % 2] if row <= 100 else "", *cells, kind])
    Path("small.txt").write_text("<script> $x$ a\n$x$ a\na 東京\n東京 b c\nb c\n", "utf-8")
    pairs = [(i, i + step) for step in (1, 2, 3) for i in range(79)]
    Path("signs.txt").write_text("".join(f"1 {i} {j % 80}\n" for i, j in pairs))
    return lambda *arguments: CliRunner().invoke(main, arguments, catch_exceptions=False)


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if (chromium := shutil.which("chromium")) is None:
        pytest.skip("chromium is not on the PATH")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium, args=QUIET_BROWSER)
        yield browser
        browser.close()


@pytest.mark.parametrize("name", COMMANDS)
def test_in_chromium(run, browser, name):
    arguments, texts = COMMANDS[name]
    assert run(*arguments, "--report", "page.html").exit_code == 0
    # With the page's own policy off, it is the escaping that is tested.
    page, requests = browser.new_page(bypass_csp=True, offline=True), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(address := Path("page.html").resolve().as_uri())
    for width, media in ((1280, "screen"), (980, "screen"), (320, "screen"), (700, "print")):
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(media=media)
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        shown = page.inner_text("body")
        assert [text for text in texts if text not in shown] == []
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True]
    assert page.evaluate("[document.scripts.length, window.ran]") == [0, None]
    assert [url for url in requests if not url.startswith("data:")] == [address]
    page.close()


# The text that a line break has split inside a word, and the least contrast of any text.
SPLIT_WORDS = """() => {
    const walk = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), split = [];
    while (walk.nextNode()) {
        if (walk.currentNode.parentElement.closest("pre")) continue;
        for (const word of walk.currentNode.data.matchAll(/[a-z]{2,}/gi)) {
            const range = document.createRange();
            range.setStart(walk.currentNode, word.index);
            range.setEnd(walk.currentNode, word.index + word[0].length);
            if (range.getClientRects().length > 1) split.push(word[0]);
        }
    }
    return split;
}"""
STYLE = "each => [getComputedStyle(each).color, getComputedStyle(document.body).backgroundColor]"


def lightness(colour):
    return sum(map(int, re.findall(r"\d+", colour)[:3])) / 765


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_on_a_small_phone_by_day_and_by_night(run, browser, scheme):
    examples = Path(__file__).parents[2] / "examples"
    run("cluster", str(examples / "customers.csv"), "-k", "20", "--report", "many.html")
    run(*COMMANDS["drawn"][0], "--report", "small.html")
    page = browser.new_page(
        offline=True, color_scheme=scheme, viewport={"width": 320, "height": 600}
    )
    for name, text in (("small.html", ".name"), ("many.html", ".tag")):
        page.goto(Path(name).resolve().as_uri())
        ink, paper = map(lightness, page.eval_on_selector(text, STYLE))
        assert (paper < 0.2, abs(ink - paper) > 0.7) == (scheme == "dark", True)
        assert page.evaluate("document.documentElement.scrollWidth") == 320
        assert page.evaluate(SPLIT_WORDS) == []
    tags = page.locator(".tag").all()
    assert sorted(int(tag.inner_text()) for tag in tags) == list(range(20))
    assert len({tag.evaluate("each => getComputedStyle(each).borderColor") for tag in tags}) == 20
    for one, other in itertools.combinations([tag.bounding_box() for tag in tags], 2):
        assert (
            abs(one["x"] - other["x"]) > 0.8 * one["width"]
            or abs(one["y"] - other["y"]) > 0.8 * one["height"]
        )
    for anchor in page.eval_on_selector_all("nav a", "all => all.map(each => each.hash)"):
        assert page.locator(anchor).count() == 1
    page.close()


def test_labels_with_a_common_start_are_told_apart_on_the_map(run):
    rows = (
        f"{'ab'[i % 2]},{'cd'[i % 2]},{i % 3},"
        + f"Customer support request: {('refund', 'repair')[i % 2]}" * (i < 8)
        for i in range(80)
    )
    Path("c.csv").write_text("\n".join(["x,y,z,kind", *rows]))
    run("label", "c.csv", "--target", "kind", "--report", "page.html")
    tags = re.findall(r'class="chip tag"[^>]*>(.*?)<', Path("page.html").read_text("utf-8"))
    assert sorted(tags) == ["…refund", "…repair"]


def test_a_described_column_is_profiled_and_not_learned_from(run):
    source = str(Path(__file__).parents[2] / "examples" / "customers.csv")
    described = run("cluster", source, "--describe", "segment", "--report", "page.html")
    assert described.stdout == run("cluster", source, "--ignore", "segment").stdout
    assert re.search(r"segment=business, in .*3: 100%; overall: 12%", described.stderr)
    assert "segment</bdi>*" in Path("page.html").read_text("utf-8")


def test_the_command_on_the_page_makes_the_same_page(run):
    run("cluster", "it's.csv", "--column", "a=category", "--seed", "3", "--report", "a b.html")
    first = Path("a b.html").read_text("utf-8")
    Path("a b.html").unlink()
    program, *arguments = shlex.split(html.unescape(re.search("<pre>(.*)</pre>", first)[1]))
    assert program == "hyperweft" and run(*arguments).exit_code == 0
    assert Path("a b.html").read_text("utf-8") == first


def test_shards_give_a_page_too(run):
    options = "--memory-limit", "2GB", "--report", "page.html"
    assert run(*COMMANDS["cluster"][0], *options).exit_code == 0
    assert MATHS in Path("page.html").read_text("utf-8")


@pytest.mark.parametrize("path", ["page.pdf", "missing/page.html"])
def test_a_bad_destination_is_refused_before_the_input_is_read(run, path):
    result = run("cluster", "absent.csv", "--report", path)
    assert result.exit_code == 2 and "absent" not in result.stderr


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("full", ["out.csv", "page.html", "facts.json"])
def test_outputs_are_written_together_or_not_at_all(run, full):
    Path(full).symlink_to("/dev/full")
    before = set(Path().iterdir())
    outputs = "-o", "out.csv", "--report", "page.html", "--summary", "facts.json"
    assert run("embed", "small.txt", *outputs).exit_code == 1
    assert set(Path().iterdir()) == before


def customers():
    """Two kinds of row, a wrong label in row 6, and a note in every third row."""
    rows = [
        f"K-{i:06},{f'rang about order {i}' * (i % 3 == 0)},"
        + ",".join(f"{100 * (i % 2) + (i * step) % 17}.125" for step in range(1, 12))
        + f",{'xy'[(i + (i == 6)) % 2] * (i < 30)}"
        for i in range(90)
    ]
    titles = ["Customer", "Notes", *(f"Measurement{n}" for n in range(11)), "kind"]
    Path("c.csv").write_text("\n".join([",".join(titles), *rows]))
    return "label", "c.csv", "--target", "kind", "--report", "page.html"


def test_rows_are_numbered_as_in_a_spreadsheet_and_free_text_stays_out(run):
    assert "  6: given as y" in run(*customers(), "--show", "customer").stderr
    page = Path("page.html").read_text("utf-8")
    assert re.search(r'"Row"><bdi>(\d+)<.*?(K-\d+)', page, re.DOTALL).groups() == ("8", "K-000006")
    assert "rang about" not in page


def test_no_cell_of_a_wide_table_is_broken(run, browser):
    run(*customers())
    page = browser.new_page(offline=True, viewport={"width": 1000, "height": 800})
    page.goto(Path("page.html").resolve().as_uri())
    lines = page.eval_on_selector_all(".rows bdi", "all => all.map(e => e.getClientRects().length)")
    assert set(lines) == {1}
    assert page.evaluate("document.documentElement.scrollWidth") <= 1000


@pytest.mark.parametrize(
    ("options", "shown"),
    [("", []), ("--id ssn --ignore ssn", []), ("--id ssn", ["ssn"]), ("--show name", ["name"])],
)
def test_what_names_a_person_is_shown_only_on_request(run, options, shown):
    firsts, lasts = (
        ["Ann", "Bob", "Cy", "Di", "Ed", "Flo", "Gus"],
        ["Lee", "Roy", "Day", "Fox", "Gee", "Hay"],
    )
    rows = [
        f"Zed{i},078-05-{i:04},{firsts[i % 7]} {lasts[i % 6]},u{i % 40}@mail.example,"
        + ",".join("ab"[(i + (i * step % 7 == 0)) % 2] for step in (1, 3, 5))
        + f",{'xy'[(i + (i == 6)) % 2] * (i < 30)}"
        for i in range(90)
    ]
    Path("c.csv").write_text("\n".join([",ssn,name,email,a,b,c,kind", *rows]))
    run("label", "c.csv", "--target", "kind", "--report", "page.html", *options.split())
    page = Path("page.html").read_text("utf-8")
    signs = {"index": r"Zed\d", "ssn": "078-05", "name": "Gus Lee", "email": "@mail"}
    assert [name for name, sign in signs.items() if re.search(sign, page)] == shown
