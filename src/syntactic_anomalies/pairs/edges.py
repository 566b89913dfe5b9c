"""A start, an ending or markup that one half of the pairs has and the other lacks.

A linguist's star, a missing full stop or an example's number would decide a model's preference,
whatever the grammar.
"""

import unicodedata
from collections import Counter
from collections.abc import Sequence

import regex

from syntactic_anomalies.corpus.text import shared_length

Halves = tuple[str, str]

# As in "(1) b.", "1b", "BAD:" and "OK".
_LABEL = r"(?:\W*(?:\w{1,15}[:)\]]|\d*[a-h]\.|\d+[a-h.]|OK)\s+){0,3}"
_START = regex.compile(rf"{_LABEL}\W*")
# Marks and spaces, and a last remark such as "[sic]". (?r) searches from the end.
_ENDING = regex.compile(r"(?r)\W*(?:[(\[][^()\[\]]{1,20}[)\]])?$")
_STARS, _DOUBTS = "*∗＊✓✔✗✘", "?#%？＃％"
_STAR = regex.compile(f"[{_STARS}]")
_JUDGMENT = regex.compile(rf"^({_LABEL}\s*)(?:[{_STARS}{_DOUBTS}]+|\([{_STARS}{_DOUBTS}]+\))\s*")
_INNER_STAR = regex.compile(rf"(?<=\s)[{_STARS}](?=\w)|\s*[{_STARS}]+$")
# What points at a word, and spacing that no clean text has.
_MARKUP = regex.compile(rf"</?\w+>|[()\[\]{{}}_]|(?<=\s)[{_DOUBTS}]+(?=\w)|\s\s+|[^\S ]")
_TYPING = "markup, spacing or a way of typing"


def one_sided_edge(pairs: Sequence[Halves], *, quotes: bool = True) -> str | None:
    """What is wrong with these pairs, or None. With `quotes`, it shows one of them."""
    fault, found = "a judgment mark such as * in only one half", list(filter(has_judgment, pairs))
    if not found and (edges := _usual_edges(pairs)):
        fault = f"{edges[0]} that only one half has"
        found = [pair for pair in pairs if edges[0] in _edges_of(pair)]
    if not found:
        return None
    example = ", as in " + " and ".join(f"{half!r:.80}" for half in found[0]) if quotes else ""
    return f"{len(found):,} of its {len(pairs):,} pairs have {fault}{example}"


def uneven_edges(pairs: Sequence[Halves]) -> str | None:
    """What to say of pairs that are kept as they are."""
    if not (count := sum(has_judgment(pair) or bool(_edges_of(pair)) for pair in pairs)):
        return None
    if fault := one_sided_edge(pairs, quotes=False):
        return f"{fault}. A model may go by that, and not by the grammar."
    return (
        f"{count:,} of its {len(pairs):,} pairs have halves that start or end with different "
        f"marks, spaces or case, or differ in {_TYPING}."
    )


def one_sided_mark(normal: Sequence[str], perturbed: Sequence[str]) -> str | None:
    """For sentences that come in no pairs: a mark that gives their label away, if there is one."""
    if not (normal and perturbed):
        return None

    def shares(texts: Sequence[str]) -> Counter[str]:
        marks = Counter(mark for text in texts for mark in set(regex.findall(r"[^\w\s]", text)))
        marks[""] = sum(bool(_JUDGMENT.match(text)) for text in texts)
        return Counter({mark: count / len(texts) for mark, count in marks.items()})

    first, second = shares(normal), shares(perturbed)
    for mark in sorted(first | second):
        if abs(first[mark] - second[mark]) > (0.5 if mark else 0.05):
            name = f"the mark {mark!r}" if mark else "a judgment mark such as *"
            counts = f"{first[mark]:.0%} of its normal and {second[mark]:.0%} of its perturbed"
            return f"{counts} sentences have {name}"
    return None


def has_judgment(pair: Halves) -> bool:
    """Whether the halves differ in a judgment mark: one at the start, or a star anywhere."""
    good, bad = (
        ("".join(m[0][len(m[1]) :].strip() for m in _JUDGMENT.finditer(half)), _STAR.findall(half))
        for half in pair
    )
    # "#1 is here" and "Here is #1" have the same marks.
    is_moved = all(pair[0].count(mark) == pair[1].count(mark) for mark in _DOUBTS) and not good[1]
    return good[1] != bad[1] or (good[0] != bad[0] and not is_moved)


