"""How many edits are the intended one, by the trees of an English Universal Dependencies treebank.

The rules see only each sentence's text. An edit is sound if the tree has every site that it moved
or changed, with the same first and last word.
"""

import argparse
import re
from pathlib import Path
from typing import NamedTuple

from scipy.stats import binomtest

from syntactic_anomalies.anomalies import ANOMALIES, PAPER_ANOMALIES, Pair, parse
from syntactic_anomalies.anomalies.parser import DEFAULT_PARSER, load_parser
from syntactic_anomalies.corpus import normalize
from syntactic_anomalies.pairs.building.outcomes import Rules, Usable, stream_outcomes

MODIFIERS = ("amod", "compound", "nmod", "nummod")
QUANTITY = re.compile("many|few(er|est)?|several|most|more|much|less|least|such|enough|little|half")


class Word(NamedTuple):
    start: int
    end: int
    form: str
    pos: str
    is_present: bool
    head: int
    """Its place in the sentence, from 0. The root's is -1."""
    relation: str


class Tree(NamedTuple):
    text: str
    words: list[Word]

    def within(self, span):
        """The words that overlap a span of spaCy's, without punctuation."""
        return {
            place
            for place, word in enumerate(self.words)
            if word.start < span.end_char and span.start_char < word.end and word.pos != "PUNCT"
        }

    def dependents(self, head, *relations):
        return [
            place
            for place, word in enumerate(self.words)
            if word.head == head and word.relation.split(":")[0] in relations
        ]

    def phrase(self, head):
        below = (self.phrase(place) for place, word in enumerate(self.words) if word.head == head)
        return {head}.union(*below) - {p for p, w in enumerate(self.words) if w.pos == "PUNCT"}

    def top(self, places):
        """The one word that the others depend on, or None if there are several."""
        tops = [place for place in places if self.words[place].head not in places]
        return tops[0] if len(tops) == 1 else None


def read_treebank(path):
    """Leaves out the rare sentence whose words are not spelt as in its text."""
    for block in re.split(r"\n\s*\n", Path(path).read_text(encoding="utf-8-sig")):
        comment = re.search(r"^# ?text ?=(.*)", block, re.M)
        text, words, end = normalize(comment[1]) if comment else "", [], 0
        for cells in (line.split("\t") for line in block.split("\n")):
            if cells[0].isdigit() and end >= 0:
                _, form, _, pos, tag, features, head, relation, *_ = cells
                start = text.find(normalize(form), end)
                end = start + len(normalize(form)) if start >= 0 else -1
                is_finite = "Tense=Pres" in features and "VerbForm=Fin" in features
                is_present = tag in ("VBZ", "VBP") or (is_finite and "Mood=Sub" not in features)
                words.append(Word(start, end, form, pos, is_present, int(head) - 1, relation))
        if end > 0:
            yield Tree(text, words)


def is_possessive_or_prepositional(tree, modifier):
    return tree.words[modifier].relation == "nmod:poss" or bool(tree.dependents(modifier, "case"))


def is_modifier_and_noun(tree, block, word):
    noun = tree.top(block | word)
    if noun not in word or tree.words[noun].pos != "NOUN":
        return False
    modifiers = [
        modifier
        for head in word
        for modifier in tree.dependents(head, *MODIFIERS)
        if modifier < min(word) and not is_possessive_or_prepositional(tree, modifier)
    ]
    phrases = {modifier: tree.phrase(modifier) for modifier in modifiers}
    moved = set().union(*(phrase for phrase in phrases.values() if phrase & block))
    stays = [tree.words[m] for m, phrase in phrases.items() if max(phrase) == min(block) - 1]
    is_whole = all(w.pos in ("NUM", "SYM") or QUANTITY.fullmatch(w.form.lower()) for w in stays)
    is_a_modifier = tree.words[noun].relation == "compound" and tree.words[noun].head > noun
    return moved == block and is_whole and not is_a_modifier


def is_verb_and_object(tree, group, phrase):
    verb = tree.top(group)
    if verb is None or not tree.dependents(verb, "nsubj", "csubj", "expl"):
        return False
    objects = [place for place in tree.dependents(verb, "obj", "iobj") if place > verb]
    has_its_auxiliaries = set(tree.dependents(verb, "aux")) <= group
    return has_its_auxiliaries and [tree.phrase(place) for place in objects] == [phrase]


def is_subject_and_object(tree, left, right):
    nouns = [tree.words[top] for top in map(tree.top, (left, right)) if top is not None]
    roles = [(noun.pos, noun.relation.replace("iobj", "obj")) for noun in nouns]
    return roles == [("NOUN", "nsubj"), ("NOUN", "obj")] and nouns[0].head == nouns[1].head


SWAPS = {
    "mod_noun": is_modifier_and_noun,
    "verb_ob": is_verb_and_object,
    "subn_obn": is_subject_and_object,
}


def is_sound(tree, doc, anomaly):
    def words(run):
        return tree.within(doc[run.start : run.stop])

    sites = ANOMALIES[anomaly].find_sites(doc)
    if anomaly in SWAPS:
        swaps = [(words(site.left), words(site.right)) for site in sites]
        return all(all(swap) and SWAPS[anomaly](tree, *swap) for swap in swaps)
    verbs = (words(range(site.index, site.index + 1)) for site in sites)
    return all(any(tree.words[place].is_present for place in verb) for verb in verbs)


def judged(trees, rules, num_proc=1):
    """For each edit: the anomaly, the pair, and whether it is sound."""
    outcomes = stream_outcomes([tree.text for tree in trees], rules, num_proc)
    usable = [each for each in zip(trees, outcomes, strict=True) if isinstance(each[1], Usable)]
    docs = parse(load_parser(rules.parser), [tree.text for tree, _ in usable])
    for (tree, outcome), doc in zip(usable, docs, strict=True):
        for anomaly, edit in outcome.edits.items():
            if isinstance(edit, Pair):
                yield anomaly, edit, is_sound(tree, doc, anomaly)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("treebanks", nargs="+", metavar="FILE.conllu")
    parser.add_argument("--parser", default=DEFAULT_PARSER)
    parser.add_argument("--check-parser")
    parser.add_argument("--num-proc", type=int, default=1)
    parser.add_argument("--misses", action="store_true", help="also list the unsound edits")
    options = parser.parse_args()

    trees = [tree for path in options.treebanks for tree in read_treebank(path)]
    anomalies = [ANOMALIES[name] for name in PAPER_ANOMALIES]
    rules = Rules(anomalies, options.parser, check_parser=options.check_parser)
    verdicts = {name: [] for name in PAPER_ANOMALIES}
    for anomaly, pair, sound in judged(trees, rules, options.num_proc):
        verdicts[anomaly].append(sound)
        if options.misses and not sound:
            print(f"{anomaly}: {pair.original}\n    {pair.perturbed}")
    print(f"{len(trees):,} sentences")
    for anomaly, found in verdicts.items():
        print(f"{anomaly}: {len(found):,} pairs", end="" if found else "\n")
        if found:
            low, high = binomtest(sum(found), len(found)).proportion_ci(method="wilson")
            print(f", {sum(found) / len(found):.1%} sound [{low:.1%}, {high:.1%}]")


if __name__ == "__main__":
    main()
