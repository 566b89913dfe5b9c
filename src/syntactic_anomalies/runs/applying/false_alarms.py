"""The threshold above which `score` and `locate` flag, and what to expect of it."""

import math
import re
from collections.abc import Callable
from numbers import Real

import numpy as np

from syntactic_anomalies.core import progress
from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.results.manifest import Manifest
from syntactic_anomalies.runs.applying.clean_text import CleanText
from syntactic_anomalies.scoring.thresholds import DEFAULT_RATE, fewest_sentences, threshold_for

# With this many false alarms among the clean sentences, the rate is known to a fifth of itself.
_ALARMS_WANTED = 100
_FEWEST_SAMPLED = 2000


class FalseAlarms:
    """What can be refused without the model is refused as it is made.

    Args:
        rate: None is the default, which probes with too little clean text go without.
        clean: The user's own clean text.
        stored: The probabilities of the clean sentences that the run set aside.
        manifest: The run's.
    """

    def __init__(
        self, rate: float | None, clean: CleanText | None, stored: np.ndarray, manifest: Manifest
    ) -> None:
        self._is_asked_for = rate is not None or clean is not None
        self._rate = DEFAULT_RATE if rate is None else _checked(rate)
        self._clean, self._stored, self._manifest = clean, stored, manifest
        size = max(_FEWEST_SAMPLED, math.ceil(_ALARMS_WANTED / self._rate))
        self.sentences = clean.sample(size, manifest) if clean else []
        count = len(self.sentences if clean else stored)
        if self._is_asked_for and count < fewest_sentences(self._rate):
            raise InputError(self._too_few(count))

    def threshold(self, score: Callable[[list[str]], np.ndarray]) -> float | None:
        """`score` gives each sentence's highest probability. None means that nothing is flagged."""
        scores = score(self.sentences) if self._clean else self._stored
        if not (found := threshold_for(self._rate, scores)):
            fault = self._too_few(int(np.isfinite(scores).sum()))
            if self._is_asked_for:
                raise InputError(fault)
            remark(f"There are probabilities, but no flags. {fault}")
            return None
        low, high = found.interval
        text = self._clean.name if self._clean else _own_text(self._manifest)
        advice = " On other kinds of text it may be far more: give a sample of yours as --clean."
        progress.tell(
            f"Flagging where `any` is above {found.value:.6g}. Expect at most "
            f"{_percent(self._rate)} of clean sentences to be flagged (95% interval "
            f"{_percent(low, 2)} to {_percent(high, 2)}), on text like the {found.n:,} sentences "
            f"of {text} that set this threshold." + ("" if self._clean else advice)
        )
        return found.value

    def _too_few(self, count: int) -> str:
        needs = (
            f"A threshold for {_percent(self._rate)} false alarms needs "
            f"{fewest_sentences(self._rate):,} clean sentences"
        )
        lowest = math.ceil(10**4 / (count + 1)) / 10**4
        other_rate = f", or pass --false-alarms {lowest:g}" if lowest < 0.5 else ""
        if self._clean:
            return (
                f"{needs}, and --clean has {count:,} distinct ones that can be used. Give it "
                f"more{other_rate}."
            )
        return (
            f"{needs}, and these probes were saved with {count or 'none':}. Give some text "
            f"without errors as --clean{other_rate}."
        )


def _checked(rate: float) -> float:
    if isinstance(rate, bool) or not isinstance(rate, Real) or not 1e-9 <= rate < 1:
        raise InputError(f"--false-alarms is a share between 0 and 1, as in 0.05, not {rate!r}.")
    return float(rate)


def _percent(rate: float, digits: int = 6) -> str:
    return np.format_float_positional(100 * rate, digits, fractional=False, trim="-") + "%"


def _own_text(manifest: Manifest) -> str:
    if clean := manifest["settings"].get("clean"):
        return re.split(r"[/\\]", clean.rstrip("/\\"))[-1]
    first, *others = manifest["dataset"]["sources"] if manifest["settings"]["data"] else [""]
    return f"{first} and others" if others else first or "the run's own data"