def without_edges(pairs: Sequence[Halves]) -> list[Halves]:
    """Less their judgment marks, and the starts and endings that most of them have on one side.

    A star that cannot simply go, as in "(*that)", stays.
    """
    unjudged = list(map(_without_judgment, pairs))
    edges = _usual_edges(unjudged)
    return [_without(pair, edges) for pair in unjudged]


def _without_judgment(pair: Halves) -> Halves:
    for mark, kept in ((_JUDGMENT, r"\1"), (_INNER_STAR, "")):
        if has_judgment(pair):
            pair = mark.sub(kept, pair[0]), mark.sub(kept, pair[1])
    return pair


def _without(pair: Halves, edges: Sequence[str]) -> Halves:
    good, bad = pair
    if "a start" in edges and "a start" in _edges_of(pair):
        starts = _start(good), _start(bad)
        shared = _shared_start(*(regex.sub(r".*\s", "", start)[::-1] for start in starts))[::-1]
        good, bad = shared + good[len(starts[0]) :], shared + bad[len(starts[1]) :]
    if "an ending" in edges and "an ending" in _edges_of(pair):
        endings = _ending(good), _ending(bad)
        shared = _shared_start(*endings).rstrip()
        good, bad = good.removesuffix(endings[0]) + shared, bad.removesuffix(endings[1]) + shared
    if "a capital" in edges and _differ_in_capital((good, bad)):
        good, bad = map(_with_capital, (good, bad))
    if _TYPING in edges and _differ_in_typing((good, bad)):
        good, bad = _typed_alike((good, bad))
    # Where the mark is all that differs, it is what the pair tests.
    return (good, bad) if good and bad and good != bad else pair


def _with_capital(text: str) -> str:
    first = len(_start(text))
    return text[:first] + text[first : first + 1].upper() + text[first + 1 :]


def _usual_edges(pairs: Sequence[Halves]) -> list[str]:
    """Those in which most of the pairs differ."""
    counts = Counter(edge for pair in pairs for edge in _edges_of(pair))
    return [edge for edge, count in counts.most_common() if count > max(1, len(pairs) / 2)]


def _edges_of(pair: Halves) -> list[str]:
    found = ["a capital"] if _differ_in_capital(pair) else []
    for name, edge in (("a start", _start), ("an ending", _ending)):
        good, bad = map(edge, pair)
        if good != bad and not _has_moved(pair, {good.strip(), bad.strip()}):
            found.append(name)
    return [*found, _TYPING] if _differ_in_typing(pair) else found


def _differ_in_typing(pair: Halves) -> bool:
    is_composed = {unicodedata.is_normalized("NFC", half) for half in pair}
    return bool(_uneven_markup(pair)) or _differ_in_apostrophe(pair) or len(is_composed) > 1


def _uneven_markup(pair: Halves) -> set[str]:
    good, bad = map(_MARKUP.findall, pair)
    uneven = (mark for mark in {*good, *bad} if good.count(mark) != bad.count(mark))
    # "5%" and "%5" have the same marks.
    return {mark for mark in uneven if pair[0].count(mark) != pair[1].count(mark)}


def _differ_in_apostrophe(pair: Halves) -> bool:
    return {("'" in half, "’" in half) for half in pair} == {(True, False), (False, True)}


def _typed_alike(pair: Halves) -> Halves:
    uneven, apostrophe = _uneven_markup(pair), "'" if _differ_in_apostrophe(pair) else "’"
    plain = {mark: " " if mark.isspace() else "" for mark in uneven}
    halves = (_MARKUP.sub(lambda found: plain.get(found[0], found[0]), half) for half in pair)
    good, bad = (unicodedata.normalize("NFC", half).replace("’", apostrophe) for half in halves)
    return good, bad


def _has_moved(pair: Halves, edges: set[str]) -> bool:
    """Whether both halves have these marks, and the edit itself put them in other places."""
    parts = (part for edge in edges for part in regex.findall(r"\(?\w+\S*|\S", edge))
    return len(edges) > 1 and all(pair[0].count(part) == pair[1].count(part) for part in parts)


def _differ_in_capital(pair: Halves) -> bool:
    good, bad = (half[len(_start(half)) :][:1] for half in pair)
    differ = (good.isupper() and bad.islower()) or (good.islower() and bad.isupper())
    # A word that has moved to the front keeps its own case.
    return differ and sum(map(str.isupper, pair[0])) != sum(map(str.isupper, pair[1]))


def _shared_start(one: str, other: str) -> str:
    return one[: shared_length(one, other)]


def _start(text: str) -> str:
    return next(_START.finditer(text[:100]))[0]


def _ending(text: str) -> str:
    return next(_ENDING.finditer(text[-100:]))[0]
