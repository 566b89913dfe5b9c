"""Which columns hold the text, and what kind of text they hold."""

import re
from collections.abc import Sequence
from statistics import mean

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.corpus.text import fold, is_prose
from syntactic_anomalies.corpus.words import word_spans
from syntactic_anomalies.stimuli.columns import NONE, Roles
from syntactic_anomalies.stimuli.rows import PLACEHOLDER, Rows, nearly_all, spelt_out

_TEXT_NAME = re.compile(r"(?:full|target)?(?:sentences?|sent|texts?|stim|stimul(?:us|i)|content)")
NUMBERED_REGION = re.compile(r"(?:region|reg|r|segment|seg)\.?(\d{1,3})")
_STOP = r"""[.?!…。？！।؟]["'”’»)\]」]*"""
ENDS_SENTENCE, _ENDS_EARLY = re.compile(f"{_STOP}$"), re.compile(f"{_STOP} ")
_TITLE = re.compile(r"\b(?:Mrs?|Ms|Dr|Prof|St)\.")
# Where a script has no spaces, a cell of this many letters is more likely a sentence than a word.
_LETTERS_OF_A_SENTENCE = 6


def are_words(cells: Sequence[str]) -> bool:
    filled = [cell for cell in cells if cell]
    if not nearly_all(" " not in cell for cell in filled):
        return False
    letters = mean(len(word_spans(cell)) for cell in filled)
    stops = sum(bool(ENDS_SENTENCE.search(cell)) for cell in filled)
    are_unspaced_sentences = letters > 2 and 2 * stops > len(filled)
    return letters < _LETTERS_OF_A_SENTENCE and not are_unspaced_sentences


def is_word_name(header: str) -> bool:
    return fold(header) in ("word", "words", "token", "ialabel")


def _is_text_name(header: str) -> bool:
    return is_word_name(header) or bool(_TEXT_NAME.fullmatch(fold(header)))


def holds_words(rows: Rows, header: str) -> bool:
    cells = rows.texts(header)
    if is_word_name(header):
        return 2 * sum(" " in cell for cell in cells) < len(cells)
    return are_words(cells)


def are_sentences(cells: Sequence[str]) -> bool:
    """Whether nearly every cell starts and ends as a sentence does."""
    return nearly_all(
        ENDS_SENTENCE.search(cell) and _may_start(cell) and len(word_spans(cell)) > 1
        for cell in cells
        if cell
    )


def _may_start(text: str) -> bool:
    """A script without capitals may start a sentence with any letter."""
    return not next(filter(str.isalnum, text), "a").islower()


def text_columns(rows: Rows, roles: Roles) -> list[str]:
    """The column of text, or those of a sheet's regions."""
    if roles.text:
        return roles.text
    table = rows.table
    if table.doubtful or len(table.columns) == 1:
        table.text_columns()  # It refuses a first row that looks like data.
    labels = [table.find(name) for name in ("region", "region_name", "region_number")]
    # A column that --context none has turned off is not the text either.
    others = (table.find(name) for name in ("context", roles.layout.position) if name)
    taken = {*roles.keys, roles.context, roles.rating, *labels, *others}
    free = [header for header in table.columns if header not in taken]
    texts = [h for h in free if h not in table.class_names and rows.holds_text(h)]
    if not texts:
        raise InputError(
            f"{rows.origin} has no column that looks like text: {table.listing()}. Name the one "
            "to read with --column."
        )
    if len(texts) == 1:
        return texts
    # A column of numbers between two regions may be a region too.
    between = free[free.index(texts[0]) : free.index(texts[-1]) + 1]
    sheet = _numbered_regions(rows, free, texts)
    is_one_sentence = _read_as_one_sentence(rows, texts)
    is_named = any(_TEXT_NAME.fullmatch(fold(header)) for header in texts)
    has_gaps = any(any(rows.columns[header]) for header in between if header not in texts)
    if not sheet and is_one_sentence and not (has_gaps or is_named):
        sheet = between
    if sheet:
        remark(
            f"The regions of {rows.origin} were taken to be {table.listing(sheet)}, as in "
            f"{_joined(rows, sheet)[0]!r:.120}. If that is wrong, name each with --column."
        )
        return sheet
    prose = [h for h in texts if is_prose(rows.texts(h)) or are_sentences(rows.texts(h))]
    likely = prose or [h for h in texts if _is_text_name(h)]
    if len(likely) == 1 and not is_one_sentence and _holds_all_text(rows, likely[0], texts):
        return likely
    whole = [header for header in texts if are_sentences(rows.texts(header))]
    longest = max(texts, key=lambda header: sum(map(len, set(rows.texts(header)))))
    choices = dict.fromkeys([*(whole or likely or [longest])[:1], *filter(is_word_name, texts)])
    one = " or ".join(spelt_out("--column", [header]) for header in choices)
    if len(whole) > 1 and len(roles.keys) < 2:
        _refuse_versions(rows, whole)
    raise InputError(
        f"{rows.origin} has several columns that may hold its text: {table.listing(texts)}. If one "
        f"holds all of it, name that one, as in {one}. If each holds a region, name them in "
        f"order, without any that hold labels: {spelt_out('--column', between)}"
    )


