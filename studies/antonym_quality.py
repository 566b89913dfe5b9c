"""The antonym test's word pairs, beside the labels that crowd workers gave to the same pairs.

The labels are those of Breaking NLI (Glockner, Shwartz & Goldberg 2018). A row there is a sentence
and a copy with one word replaced. Our pairs are those that the generator makes from these sentences
and from the rows of a built `antonym` test.
"""

import re
from collections import Counter, defaultdict

from inputs import arguments

from syntactic_anomalies.anomalies import Skip, parse
from syntactic_anomalies.anomalies.parser import load_parser
from syntactic_anomalies.corpus import read_tables
from syntactic_anomalies.pairs.storage import open_dataset
from syntactic_anomalies.stress.generate.antonyms import contradictions
from syntactic_anomalies.stress.layout import STRESS_DATASET


def word_pair(premise, hypothesis):
    """The two words in which the sentences differ, in alphabetical order. "A" may become "an"."""
    one, other = (
        Counter(re.findall(r"\w+", re.sub(r"\ban\b", "a", text.lower())))
        for text in (premise, hypothesis)
    )
    return tuple(sorted(((one - other) + (other - one)).elements()))


def main():
    options = arguments(__doc__, crowd=None, data=None)
    (table,) = read_tables(options.crowd)
    premises, hypotheses = table.texts("sentence1"), table.texts("sentence2")
    votes = defaultdict(list)
    for *row, labels in zip(premises, hypotheses, table.values("annotator_labels"), strict=True):
        votes[word_pair(*row)] += [label == "contradiction" for label in labels]

    built = open_dataset(options.data, STRESS_DATASET)
    rows = [r for s in built.configs["antonym"] for r in built.table("antonym", s).to_pylist()]
    used = Counter(word_pair(row["premise"], row["hypothesis"]) for row in rows)
    pairs = set(used)
    for doc in parse(load_parser(), sorted(set(premises))):
        if not isinstance(edits := contradictions(doc), Skip):
            pairs |= {word_pair(doc.text, edit) for edit in edits}

    judged = sorted(pairs & votes.keys())
    for pair in judged:
        if not all(votes[pair]):
            print(f"{' / '.join(pair)}: {sum(votes[pair])} of {len(votes[pair])} votes")
    agreeing = [vote for pair in judged for vote in votes[pair]]
    rejected = [pair for pair in judged if sum(votes[pair]) <= len(votes[pair]) / 2]
    print(
        f"The crowd judged {len(judged)} of {len(pairs)} word pairs, which make "
        f"{sum(used[pair] for pair in judged) / used.total():.0%} of the test's rows. "
        f"{sum(agreeing) / len(agreeing):.1%} of {len(agreeing):,} votes say contradiction, and "
        f"{len(rejected)} pairs lack a majority."
    )


if __name__ == "__main__":
    main()
