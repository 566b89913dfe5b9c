"""MLP training beside a plain one-at-a-time PyTorch loop, on an encoder's real vectors."""

from functools import partial

import numpy as np
import plain_mlp
from measuring import arguments, describe_machine, features_of, study_data, timed

from syntactic_anomalies.analyses.study import ProbeSpec, Study
from syntactic_anomalies.models.compute.devices import resolve_dtype
from syntactic_anomalies.models.compute.processes import ProcessGroup


def main():
    options = arguments(__doc__, data=None, model="FacebookAI/roberta-base", seeds=2)
    device = describe_machine()
    data = study_data(options.data)
    features = features_of(options.model, data.tasks)

    def plain(task, seed):
        splits = [(features(rows), rows.labels) for rows in (task.train, task.validation)]
        predict = plain_mlp.fit(*splits, device, seed)
        return np.mean(predict(features(task.test)) == task.test.labels)

    def ours(seeds):
        study = Study(data, ProcessGroup.alone(), dtype=resolve_dtype("auto", device))
        specs = [ProbeSpec(None, None, None, "mlp", seed, features) for seed in seeds]
        return [fitted.correct(fitted.source.test).mean() for fitted in study.detectors(specs)]

    seeds = range(options.seeds)
    seconds, accuracies = timed(partial(ours, seeds))
    rival, expected = timed(lambda: [plain(task, seed) for seed in seeds for task in data.tasks])
    print(f"{len(accuracies)} probes of four learning rates each")
    print(f"ours: {seconds:.1f} s, mean accuracy {np.mean(accuracies):.1%}")
    print(f"plain loop: {rival:.1f} s, mean accuracy {np.mean(expected):.1%}")
    print(f"ratio: {rival / seconds:.2f}x")


if __name__ == "__main__":
    main()
