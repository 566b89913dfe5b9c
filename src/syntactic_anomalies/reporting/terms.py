"""The terms that a page explains, under the first sentence that uses each."""

import re
from collections.abc import Mapping

Terms = Mapping[str, tuple[str, str]]
"""By the name that the page shows: the pattern that finds the term, and what it means."""

TERMS = {
    "Probe": (
        r"prob(es?|ed)",
        "A small classifier that learns to tell normal from broken sentences by an encoder's "
        "vectors alone. It is tested on pairs that it never saw.",
    ),
    "General probe": (r"general (word )?probes?", "One probe, trained on all tasks together."),
    "Clean sentences": (
        r"clean sentences",
        "Ordinary sentences that no probe was trained on. Half of them set a threshold, and half "
        "are held out to check it. A false alarm is one that is flagged.",
    ),
    "Encoder": (r"encoders?", "A model that turns a sentence into a vector. It is not changed."),
    "Pair accuracy": (
        r"pair accuracy",
        "How often the two halves of a pair, one normal and one broken, are ranked rightly. "
        "Guessing gives 50%.",
    ),
    "Accuracy": (
        r"(?<!pair )accuracy",
        "How often a sentence or row, taken alone, is judged rightly.",
    ),
    "Clearly": (
        r"clear(ly)?",
        "It passed a significance test at the 5% level, which allows for the run's other tests.",
    ),
    "[Brackets]": (r"\[[-+\d.]+, [-+\d.]+\]", "A 95% confidence interval."),
    "Layer": (
        r"layers?",
        "How deep in the encoder the vectors were taken. Layer 0 sees each word without context.",
    ),
    "Validation": (
        r"validation",
        "Pairs that are kept apart from training and test, to choose by.",
    ),
    "Perturbed": (r"(un)?perturbed", "Broken on purpose, by an edit to a normal sentence."),
    "Control": (
        r"controls?",
        "A simpler rival. If it does as well, the figure does not show what the encoder learned.",
    ),
    "Random weights": (r"random weights", "The same network, untrained."),
    "Surface features": (
        r"surface features",
        "A sentence's length, its punctuation and the positions of its word classes.",
    ),
    "bow": (r"bow", "A bag of words: the mean of a sentence's word vectors, blind to their order."),
    "Permuted labels": (r"permuted labels", "Shuffled answers, from which nothing can be learned."),
    "Seed": (
        r"seeds?",
        "The random start of a probe's training. Each gives a slightly other probe.",
    ),
    "Pooling": (r"pooling", "How the vectors of a sentence's tokens are made into one."),
    "Points": (r"points", "A difference between two percentages."),
    "Transfer": (r"transfers?", "Testing a probe on other data than it was trained on."),
    "Content words": (r"content words", "Words such as nouns and verbs, and not “the” or “of”."),
    "F1": (r"F1", "It is 100% if the edited words are flagged and no others, and 0% if none is."),
    "Edited class": (r"edited class", "Flagging every word of the kind that edits touch."),
    "Head": (r"head", "The part of a model that predicts words."),
    "Surprisal": (r"surprisal", "How improbable a language model finds a word or a sentence."),
    "Nats": (r"nats", "Of log-probability. Each nat makes a sentence 2.7 times as likely."),
    "Checkpoint": (r"checkpoints?", "A model as it was at one step of its training."),
    "Stress test": (
        r"stress tests?",
        "Rows made to catch one shortcut in inference: does a hypothesis follow from a premise "
        "(entailment), contradict it, or neither (neutral)? Guessing gets a third right.",
    ),
    "Matched": (
        r"\((mis)?matched\)|on (mis)?matched",
        "Rows from the genres of MultiNLI's training set. Mismatched rows are from others.",
    ),
    "Slice": (r"slices?", "A kind of row, such as those with a negation."),
}


# A design's own names, such as “control” or “head”, do not mean what they do above.
SURPRISAL_TERMS = {
    name: TERMS[name] for name in ("Clearly", "[Brackets]", "Surprisal", "Checkpoint")
} | {
    "Held": (
        r"held|failed|unclear",
        "Clearly more than half of the items meet the prediction. It failed if clearly fewer than "
        "half do, and is otherwise unclear.",
    ),
    "Bits": (r"bits", "The unit of surprisal. Each further bit makes a word half as likely."),
    "The sum": (
        r"with the sum",
        "A sentence's log-probability. The mean divides it by its tokens.",
    ),
    "SLOR": (
        r"SLOR",
        "A sentence's log-probability, less what its tokens' frequencies alone would give it, "
        "divided by its length.",
    ),
}


INTERVENTION_TERMS = {
    name: TERMS[name] for name in ("Clearly", "[Brackets]", "Checkpoint", "Pair accuracy", "Points")
} | {
    "Swap": (
        r"swap(s|ped|ping)?",
        "Two texts differ in a cue, and each calls for its own answer. A swap moves the state of "
        "one word at one layer, or one direction of that state, from one text into the other.",
    ),
    "Uses": (
        r"use[sd]?",
        "The model clearly picks the right answer, and swapping the direction moves the answer "
        "clearly more than a random direction does. DAS must also beat its control.",
    ),
    "Direction": (
        r"directions?",
        "A line in the space of states. The mean direction joins the means of the two classes, "
        "the probe's is the weights of a probe with a fixed penalty, and that of DAS is trained to "
        "move the answer.",
    ),
    "Nats": (r"nats", "Of log-probability or log-odds. Each nat is a factor of 2.7."),
    "Layer": (r"layers?", "Layer n is the output of the model's block n."),
    "Probe": (
        r"probes?",
        "A linear classifier on states, tested on texts that it never saw. A tuned one has its "
        "penalty chosen on validation.",
    ),
    "Erasing": (
        r"eras(e[ds]?|ing|ers?|ure)",
        "Removing, from every token's state at one layer, the direction that tells normal from "
        "broken sentences (LEACE). Shuffled erasers are fitted to shuffled labels, as a control.",
    ),
    "Margin": (r"margins?", "The normal sentence's log-probability, less the broken one's."),
}


def terms_in(text: str, terms: Terms = TERMS) -> dict[str, str]:
    """The terms that the text uses, in its order, with their meanings."""
    found = {
        name: match.start()
        for name, (pattern, _) in terms.items()
        if (match := re.search(rf"(?<![\w-])(?:{pattern})(?![\w-])", text, re.IGNORECASE))
    }
    return {name: terms[name][1] for name in sorted(found, key=found.__getitem__)}
