"""The review page and `apply`, with 100,000 changes. Run with `-s` to see the figures."""

import time
from pathlib import Path

import numpy as np

import noisybench as nb
from browser import chromium, needs_chromium
from helpers import conll
from noisybench.curation.changes import changes_table, list_changes, write_changes
from noisybench.curation.page import scenes_of, write_page
from noisybench.formats.reading import read_one

SENTENCES, LENGTH = 50_000, 20
ACTIONS = {
    "accept by key": "document.body.dispatchEvent(new KeyboardEvent('keydown', {key: 'a', bubbles: true}))",
    "jump to the end": "document.body.dispatchEvent(new KeyboardEvent('keydown', {key: 'End', bubbles: true}))",
    "filter": "byId('lowest').value = 0.2; byId('filters').dispatchEvent(new Event('input'))",
    "accept above a threshold": "byId('threshold').value = 0; byId('accept-above').click()",
    "undo that": "byId('undo').click()",
    "save": "byId('save').click()",
}


def two_changes_a_sentence(rng):
    words = [f"word{number}" for number in rng.integers(20_000, size=SENTENCES * LENGTH)]
    old, new = np.zeros((2, SENTENCES, LENGTH), dtype=int)
    old[:, 3] = 2 * rng.integers(4, size=SENTENCES) + 1
    new[:, 12] = 2 * rng.integers(4, size=SENTENCES) + 1
    inputs = nb.Sentences.of_flat(words, None, [LENGTH] * SENTENCES)
    before = nb.Samples(nb.TAGGING, inputs, old.ravel(), nb.bio_classes("ABCD"))
    return before, before.with_labels(new.ravel())


def timed(figures, name, function, *arguments):
    start = time.process_time()
    result = function(*arguments)
    figures[f"{name}, CPU s"] = round(time.process_time() - start, 2)
    return result


def measure_page(figures, file):
    """The CPU time of the page's main thread: scripts, layout and painting."""
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1280, "height": 900})
        session = page.context.new_cdp_session(page)
        session.send("Performance.enable", {"timeDomain": "threadTicks"})

        def busy_seconds():
            page.evaluate("() => new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
            return {each["name"]: each["value"] for each in session.send("Performance.getMetrics")["metrics"]}[
                "TaskDuration"
            ]

        page.goto(file.absolute().as_uri())
        assert page.inner_text("#shown") == "100,000 of 100,000 shown"
        figures["load, CPU ms"] = round(1000 * busy_seconds())
        for name, action in ACTIONS.items():
            start = busy_seconds()
            session.send("Runtime.evaluate", {"expression": action})
            figures[f"{name}, CPU ms"] = round(1000 * (busy_seconds() - start))
        assert page.inner_text("#tally").startswith("1 accepted")
        assert page.inner_text("#notice").startswith("Saved")


@needs_chromium
def test_a_hundred_thousand_changes(benchmark, workdir):
    rng, figures = np.random.default_rng(0), benchmark.extra_info
    before, after = two_changes_a_sentence(rng)
    source = timed(figures, "read the set", read_one, conll("noisy", before), nb.ReadOptions())
    everything, table, page = range(SENTENCES), Path("changes.csv"), Path("review.html")
    confidence = rng.random(len(before.labels))
    listed = timed(figures, "find the changes", list_changes, source, everything, before, after, confidence, ())
    timed(figures, "write the table", lambda: write_changes(changes_table(listed, nb.TAGGING), table))
    scenes = timed(figures, "draw the scenes", scenes_of, listed, everything, before, after, SENTENCES)
    timed(figures, "write the page", write_page, source, before.classes, listed, scenes, Path("out"), "method", page)
    figures["table, MB"], figures["page, MB"] = (round(each.stat().st_size / 1e6, 1) for each in (table, page))
    benchmark.pedantic(timed, (figures, "apply", nb.apply, "noisy", table, "out"), rounds=1)
    assert Path("out").read_bytes() == Path(conll("expected", after)).read_bytes()
    measure_page(figures, page)
    print(*(f"\n{name}: {value}" for name, value in figures.items()))
