"""Made-up answers whose truth is known, and the package's interval or p-value for each.

A row is right if a standard normal variable lies below the quantile of the true rate. Groups and
seeds each hold a share of that variable's variance, so they differ and the true rate stays exact.
"""

from functools import partial

import numpy as np
from scipy.special import exp1, ndtr, ndtri

from syntactic_anomalies.analyses.controls import MOST_BITS
from syntactic_anomalies.results.samples import (
    CHANGE,
    RATE,
    Difference,
    Null,
    Quotient,
    Sample,
)
from syntactic_anomalies.scoring import estimators
from syntactic_anomalies.scoring.detection import transfer_rate
from syntactic_anomalies.scoring.significance import slice_p_value

SEED_SHARE = 0.03
"""It moves an accuracy of 75% by about five points."""


def latent(rng, ids, shared=0.4, seeds=1):
    """[seeds, rows]"""
    luck = SEED_SHARE if seeds > 1 else 0
    return (
        np.sqrt(shared) * rng.normal(size=ids.max() + 1)[ids]
        + np.sqrt(luck) * rng.normal(size=(seeds, 1))
        + np.sqrt(1 - shared - luck) * rng.normal(size=(seeds, len(ids)))
    )


def two_systems(rng, ids, rates, alike=0.7, seeds=1):
    """They find much the same rows hard."""
    common = np.sqrt(alike) * latent(rng, ids)
    own = (np.sqrt(1 - alike) * latent(rng, ids, seeds=seeds) for _ in rates)
    return [common + each < ndtri(rate) for each, rate in zip(own, rates, strict=True)]


def rates_of(right, ids):
    return [estimators.mean(row, ids) for row in right]


def estimate(*repeats):
    return repeats[0].summary(repeats)[0]


def accuracy(rng, rate, groups, size=1, shared=0.4, seeds=1):
    """Without a `size`, most groups have a few rows and some have dozens."""
    ids = np.arange(groups).repeat(size or np.ceil(rng.lognormal(0.5, 1, groups)).astype(int))
    right = latent(rng, ids, shared, seeds) < ndtri(rate)
    return rate, estimate(*(Sample.of_rows(row, ids, RATE, None) for row in right))


def paired(rng, rate, groups, gap, size=1, seeds=1, alike=0.7):
    ids = np.arange(groups).repeat(size)
    sides = (
        rates_of(each, ids) for each in two_systems(rng, ids, (rate, rate - gap), alike, seeds)
    )
    return Difference(*sides, len(ids), Null(""), is_paired=True)


def change(rng, rate, groups, gap, size=1, alike=0.7):
    ids = np.arange(groups).repeat(size)
    (one,), (other,) = two_systems(rng, ids, (rate, rate - gap), alike)
    return gap, estimate(Sample.of_rows(1.0 * one - other, ids, CHANGE, None))


def two_tasks(rng, rate, groups, gap):
    """The second has 1,000 pairs, whatever the first has."""
    first, second = np.arange(groups).repeat(2), np.arange(groups, groups + 1000).repeat(2)
    sides = (
        rates_of(latent(rng, ids) < ndtri(own), ids)
        for ids, own in ((first, rate), (second, rate - gap))
    )
    return Difference(*sides, len(first), Null(""), is_paired=False)


def task_difference(rng, rate, groups):
    return 0.02, estimate(two_tasks(rng, rate, groups, 0.02))


def mean_over_tasks(rng, rate, groups, small=False):
    """Of five tasks. A `small` one has four pairs, and is 15 points harder."""
    tasks = [(rate, groups)] * 4 + [(rate - 0.15, 4) if small else (rate, groups)]
    rates = [
        estimators.mean(rng.random(size) < own, np.arange(size) + number * groups)
        for number, (own, size) in enumerate(tasks)
    ]
    truth = np.mean([own for own, _ in tasks])
    return truth, estimate(Sample(estimators.mean_over_tasks(rates), 0))


def area(rng, rate, groups):
    ids, labels = np.arange(groups).repeat(2), np.tile([0, 1], groups)
    scores = latent(rng, ids)[0] + np.sqrt(2) * ndtri(rate) * labels
    # The two halves of one pair are also compared, and they are more alike than any others.
    truth = rate + (ndtr(ndtri(rate) / np.sqrt(0.6)) - rate) / groups
    return truth, estimate(Sample(estimators.area_under_curve(scores, labels, ids), 0))


