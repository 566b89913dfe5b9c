"""What every analysis works with: fitting probes, applying them and recording measurements."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import torch

from syntactic_anomalies.analyses.data import StudyData
from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.models.compute.processes import ProcessGroup
from syntactic_anomalies.models.loaded import LoadedModel
from syntactic_anomalies.pairs.pairs import Pairs
from syntactic_anomalies.probes.fitting import fit_probes
from syntactic_anomalies.probes.probe import Criterion, Examples, Job, Probe, Scores, probe_bytes
from syntactic_anomalies.results.log import ResultLog
from syntactic_anomalies.results.manifest import Manifest
from syntactic_anomalies.results.measurements import CHANCE, Key
from syntactic_anomalies.results.results import Results, SavedProbe
from syntactic_anomalies.results.samples import RATE, Null, Sample
from syntactic_anomalies.scoring.detection import correctness, detections, pair_outcomes
from syntactic_anomalies.scoring.estimators import area_under_curve

PREDICTION_FIELDS = ("analysis", "encoder", "layer", "pooling", "probe", "seed", "train", "test")
_PROBE_FIELDS = ("encoder", "layer", "pooling", "probe", "seed", "train")


@dataclass(frozen=True)
class ProbeSpec:
    """What a probe reads (an encoder's layer and pooling), its kind and its seed."""

    encoder: str | None
    layer: int | None
    pooling: str | None
    probe: str
    seed: int
    features: Callable[[Pairs], np.ndarray]
    """Returns a new float32 array with a row per sentence."""


@dataclass(frozen=True)
class FittedProbe:
    spec: ProbeSpec
    source: Pairs
    """What it was trained and tuned on."""
    probe: Probe

    def key(self, analysis: str, test: str, **fields: Any) -> Key:
        spec, source = self.spec, self.source
        key = Key(
            analysis=analysis,
            encoder=spec.encoder,
            layer=spec.layer,
            pooling=spec.pooling,
            probe=spec.probe,
            seed=spec.seed,
            train=source.name,
            train_size=len(source.train),
            test=test,
        )
        return replace(key, **fields)

    def probabilities(self, pairs: Pairs) -> np.ndarray:
        return self.probe.probabilities(self.spec.features(pairs))

    def scores(self, pairs: Pairs) -> Scores:
        return self.probe.scores(self.spec.features(pairs))

    def correct(self, pairs: Pairs) -> np.ndarray:
        return correctness(self.probabilities(pairs) > 0.5, pairs.labels)


@dataclass
class Study:
    data: StudyData
    processes: ProcessGroup
    probe: str = "mlp"
    seeds: Sequence[int] = (0,)
    dtype: torch.dtype = torch.float32
    loaded: LoadedModel | None = None
    detections: Mapping[str, pa.Table] = field(default_factory=dict)
    """Each encoder's detection predictions at its deepest layer."""
    results: Results = field(default_factory=lambda: Results({}))
    """After all encoders, what the run has measured so far."""
    prepared: dict[str, Any] = field(default_factory=dict)
    """What each analysis's `prepare` returned, by the name of the analysis."""

    # `replace` starts these anew, so each encoder's study has its own.
    log: ResultLog = field(default_factory=ResultLog, init=False)
    details: Manifest = field(default_factory=Manifest, init=False)
    """Entries to add to run.json."""
    at_chosen_layers: dict[str, list[ProbeSpec]] = field(default_factory=dict, init=False)
    """By task, the untrained twin's specs at its chosen layer, if that is not studied in depth."""
    _probes: dict[tuple[Any, ...], Probe] = field(default_factory=dict, init=False)

    @property
    def model(self) -> LoadedModel:
        """The encoder that is being studied, or in `prepare` the model of `--surprisal`."""
        assert self.loaded is not None, "this analysis needs no model, and so has none"
        return self.loaded

    @property
    def about(self) -> dict[str, Any]:
        """The encoder's entry in run.json, to add to."""
        return self.details.setdefault("encoders", {}).setdefault(self.model.name, {})

    def save(self, key: Key, probe: Probe) -> None:
        """Store a probe in the results folder. `key` says whose it is."""
        about = {} if key.analysis == "detection" else {"analysis": key.analysis}
        about |= {name: getattr(key, name) for name in _PROBE_FIELDS}
        self.log.probes.append(SavedProbe(about | {"tuned": probe.tuned}, probe_bytes(probe)))

    def fit(
        self,
        purpose: str,
        plans: Iterable[tuple[ProbeSpec, Pairs]],
        criterion: Criterion = "accuracy",
    ) -> list[FittedProbe]:
        """Fit a probe for each spec and source, all of one kind. Earlier fits are reused."""
        named = [
            ((spec, s.train.fingerprint, s.validation.fingerprint, criterion), spec, s)
            for spec, s in plans
        ]
        new = {
            name: _job(spec, s, criterion) for name, spec, s in named if name not in self._probes
        }
        if new:
            spec = named[0][1]
            description = f"Probes for {purpose}"
            if spec.encoder:
                description += f" with {spec.encoder}"
            jobs = list(new.values())
            probes = fit_probes(jobs, spec.probe, self.processes, self.dtype, description)
            self._probes.update(zip(new, probes, strict=True))
        return [FittedProbe(spec, source, self._probes[name]) for name, spec, source in named]

    def detectors(
        self, specs: Sequence[ProbeSpec], purpose: str = "detection"
    ) -> list[FittedProbe]:
        """The probes trained on all of each task's training data."""
        return self.fit(purpose, [(spec, task) for spec in specs for task in self.data.tasks])

    def predict(self, key: Key, fitted: FittedProbe, pairs: Pairs, **columns: Any) -> Scores:
        """How perturbed the probe finds each sentence, which also goes into the results."""
        scores = fitted.scores(pairs)
        columns |= pairs.columns() | {"probability": scores.probabilities, "logit": scores.logits}
        self.log.add_predictions(key, PREDICTION_FIELDS, columns)
        return scores

    def test(self, key: Key, fitted: FittedProbe, pairs: Pairs) -> np.ndarray:
        """Record a probe's predictions and their metrics. Returns which sentences it got right."""
        scores = self.predict(key, fitted, pairs)
        return self.measure(key, [scores], pairs, chance(pairs))[0]

    def validate(self, key: Key, fitted: FittedProbe) -> None:
        """Record a probe's accuracy on its own validation rows, by which its layer is chosen."""
        key, pairs = replace(key, metric="validation_accuracy"), fitted.source.validation
        self.log.add_mean(key, fitted.correct(pairs), pairs.groups)

    def measure(self, key: Key, repeats: Sequence[Scores], pairs: Pairs, null: Null) -> np.ndarray:
        """Record the metrics of one or more probes' scores, as a mean."""
        labels, groups = pairs.labels, pairs.groups
        correct = np.array([correctness(p > 0.5, labels) for p, _ in repeats])
        if self.log.add_mean(key, correct, groups, null=null) and 0 < labels.sum() < len(labels):
            flagged = [detections(p > 0.5, labels) for p, _ in repeats]
            self.log.add_mean(replace(key, metric="detection_rate"), flagged, groups[labels == 1])
            areas = (area_under_curve(logits, labels, groups) for _, logits in repeats)
            self.log.add(replace(key, metric="auc"), *(Sample(a, len(pairs)) for a in areas))
            self.measure_pairs(key, [logits for _, logits in repeats], pairs)
        return correct

    def measure_pairs(self, key: Key, repeats: Sequence[np.ndarray], pairs: Pairs) -> None:
        """Record the pair accuracy of these logits, if most sentences have their other half."""
        normal, perturbed = pairs.halves
        if 4 * len(normal) > len(pairs):
            outcomes = [pair_outcomes(logits, normal, perturbed) for logits in repeats]
            key = replace(key, metric="pair_accuracy")
            self.log.add_mean(key, outcomes, pairs.groups[normal], bounds=RATE)

    def test_own_tasks(self, analysis: str, probes: Sequence[FittedProbe]) -> None:
        tests = {task.name: task.test for task in self.data.tasks}
        for fitted in probes:
            self.test(fitted.key(analysis, fitted.source.name), fitted, tests[fitted.source.name])


def chance(pairs: Pairs) -> Null:
    """The majority-class baseline. No seed beats that unless the vectors hold a signal."""
    share = pairs.labels.mean() if len(pairs) else 0.5
    values = 0.5 if share == 0.5 else pairs.labels == (share > 0.5)
    return Null(CHANCE, values, over_repeats=False)


def _job(spec: ProbeSpec, source: Pairs, criterion: Criterion) -> Job:
    train, validation = source.train, source.validation
    if len(set(train.labels.tolist())) < 2:
        raise InputError(
            f"A sample of {len(train):,} training rows of {source.name} has only one label. "
            "Balance its labels, or leave out the smallest task, which sets the size of samples."
        )
    shape = (len(train), len(validation), spec.features(train[:1]).shape[1])
    return Job(partial(_examples, spec, train, validation), shape, spec.seed, criterion)


def _examples(spec: ProbeSpec, train: Pairs, validation: Pairs) -> tuple[Examples, Examples]:
    return (
        Examples(spec.features(train), train.labels),
        Examples(spec.features(validation), validation.labels),
    )
