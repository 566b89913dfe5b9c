"""The finite verbs of a UniMorph table."""

from collections import defaultdict
from pathlib import Path
from sys import intern

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.folders import PathLike
from syntactic_anomalies.core.printable import printable
from syntactic_anomalies.corpus import normalize
from syntactic_anomalies.corpus.text_blocks import read_text

Paradigms = dict[str, list[tuple[str, str]]]
"""By lemma, each form with its features, as in "V;IND;PRS;3;SG"."""


def read_unimorph(file: PathLike, encoding: str = "utf-8") -> Paradigms:
    path = Path(file).expanduser()
    origin, paradigms = printable(path.name), defaultdict(list)
    for number, line in enumerate(read_text(path, origin, encoding).split("\n"), 1):
        cells = line.split("\t")
        if line.strip() and len(cells) < 3:
            raise InputError(
                f"{origin}, line {number}: a UniMorph table has a lemma, a form and its features "
                "on each line, with tabs between them."
            )
        tags = cells[2].strip().upper() if line.strip() else ""
        if "V" in (found := tags.split(";")) and ("SG" in found or "PL" in found):
            lemma, form = (normalize(cell).lower() for cell in cells[:2])
            if form.isalpha():  # Not "geht aus", which is two tokens.
                paradigms[lemma].append((form, intern(tags)))
    if not paradigms:
        raise InputError(
            f"{origin} has no verb with a number. --unimorph takes a table whose third column has "
            "features such as V;IND;PRS;3;SG."
        )
    return dict(paradigms)
