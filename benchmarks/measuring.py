"""What the benchmarks share. Run them one at a time on an idle machine."""

import os
import pickle
import platform
import subprocess
import sys
import tempfile
import time
from functools import partial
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


# Run in a process of its own, as it may be of another version. The short calls time the loading.
TIMED_CALL = """
import pickle, sys, time
import syntactic_anomalies as sa
function, texts, model, options = pickle.load(open(sys.argv[1], "rb"))
seconds = []
for part in (texts[:1], texts[:1], texts):
    start = time.perf_counter()
    result = getattr(sa, function)(part, model, cache=False, **options)
    seconds.append(time.perf_counter() - start)
pickle.dump((seconds[2] - seconds[1], result), open(sys.argv[1], "wb"))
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


def sources(beside):
    """The src folders to time, by name: this checkout's, and another version's if one is given."""
    return {"ours": Path(__file__).parents[1] / "src"} | ({beside: beside} if beside else {})


def versions(beside):
    """For each of `sources`, what gives the seconds and result of a function of the package."""

    def run(source, function, texts, model, **options):
        with tempfile.TemporaryDirectory() as scratch:
            file = Path(scratch) / "call"
            file.write_bytes(pickle.dumps((function, list(texts), model, options)))
            timed_process(sys.executable, "-c", TIMED_CALL, file, PYTHONPATH=source)
            return pickle.loads(file.read_bytes())

    return {name: partial(run, source) for name, source in sources(beside).items()}


def at_best_batch_size(work, texts, sizes):
    """The size that is fastest on a sample, and the seconds and result of all texts with it.

    The sample is the texts of middling length, whose batches need as little padding as the whole's.
    """
    count = max(len(texts) // 8, max(sizes))
    sample = sorted(texts, key=len)[max(0, len(texts) - count) // 2 :][:count]
    work(texts[:2], batch_size=2)
    best = min(sizes, key=lambda size: timed(work, sample, batch_size=size)[0])
    return best, *timed(work, texts, batch_size=best)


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
