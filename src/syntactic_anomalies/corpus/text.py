"""From a cell of text to sentences."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import groupby, pairwise

import regex

from syntactic_anomalies.core.hashing import digest

# The \w of `re` leaves out combining marks, which are the vowels of Indic scripts.
WORD_CHARACTER = r"[\p{L}\p{N}\p{M}_]"
WORD = regex.compile(rf"[\p{{L}}\p{{N}}_]{WORD_CHARACTER}*")

_INVISIBLE = re.compile("[\u00ad\u200b\u2060\ufeff]")
_ODD_SPACE = re.compile(r"[^\S ]")
SURROGATE = re.compile("[\ud800-\udfff]")
_MARK_RUN = regex.compile(r"[\p{M}--\u034f]{30}(?=[\p{M}--\u034f])", regex.V1)
_LONGEST_WRAPPED_LINE = 200

_BOUNDARY = re.compile(r"""(?<![.!?])[.!?]+["'”’)\]]* +(?=["'“‘(\[]*(\w))""")
# Other languages open with ¿ or „, close with “ or «, and may put a space inside « and ».
_FOREIGN_BOUNDARY = re.compile(
    r"""(?<![.!?])[.!?।؟]+(?:["'“”‘’«»)\]]| »(?= ))* +(?=(?:["'„“‚‘«»¿¡(\[]|(?<=«) |[–—] ?)*(\w))"""
)
_LAST_WORD = regex.compile(rf"(?:{WORD_CHARACTER}|\.)+$")
_INITIALS = re.compile(r"(?:[A-Za-z]\.)+[A-Za-z]|[A-HJ-Z]")
_BEFORE_NAMES = re.compile(
    "Adm|Assoc|Asst|Atty|Brig|Capt|Cdr|Cmdr|Col|Cpl|Det|Drs?|Fr|Ft|Gen|Gov|Hon|Insp|Lieut|Lt|Maj|"
    "Messrs|Mlle|Mme|Mr|Mrs|Ms|Msgr|Mt|Mx|Ph.D|Pres|Prof|Pte|Pub|Pvt|Reps?|Rev|Rt|Sens?|Sgt|Sra|St|"
    "Ste|Supt|Bros|Co|Corp|Dept|Inc|Ltd|Jr|Sr|Univ|cf|v|viz|vs"
)
_BEFORE_LOWER_CASE = re.compile(
    f"{_BEFORE_NAMES.pattern.lower()}|al|approx|ave|blvd|esp|etc|incl|lbs?|oz|rd"
)
_BEFORE_NUMBERS = re.compile(
    "jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec|approx|apt|arts?|bldg|ca?|ch|chap|eqn?s?|est|"
    "ext?|fed|figs?|ft|hwy|nos?|nr|op|paras?|pp?|pt|refs?|reg|rm|rs|rte|sect?|stat|tab|"
    "tel|ver|vols?",
    re.I,
)

_TOKENIZED = re.compile(r"""[^.\s] [.!?](?: ?["'”’)\]])*$|\w (?:n't|'t) | @[-,.]@ """)
_LOOSE_STOP = re.compile(r"\w [.!?] \w")
_ATTACHED_MARK = re.compile(r"\w{3}[.,!?](?!\w)")
# WikiText marks the hyphens, commas and points that it cut out of words and numbers.
_CUT_OUT_MARK = re.compile(r" @([-,.])@ ")
_TREEBANK_MARKS = {"``": '"', "''": '"', "-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]"}
_CLINGS_LEFT = re.compile(r"[.,;:!?%)\]}”’…]+|n['’]t|['’](?:s|t|m|d|re|ve|ll|clock)", re.I)
_CLINGS_RIGHT = frozenset("([{“‘$£€")


def normalize(text: str) -> str:
    """NFC, plain spaces and no line breaks. Doubled spaces stay: they mark damaged text."""
    if not text.isprintable():
        lines = _INVISIBLE.sub("", text).replace("\r", "\n").split("\n")
        text = " ".join(filter(None, map(str.strip, lines)))
        if not text.isprintable():
            text = _ODD_SPACE.sub(" ", SURROGATE.sub("\ufffd", text))
    return composed(text).strip()


def paragraphs(text: str) -> list[str]:
    """A document's paragraphs, normalised, so that a heading does not open the next sentence.

    A blank line ends one. So does any line break, if a long line shows that none is a wrap.
    """
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    if max(map(len, lines)) <= _LONGEST_WRAPPED_LINE:
        runs = groupby(lines, key=lambda line: not line.strip())
        lines = ["\n".join(run) for _, run in runs]
    return list(filter(None, map(normalize, lines)))


def composed(text: str) -> str:
    """NFC. Its time grows with the square of a run of marks, so a long run is broken up first.

    The break is U+034F after every 30 marks, as in Unicode's stream-safe text format.
    """
    if unicodedata.is_normalized("NFC", text):
        return text
    return unicodedata.normalize("NFC", _MARK_RUN.sub("\\g<0>\u034f", text))


def identity(text: str) -> str:
    """What duplicates share: the words, without case, spacing or punctuation."""
    return " ".join(WORD.findall(text.casefold()))


def sentence_id(text: str) -> str:
    """A short hash that duplicates share."""
    return digest(identity(text))[:16]


def fold(name: str) -> str:
    """What the spellings of one name share: no case, spaces, hyphens or underscores."""
    return re.sub(r"[\s_-]", "", normalize(name)).casefold()


def is_prose(cells: Iterable[object]) -> bool:
    """Whether most cells of a column hold three words or more."""
    lengths = [len(cell.split(None, 3)) for cell in cells if isinstance(cell, str) and cell.strip()]
    return sum(length >= 3 for length in lengths) > len(lengths) / 2


def is_statement(cell: str) -> bool:
    """Whether a cell has words and ends as a statement does, which a column's name seldom does."""
    return cell.rstrip("\"'”’)] ").endswith((".", "!", "…")) and any(map(str.isalpha, cell))


def split_sentences(cell: str, *, lower_case: bool = False) -> list[str]:
    """Cut normalised text at sentence ends, detokenising it first if it is tokenised.

    This needs no parse, so duplicates can go and a sample can be drawn before any parsing. It
    errs towards not cutting: the sentence filter rejects what the parser then finds to be two.
    """
    if looks_tokenized(cell):
        cell = detokenize(cell)
    sentences, start = [], 0
    for boundary in _BOUNDARY.finditer(cell):
        if _ends_sentence(cell, boundary, lower_case):
            sentences.append(cell[start : boundary.end()].strip())
            start = boundary.end()
    return [sentence for sentence in [*sentences, cell[start:]] if sentence]


def split_foreign_sentences(
    cell: str, abbreviation: re.Pattern[str], lower_case: bool
) -> list[str]:
    """For a language other than English. Nothing is detokenised, as French writes "Quoi ?"."""
    cuts = [0]
    for boundary in _FOREIGN_BOUNDARY.finditer(cell):
        word = _LAST_WORD.search(cell[max(0, boundary.start() - 20) : boundary.start()])
        last = word[0].rpartition(".")[2].lower() if word and boundary[0].startswith(". ") else ""
        is_abbreviated = (len(last) == 1 and last.isalpha()) or abbreviation.fullmatch(last)
        goes_on = boundary[1].islower() and not (lower_case and boundary[0].rstrip()[-1] in ".!?")
        if not (goes_on or boundary[0].startswith("..") or (last and is_abbreviated)):
            cuts.append(boundary.end())
    return [s for start, end in pairwise([*cuts, len(cell)]) if (s := cell[start:end].strip())]


def _ends_sentence(cell: str, boundary: re.Match[str], lower_case: bool) -> bool:
    following = boundary[1]
    # After a closing quote or bracket, a small letter may go on: "why?" she asked.
    opens_small = lower_case and following.islower() and boundary[0].rstrip()[-1] in ".!?"
    if not (following.isupper() or following.isdigit() or opens_small):
        return False
    before = cell[max(0, boundary.start() - 20) : boundary.start()]
    if boundary[0].startswith("..") or before.endswith(". "):
        return False
    word = _LAST_WORD.search(before)
    if word is None or not boundary[0].startswith(". "):
        return True
    if following.isdigit() and _BEFORE_NUMBERS.fullmatch(word[0]):
        return False
    if lower_case and word[0].islower():
        return not (_BEFORE_LOWER_CASE.fullmatch(word[0]) or _INITIALS.fullmatch(word[0].upper()))
    return not (_BEFORE_NAMES.fullmatch(word[0]) or _INITIALS.fullmatch(word[0]))


def looks_tokenized(text: str) -> bool:
    return bool(
        _TOKENIZED.search(text) or (_LOOSE_STOP.search(text) and not _ATTACHED_MARK.search(text))
    )


def detokenize(text: str) -> str:
    """Undo Moses, Treebank or WikiText spacing: `we don 't , " she said .`"""
    text = _CUT_OUT_MARK.sub(r"\1", text)
    tokens = [_TREEBANK_MARKS.get(token.upper(), token) for token in text.split()]
    open_quotes: set[str] = set()
    pieces: list[str] = []
    glued = True
    for index, token in enumerate(tokens):
        opens = False
        if token in ('"', "'"):
            opens = token not in open_quotes and _opens_quote(tokens, index)
            (open_quotes.add if opens else open_quotes.discard)(token)
            glued = glued or not opens
        elif _CLINGS_LEFT.fullmatch(token):
            glued = True
        pieces.append(token if glued else f" {token}")
        glued = opens or token in _CLINGS_RIGHT
    return "".join(pieces)


def _opens_quote(tokens: list[str], index: int) -> bool:
    """Sentences cut from dialogue often hold only the closing quote."""
    if index in (0, len(tokens) - 1):
        return index == 0
    before, after = tokens[index - 1], tokens[index + 1]
    if tokens[index] == "'" and before.endswith("s"):
        return False  # A plural possessive.
    if tokens[index] in tokens[index + 1 : index + 200]:
        return True
    return before not in (".", "!", "?", ",") or (before == "," and after[0].isupper())
