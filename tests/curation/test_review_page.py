"""The review page in Chromium, opened as a local file."""

import base64
import io
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import noisybench as nb
from browser import chromium, needs_chromium
from helpers import classified, conll, mask_folder, masked
from own_files import NEWS, read_tags, write_tags
from pictures import save
from reviewing import bytes_of, decided, read_rows, scrambled, write_rows

pytestmark = needs_chromium
ADDED, REMOVED = (0x56, 0xB4, 0xE9), (0xE6, 0x9F, 0x00)


@pytest.fixture(scope="module")
def context():
    """One profile for all tests, as a user has one for all pages."""
    with chromium() as browser:
        yield browser.new_context(viewport={"width": 1200, "height": 800})


@pytest.fixture
def visit(context, workdir):
    """Opens a correction's page. It must raise no error, and ask for nothing but itself."""
    faults = []

    def opened(done, before_loading=""):
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda message: faults.append(message.text))
        page.on("request", lambda request: request.url == done.page.as_uri() or faults.append(request.url))
        page.add_init_script(before_loading)
        page.goto(done.page.as_uri())
        return page

    yield opened
    for page in context.pages:
        page.close()
    assert faults == []


@pytest.fixture
def news(workdir):
    return scrambled(conll("noisy", NEWS.take(range(30))))


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def tally(page):
    """Accepted, rejected, undecided."""
    return [int(part.split()[0].replace(",", "")) for part in page.inner_text("#tally").split("·")]


def saved(page):
    with page.expect_download() as download:
        page.click("#save")
    download.value.save_as(download.value.suggested_filename)
    return download.value.suggested_filename


def load(page, file):
    page.set_input_files("#file", file)
    page.wait_for_selector(f"#notice:has-text('{file}')")
    return page.inner_text("#notice")


def current(page):
    return page.locator("article[aria-current=true]")


def test_keys_and_clicks_decide_and_apply_takes_the_saved_file(visit, news):
    page, total = visit(news), len(news.changes)
    assert Path(saved(page)).read_bytes() == news.table.read_bytes()
    press(page, "a", "r", "j", "a", "r", "u")
    page.click("article[data-index='2'] .reject")
    page.click("article[data-index='3'] .accept")  # A second verdict of the same kind takes it back.
    assert tally(page) == [1, 2, total - 3]
    page.click("#undo")
    assert current(page).get_attribute("data-decision") == "accept"

    assert saved(page) == "corrected.decisions.csv"
    real = [row for row in read_rows("corrected.decisions.csv") if row["kind"] != "respelt"]
    assert [row["decision"] for row in real[:5]] == ["accept", "reject", "reject", "accept", ""]
    done = nb.apply("noisy", "corrected.decisions.csv", "out")
    assert (done.applied, done.rejected, done.undecided) == (2, 2, total - 4)


def test_filters_and_the_threshold_choose_the_rows_that_the_table_says(visit, news):
    page, table = visit(news), news.changes.round(4)
    page.select_option("#kind", "added")
    page.select_option("#category", label=page.locator("#category option", has_text="geo").inner_text())
    page.fill("#lowest", "0.1")
    page.fill("#highest", "0.95")
    shown = (table["kind"] == "added") & table["after"].str.contains("geo") & table["confidence"].between(0.1, 0.95)
    assert page.inner_text("#shown") == f"{shown.sum()} of {len(table)} shown"

    press(page, "r")  # A letter works from within a field, and the threshold leaves what is decided.
    threshold = table["confidence"][shown].iloc[2]
    page.fill("#threshold", str(threshold))
    page.click("#accept-above")
    page.click("#reject-below")
    expected = np.where(shown, np.where(table["confidence"] >= threshold, "accept", "reject"), "")
    expected[shown.argmax()] = "reject"
    assert [row["decision"] for row in read_rows(saved(page))] == expected.tolist()
    press(page, "u")
    assert tally(page)[:2] == [2, 1]
    page.select_option("#state", "accept")
    assert page.locator("article").count() == 2


