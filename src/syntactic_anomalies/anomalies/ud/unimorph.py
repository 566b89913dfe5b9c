"""UniMorph tables, which give a verb's or a noun's form of the other number."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from syntactic_anomalies.anomalies.ud.endings import SLIP
from syntactic_anomalies.anomalies.ud.unimorph_cells import Cell, cell_of, subjects_of
from syntactic_anomalies.anomalies.words import is_letters
from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.folders import PathLike
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.core.safe_text import printable
from syntactic_anomalies.corpus import normalize
from syntactic_anomalies.corpus.text import shared_length
from syntactic_anomalies.corpus.text_blocks import Block, below, end_of_lines, read_blocks, recut

# A repository names its table by the language's code, as in deu, fin.1 or ces.xz.
_PACKED = (".gz", ".xz", ".bz2", ".zip")
_TABLE_NAME = re.compile(rf"[a-z]{{3}}(\.\d+)?({'|'.join(map(re.escape, ('.tsv', *_PACKED)))})?")
_PART_OF_SPEECH = re.compile(r"(?:^|[;|])(?:V|N|ADJ|PROPN|PRO|ADV|V\.[A-Z]+)(?:[;|]|\s*$)", re.I)
_LINES_OF_ONE_LEMMA = re.compile(r"^([^\t\n]+)\t.*(?:\n\1\t.*)*", re.MULTILINE)
# Treebanks mark where the parts of a compound's lemma meet.
_NO_BOUNDARIES = str.maketrans("", "", "#_=")


class Row(NamedTuple):
    form: str
    """One word or two, as in "geht aus"."""
    cell: Cell


class Paradigms:
    """The rows that a corpus needs, by its lemmas and parts of speech."""

    def __init__(
        self,
        rows: Mapping[tuple[str, str], Sequence[Row]] | None = None,
        unsure: Iterable[str] = (),
    ) -> None:
        self._rows = dict(rows or {})
        self._unsure = frozenset(unsure)

    def __bool__(self) -> bool:
        return bool(self._rows)

    def counterpart(
        self, lemma: str, form: str, tag: str, features: Mapping[str, str]
    ) -> str | None:
        """The one word that differs from a token in number alone, or None if that is unsure.

        Args:
            lemma: The token's lemma in lower case, as the treebank spells it.
            form: The token in lower case.
            tag: VERB or NOUN.
            features: The token's UD features. A verb's person, gender and animacy are those of
                its subject.
        """
        rows, form = self._rows.get((lemma, tag), ()), _lower(form)
        found: set[str | None] = set()
        for own in _rows_with(form, rows):
            if own.cell.may_hold(features):
                found.update(_other_number(form, own, rows, features))
        new = found.pop() if len(found) == 1 else None
        return None if new == form or new in self._unsure else new

    def also_has(self, lemma: str, form: str, tag: str, features: Mapping[str, str]) -> bool:
        """Whether the table lists a form with a given number, other than as an imperative.

        Args:
            lemma: The lemma in lower case, as the treebank spells it.
            form: A form that the corpus has, or its counterpart.
            tag: VERB or NOUN.
            features: UD's Number, and if it matters, a verb's Person or a noun's Case.
        """
        subjects = subjects_of({"Person": features.get("Person", "")})
        return any(
            cell.has_number(features)
            and "IMP" not in cell.rest
            and (cell.subjects & subjects if tag == "VERB" else cell.allows(features, "Case"))
            for _, cell in _rows_with(_lower(form), self._rows.get((lemma, tag), ()))
        )


def _rows_with(word: str, rows: Sequence[Row]) -> list[Row]:
    """Forms of two words count only for a word that is not listed alone."""
    alone = [row for row in rows if row.form == word]
    return alone or [row for row in rows if row.form.split().count(word) == 1]


def _other_number(
    word: str, own: Row, rows: Sequence[Row], features: Mapping[str, str]
) -> Iterator[str | None]:
    """The forms for each subject that the token may have, and None where there is a gap."""
    before, _, after = (part.strip() for part in f" {own.form} ".partition(f" {word} "))
    alike: list[Row] = []
    for form, cell in rows:
        # Only if the other word stays is it certain which one changes: "geht aus", "gehen aus".
        new = form.removeprefix(f"{before} ").removesuffix(f" {after}")
        if cell.rest == own.cell.rest and [*before.split(), new, *after.split()] == form.split():
            alike.append(Row(new, cell))
    variants = [form for form, cell in alike if cell == own.cell]
    others = [row for row in alike if not row.cell.numbers & own.cell.numbers]
    for subject in own.cell.subjects & subjects_of(features):
        if not (suited := [row for row in others if subject in row.cell.subjects]):
            yield None
        for new, cell in suited:
            # The Polish plural for men overrides the one that is listed without a gender.
            is_overridden = any(row.cell.subjects < cell.subjects for row in suited)
            if not is_overridden or cell.subjects == own.cell.subjects:
                # Two forms in a cell may differ in what the table leaves untagged, like negation.
                shared = shared_length(word, new)
                is_nearest = all(shared >= shared_length(form, new) for form in variants)
                yield new if is_nearest else None


class UniMorphFiles:
    """Tables whose first lines have been checked.

    Args:
        files: The tables. A clone of a UniMorph repository stands for its inflection tables.
        encoding: The encoding of them all.
    """

    def __init__(self, files: Sequence[PathLike], encoding: str = "utf-8") -> None:
        self._encoding = encoding
        paths = [table for file in files for table in _tables(Path(file).expanduser())]
        self._features_column = {path: self._find_features(path) for path in paths}
        if paths and not any(map(self._shows_number, paths)):
            raise InputError(
                f"{', '.join(printable(path.name) for path in paths)}: there is no verb with a "
                "number, and no noun in both numbers. --unimorph takes a table of inflections, "
                "with features such as V;IND;PRS;3;SG."
            )

    def read(self, words: Mapping[str, Collection[str]]) -> Paradigms:
        """Streams the tables, and keeps the rows that bear on a corpus's words.

        Args:
            words: Each lemma of the corpus's verbs and nouns with its forms, all in lower case.
        """
        seen = {lemma: set(map(_lower, forms)) for lemma, forms in words.items()}
        written = Counter(c for forms in seen.values() for form in forms for c in set(form))
        paradigms = self._paradigms(seen)
        omitted = _omitted_marks((seen[lemma], rows) for (lemma, _), rows in paradigms.items())
        respelling = {ord(c): _bare(c) for c, n in omitted.items() if written[c] <= SLIP * n}

        @cache
        def is_doubtful(character: str) -> bool:
            if written[character]:
                return omitted[character] > SLIP * written[character]
            # Without evidence, a loose mark or a macron may be a dictionary's aid to the reader.
            return not _bare(character) or "\u0304" in unicodedata.normalize("NFD", character)

        kept, unsure = {}, set()
        for (lemma, tag), rows in paradigms.items():
            respelt = [Row(form.translate(respelling), cell) for form, cell in rows]
            if needed := _needed(list(dict.fromkeys(respelt)), seen[lemma]):
                kept[lemma, tag] = needed
                unseen = {word for row in needed for word in row.form.split()} - seen[lemma]
                unsure |= {word for word in unseen if any(map(is_doubtful, word))}
        return Paradigms(kept, unsure)

    def _paradigms(self, seen: Mapping[str, set[str]]) -> dict[tuple[str, str], list[Row]]:
        """A lemma's own rows, or failing those, the rows of lemmas that are spelt nearly so."""
        by_outline = defaultdict(list)
        for lemma in seen:
            by_outline[_outline(lemma)].append(lemma)
        exact: dict[tuple[str, str], list[Row]] = defaultdict(list)
        near: dict[tuple[str, str], list[Row]] = defaultdict(list)
        parsed = cache(cell_of)
        for path, column in self._features_column.items():
            runs = (_LINES_OF_ONE_LEMMA.finditer(block.text) for block in self._blocks(path))
            for run in chain.from_iterable(runs):
                listed = _lower(run[1])
                # Turkish treebanks give a verb's stem, and the table gives its infinitive.
                for name in {listed, listed.removesuffix("mek").removesuffix("mak")}:
                    for lemma in by_outline.get(_outline(name), ()):
                        # A mark tells lemmas apart only if the corpus writes it in their forms.
                        written = "".join(seen[lemma])
                        if _outline(name, written) != _outline(lemma, written):
                            continue
                        found = exact if lemma == listed else near
                        for form, features in _entries(run[0], column):
                            if cell := parsed(features):
                                found[lemma, cell.tag] += (Row(f, cell) for f in _variants(form))
        return {**near, **exact}

    def _blocks(self, path: Path) -> Iterator[Block]:
        origin = printable(path.name)
        return recut(read_blocks(path, origin, self._encoding), end_of_lines, origin)

    def _find_features(self, path: Path) -> int:
        """The third column has them in UniMorph's own files, and the second in some samples."""
        origin = printable(path.name)
        if (head := next(below(self._blocks(path), 0), None)) is None:
            raise InputError(f"{origin} is empty. Download the table again.")
        lines = enumerate(head.text.split("\n"), head.line)
        rows = {number: line.split("\t") for number, line in lines if line.strip()}
        short = [number for number, row in rows.items() if len(row) < 3]
        if 2 * len(short) > len(rows):
            raise InputError(
                f"{origin}, line {short[0]}: a UniMorph table has a lemma, a form and its features "
                "on each line, with tabs between them."
            )
        whole = [row for row in rows.values() if len(row) >= 3]
        return max((2, 1), key=lambda i: sum(bool(_PART_OF_SPEECH.search(r[i])) for r in whole))

    def _shows_number(self, path: Path) -> bool:
        numbers: set[str] = set()
        for block in self._blocks(path):
            bundles = {bundle for _, bundle in _entries(block.text, self._features_column[path])}
            for cell in filter(None, map(cell_of, bundles)):
                numbers |= cell.numbers
                if cell.tag == "VERB" or len(numbers) > 1:
                    return True
        return False


