"""What a corpus's other words say about a word that it has too seldom to judge by itself."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable

SLIP = 0.03
"""A reading or a spelling with less than this share of the uses is taken for a slip."""
_BY_CHANCE = 0.001


def has_both(numbers: Counter[str]) -> bool:
    """Whether the singular and the plural each have too many of these uses to be a slip."""
    return min(numbers["Sing"], numbers["Plur"]) > SLIP * numbers.total()


def majority(counts: Counter[str]) -> str | None:
    return next((text for text, count in counts.items() if 2 * count > counts.total()), None)


def nearest(word: str, others: Iterable[str]) -> set[str]:
    """Those of the other spellings that differ least from the word."""
    sizes = {other: sum(map(len, _alternation(word, other))) for other in others if other != word}
    return {other for other, size in sizes.items() if size == min(sizes.values())}


def is_affixed(one: str, other: str) -> bool:
    """Whether one is the other with letters added in one place."""
    return not all(_alternation(one, other))


class Alternations:
    """How singulars turn into plurals, as "e" does into "í" in "pracuje" and "pracují"."""

    def __init__(self) -> None:
        self._lemmas: dict[tuple[str, str], set[str]] = defaultdict(set)
        self._outdone: Counter[tuple[str, str]] = Counter()

    def add(self, lemma: str, singular: str, plural: str) -> None:
        self._lemmas[_alternation(singular, plural)].add(lemma)

    def doubt(self, singular: str, plural: str) -> None:
        """For two forms with the same tags, of which one has a nearer partner."""
        self._outdone[_alternation(singular, plural)] += 1

    def any_recurs(self) -> bool:
        return any(len(lemmas) > 1 for key, lemmas in self._lemmas.items() if any(key))

    def recurs(self, singular: str, plural: str) -> bool:
        """Whether two lemmas or more show it, and hardly any speak against it."""
        key = _alternation(singular, plural)
        return len(self._lemmas.get(key, ())) > 1 + 10 * self._outdone[key]


def _alternation(one: str, other: str) -> tuple[str, str]:
    """What is left of each without the letters that both begin or end with."""
    while one and one[:1] == other[:1]:
        one, other = one[1:], other[1:]
    while one and one[-1:] == other[-1:]:
        one, other = one[:-1], other[:-1]
    return one, other


class SharedEndings:
    """The endings that serve both numbers, as "í" does in Czech "musí" and "pochází"."""

    def __init__(self) -> None:
        self._forms: dict[tuple[Hashable, str], dict[str, Counter[str]]] = defaultdict(dict)
        self._totals: dict[Hashable, Counter[str]] = defaultdict(Counter)
        self._verdicts: dict[tuple[Hashable, str, str], bool] = {}

    def add(self, cell: Hashable, text: str, number: str, count: int) -> None:
        """`cell` stands for the features that two forms must share to be compared."""
        self._forms[cell, text[-1]].setdefault(text, Counter())[number] += count
        self._totals[cell][number] += count

    def may_have_both(self, cell: Hashable, text: str, number: str) -> bool:
        """Whether a form that was seen only in this number ends as forms for both numbers do."""
        if (key := (cell, text, number)) not in self._verdicts:
            self._verdicts[key] = self._is_shared(cell, text) and not self._is_cleared(*key)
        return self._verdicts[key]

    def _is_shared(self, cell: Hashable, text: str) -> bool:
        forms = self._forms.get((cell, text[-1]), {}).values()
        repeated = [uses for uses in forms if uses.total() > 1]
        return sum(map(has_both, repeated)) > max(1, 0.1 * len(repeated))

    def _is_cleared(self, cell: Hashable, text: str, number: str) -> bool:
        """Whether a longer ending, such as "ují", lacks the other number more than chance allows.

        Only the absence of the commoner number tells. The rarer one may have another form as well.
        """
        share = self._totals[cell][number] / self._totals[cell].total()
        forms = self._forms[cell, text[-1]]
        for start in range(len(text) - 1) if share < 0.5 else ():
            alike = sum((uses for f, uses in forms.items() if f.endswith(text[start:])), Counter())
            if alike[number] >= (1 - SLIP) * alike.total() and share ** alike[number] < _BY_CHANCE:
                return True
        return False
