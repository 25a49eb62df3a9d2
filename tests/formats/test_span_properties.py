"""Seeded round trips through each tool's layout, with emoji, combining marks and spans inside words."""

import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import noisybench as nb
from noisybench.formats.joining import with_classes
from noisybench.formats.text.offsets.formats import LabelStudioFormat, SpansFormat
from span_files import TOOLS, export, found, load, read

LABELS = ["Job title", "MAIL-BOX", "地名"]
PIECES = [
    "Ann",
    "berg",
    "U.S.",
    "3.5",
    " ",
    " ",
    ". ",
    "\r\n",
    "\n\n",
    "😀",
    "👩\u200d🚒",
    "e\u0301",
    "東京",
    "ที่",
    '"',
    "\u2028",
]
often = settings(max_examples=20)


@st.composite
def texts(draw):
    text = "So " + "".join(draw(st.lists(st.sampled_from(PIECES), max_size=12)))
    edges = sorted(draw(st.lists(st.integers(0, len(text)), max_size=6)))
    return text, [(*pair, draw(st.sampled_from(LABELS))) for pair in zip(edges[::2], edges[1::2], strict=False)]


files = st.lists(texts(), max_size=3).map(lambda drawn: [("Ann ran", [(0, 3, LABELS[0])]), *drawn])
styles = st.sampled_from([("a.jsonl", {}), ("a.jsonl", {"ensure_ascii": False}), ("a.json", {"indent": 2})])


def trimmed(drawn):
    """What `found` should give."""
    spans, base = [], 0
    for text, own in drawn:
        for start, end, label in own:
            if words := text[start:end].strip():
                first = base + text.index(words, start)
                spans.append((first, first + len(words), label))
        base += len(text)
    return spans


def unit_of(tool):
    """Random spans fit no unit better than another."""
    return "utf-16" if tool.startswith("doccano") else "code-points"


@pytest.mark.parametrize("tool", TOOLS)
@often
@given(files, styles, st.integers(0, 99))
def test_a_file_reads_as_its_spans_and_is_written_with_only_them_changed(tool, drawn, style, seed):
    with tempfile.TemporaryDirectory() as folder:
        name, out = export(tool, drawn, f"{folder}/{style[0]}", **style[1]), Path(f"{folder}/out-{style[0]}")
        source = read(name, offsets=unit_of(tool))
        assert found(source) == trimmed(drawn)
        source.write(source.samples, out)
        assert out.read_bytes() == Path(name).read_bytes()

        before, random = with_classes(source.samples, nb.bio_classes([*LABELS, "NEW"])), np.random.default_rng(seed)
        noise = random.integers(0, len(before.classes), len(before.labels))
        after = before.with_labels(np.where(random.random(len(noise)) < 0.3, noise, before.labels))
        source.write(after, out)
        assert (
            found(read(out, offsets=unit_of(tool))) == found(source, after) == found(source, source.as_written(after))
        )
        assert without_spans(load(out)) == without_spans(load(name))


def without_spans(value):
    if isinstance(value, dict):
        lists = ("spans", "label", "labels", "entities", "ents", "result")
        return {key: None if key in lists else without_spans(each) for key, each in value.items()}
    return list(map(without_spans, value)) if isinstance(value, list) else value


@pytest.mark.parametrize("format", [SpansFormat(), LabelStudioFormat()])
@often
@given(files, st.sampled_from(["prodigy", "doccano", "label studio"]))
def test_a_fresh_file_has_the_same_texts_words_and_spans(format, drawn, tool):
    with tempfile.TemporaryDirectory() as folder:
        source = read(export(tool, drawn, f"{folder}/a.jsonl"), offsets=unit_of(tool))
        format.write(source.contents(), out := Path(f"{folder}/out{format.suffixes[0]}"))
        again = read(out)
        assert [record.get("data", record)["text"] for record in load(out)] == [text for text, _ in drawn]
        assert found(again) == trimmed(drawn)
        assert again.contents().details == source.contents().details
