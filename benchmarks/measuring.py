"""What the benchmarks share. Run them one at a time on an idle machine."""

import os
import platform
import subprocess
import sys
import time
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "studies"))
from inputs import arguments, corpus_column, features_of, study_data  # noqa: F401

CLI = [sys.executable, "-m", "syntactic_anomalies"]

# On Linux a process inherits its parent's peak memory, so a small process starts the command.
MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stderr=subprocess.STDOUT, check=True)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(time.perf_counter() - start, peak, file=sys.stderr)
"""


def describe_machine():
    import torch

    from syntactic_anomalies.models.compute.devices import has_bfloat16
    from syntactic_anomalies.models.compute.processes import ProcessGroup

    device = ProcessGroup.alone().device
    name = torch.cuda.get_device_name() if device.type == "cuda" else platform.machine()
    print(
        f"{name}, {os.cpu_count()} cores, {torch.backends.cpu.get_cpu_capability()}, "
        f"bfloat16 {'yes' if has_bfloat16(device) else 'no'}, torch {torch.__version__}"
    )
    return device


def timed(work, *values, **options):
    """Seconds, and the result."""
    start = time.perf_counter()
    result = work(*values, **options)
    return time.perf_counter() - start, result


def timed_process(*command, **environment):
    """Seconds, the peak resident memory of its largest process in GB, and what it printed."""
    process = subprocess.run(
        [sys.executable, "-c", MEASURE, *map(str, command)],
        env=os.environ | {name: str(value) for name, value in environment.items()},
        capture_output=True,
        text=True,
    )
    if process.returncode:
        sys.exit(process.stdout + process.stderr)
    seconds, peak = map(float, process.stderr.split())
    return seconds, peak * (1 if sys.platform == "darwin" else 1024) / 1e9, process.stdout


def empty_cache(scratch):
    """A cache folder with the parser and no vectors."""
    from syntactic_anomalies.core.paths import cache_folder

    cache = Path(scratch) / "cache"
    cache.mkdir()
    (cache / "parsers").symlink_to(cache_folder("parsers"))
    return cache


def layer_specs(name, data, device):
    """Encode the tasks into the cache, and give a spec of logistic regression for each layer."""
    from syntactic_anomalies.analyses.study import Study
    from syntactic_anomalies.models.compute.processes import ProcessGroup
    from syntactic_anomalies.models.loaded import LoadedModel
    from syntactic_anomalies.models.naming.reference import ModelRef
    from syntactic_anomalies.runs.probing.stages import _specs

    with LoadedModel(ModelRef.of(name), ProcessGroup(device), layers="all") as model:
        model.vectors.ensure(sentence for task in data.tasks for sentence in task.sentences)
        return _specs(Study(data, model.processes, "logreg", loaded=model), model.encoder.outputs)
