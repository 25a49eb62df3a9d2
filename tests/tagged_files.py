"""Three sentences, saved in each of the ways in which people save tagged text."""

import csv
import io
import json
import re
from pathlib import Path

import numpy as np

import noisybench as nb

# (token, BIO, IOB1, BIOES, BILOU)
SENTENCES = [
    [
        ("#go", "O", "O", "O", "O"),
        ("Saint", "B-LOC", "I-LOC", "B-LOC", "B-LOC"),
        ("Ré", "I-LOC", "I-LOC", "E-LOC", "L-LOC"),
    ],
    [
        ("#", "O", "O", "O", "O"),
        ("NaN", "B-ORG", "I-ORG", "S-ORG", "U-ORG"),
        ("Bo", "B-ORG", "B-ORG", "S-ORG", "U-ORG"),
    ],
    [
        ('"', "O", "O", "O", "O"),
        ("None", "O", "O", "O", "O"),
        (",", "O", "O", "O", "O"),
        ("007", "O", "O", "O", "O"),
        ("O", "B-PER", "I-PER", "S-PER", "U-PER"),
    ],
]
CLASSES = nb.bio_classes(["LOC", "ORG", "PER"])


def columns(line="{0}\t{1}\n", gap="\n"):
    return gap.join("".join(line.format(*token) for token in sentence) for sentence in SENTENCES)


def sheet(header=("Sentence #", "Word", "Tag"), first_only=True, gap=(), **dialect):
    writer = csv.writer(text := io.StringIO(), **dialect)
    writer.writerows([header] if header else [])
    for number, sentence in enumerate(SENTENCES, start=1):
        writer.writerows(
            [f"Sentence: {number}" * (not i or not first_only), *token[:2]] for i, token in enumerate(sentence)
        )
        writer.writerows(gap)
    return text.getvalue()


def records(tokens="tokens", tags="ner_tags", spell=str):
    return [{"id": 1, tokens: [t[0] for t in s], tags: [spell(t[1]) for t in s]} for s in SENTENCES]


def rows(print_tokens, print_tags, header=("id", "tokens", "ner_tags"), **dialect):
    writer = csv.writer(text := io.StringIO(), **dialect)
    writer.writerow(header)
    writer.writerows([1, print_tokens(each["tokens"]), print_tags(each["ner_tags"])] for each in records())
    return text.getvalue()


def lines(objects):
    return "".join(json.dumps(each) + "\n" for each in objects)


SAVED = {
    "plain": columns(),
    "windows": "\ufeff" + columns().replace("\n", "\r\n"),
    "no final newline": columns().rstrip(),
    "spaces": columns("{0}   {1} \n", " \n\n"),
    "tabs on blank lines": columns(gap="\t\n\n"),
    "iob1 with documents": "-DOCSTART- -X- -X- O\n\n" + columns("{0} NN B-NP {2}\n"),
    "bioes": columns("{0}\t{3}\n"),
    "bilou": columns("{0} {4}\n"),
    "underscores and lower case": columns().replace("B-", "b_").replace("I-", "i_"),
    "comments": "# text = a b\n" + columns(gap="\n# id = 2\n"),
    "header": "Exported today\n\nTOKEN\tLabel\n" + columns(),
    "tags first": columns("{1} {0}\n"),
    "decomposed accents": columns().replace("é", "e\u0301"),
    "sheet": sheet(),
    "semicolons": sheet(delimiter=";"),
    "tsv": sheet(delimiter="\t"),
    "tsv by number": "id\tWort\tKlasse\n"
    + "".join(f"{n}\t{t[0]}\t{t[1]}\n" for n, s in enumerate(SENTENCES) for t in s),
    "tsv with an empty last column": "word\ttag\tnote\n" + columns("{0}\t{1}\t\n"),
    "documents": "doc_id;word;tag\n" + columns("1;{0};{1}\n").replace('"', '""""'),
    "joined files": "word\ttag\n" + columns(gap="\nword\ttag\n"),
    "multiword tokens": "1-2\tx\t_\n" + columns("1\t{0}\t{1}\n"),
    "all quoted": sheet(quoting=csv.QUOTE_ALL),
    "header case": sheet((" SENTENCE_ID", "word ", "NER")),
    "other words": sheet(("Satz", "Wort", "Marke")),
    "no header": sheet(None, first_only=False),
    "empty rows": sheet(gap=[[], ["", "", ""]]),
    "title": "My corpus,,\r\nby me\r\n\r\n" + sheet(),
    "json lines": lines(records()),
    "json tags": "\ufeff" + lines(records("Words", "tags")).replace("\n", "\r\n\r\n"),
    "json array": json.dumps(records(), indent=2),
    "json with texts": lines(
        {"text": " ".join(each["tokens"]), "tags": " ".join(each["ner_tags"])} for each in records()
    ),
    "colons": columns().replace("-", ":"),
    "lower case with colons": columns().replace("B-", "b:").replace("I-", "i:"),
    "bars": columns().replace("-", "|"),
    "dots": columns().replace("-", "."),
    "en dashes": columns().replace("-", "\u2013"),
    "letter last": re.sub(r"([BI])-(\w+)", r"\2_\1", columns()),
    "zero for O": columns().replace("\tO", "\t0"),
    "label studio": "-DOCSTART- -X- O\n" + columns("{0} -X- _ {1}\n"),
    "sentence per row": "".join(
        " ".join(each["tokens"]) + "\t" + " ".join(each["ner_tags"]) + "\n" for each in records()
    ),
    "sentence per quoted row": rows(" ".join, " ".join, delimiter="\t"),
    "tags with commas": rows(" ".join, ",".join),
    "python lists": rows(repr, repr),
    "json lists": rows(json.dumps, json.dumps, delimiter=";"),
    "numpy lists": rows(lambda each: np.array2string(np.array(each), 20), lambda each: str(np.array(each))),
    "sentence beside a list": "My corpus\r\n\r\n" + rows(" ".join, repr, ("Nr", "Satz", "Marken")),
}


def saved(text, name="data.txt"):
    Path(name).write_bytes(text.encode())
    return name


def content(name, **options):
    (samples,) = nb.read(name, **options)
    tags = samples.per_sample(np.array(samples.classes)[samples.labels])
    return [list(zip(samples.inputs[index], tags[index].tolist(), strict=True)) for index in range(len(samples))]


EXPECTED = [[token[:2] for token in sentence] for sentence in SENTENCES]
