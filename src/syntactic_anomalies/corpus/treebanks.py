"""CoNLL-U files as text, or as dependency trees over the tokens that are written."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from syntactic_anomalies.core.errors import InputError, first_line
from syntactic_anomalies.corpus.damaged_trees import DamagedTree, DamagedTrees
from syntactic_anomalies.corpus.text import normalize
from syntactic_anomalies.corpus.text_blocks import Block, end_of_lines, end_of_paragraphs, recut
from syntactic_anomalies.corpus.trees import RELATIONS, Tree, TreeToken

_CONLLU_TEXT = re.compile(r"^# ?text ?= ?(.*)$", re.M)
_TAGS = re.compile("ADJ|ADP|ADV|AUX|CCONJ|DET|INTJ|NOUN|NUM|PART|PRON|PROPN|PUNCT|SCONJ|SYM|VERB|X")
_SENTENCE = re.compile(r"(?:^[^\n]*\S[^\n]*\n?)+", re.M)
_PARSE_IT = "Parse the text with a model for Universal Dependencies 2, such as Stanza or UDPipe."
_MEND_IT = "Mend or remove such sentences."
_FIRST_WORD = re.compile(r"^1\s", re.M)
_PLUS_HEADER = re.compile(r"\s*# *global\.columns *=(.*)")
_NEEDED_COLUMNS = ("id", "form", "upos", "head", "deprel")
_OPTIONAL_CELLS = {"lemma": "_", "feats": None, "misc": None}


class _TreeError(Exception):
    def __init__(self, fault: str, advice: str = _MEND_IT) -> None:
        self.fault, self.advice = fault, advice


def is_conllu(text: str) -> bool:
    return bool(_CONLLU_TEXT.search(text)) and "\n1\t" in text


def conllu_sentences(blocks: Iterable[Block], origin: str) -> Iterator[list[str]]:
    """The text alone, for a reader that needs no trees."""
    texts = trees = 0
    for block in recut(blocks, end_of_lines, origin):
        sentences = _CONLLU_TEXT.findall(block.text)
        texts += len(sentences)
        trees += f"\n{block.text}".count("\n1\t")
        if texts < max(trees, 1):
            place = "" if block.is_last else " so far"
            raise InputError(
                f"{origin} has {trees} sentences but {texts} `# text = ` lines{place}. "
                "Each sentence needs one."
            )
        yield sentences


def read_trees(
    blocks: Iterable[Block], origin: str, damaged: DamagedTrees | None = None
) -> Iterator[list[Tree]]:
    """The good trees. The others go to `damaged`, which reports on them at the end of the file."""
    damaged = damaged or DamagedTrees(origin)
    columns: Sequence[str] = ()
    good = 0
    for block in recut(blocks, end_of_paragraphs, origin):
        columns = columns or _columns(block.text, origin)
        trees: list[Tree] = []
        line, counted = block.line, 0
        for found in _SENTENCE.finditer(block.text):
            try:
                if rows := _rows(found[0], columns):
                    trees.append(_tree(rows, rows.metadata.get("text") or ""))
                    good += 1
            except _TreeError as error:
                line, counted = line + block.text.count("\n", counted, found.start()), found.start()
                sentences = len(_FIRST_WORD.findall(found[0])) or 1
                damaged.found.append(DamagedTree(line, error.fault, error.advice, good, sentences))
                if damaged.is_hopeless(good):
                    yield trees  # The reader may want no more than these.
                    damaged.report(good)
        yield trees
    damaged.report(good)


def _columns(text: str, origin: str) -> Sequence[str]:
    """The usual ten, unless the first line names others, as in CoNLL-U Plus."""
    from conllu.parser import DEFAULT_FIELDS

    header = _PLUS_HEADER.match(text)
    columns = header[1].lower().split() if header else DEFAULT_FIELDS
    if lacking := [name.upper() for name in _NEEDED_COLUMNS if name not in columns]:
        raise InputError(
            f"{origin} has no trees: its columns lack {', '.join(lacking)}. {_PARSE_IT}"
        )
    return columns


def _rows(sentence: str, columns: Sequence[str]) -> Any:
    from conllu.exceptions import ParseException
    from conllu.parser import parse_token_and_metadata

    try:
        rows = parse_token_and_metadata(sentence, columns)
    except (ParseException, ValueError) as error:
        raise _TreeError(f"is not CoNLL-U. {first_line(error).rstrip('.')}", "") from error
    if any(len(row) < len(columns) for row in rows):
        raise _TreeError(
            f"has a row of fewer than {len(columns)} columns", "Is the file cut short?"
        )
    if absent := {name: cell for name, cell in _OPTIONAL_CELLS.items() if name not in columns}:
        for row in rows:
            row.update(absent)
    return rows


def _tree(rows: Sequence[Any], comment: str) -> Tree:
    words = [row for row in rows if isinstance(row["id"], int)]
    if words and all(word["form"] == "_" for word in words):
        raise _TreeError(
            "has _ for every word, as its text is withheld",
            "The treebank's README should say how to get the text and merge it in.",
        )
    depths = _checked_depths(words)
    ranges = {row["id"][0]: row for row in rows if "-" in str(row["id"])}
    # Each token is a written form, the words that it stands for, and whether a space follows.
    written: list[tuple[str, list[Any], bool]] = []
    start = 1
    while start <= len(words):
        row = ranges.get(start, words[start - 1])
        parts = words[start - 1 : row["id"][2] if start in ranges else start]
        if start in ranges and row["id"][2] > len(words):
            raise _TreeError("has a multiword token that reaches past its last word")
        form, has_space = normalize(row["form"]), (row["misc"] or {}).get("SpaceAfter") != "No"
        forms = [normalize(part["form"]) for part in parts]
        if "".join(forms) == form:  # "don't". The editor keeps such a word whole.
            for piece, part in zip(forms, parts, strict=True):
                written.append((piece, [part], has_space and part is parts[-1]))
        else:
            written.append((form, parts, has_space))
        start += len(parts)
    if not all(form for form, *_ in written):
        raise _TreeError("has a word without a form")
    places = {part["id"]: place for place, (_, parts, _) in enumerate(written) for part in parts}
    spaces = _spaces_in(normalize(comment), [form for form, *_ in written])
    spaces = spaces or [has_space for *_, has_space in written[:-1]]
    tokens = []
    for place, ((form, parts, _), space) in enumerate(zip(written, [*spaces, False], strict=True)):
        top = min(parts, key=lambda part: depths[part["id"]])
        head = places.get(top["head"], place)
        lemma = "" if top["lemma"] == "_" else normalize(top["lemma"])
        features = _features(top, parts)
        tokens.append(TreeToken(form, space, lemma, top["upos"], features, head, top["deprel"]))
    text = "".join(f"{token.form} " if token.has_space else token.form for token in tokens)
    return Tree(text, json.dumps(tokens, ensure_ascii=False, separators=(",", ":")))


def _checked_depths(words: Sequence[Any]) -> dict[int, int]:
    """Each word's distance from the root, by its id."""
    if not words or [word["id"] for word in words] != list(range(1, len(words) + 1)):
        raise _TreeError("does not number its words 1, 2, 3", "Put a blank line between sentences.")
    depths = {0: 0}
    for word in words:
        if word["head"] is None:
            raise _TreeError("has no tree, as its HEAD column is empty", _PARSE_IT)
        if word["deprel"].partition(":")[0].lower() not in RELATIONS:
            raise _TreeError(f"has the unknown relation {word['deprel'][:20]!r}", _PARSE_IT)
        if not _TAGS.fullmatch(word["upos"]):
            raise _TreeError(f"has the unknown UPOS tag {word['upos'][:20]!r}", _PARSE_IT)
    for word in words:
        path = [word["id"]]
        while path[-1] not in depths:
            head = words[path[-1] - 1]["head"]
            if not 0 <= head <= len(words) or len(path) > len(words):
                raise _TreeError("is no tree: its heads do not lead to a root")
            path.append(head)
        depths |= {place: depths[path[-1]] + n for n, place in enumerate(reversed(path))}
    return depths


def _spaces_in(text: str, forms: Sequence[str]) -> list[bool]:
    """Whether a space follows each form but the last, or nothing if they do not spell the text.

    Some parsers write the text and no `SpaceAfter`.
    """
    spaces, rest = [], text
    for form in forms:
        if not rest.startswith(form):
            return []
        spaces.append(rest.startswith(" ", len(form)))
        rest = rest[len(form) :].lstrip(" ")
    return spaces[:-1]


def _features(top: Any, parts: Sequence[Any]) -> dict[str, str]:
    """Those of a token's top word. `Fused` marks a token such as "au" or "zum"."""
    features = {name: value for name, value in (top["feats"] or {}).items() if name and value}
    if any("=" in value for value in features.values()):
        raise _TreeError("has features that are not parted by |")
    for part in parts:
        marks = (part["feats"] or {}) | (part["misc"] or {})
        if marks.keys() & {"Typo", "CorrectForm"}:
            features["Typo"] = "Yes"
        if "Foreign" in marks:
            features["Foreign"] = "Yes"
    return features | {"Fused": "Yes"} if len(parts) > 1 else features
