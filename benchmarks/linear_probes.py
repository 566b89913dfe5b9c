"""The stacked logistic regressions beside scikit-learn's, on real vectors of every layer."""

import numpy as np
import torch
from measuring import arguments, describe_machine, layer_specs, study_data, timed

from syntactic_anomalies.analyses.study import _job
from syntactic_anomalies.models.compute.processes import ProcessGroup
from syntactic_anomalies.probes.fitting import _fit_stacked, fit_probes


def main():
    options = arguments(__doc__, data=None, model="FacebookAI/roberta-base")
    device = describe_machine()
    data = study_data(options.data)
    specs = layer_specs(options.model, data, device)
    cells = [(spec, task) for spec in specs for task in data.tasks]
    jobs = [_job(spec, task, "accuracy") for spec, task in cells]
    rival, expected = timed(
        fit_probes, jobs, "logreg", ProcessGroup(torch.device("cpu")), torch.float32
    )
    seconds, found = timed(_fit_stacked, jobs, "logreg", device, torch.float32, lambda amount: None)
    print(f"{len(jobs)} probes: scikit-learn {rival:.1f} s, stacked on {device} {seconds:.1f} s")
    same = []
    for (spec, task), *probes in zip(cells, expected, found, strict=True):
        theirs, ours = (probe.probabilities(spec.features(task.test)) > 0.5 for probe in probes)
        same.append(theirs == ours)
        if same[-1].mean() < 0.99:
            chosen = " and ".join(f"{probe.tuned['C']:g}" for probe in probes)
            print(f"  layer {spec.layer}, {task.name}: {same[-1].mean():.1%}, with C {chosen}")
    print(
        f"The same answer on {np.concatenate(same).mean():.2%} of the test rows, and on "
        f"{min(rows.mean() for rows in same):.1%} for the probe that differs most."
    )


if __name__ == "__main__":
    main()
