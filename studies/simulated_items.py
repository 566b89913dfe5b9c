"""Made-up experiments whose mean effect or correlation is known, and how their intervals hold."""

from functools import partial

import numpy as np
from scipy.special import stdtrit
from scipy.stats import pearsonr, spearmanr

from syntactic_anomalies.scoring.correlations import correlation, correlation_interval
from syntactic_anomalies.scoring.effects import mean_effect

ITEMS = (10, 24, 50, 200)
HEADER = f"{' | '.join(f'{n} items' for n in ITEMS)} | Width |"

EFFECTS = {
    "Normal": lambda rng, n: rng.normal(size=n),
    "Heavy tails (t with 3 degrees)": lambda rng, n: rng.standard_t(3, n),
    "Skewness 1 (gamma)": lambda rng, n: rng.gamma(4, size=n) - 4,
    "Skewness 2 (exponential)": lambda rng, n: rng.exponential(size=n) - 1,
    "Skewness 6 (log-normal)": lambda rng, n: rng.lognormal(size=n) - np.exp(0.5),
    "One item in ten is 5 SD higher": lambda rng, n: rng.normal(5 * (rng.random(n) < 0.1)) - 0.5,
}
"""Each has a true mean of zero."""


def effect_coverage(draw, rng, runs, items):
    """Our coverage, Student's, our mean width over his, and our share of p < 0.001."""
    samples = np.array([draw(rng, items) for _ in range(runs)])
    value, low, high, p_value = np.array([(*found, p) for found, p in map(mean_effect, samples)]).T
    reach = stdtrit(items - 1, 0.975) * samples.std(axis=1, ddof=1) / np.sqrt(items)
    covered, width = np.mean((low <= 0) & (high >= 0)), np.mean(high - low) / np.mean(2 * reach)
    return covered, np.mean(abs(value) <= reach), width, np.mean(p_value < 0.001)


def print_effects(rng, runs):
    print(f"\n| Effects of the items | {HEADER} p < 0.001 |\n|---|{'--:|' * (len(ITEMS) + 2)}")
    for name, draw in EFFECTS.items():
        found = {items: effect_coverage(draw, rng, runs, items) for items in ITEMS}
        cells = [f"{ours:.1%} ({usual:.1%})" for ours, usual, *_ in found.values()]
        *_, width, rare = found[24]
        print(f"| {name} | {' | '.join(cells)} | {width:.2f}× | {rare:.2%} |", flush=True)


def normal_rows(rng, items, strength, size=1, shared=0.5):
    """An item has `size` rows, and holds the share `shared` of either side's variance."""
    ids = np.arange(items).repeat(size)
    common, own = rng.normal(size=(2, items))[:, ids], rng.normal(size=(2, len(ids)))
    x, noise = np.sqrt(shared) * common + np.sqrt(1 - shared) * own
    return x, strength * x + np.sqrt(1 - strength**2) * noise, ids


def ratings(rng, items, strength, size):
    """Log-probabilities with a skewness of -1.8, against ratings from 1 to 7 with a ceiling."""
    x, y, ids = normal_rows(rng, items, strength, size)
    return -np.exp(-x / 2), np.rint(5 + 2 * y).clip(1, 7), ids


def heavy_tails(rng, items, strength):
    """An item that is extreme on one side tends to be so on the other."""
    x, y, ids = normal_rows(rng, items, strength, size=2)
    scale = np.sqrt(5 / rng.chisquare(5, items))[ids]
    return x * scale, y * scale, ids


CORRELATED = {
    "Normal, 1 row an item": normal_rows,
    "Normal, 4 rows an item": partial(normal_rows, size=4),
    "Ratings, 1 row an item": partial(ratings, size=1),
    "Ratings, 4 rows an item": partial(ratings, size=4),
    "Heavy tails (t with 5 degrees), 2 rows an item": heavy_tails,
}
STRENGTHS = (0, 0.5, 0.9)


def correlation_coverage(draw, rng, runs, items, truth, of_ranks):
    """The share of intervals that cover the truth, and their width over the least that would."""
    draws = (correlation(*draw(rng, items), of_ranks=of_ranks) for _ in range(runs))
    value, low, high = np.array([correlation_interval(each)[0] for each in draws if each]).T
    needed = np.ptp(np.quantile(value, (0.025, 0.975)))
    return np.mean((low <= truth) & (truth <= high)), np.mean(high - low) / needed


def print_correlations(rng, runs):
    """The truth is the correlation of one large sample, of 500 items for each run."""
    print(f"\n| Correlation | Rows | {HEADER} False p < 0.05 |")
    print(f"|---|---|{'--:|' * (len(ITEMS) + 2)}")
    for metric, exact in (("Pearson", pearsonr), ("Spearman", spearmanr)):
        for name, rows in CORRELATED.items():
            found = {}
            for strength in STRENGTHS:
                draw = partial(rows, strength=strength)
                truth = exact(*draw(rng, 500 * runs)[:2]).statistic if strength else 0
                for items in ITEMS:
                    cell = draw, rng, runs, items, truth, exact is spearmanr
                    found[strength, items] = correlation_coverage(*cell)
            least = (min(found[each, items][0] for each in STRENGTHS) for items in ITEMS)
            false = 1 - min(found[0, items][0] for items in ITEMS)
            cells = [*(f"{share:.1%}" for share in least), f"{found[0.5, 24][1]:.1f}×"]
            print(f"| {metric} | {name} | {' | '.join(cells)} | {false:.1%} |", flush=True)