def _tables(path: Path) -> list[Path]:
    # The readers load pyarrow, which the rules do without.
    from syntactic_anomalies.corpus.files import has_known_ending, is_data_file

    paths = [path]
    if path.is_dir():
        paths = sorted(p for p in path.iterdir() if _TABLE_NAME.fullmatch(p.name) and p.is_file())
        if not paths:
            raise InputError(
                f"{printable(str(path))} has no table that is named by a language's code, such as "
                "deu or fin.1. Pass the table's file to --unimorph."
            )
        # An archive that has been unpacked in its folder is there twice.
        paths = [p for p in paths if p.suffix not in _PACKED or p.with_suffix("") not in paths]
    others = (p for p in paths if p.is_file() and p.suffix.lower() != ".xz")
    packed = [p for p in others if has_known_ending(p) and not is_data_file(p)]
    for file in packed:
        fault = f"{printable(file.name)} is not plain text. Unpack it, and pass what it holds"
        if packed == paths:
            raise InputError(f"{fault} to --unimorph.")
        remark(f"{fault} to --unimorph as well. It was left out.")
    return [p for p in paths if p not in packed]


def _entries(text: str, features_column: int) -> Iterator[tuple[str, str]]:
    """Each form with its features. A large table has a few broken lines, which are passed over."""
    for line in text.split("\n"):
        if len(columns := line.split("\t")) >= 3:
            yield columns[3 - features_column], columns[features_column]


