import pytest
from hypothesis import given
from hypothesis import strategies as st

from noisybench.formats.text.cutting import LONGEST_SENTENCE, cut

FAMILY = "👨\u200d👩\u200d👧"


def shown(text):
    return " | ".join(" ".join(text[start:end] for start, end in sentence) for sentence in cut(text))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The U.S. grew 3.5% (or $1,200).", "The U.S. grew 3.5 % ( or $ 1,200 ) ."),
        ("Dr. J. O'Neal didn't see Bo's U.S.-led team", "Dr. J. O'Neal did n't see Bo 's U.S.-led team"),
        ("It 's AT&T -- on 1996-08-23 at 9:30 ...", "It 's AT&T -- on 1996-08-23 at 9:30 ..."),
        ("Ask @bo,al@x.org or https://x.org/a?b=1.", "Ask @bo , al@x.org or https://x.org/a?b=1 ."),
        (f"Rene\u0301e{FAMILY}🇳🇴👍🏽!", f"Rene\u0301e {FAMILY} 🇳🇴 👍🏽 !"),
        ("मैं दिल्ली गया। वह आया।", "मैं दिल्ली गया । | वह आया ।"),
        ("我在IBM工作。東京タワー", "我 在 IBM 工 作 。 | 東 京 タ ワ ー"),
        ("ที่นี่ดี", "ที่ นี่ ดี"),
        ('He left. "Why?" she said. "Go!" Al went.', 'He left . | " Why ? " she said . | " Go ! " | Al went .'),
        ("1. Bo: -3 or .500 for US$5", "1. Bo : -3 or .500 for US$ 5"),
        ('" We won . "', '" We won . "'),
        ("A title\r\nThe text\r\ngoes on\r\n\r\nand on", "A title | The text goes on | and on"),
        ("so " * 20 + "Ann\nLee ran", "so " * 20 + "Ann Lee ran"),
        (" \n", ""),
    ],
)
def test_text_is_cut_as_corpora_are(text, expected):
    assert shown(text) == expected


def test_text_without_full_stops_is_cut_at_spaces():
    phrase = "ก" * (LONGEST_SENTENCE - 10)
    assert [len(sentence) for sentence in cut(f"{phrase} {phrase}{phrase}")] == [len(phrase), LONGEST_SENTENCE, 230]


@given(st.text() | st.text("aB.n't-1, \n\r\u0301\u200d😀中。"))
def test_every_character_but_white_space_is_in_one_word(text):
    sentences = cut(text)
    assert all(sentences)
    words = [text[start:end] for sentence in sentences for start, end in sentence]
    assert all(word.strip() for word in words)
    assert "".join("".join(words).split()) == "".join(text.split())
