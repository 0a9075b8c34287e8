"""Each flow of the workbench, in Chromium."""

import csv
import hashlib
import re
import shutil
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect, sync_playwright

import writerid

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
QUIET += ["--disable-gpu", "--disable-quic", "--no-first-run"]
FIRST, MATE = "scans/vol0/w2-0.jpg", "scans/vol0/w2-1.jpg"


@pytest.fixture(scope="module")
def context(request):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("no `chromium` on PATH")
    url = str(request.getfixturevalue("served").base_url)
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
        context = browser.new_context(base_url=url, viewport={"width": 1100, "height": 800})
        context.set_default_timeout(60_000)
        context.url, context.tab = url, context.new_page()
        yield context
        browser.close()


@pytest.fixture
def tab(context):
    """No script fails, the content policy refuses nothing, and no request goes elsewhere."""
    faults = []
    watchers = {
        "weberror": lambda fault: faults.append(fault.error),
        "console": lambda said: "Content Security" in said.text and faults.append(said.text),
        "request": lambda sent: context.url in sent.url or faults.append(sent.url),
    }
    for event, watcher in watchers.items():
        context.on(event, watcher)
    yield context.tab
    for event, watcher in watchers.items():
        context.remove_listener(event, watcher)
    assert not faults
    assert not context.tab.locator("img[src=x]").count()


def visit(tab, path, **parameters):
    tab.goto(f"{path}?{urlencode(parameters)}")


def press(tab, name):
    """From the keyboard."""
    tab.get_by_role("button", name=name, exact=True).first.press("Enter")


def assert_drawn(image):
    expect(image).not_to_have_js_property("naturalWidth", 0)


def hits(tab):
    return tab.locator(".hit [data-part=page]")


def writer_of(served, page):
    return served.collection.page(page).labels.get("writer")


def download(tab, act):
    with tab.expect_download() as started:
        act()
    return started.value.path().read_text("utf-8-sig")


def test_browsing_and_filters(tab, shelf):
    visit(tab, "/", status="failed")
    expect(tab.locator(".shelf li")).to_have_text([re.compile(r"truncated.*torn\.jpg", re.S)])
    visit(tab, "/", text="مخطوطة")
    expect(tab.locator(".shelf a")).to_have_text([shelf.arabic])
    assert_drawn(tab.locator(".shelf img"))
    tab.get_by_label("Page id").fill("")
    tab.get_by_label("writer").select_option(shelf.markup)
    tab.get_by_label("century").select_option("14")
    press(tab, "Filter")
    expect(tab.locator(".shelf .quiet")).to_have_text([shelf.markup] * 2)
    expect(tab.get_by_label("writer")).to_have_value(shelf.markup)


def test_a_page_zooms_and_a_dragged_region_is_searched(tab, shelf, served):
    visit(tab, "/page", page=shelf.arabic)
    image = tab.locator(".leaf img")
    assert_drawn(image)
    with tab.expect_response(re.compile("view=kept")) as kept:
        tab.get_by_label("Kept ink").press("Space")
    assert kept.value.ok
    expect(tab.locator("#legend")).to_be_visible()
    fitted = image.bounding_box()
    tab.locator(".pane").press("+")
    zoomed = image.bounding_box()
    assert zoomed["width"] == pytest.approx(1.5 * fitted["width"], abs=1)
    assert zoomed["x"] == pytest.approx(fitted["x"] - fitted["width"] / 4, abs=2)
    tab.locator(".pane").press("0")

    press(tab, "Drag a region")
    x, y, width, height = image.bounding_box().values()
    tab.mouse.move(x + 0.25 * width, y + 0.1 * height)
    tab.mouse.down()
    tab.mouse.move(x + 0.95 * width, y + 0.9 * height)
    tab.mouse.up()
    region = tab.get_by_label("Region, as").input_value()
    assert [int(n) for n in region.split(",")[::2]] == pytest.approx([275, 770], abs=3)
    tab.keyboard.press("Enter")
    expected = served.collection.search(shelf.arabic, region=region).hits
    expect(hits(tab)).to_have_text([hit.page for hit in expected])
    expect(tab.locator(".region")).to_be_visible()


def test_search_from_the_keyboard_by_page_and_by_writer(tab, shelf, served):
    tab.goto("/search")
    for key in ("Tab", "Enter", "Tab"):  # the link that skips the menu, then the first field
        tab.keyboard.press(key)
    tab.keyboard.type("scans/vol0/w1-0.jpg\n")
    expect(hits(tab).first).to_have_text("scans/vol0/w1-1.jpg")
    expect(tab.locator("[data-part=writer]").first).to_have_text(shelf.markup)
    verdict = served.collection.verify("scans/vol0/w1-0.jpg", "scans/vol0/w1-1.jpg").verdict
    expect(tab.locator(".hit .verdict").first).to_have_text(verdict.capitalize())
    assert_drawn(tab.locator("#query-strip"))
    assert_drawn(tab.locator(".hit img").first)
    tab.get_by_label("Hits by").select_option("writer")
    expect(tab.locator("#identification")).to_contain_text("16 writers searched")
    assert len(set(tab.locator("[data-part=writer]").all_text_contents())) == 10


