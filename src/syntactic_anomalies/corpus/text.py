"""From a cell of text to sentences."""

import re
import unicodedata
from collections.abc import Iterable

_INVISIBLE = re.compile("[\u00ad\u200b\u2060\ufeff]")
_LINE_BREAK = re.compile(r"(?<!\s)\s*[\r\n]\s*")
_ODD_SPACE = re.compile(r"[^\S ]")
_SURROGATE = re.compile("[\ud800-\udfff]")
_WORD = re.compile(r"\w+")

_BOUNDARY = re.compile(r"""(?<![.!?])[.!?]+["'”’)\]]* +(?=["'“‘(\[]*(\w))""")
_LAST_WORD = re.compile(r"[\w.]+$")
_INITIALS = re.compile(r"(?:[A-Za-z]\.)+[A-Za-z]|[A-HJ-Z]")
_BEFORE_NAMES = re.compile(
    "Adm|Capt|Cmdr|Col|Dr|Ft|Gen|Gov|Hon|Lt|Maj|Messrs|Mlle|Mme|Mr|Mrs|Ms|Mt|Ph.D|Pres|Prof|Pub|"
    "Rep|Rev|Sen|Sgt|St|Ste|Co|Corp|Inc|Ltd|Jr|Sr|cf|v|vs"
)
_BEFORE_NUMBERS = re.compile(
    "jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec|approx|art|ca?|ch|eq|fed|figs?|nos?|pp?|reg|rs|"
    "sec|stat|tel|vol",
    re.I,
)

_TOKENIZED = re.compile(r"""[^.\s] [.!?](?: ?["'”’)\]])*$|\w (?:n't|'t) """)
_TREEBANK_MARKS = {"``": '"', "''": '"', "-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]"}
_CLINGS_LEFT = re.compile(r"[.,;:!?%)\]}”’…]+|n['’]t|['’](?:s|t|m|d|re|ve|ll|clock)", re.I)
_CLINGS_RIGHT = frozenset("([{“‘$£€")


def normalize(text: str) -> str:
    """NFC, plain spaces and no line breaks. Doubled spaces stay: they mark damaged text."""
    text = _SURROGATE.sub("\ufffd", _INVISIBLE.sub("", text))
    text = _ODD_SPACE.sub(" ", _LINE_BREAK.sub(" ", text))
    return unicodedata.normalize("NFC", text).strip()


def identity(text: str) -> str:
    """What duplicates share: the words, without case, spacing or punctuation."""
    return " ".join(_WORD.findall(text.casefold()))


def is_prose(cells: Iterable[object]) -> bool:
    """Whether most cells of a column hold three words or more."""
    lengths = [len(cell.split(None, 3)) for cell in cells if isinstance(cell, str) and cell.strip()]
    return sum(length >= 3 for length in lengths) > len(lengths) / 2


def split_sentences(cell: str) -> list[str]:
    """Cut normalised text at sentence ends, detokenising it first if it is tokenised.

    This needs no parse, so duplicates can go and a sample can be drawn before any parsing. It
    errs towards not cutting: the sentence filter rejects what the parser then finds to be two.
    """
    if looks_tokenized(cell):
        cell = detokenize(cell)
    sentences, start = [], 0
    for boundary in _BOUNDARY.finditer(cell):
        if _ends_sentence(cell, boundary):
            sentences.append(cell[start : boundary.end()].strip())
            start = boundary.end()
    return [sentence for sentence in [*sentences, cell[start:]] if sentence]


def _ends_sentence(cell: str, boundary: re.Match[str]) -> bool:
    following = boundary[1]
    if not (following.isupper() or following.isdigit()):
        return False
    before = cell[max(0, boundary.start() - 20) : boundary.start()]
    if boundary[0].startswith("..") or before.endswith(". "):
        return False
    word = _LAST_WORD.search(before)
    if word is None or not boundary[0].startswith(". "):
        return True
    if following.isdigit() and _BEFORE_NUMBERS.fullmatch(word[0]):
        return False
    return not (_BEFORE_NAMES.fullmatch(word[0]) or _INITIALS.fullmatch(word[0]))


def looks_tokenized(text: str) -> bool:
    return _TOKENIZED.search(text) is not None


def detokenize(text: str) -> str:
    """Undo Moses or Treebank spacing: `we don 't , " she said .`"""
    tokens = [_TREEBANK_MARKS.get(token, token) for token in text.split()]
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