def _holds_all_text(rows: Rows, header: str, texts: list[str]) -> bool:
    """One region may look like a sentence, if it is long or starts with a name."""
    place = texts.index(header)
    later = texts[place + 1 :]
    if any(nearly_all(ENDS_SENTENCE.search(c) for c in rows.texts(other) if c) for other in later):
        return False
    cells = rows.texts(header)
    has_words = any(is_word_name(other) for other in texts if other != header)
    if has_words and 2 * len(set(cells)) < len(cells):
        return False  # A table of words may repeat the sentence beside each of them.
    is_whole = are_sentences(cells)
    if not _is_text_name(header):
        starts = (_joined(rows, texts[n : place + 1]) for n in range(place))
        return is_whole and not any(map(are_sentences, starts))
    if later and not (is_whole or is_word_name(header)):
        remark(
            f"The text of {rows.origin} was taken to be {header!r} alone. If it goes on in "
            f"{later[0]!r}, name each part with --column."
        )
    return True


def _numbered_regions(rows: Rows, free: list[str], texts: list[str]) -> list[str]:
    """The columns region1, region2 and so on, if none is missing."""
    matches = ((NUMBERED_REGION.fullmatch(fold(header)), header) for header in free)
    numbered = sorted((int(match[1]), header) for match, header in matches if match)
    is_whole = [number for number, _ in numbered] == list(range(1, len(numbered) + 1))
    headers = [header for _, header in numbered]
    if not is_whole or len(set(headers) & set(texts)) < 2:
        return []
    others = [header for header in texts if header not in headers]
    longer = [each for other in others for each in ([other, *headers], [*headers, other])]
    is_part = not are_sentences(_joined(rows, headers)) and any(
        are_sentences(_joined(rows, each)) for each in longer
    )
    return [] if is_part else headers


def _joined(rows: Rows, headers: Sequence[str]) -> list[str]:
    return [
        " ".join(cell for cell in cells if cell and not PLACEHOLDER.fullmatch(cell))
        for cells in rows.keys(headers)
    ]


def _read_as_one_sentence(rows: Rows, headers: Sequence[str]) -> bool:
    """A capital at the second column would suggest that the first holds labels."""
    joined = _joined(rows, headers)
    return (
        are_sentences(joined)
        and nearly_all(not _ENDS_EARLY.search(_TITLE.sub("", text)) for text in joined)
        and not any(are_sentences(_joined(rows, headers[n:])) for n in range(1, len(headers)))
    )


def _refuse_versions(rows: Rows, headers: Sequence[str], more: str = "") -> None:
    raise InputError(
        f"{rows.origin} has whole sentences in each of {rows.table.listing(headers)}. Name the one "
        f"to read, as in {spelt_out('--column', headers[:1])}, and with --context one that comes "
        "before it. If they are the conditions of an item, give each a row of its own, under the "
        f"headers item, condition and sentence.{more}"
    )


def check_are_regions(rows: Rows, roles: Roles, headers: Sequence[str]) -> None:
    """Columns that hold an item's sentence in each condition must not be joined into one text."""
    whole = [header for header in headers if are_sentences(rows.texts(header))]
    if len(whole) > 1 and len(roles.keys) < 2 and roles.layout.condition is None:
        in_order = f" If they are parts of one text, pass --condition {NONE}."
        _refuse_versions(rows, whole, in_order)
    for place, header in enumerate(headers):
        for other in headers[place + 1 :]:
            pairs = [cells for cells in rows.keys([header, other]) if all(cells)]
            if 2 * sum(_are_alike(*cells) for cells in pairs) > len(pairs):
                _refuse_versions(rows, [header, other])


def _are_alike(*texts: str) -> bool:
    one, other = ({text[a:b].casefold() for a, b in word_spans(text)} for text in texts)
    return min(len(one), len(other)) > 2 and len(one & other) > 0.6 * max(len(one), len(other))