def test_decisions_survive_a_reload_and_reach_another_tab_but_no_other_page(visit, news):
    page, other_tab = visit(news), visit(news)
    press(page, "a", "r", "r")
    page.reload()
    assert tally(page)[:2] == [1, 2]
    other_tab.wait_for_selector("#tally:has-text('2 rejected')")
    same_changes = scrambled("noisy", out="other")
    assert same_changes.table.read_bytes() == news.table.read_bytes()
    assert tally(visit(same_changes))[:2] == [0, 0]
    assert tally(visit(scrambled("noisy", seed=1, force=True)))[:2] == [0, 0]


def test_without_storage_it_works_and_says_so(visit, news):
    page = visit(news, "Storage.prototype.setItem = () => { throw new Error('full'); }")
    press(page, "a")
    assert tally(page)[0] == 1
    assert "Save them before you leave" in page.inner_text("#notice")


def test_it_loads_its_own_decisions_from_a_spreadsheet_and_no_others(visit, news):
    page, rows = visit(news), read_rows(news.table)
    press(page, "a")
    edited = [
        row | {"decision": word, "text": 'a;"b"\nc'} for row, word in zip(rows[-3:], ["Yes", "", "no"], strict=True)
    ]
    load(page, write_rows(edited[::-1], "sheet.csv", "utf-8-sig", delimiter=";"))
    assert tally(page)[:2] == [2, 1]
    assert [row["decision"] for row in read_rows(saved(page))[-3:]] == ["accept", "", "reject"]
    foreign = decided(scrambled("noisy", out="other", seed=1).table, "accept", "foreign.csv")
    assert "Nothing was loaded" in load(page, foreign)
    assert "'perhaps' is neither" in load(page, decided(news.table, "perhaps", "unsure.csv"))
    assert "lacks the column" in load(page, "noisy")
    assert tally(page)[:2] == [2, 1]


def test_real_changes_come_before_copies_of_gold_and_respellings(visit, workdir):
    write_tags("noisy", "by Ann/I-per", "in Oslo", "see Bo/B-per Lee/I-per now")
    write_tags("gold", "by Ann/B-per", "in Oslo/B-geo")
    done = scrambled("noisy", "gold", rate=1)
    real = int((done.changes["by"] == "model").sum())
    assert real and done.changes["by"][0] == "gold"
    summaries = visit(done).locator(".facts").all_inner_texts()
    assert ["confidence" in each for each in summaries] == [True] * real + [False] * 2
    assert [each.split()[0] for each in summaries[real:]] == ["added", "respelt"]


def test_the_span_is_marked_in_its_sentence_and_text_stays_text(visit, workdir):
    tokens = ["</script><img/src=x>", "<!--<script>", "=1+1", "{{x}}&amp;", 'a",b', "👩‍👩‍👧é\u2028x", "שלום"]
    for name, tag in (("noisy", "B-<i>"), ("gold", "B-&lt")):
        Path(name).write_text("\n".join(f"א\tO\n{token}\t{tag}\nבבבבב\tO\n" for token in tokens), "utf-8")
    done = scrambled("noisy", "gold", out="<b>&")
    page = visit(done)
    for token in tokens:
        assert current(page).locator(".span mark").all_text_contents() == [f"{token}<i>", f"{token}&lt"]
        assert current(page).locator(".context").all_text_contents() == ["א", "בבבבב"]
        assert page.text_content("#detail") == f"א {token}&lt בבבבב"
        press(page, "a")
    first, last = (each.bounding_box()["x"] for each in current(page).locator(".context").all())
    assert first > last
    assert page.locator("img, i, b").count() == 0
    file = saved(page)
    assert [row | {"decision": ""} for row in read_rows(file)] == read_rows(done.table)
    nb.apply("noisy", file, "out")
    assert read_tags("out") == read_tags("gold")