def test_a_dropped_image_is_searched_and_compared(tab, shelf, context, tmp_path):
    scan = shelf.save(tmp_path / "ورقة <b>.jpg", 2, 7)
    tab.goto("/search")
    tab.locator("[type=file]").set_input_files({"name": "x.jpg", "mimeType": "", "buffer": b"no"})
    expect(tab.locator("#notice")).to_contain_text("x.jpg#1: not an image")
    dropped = tab.evaluate_handle(
        """([name, bytes]) => {
            const transfer = new DataTransfer();
            const data = Uint8Array.from(bytes.match(/../g), (pair) => parseInt(pair, 16));
            transfer.items.add(new File([data], name));
            return transfer;
        }""",
        [scan.name, scan.read_bytes().hex()],
    )
    tab.dispatch_event("#answer", "drop", {"dataTransfer": dropped})
    expect(hits(tab).first).to_contain_text("scans/vol0/w2-")
    expect(tab.locator("#query-name")).to_have_text(scan.name)
    assert_drawn(tab.locator("#query-strip"))
    with context.expect_page() as opened:
        tab.locator("[data-part=compare]").first.click()
    expect(opened.value.locator("dl")).to_contain_text(
        hashlib.sha256(scan.read_bytes()).hexdigest()
    )
    expect(opened.value.locator("figcaption").first).to_contain_text(scan.name)
    opened.value.close()


def test_comparison_and_its_report(tab, shelf, served):
    a, b = "scans/vol0/w0-0.jpg", shelf.arabic
    visit(tab, "/compare", page=a)
    tab.get_by_label("B", exact=True).fill(b)
    tab.keyboard.press("Enter")
    expect(tab.locator("#judgement .lead")).to_have_text(served.collection.verify(a, b).sentence)
    assert_drawn(tab.get_by_alt_text("Scores of same-writer and different-writer pairs"))
    assert_drawn(tab.get_by_alt_text(f"The writing of {b}"))
    report = download(tab, lambda: press(tab, "Printable report"))
    model = served.collection.status().methods["embedding"]["generation"]
    digests = [hashlib.sha256((shelf.folder.parent / id).read_bytes()).hexdigest() for id in (a, b)]
    for fact in (*digests, model, f"writerid {writerid.__version__}", "Disguise", b):
        assert fact in report
    visit(tab, "/api/report", page=a, other=b, method="histograms")
    expect(tab.get_by_role("row")).to_have_count(16)


@pytest.mark.parametrize("method", ["embedding", "histograms"])
def test_feedback_reranks_in_place(tab, served, method):
    visit(tab, "/search", page=FIRST, method=method)
    expect(hits(tab)).to_have_count(10)
    before = hits(tab).all_text_contents()
    assert tab.locator(".hit").first.get_by_role("radio").count() == 5
    tab.locator(".hit").nth(1).get_by_label("Highly irrelevant").check()
    tab.locator(".hit").nth(6).get_by_label("No opinion").focus()
    for key in ("ArrowRight", "ArrowRight", "Enter"):
        tab.keyboard.press(key)
    marks = {before[6]: 3, before[1]: -3}
    expected = [hit.page for hit in served.collection.feedback(FIRST, marks, method=method).hits]
    expect(hits(tab)).to_have_text([before[6], *expected, before[1]])
    press(tab, "Clear marks")
    expect(hits(tab)).to_have_text(before)


def test_grouping_from_a_hit_list(tab, served):
    visit(tab, "/search", page=FIRST)
    wrong = hits(tab).nth(1).text_content()
    tab.get_by_role("button", name="First wrong hit").nth(1).press("Enter")
    expect(tab.locator("dialog li")).to_contain_text([FIRST, MATE])
    tab.keyboard.type("the Corrector\n")
    expect(tab.locator("#query-name")).to_have_text(wrong)
    assert writer_of(served, FIRST) == writer_of(served, MATE) == "the Corrector"
    press(tab, "Undo")
    expect(tab.locator("#notice")).to_contain_text("Undone")
    assert writer_of(served, MATE) == "writer 2"


def test_hands_are_named_corrected_exported_and_undone(tab, shelf, served):
    hand = next(h for h in served.collection.hands().hands if shelf.arabic in h.pages)
    tab.goto("/hands")
    tab.locator(f"a[href='/hand?id={hand.id}']").press("Enter")
    tab.get_by_label("Name").fill(shelf.markup)
    tab.keyboard.press("Enter")
    expect(tab.get_by_role("heading", level=1)).to_have_text(f"Hand {hand.id} · {shelf.markup}")
    tab.locator("#members li", has_text=shelf.arabic).get_by_role("button").press("Enter")
    expect(tab.locator("#moved-out li")).to_have_text([shelf.arabic])
    assert writer_of(served, shelf.arabic) is None

    tab.goto("/volumes")
    tab.get_by_role("link", name="scans/vol0").press("Enter")
    stints = served.collection.attributions().volumes["scans/vol0"]
    expect(tab.locator(".ribbon rect")).to_have_count(len(stints))
    expect(tab.locator(".stint.apart")).to_contain_text(shelf.arabic)

    tab.goto("/findings")
    table = download(tab, tab.get_by_role("link", name="Export CSV").click)
    rows = [row for row in csv.DictReader(table.splitlines()) if row["page"] == shelf.arabic]
    assert (rows[0]["before"], rows[0]["after"]) == ("writer 0", f"'{shelf.markup}")
    for left in (1, 0):
        tab.locator("td").get_by_role("button", name="Undo").first.press("Enter")
        expect(tab.locator("td").get_by_role("button", name="Undo")).to_have_count(left)
    assert {writer_of(served, page) for page in hand.pages} == {"writer 0"}


def test_the_evaluation_report_stands_alone(context, library, shelf, tmp_path):
    library.label({FIRST: {"writer": shelf.markup}})
    library.evaluate(report=tmp_path / "report.html")
    tab, asked = context.new_page(), []
    tab.on("request", lambda request: asked.append(request.url))
    tab.goto((tmp_path / "report.html").as_uri())
    assert tab.evaluate("[...document.images].every((image) => image.naturalWidth)")
    expect(tab.locator(".miss", has_text=FIRST).first).to_contain_text(shelf.markup)
    assert asked == [tab.url]
    tab.close()
