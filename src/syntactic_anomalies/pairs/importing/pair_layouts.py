"""The layouts in which benchmarks distribute their pairs, and those that people choose."""

from typing import NamedTuple

import regex

from syntactic_anomalies.corpus import Table
from syntactic_anomalies.corpus.text import composed


class PairColumns(NamedTuple):
    good: str | None = None
    bad: str | None = None
    task: str | None = None
    good_context: str | None = None
    bad_context: str | None = None


class PairLayout(NamedTuple):
    """A table with one pair in each row."""

    columns: PairColumns = PairColumns()
    benchmark: str | None = None
    marks: tuple[str, ...] = ()
    """More columns that the table must have, since benchmarks copy each other's names."""
    phenomenon: str | None = "phenomenon"


_BLIMP = PairColumns("sentence_good", "sentence_bad", "UID")
_MULTIBLIMP = PairColumns("sen", "wrong_sen", "phenomenon")
_SENTENCES = PairColumns("good_sentence", "bad_sentence", "task")
_COMPS = PairColumns(
    "property_phrase", "property_phrase", None, "prefix_acceptable", "prefix_unacceptable"
)
_EWOK = PairColumns("Target1", "Target2", "Domain", "Context1", "Context1")
_LAYOUTS = (
    PairLayout(_BLIMP, "BLiMP", ("linguistics_term",), "linguistics_term"),
    PairLayout(_BLIMP, "ZhoBLiMP", ("UID", "phenomenon")),
    PairLayout(_BLIMP),
    PairLayout(_MULTIBLIMP, "MultiBLiMP", ("phenomenon",)),
    PairLayout(_MULTIBLIMP),
    # In a corpus of corrections the source is the bad half, so RuBLiMP is known by its PID.
    PairLayout(PairColumns("source_sentence", "target_sentence", "PID"), "RuBLiMP", ("PID",)),
    PairLayout(PairColumns("good", "bad", "task")),
    PairLayout(_SENTENCES._replace(task="phenomenon"), "JBLiMP", ("phenomenon", "paradigm")),
    PairLayout(_SENTENCES, "TurBLiMP", ("good_cue", "bad_cue")),
    PairLayout(_SENTENCES, "TurBLiMP", ("critical_region", "phenomenon")),
    PairLayout(_SENTENCES),
    PairLayout(PairColumns("grammatical", "ungrammatical", "task")),
    PairLayout(_COMPS, "COMPS", ("prefix_acceptable", "prefix_unacceptable")),
    PairLayout(_EWOK, "EWoK", ("Context1", "Context2"), "Domain"),
)
TASK_COLUMNS = ("UID", "phenomenon", "PID")

UNLIKE_HALVES = ("ZhoBLiMP", "JBLiMP", "CLiMP", "Zorro", "COMPS", "EWoK")
"""By design, a half of these may be closer to another pair's half than to its own."""

_CHINESE = regex.compile(r"\p{Han}")
# What nearly any few sentences of a benchmark's language have.
_LETTERS = {
    "ZhoBLiMP": _CHINESE,
    "CLiMP": _CHINESE,
    "JBLiMP": regex.compile(r"[\p{Hiragana}\p{Katakana}]"),
    "TurBLiMP": regex.compile("[çğıöşüÇĞİÖŞÜ]"),
}
_ZORRO_FILE = regex.compile(
    "(agreement_determiner_noun|agreement_subject_verb|anaphor_agreement|argument_structure|"
    "binding|case|ellipsis|filler-gap|irregular|island-effects|local_attractor|npi_licensing|"
    r"quantifiers)-\w+"
)


def layout_of(table: Table) -> PairLayout:
    """The first that fits, with the table's own headers. If none does, it has no columns."""
    for layout in _LAYOUTS:
        good, bad = (table.find(str(name)) for name in layout.columns[:2])
        fits = good and bad and all(map(table.find, layout.marks))
        if fits and is_in_language_of(layout.benchmark, table, str(good)):
            columns = PairColumns(*(name and table.find(name) for name in layout.columns))
            return layout._replace(columns=columns, phenomenon=table.find(str(layout.phenomenon)))
    return PairLayout(phenomenon=table.find("phenomenon"))


def is_in_language_of(benchmark: str | None, table: Table, header: str) -> bool:
    letters = _LETTERS.get(benchmark or "")
    return not letters or any(letters.search(composed(str(c))) for c in table.first_cells(header))


def zorro_phenomenon(table: Table) -> str | None:
    """If the file is named as one of Zorro's. That says nothing of the order of its lines."""
    named = _ZORRO_FILE.fullmatch(table.name)
    return named[1] if named else None