def transfer(rng, rate, groups):
    """The target's own probe is right at `rate`, or 75% if that is more."""
    ids, own_rate = np.arange(groups).repeat(2), max(rate, 0.75)
    (right,), (own,) = two_systems(rng, ids, (rate - 0.02, own_rate))
    truth = (rate - 0.52) / (own_rate - 0.5)
    if transfer_rate(right, own, np.tile([0, 1], groups)) is None:
        return truth, None
    margins = (estimators.mean(rows - 0.5, ids) for rows in (right, own))
    return truth, estimate(Quotient(*margins, len(ids)))


def word_f1(rng, rate, groups):
    """Each pair has two edited words, and two others that may be flagged in their place."""
    ids = np.arange(groups)
    right = (latent(rng, ids.repeat(4))[0] < ndtri(rate)).reshape(groups, 2, 2).sum(axis=2)
    found, flagged = right[:, 0], right[:, 0] + 2 - right[:, 1]
    return estimators.ratio(2 * found, flagged + 2, ids)


def f1(rng, rate, groups):
    return rate, estimate(Sample(word_f1(rng, rate, groups), 0))


def f1_change(rng, rate, groups):
    both = (word_f1(rng, own, groups) for own in (rate, rate - 0.02))
    return 0.02, estimate(Sample(estimators.difference(*both), 0, CHANGE))


def bits(rng, rate, groups):
    """A wrong label costs a bit or more, and a right one less. The tail is long."""
    ids = np.arange(groups).repeat(2)
    is_right, luck = latent(rng, ids)[0] < ndtri(rate), rng.exponential(size=len(ids))
    cost = np.where(is_right, 1 / (1 + luck) * 2 * (1 - rate), 1 + luck)
    truth = rate * np.e * exp1(1) * 2 * (1 - rate) + (1 - rate) * 2
    return truth, estimate(Sample.of_rows(cost, ids, (0, MOST_BITS), None))


FIGURES = {
    "A rate, of single rows": accuracy,
    "A rate, of pairs": partial(accuracy, size=2),
    "A rate, of groups of 25 that differ widely": partial(accuracy, size=25, shared=0.7),
    "A rate, of groups of unequal size": partial(accuracy, size=None),
    "The mean of 2 seeds": partial(accuracy, size=2, seeds=2),
    "The mean of 3 seeds": partial(accuracy, size=2, seeds=3),
    "The mean of 5 seeds": partial(accuracy, size=2, seeds=5),
    "A paired change of 2 points, of single rows": partial(change, gap=0.02),
    "The same, if no row ever gains": partial(change, gap=0.02, alike=1),
    "A paired change of 2 points, of pairs": partial(change, gap=0.02, size=2),
    "A paired change of 30 points": partial(change, gap=0.3),
    "One task less another": task_difference,
    "The mean over 5 tasks": mean_over_tasks,
    "The same, if one has 4 pairs": partial(mean_over_tasks, small=True),
    "AUC": area,
    "The transfer rate": transfer,
    "Word F1": f1,
    "A change of word F1": f1_change,
    "Bits per label": bits,
}


def p_value(sample):
    return sample.summary([sample])[1]


def rare_slice(rng, rate, groups, size, of_groups):
    """A tenth of the rows are in the slice, as whole groups or one by one."""
    ids = np.arange(10 * groups // size).repeat(size)
    inside = ids < ids.max() / 10 if of_groups else rng.permutation(len(ids)) < len(ids) / 10
    return slice_p_value(latent(rng, ids, 0.7)[0] > ndtri(rate), inside, ids)


NULLS = {
    "Two language models": lambda *cell: p_value(paired(*cell, gap=0)),
    "Two encoders, with 2 seeds each": lambda *cell: p_value(paired(*cell, 0, 2, seeds=2)),
    "Two encoders, with 5 seeds each": lambda *cell: p_value(paired(*cell, 0, 2, seeds=5)),
    "Two tasks": lambda *cell: p_value(two_tasks(*cell, gap=0)),
    "A slice of whole groups": partial(rare_slice, size=3, of_groups=True),
    "A slice of single rows": partial(rare_slice, size=3, of_groups=False),
}
