"""The runs of a report, sorted by what each of their models was asked."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from syntactic_anomalies.pairs.pairs import Pairs
from syntactic_anomalies.reporting.interventions.results import InterventionResults
from syntactic_anomalies.reporting.phrases import shortener
from syntactic_anomalies.reporting.preference.models import LanguageModelResults, language_models_of
from syntactic_anomalies.reporting.probes.encoders import (
    EncoderResults,
    encoders_of,
    one_for_each,
    ranked,
    tasks_of,
)
from syntactic_anomalies.reporting.run_results import KEPT_APART
from syntactic_anomalies.reporting.series import SeriesResults, all_series
from syntactic_anomalies.reporting.stress.results import StressResults
from syntactic_anomalies.reporting.surprisal.results import SurprisalResults
from syntactic_anomalies.results.benchmarks.phenomena import Line
from syntactic_anomalies.results.measurements import (
    CHOSEN_LAYER,
    Measurement,
    by_test,
    matching,
    select,
)
from syntactic_anomalies.results.results import Results
from syntactic_anomalies.results.storage import (
    INTERVENTION_RESULTS,
    PROBE_RESULTS,
    STRESS_RESULTS,
    SURPRISAL_RESULTS,
)
from syntactic_anomalies.results.verdicts import Judged

_ONE_TEST = ("analysis", "encoder", "layer", "pooling", "seed", "train")
_OF_PAIRS = ("test", "pair_id", "sentence", "label", "context", "span_starts", "span_ends")


class TestedPairs(NamedTuple):
    """A task's test set, with the results of the runs that used it."""

    pairs: Pairs
    studies: "Studies"
    runs: tuple[str, ...] | None
    """Their names, if another run had other sentences under the task's name."""


@dataclass(frozen=True)
class Studies:
    runs: Sequence[Results]
    across_runs: Results
    phenomena: Sequence[Line]
    encoders: list[EncoderResults]
    language_models: list[LanguageModelResults]
    series: list[SeriesResults]
    stress: StressResults
    surprisal: list[SurprisalResults]
    interventions: list[InterventionResults]
    short: Callable[[str], str]
    """A model's label for a verdict, where its full name would be in the way."""

    @classmethod
    def of(cls, judged: Judged) -> "Studies":
        runs, short = judged.runs, shortener(judged.runs)
        probed, stressed, read, edited = (
            [run for run in runs if run.manifest["format"] == kind.name]
            for kind in (PROBE_RESULTS, STRESS_RESULTS, SURPRISAL_RESULTS, INTERVENTION_RESULTS)
        )
        others = [run for run in runs if run.manifest["format"] not in KEPT_APART]
        encoders, series = ranked(encoders_of(probed, short)), list(all_series(others))
        models = language_models_of(runs, short)
        surprisal = [SurprisalResults(run, short, is_alone=len(runs) == 1) for run in read]
        interventions = [InterventionResults(run, short, is_alone=len(runs) == 1) for run in edited]
        stress = StressResults.of(stressed)
        return cls(*judged, encoders, models, series, stress, surprisal, interventions, short)

    def probed_on(self, task: str) -> dict[str, EncoderResults]:
        """Each encoder once, by a short label that names the task's chosen layer."""
        return {e.chosen_label(task): e for e in self.main_encoders if task in e.chosen}

    @property
    def main_encoders(self) -> list[EncoderResults]:
        return one_for_each(self.encoders)

    def comparisons(self, metric: str) -> list[Measurement]:
        """Between two models, under their labels, and between encoders at the chosen layers."""
        labels = {(e.run.name, e.name): e.model for e in self.encoders}
        if metric != "accuracy_change":
            labels = {(m.run.name, m.name): m.label for m in self.language_models}
        found: dict[tuple[str, ...], Measurement] = {}
        for run in (*self.runs, self.across_runs):
            for m in select(run.measurements, analysis="comparison", metric=metric):
                one = labels.get((m.get("run", run.name), m["encoder"]))
                other = labels.get((m.get("versus_run", run.name), m["versus"]))
                is_first = (one, other, m["test"]) not in found
                if one and other and (is_first or m["subset"] == CHOSEN_LAYER):
                    found[one, other, m["test"]] = m | {"encoder": one, "versus": other}
        return list(found.values())

    @cached_property
    def tasks(self) -> list[str]:
        """Those that probes were trained on, and then the other sets of pairs."""
        tested = [m for encoder in self.encoders for m in encoder.select("test_set")]
        tested += [m for model in self.language_models for m in model.by_task.values()]
        return list(dict.fromkeys([*tasks_of(self.encoders), *(m["test"] for m in tested)]))

    def is_imported(self, task: str) -> bool:
        """Whether it is a test set that no probe was trained on, in a report that has probes."""
        return bool(self.encoders) and task not in tasks_of(self.encoders)

    @cached_property
    def tested_pairs(self) -> list[TestedPairs]:
        """A task has several if runs differ in its sentences, as their figures must not mix."""
        found, tables = [], [(run, _tests_of(run)) for run in self.runs]
        for task in self.tasks:
            by_content = defaultdict(list)
            for run, own in tables:
                if task in own and (pairs := _test_pairs(task, own[task])):
                    by_content[frozenset(pairs.texts)].append((run.name, pairs))
            for same in by_content.values():
                names = tuple(name for name, _ in same)
                shown = names if len(by_content) > 1 else None
                found.append(TestedPairs(same[0][1], self._only(names), shown))
        return found

    def _only(self, names: Sequence[str]) -> "Studies":
        return replace(
            self,
            runs=[run for run in self.runs if run.name in names],
            encoders=[each for each in self.encoders if each.run.name in names],
            language_models=[each for each in self.language_models if each.run.name in names],
            series=[each for each in self.series if each.run.name in names],
        )


def _tests_of(run: Results) -> dict[str, pa.Table]:
    if "analysis" not in (columns := run.predictions.column_names):
        return {}
    is_whole_test = pc.field("analysis").isin(["detection", "test_set", "preference"])
    wanted = [name for name in columns if name in (*_ONE_TEST, *_OF_PAIRS)]
    rows = run.predictions.select(wanted).filter(is_whole_test)
    return by_test(rows) if len(rows) else {}


def _test_pairs(task: str, rows: pa.Table) -> Pairs:
    """As one of the run's models was given them."""
    (first,) = rows[:1].to_pylist()
    return Pairs.from_table(task, matching(rows, **{n: first[n] for n in _ONE_TEST if n in first}))
