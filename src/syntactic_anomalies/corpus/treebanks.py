"""CoNLL-U files as dependency trees over the tokens that are written."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from syntactic_anomalies.core.errors import InputError, first_line
from syntactic_anomalies.corpus.table import RELATIONS, Tree, TreeToken
from syntactic_anomalies.corpus.text import normalize
from syntactic_anomalies.corpus.text_blocks import Block, end_of_paragraphs, recut

_TAGS = re.compile("ADJ|ADP|ADV|AUX|CCONJ|DET|INTJ|NOUN|NUM|PART|PRON|PROPN|PUNCT|SCONJ|SYM|VERB|X")
_SENTENCE = re.compile(r"(?:^[^\n]*\S[^\n]*\n?)+", re.M)
_PARSE_IT = "Parse the text with a model for Universal Dependencies 2, such as Stanza or UDPipe."


def read_trees(blocks: Iterable[Block], origin: str) -> Iterator[list[Tree]]:
    from conllu.exceptions import ParseException
    from conllu.parser import parse_token_and_metadata

    for block in recut(blocks, end_of_paragraphs, origin):
        trees = []
        for found in _SENTENCE.finditer(block.text):
            try:
                if rows := parse_token_and_metadata(found[0]):
                    trees.append(_tree(rows, rows.metadata.get("text") or ""))
            except (ParseException, ValueError) as error:
                line = block.line + block.text.count("\n", 0, found.start())
                is_ours = not isinstance(error, ParseException)
                fault = error if is_ours else f"is not CoNLL-U. {first_line(error)}"
                raise InputError(f"{origin}: the sentence at line {line} {fault}") from error
        yield trees


def _tree(rows: Sequence[Any], comment: str) -> Tree:
    if any(len(row) < 10 for row in rows):
        raise ValueError("has a row of fewer than ten columns. Is the file cut short?")
    words = [row for row in rows if isinstance(row["id"], int)]
    depths = _checked_depths(words)
    ranges = {row["id"][0]: row for row in rows if "-" in str(row["id"])}
    # Each token is a written form, the words that it stands for, and whether a space follows.
    written: list[tuple[str, list[Any], bool]] = []
    start = 1
    while start <= len(words):
        row = ranges.get(start, words[start - 1])
        parts = words[start - 1 : row["id"][2] if start in ranges else start]
        if start in ranges and row["id"][2] > len(words):
            raise ValueError("has a multiword token that reaches past its last word.")
        form, has_space = normalize(row["form"]), (row["misc"] or {}).get("SpaceAfter") != "No"
        forms = [normalize(part["form"]) for part in parts]
        if "".join(forms) == form:  # "don't". The editor keeps such a word whole.
            for piece, part in zip(forms, parts, strict=True):
                written.append((piece, [part], has_space and part is parts[-1]))
        else:
            written.append((form, parts, has_space))
        start += len(parts)
    if not all(form for form, *_ in written):
        raise ValueError("has a word without a form. Remove that sentence.")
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
        raise ValueError("does not number its words 1, 2, 3. Put a blank line between sentences.")
    depths = {0: 0}
    for word in words:
        if word["head"] is None:
            raise ValueError(f"has no tree, as its HEAD column is empty. {_PARSE_IT}")
        if word["deprel"].partition(":")[0].lower() not in RELATIONS:
            raise ValueError(f"has the unknown relation {word['deprel'][:20]!r}. {_PARSE_IT}")
        if not _TAGS.fullmatch(word["upos"]):
            raise ValueError(f"has the unknown UPOS tag {word['upos'][:20]!r}. {_PARSE_IT}")
    for word in words:
        path = [word["id"]]
        while path[-1] not in depths:
            head = words[path[-1] - 1]["head"]
            if not 0 <= head <= len(words) or len(path) > len(words):
                raise ValueError("is no tree: its heads do not lead to a root. Mend or remove it.")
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
    for part in parts:
        marks = (part["feats"] or {}) | (part["misc"] or {})
        if marks.keys() & {"Typo", "CorrectForm"}:
            features["Typo"] = "Yes"
        if "Foreign" in marks:
            features["Foreign"] = "Yes"
    return features | {"Fused": "Yes"} if len(parts) > 1 else features
