"""From the cell of a text and the cell of its answer to a `Half`."""

import ast
import json
from itertools import accumulate

import regex

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.corpus import normalize
from syntactic_anomalies.corpus.text import is_missing, normalize_lines
from syntactic_anomalies.corpus.words import ends_unspaced, in_context
from syntactic_anomalies.pairs.counterfactuals.items import Half

_START_TOKEN = "<|endoftext|>"
_BLANK = regex.compile(r"\[MASK\]|<mask>|\[_{3,}\]|_{3,}", regex.I)
_LIKE_A_BLANK = regex.compile(
    r"(?<!\S)(?:__?|\.{3,}|…)(?!\w)|\{\w*\}|[\[<*]\W*(?:blank|mask|gap|extra_id_0)\W*[\]>*]",
    regex.I,
)
# After one of these, an answer may or may not have a space before it.
_OPEN_END = regex.compile(r"""(?:\w['’]|(?<!\S)["'“‘«(\[]|\S[ \t]*[\r\n]\s*)\Z""")
_CONTROL = regex.compile(r"(?!\s)\p{Cc}")
_ATTACHED = regex.compile(r"""[\p{Pe}\p{Pf}.,;:!?…%'،؛؟।-](?!\d)|"(?!\w)|n['’]t\b""")
_LIST_START = regex.compile(r"""(?:array\()?\[\s*(?:np\.str_\()?['"‘“]""")
_STRING = r"""(?P<span>'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")"""
# Python puts commas between the strings, and NumPy does not.
_LIST = regex.compile(
    rf"(?:array\()?\[(?:\s*(?:np\.str_\()?{_STRING}\)?\s*,?)+\s*\](?:,\s*dtype=[^)]*\))?"
)


def read_half(text_cell: object, answer_cell: object) -> tuple[Half, bool]:
    """The half, with the end of each span if the text is a list, and whether it had a blank."""
    listed = _listed(text_cell)
    typed = [_text(cell) for cell in ([text_cell] if listed is None else listed)]
    spans = _spaced_spans(typed)
    whole, answer = "".join(spans), _text(answer_cell)
    blanks = list(_BLANK.finditer(whole))
    if len(blanks) > 1:
        raise InputError(f"{whole!r:.80} has {len(blanks)} blanks. Keep one, for the answer.")
    if not blanks:
        _check_end_is_clear("".join(typed), answer)
    ends, rest = list(accumulate(map(len, spans))), ""
    text = whole
    if blanks:
        start, end = blanks[0].span()
        text, rest = whole[:start].rstrip(" "), whole[end:]
        touching = (whole[start - 1 : start], whole[end : end + 1])
        if any(letter.isalnum() and not ends_unspaced(letter) for letter in touching):
            raise InputError(
                f"the blank in {whole!r:.80} is inside a word, which a tokenizer may not split "
                "there. Let it stand for the whole word, and write that as the answer."
            )
        ends = [each for each in ends if each <= len(text)]
        if ends[-1:] != [len(text)]:
            ends.append(len(text))
    if not text:
        raise InputError("there is no text before the answer, so it has no cue. Write one.")
    # A blank with no space before it, as in `l'___`, is for an answer that has none.
    is_attached = bool(blanks) and blanks[0].start() == len(text) and not answer[:1].isspace()
    answer = normalize_lines(answer) if is_attached else _spaced(text, answer)
    return Half(text, answer, rest, () if listed is None else tuple(ends)), bool(blanks)


def _check_end_is_clear(text: str, answer: str) -> None:
    if found := _LIKE_A_BLANK.search(text):
        raise InputError(
            f"{found[0].strip()!r} in {text!r:.80} may be a blank. If it is, write ___ in its "
            "place. If it is text, end the text with a space and ___."
        )
    has_line_break = bool(text[len(text.rstrip()) :].strip(" \t\xa0"))
    if _OPEN_END.search(text) and (
        has_line_break or not (answer[:1].isspace() or _ATTACHED.match(answer))
    ):
        raise InputError(
            f"it is not clear what stands between {text[-40:]!r} and its answer. End the text with "
            "___, exactly where the answer starts."
        )


def is_empty(cell: object) -> bool:
    if isinstance(cell, str):
        return not normalize(cell)
    return is_missing(cell) or cell == []


def _listed(cell: object) -> list[object] | None:
    """The spans of a list, which a trip through a spreadsheet may have turned into text."""
    if isinstance(cell, list | tuple):
        return list(cell)
    if not (isinstance(cell, str) and _LIST_START.match(cell := cell.strip())):
        return None
    try:
        return json.loads(cell)
    except ValueError:
        found = _LIST.fullmatch(cell)
    fault = InputError(
        f"{cell!r:.80} starts as a list of spans, and cannot be read as one. Write it as JSON, as "
        'in ["The", " keys"].'
    )
    if not found:
        raise fault
    try:
        return [ast.literal_eval(span) for span in found.captures("span")]
    except (ValueError, SyntaxError):
        raise fault from None


def _text(cell: object) -> str:
    if isinstance(cell, str):
        if _CONTROL.search(cell):
            raise InputError(f"{cell!r:.80} has a control character in it. Remove that.")
        return cell
    if type(cell) is int:
        return str(cell)
    # The spelling of true or of 1.50 is lost once it is read as a value, and a model sees that.
    raise InputError(
        f"{cell!r:.40} is not text. Store it as a string, spelt as the model is to read it."
    )


def _spaced_spans(typed: list[str]) -> list[str]:
    """Each span with the space that parts it from the one before, and with none after it."""
    spans: list[str] = []
    gap = ""
    # Where some spans bring their space along, one without it goes on with the word before.
    has_spaces = any(span[:1].isspace() for span in typed[1:])
    for span in typed:
        before = "".join(spans)
        span = gap + span if before else span.lstrip().removeprefix(_START_TOKEN)
        gap = span[len(span.rstrip()) :]
        spans.append(
            normalize_lines(span)
            if has_spaces and not span[:1].isspace()
            else _spaced(before, span)
        )
    return spans


def _spaced(before: str, typed: str) -> str:
    words = normalize_lines(typed)
    if not (before and words):
        return words
    if lead := typed[: len(typed) - len(typed.lstrip())]:
        return ("\n" * lead.count("\n") or " ") + words
    return (
        words
        if _ATTACHED.match(words) or ends_unspaced(before)
        else in_context(before, words)[len(before) :]
    )
