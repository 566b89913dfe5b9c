"""Which halves of different items are alike, such as all the singular ones."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.corpus.words import differing_spans
from syntactic_anomalies.pairs.counterfactuals.drafts import Draft, plain_name

_Types = list[tuple[str, str]]
_Node = tuple[str, str]
"""A cue or an answer: which of the two it is, and its text."""


def with_types_spelt_alike(drafts: Sequence[Draft]) -> list[Draft]:
    """Each type in its commonest spelling, unless only their spellings tell two types apart."""
    counts = Counter(name for draft in drafts for name in draft.types if name)
    usual = {plain_name(name): name for name in sorted(counts, key=lambda n: (counts[n], n))}
    if len(usual) < 2:
        return list(drafts)
    spelt = {"": ""} | {name: usual[plain_name(name)] for name in counts}
    return [d._replace(types=(spelt[d.types[0]], spelt[d.types[1]])) for d in drafts]


def in_class_order(
    task: str, drafts: Sequence[Draft]
) -> tuple[tuple[str, str] | None, list[Draft]]:
    """The two classes if they are known, and the drafts with the first class's half first."""
    names = {name for draft in drafts for name in draft.types if name}
    # One column with one type in it does not name the other class.
    says_too_little = len(names) < 2 and not any(all(draft.types) for draft in drafts)
    types = _inferred(drafts) if says_too_little else _given(task, drafts, sorted(names))
    if types is None:
        return None, [d.reversed if d.halves[0] > d.halves[1] else d for d in drafts]
    first, second = sorted(types[0])
    ordered = zip(drafts, types, strict=True)
    return (first, second), [d if own[0] == first else d.reversed for d, own in ordered]


def _given(task: str, drafts: Sequence[Draft], names: list[str]) -> _Types | None:
    unfit = next((draft for draft in drafts if draft.types[0] == draft.types[1]), None)
    if len(names) != 2 or unfit:
        fault = f"its types are {', '.join(names[:6])}{' and more' if names[6:] else ''}"
        if unfit and len(names) == 2:
            fault = f"{unfit.place} does not have one of each type"
        remark(f"{task} does not have two classes, since {fault}.")
        return None
    other = dict(zip(names, names[::-1], strict=True))
    given = [(one or other[two], two or other[one]) for one, two in (d.types for d in drafts)]
    if inferred := _inferred(drafts):
        agrees = [
            (a == given[0]) == (b == inferred[0]) for a, b in zip(given, inferred, strict=True)
        ]
        if not all(agrees):
            remark(
                f"{task} does not have two classes, since its types go against its cues and "
                f"answers: compare {drafts[0].place} and {drafts[agrees.index(False)].place}. "
                "Correct the types, or remove their columns."
            )
            return None
    return given


def _inferred(drafts: Sequence[Draft]) -> _Types | None:
    """A half's cue and answer are alike, and an item's halves are opposite.

    That settles the classes if it links all the items, and never contradicts itself.
    """
    links: dict[_Node, set[tuple[_Node, bool]]] = defaultdict(set)
    answers = [[("answer", h.answer.strip().casefold()) for h in d.halves] for d in drafts]
    for draft, own in zip(drafts, answers, strict=True):
        texts = [half.text for half in draft.halves]
        cues = [
            ("cue", " ".join(text[start:end] for start, end in spans).casefold())
            for text, spans in zip(texts, differing_spans(*texts), strict=True)
        ]
        for one, other, differ in (
            (cues[0], own[0], False),
            (cues[1], own[1], False),
            (own[0], own[1], True),
        ):
            links[one].add((other, differ))
            links[other].add((one, differ))
    waiting = [answers[0][0]]
    sides = {answers[0][0]: False}
    while waiting:
        node = waiting.pop()
        for other, differ in links[node]:
            if other not in sides:
                waiting.append(other)
            if sides.setdefault(other, sides[node] ^ differ) != sides[node] ^ differ:
                return None
    if len(sides) < len(links):
        return None
    counts = Counter(node for own in answers for node in own)
    # The commonest answer of each side comes last, and so names it.
    names = {sides[n]: n[1] for n in sorted(counts, key=lambda n: (-counts[n], n), reverse=True)}
    return [(names[sides[one]], names[sides[other]]) for one, other in answers]
