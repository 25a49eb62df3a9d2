"""Naming the formats that people have and we do not read, and saying what to make of them."""

import re
from pathlib import Path

from noisybench.core.errors import UsageError

UNPACK = "unpack it first"
AS_JSON_LINES = "save it as JSON Lines, with lists `tokens` and `tags`"
AS_CONLL = "export it as CoNLL, with a token and a BIO tag on each line"
AS_COCO = "put them under `annotations` in a COCO file, with its `images` and `categories`"

SIGNATURES = (
    (rb"PK\x03\x04", "a workbook or a ZIP archive", "save its table as CSV, or unpack it"),
    (rb"\xd0\xcf\x11\xe0", "an old Office file", "save its table as CSV"),
    (rb"PAR1\x15", "a Parquet file", AS_JSON_LINES),
    (rb"ARROW1\x00|\xff\xff\xff\xff", "an Arrow file", "name the whole folder that `save_to_disk` made"),
    (rb"BZh\d1AY&SY", "a bzip2 file", UNPACK),
    (rb"\xfd7zXZ", "an xz file", UNPACK),
    (rb"\x28\xb5\x2f\xfd", "a Zstandard file", UNPACK),
    (rb"7z\xbc\xaf|Rar!\x1a|.{257}ustar[\x00 ]", "an archive", UNPACK),
    (rb"\x93NUMPY", "one NumPy array", "name a folder with a .npy file for each mask"),
    (rb"\x80[\x02-\x05]", "a pickle", AS_JSON_LINES),
    (rb"\x78\x9c", "a spaCy DocBin or other zlib data", "save each document's `to_json()` as a line"),
    (rb"SQLite format 3\x00", "an SQLite database", AS_JSON_LINES),
    (rb"%PDF-\d", "a PDF", AS_CONLL),
    (rb"version https://git-lfs", "a Git LFS pointer", "fetch the file itself with `git lfs pull`"),
    (rb"(\xef\xbb\xbf)?#FORMAT=WebAnno", "WebAnno TSV", AS_CONLL),
    (rb"(\xef\xbb\xbf)?\s*<(\?xml |(?i:!doctype )|html[ >][^\t\n]*<)", "XML or HTML", AS_CONLL),
)
"""A file's first bytes, which leave no doubt."""

NOT_JSON = r'\A(?![\[{]+\s*")'
"""A text in JSON may hold anything."""
LOOKS = (
    (r"\A[TRAE#]\d+\t\S+ [^\t\n]*\d\t", "brat's standoff format", AS_CONLL),
    (r"\A\d+\|t\|", "PubTator's format", AS_CONLL),
    (r"\A#begin document|[ \t]\([A-Z_]+\*\)?[ \t\r\n]", "CoNLL with entities in brackets, as in OntoNotes", AS_CONLL),
    (r"(?m)^1(\t[^\t\n]*){8}\t[^\t\n]*\b(?i:ne|ner|name|entity)=", "CoNLL-U with tags inside MISC", AS_CONLL),
    (NOT_JSON + r"[^\t\n]*\S[/|_]O \S+[/|_]\S+ ", "text with a tag attached to each word", AS_CONLL),
    (NOT_JSON + r"[^\t\n]*<(\w+)[^<>\n]*>[^<>\n]+</\1>", "text with entities marked up inline", AS_CONLL),
    (r'\A[\[{][\s\S]*"(polygon|brush|rectangle|ellipse)labels"', "Label Studio's JSON for images", "export it as COCO"),
    (r'\A\s*\[\s*\{[\s\S]*"category_id"', "a list of COCO results", AS_COCO),
    (r'\A[\[\s]*\{[\s\S]*"shape_type"', "LabelMe JSON", "export it as COCO or as PASCAL VOC"),
)
"""What a text that could not be read may be. Only its start is searched."""
SEARCHED = 5_000


def refuse_by_signature(path: Path, content: bytes) -> None:
    for pattern, name, step in SIGNATURES:
        if re.match(pattern, content[:SEARCHED], re.DOTALL):
            raise UsageError(f"{path} is {name}, which is not read: {step}")


def refuse_by_look(path: Path, text: str) -> None:
    start = text[:SEARCHED].lstrip("\ufeff")
    for pattern, name, step in LOOKS:
        if re.search(pattern, start):
            raise UsageError(f"{path} looks like {name}, which is not read: {step}") from None