@pytest.mark.parametrize("tallest", [8_000_000, 5_000], ids=["whole", "squeezed"])
def test_every_card_can_be_reached_and_only_those_in_view_are_drawn(visit, news, tallest, monkeypatch):
    from noisybench.curation import page as module

    read = module._file
    monkeypatch.setattr(module, "_file", lambda name: read(name).replace("8_000_000", str(tallest)))
    page, last = visit(scrambled("noisy", force=True)), len(news.changes) - 1

    def is_in_sight(card):
        view, box = page.locator("#list").bounding_box(), card.bounding_box()
        return view["y"] - 2 <= box["y"] and box["y"] + box["height"] <= view["y"] + view["height"] + 2

    assert last > 100
    for key, index in (("End", last), ("k", last - 1), ("Home", 0), *(("j", step) for step in range(1, 9))):
        press(page, key)
        assert current(page).get_attribute("data-index") == str(index)
        assert is_in_sight(current(page))
    page.evaluate("() => document.getElementById('list').scrollTo(0, 1e9)")
    assert is_in_sight(page.locator(f"article[data-index='{last}']"))
    assert int(current(page).get_attribute("data-index")) > last - 8
    assert page.locator("article").count() < 12


def colours_at(canvas, *places):
    """Places are shares of the width and the height."""
    address = canvas.evaluate("(canvas) => canvas.toDataURL()")
    picture = Image.open(io.BytesIO(base64.b64decode(address.partition(",")[2]))).convert("RGB")
    return [picture.getpixel((int(x * picture.width), int(y * picture.height))) for x, y in places]


def test_masks_show_outlines_and_added_and_removed_pixels(visit, workdir):
    old, new = np.zeros((2, 500, 1000), dtype=int)
    old[100:400, 200:600] = new[100:400, 400:800] = 1
    mask_folder("noisy", masked(old))
    mask_folder("gold", masked(old).with_labels(new.ravel()))
    page = visit(scrambled("noisy", "gold", backbone="unet"))
    page.wait_for_selector("[aria-busy=true]", state="detached")
    added, removed = (page.locator("article", has_text=f"{pair} in 60,000 pixels") for pair in ("0 → 1", "1 → 0"))
    gone, kept, come = (0.3, 0.5), (0.5, 0.5), (0.7, 0.5)
    assert [each == ADDED for each in colours_at(added.locator("canvas").last, gone, kept, come)] == [0, 0, 1]
    assert [each == REMOVED for each in colours_at(removed.locator("canvas").last, gone, kept, come)] == [1, 0, 0]
    for canvas, outlined in zip(added.locator("canvas").all()[:2], ([1, 0], [0, 1]), strict=True):
        assert [np.ptp(each) > 100 for each in colours_at(canvas, (0.2, 0.5), (0.8, 0.5))] == outlined


def test_a_mask_whose_code_fills_several_cells_is_drawn_saved_and_loaded(visit, workdir):
    done = scrambled(mask_folder("noisy", masked(np.tri(560, dtype=int))), backbone="unet")
    assert "change_2" in read_rows(done.table)[0]
    page = visit(done)
    page.wait_for_selector("[aria-busy=true]", state="detached")
    load(page, decided(done.table, "accept"))
    assert tally(page) == [2, 0, 0]
    nb.apply("noisy", saved(page), "out")
    assert bytes_of("out") == bytes_of(done.out)


def test_images_show_both_classes_even_with_no_room_for_pictures(visit, workdir, monkeypatch):
    for index, image in enumerate(classified([0, 1] * 3).inputs.arrays):
        save(f"noisy/{'ab'[index % 2]}/{index}.png", image[..., 0])
    done = scrambled("noisy", backbone="cnn", rate=1)
    page, first = visit(done), done.changes.iloc[0]
    assert page.locator("img").first.evaluate("(image) => image.decode().then(() => image.naturalWidth)") == 8
    monkeypatch.setattr("noisybench.curation.page.PICTURE_BYTES", 0)
    page = visit(scrambled("noisy", backbone="cnn", rate=1, force=True))
    assert page.locator("img").count() == 0
    assert page.locator(".classes").first.inner_text() == f"{first['before']} → {first['after']}"


def test_a_page_without_changes(visit, workdir):
    done = scrambled(write_tags("noisy", "by Ann/B-per"), rate=0)
    page = visit(done)
    press(page, "a", "u", "End")
    assert tally(page) == [0, 0, 0]
    assert nb.apply("noisy", saved(page), "out").applied == 0