def _variants(text: str) -> list[str]:
    """Leaves out placeholders such as "--", and forms of more than two words."""
    if (text := _lower(text)).isalpha():
        return [text]
    forms = (form.split() for form in re.split("[,/]", text))
    return [" ".join(form) for form in forms if 0 < len(form) < 3 and all(map(is_letters, form))]


def _needed(rows: list[Row], seen: set[str]) -> list[Row]:
    """Every row of the forms that differ from a seen one in agreement alone."""
    rests = {cell.rest for form, cell in rows if not seen.isdisjoint(form.split())}
    forms = {form: form for form, cell in rows if cell.rest in rests}
    return [Row(forms[form], cell) for form, cell in rows if form in forms]


def _omitted_marks(paradigms: Iterable[tuple[set[str], list[Row]]]) -> Counter[str]:
    """For each mark or marked letter of the table, how many of the corpus's forms go without it."""
    omitted: Counter[str] = Counter()
    for seen, rows in paradigms:
        listed = {word for row in rows for word in row.form.split()}
        if unlisted := seen - listed:
            by_outline = defaultdict(list)
            for word in listed:
                by_outline[_outline(word)].append(word)
            for form in unlisted:
                alike = (w for w in by_outline[_outline(form)] if _outline(w, form) == form)
                omitted.update({c for word in alike for c in word if c not in form})
    return omitted


def _lower(text: str) -> str:
    # Python keeps the dot of the Turkish İ as a mark of its own.
    return normalize(text).lower().replace("i\u0307", "i")


@cache
def _bare(character: str) -> str:
    """Without accents or vowel points. Indic vowel signs stay, as their combining class is 0."""
    parts = unicodedata.normalize("NFD", character)
    return unicodedata.normalize("NFC", "".join(c for c in parts if not unicodedata.combining(c)))


def _outline(word: str, kept: str = "") -> str:
    """The word without compound boundaries, and with marks only on the `kept` characters."""
    word = _lower(word).translate(_NO_BOUNDARIES)
    return word if word.isascii() else "".join(c if c in kept else _bare(c) for c in word)
