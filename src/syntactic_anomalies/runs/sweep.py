"""Running on each checkpoint in turn, and passing over those that are finished."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

import pyarrow as pa

from syntactic_anomalies.core import progress
from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.hashing import digest
from syntactic_anomalies.models.checkpoints import Checkpoint
from syntactic_anomalies.models.compute.devices import free_memory
from syntactic_anomalies.models.compute.processes import ProcessGroup
from syntactic_anomalies.models.exchange import shared_scratch
from syntactic_anomalies.models.reference import ModelRef
from syntactic_anomalies.results.log import ResultLog
from syntactic_anomalies.results.results import Results
from syntactic_anomalies.runs.agreement import check_same, check_same_names
from syntactic_anomalies.runs.output import RunOutput
from syntactic_anomalies.runs.parts import models_of, part_of


def check_checkpoints(
    checkpoints: Sequence[Checkpoint],
    refs: Sequence[ModelRef],
    output: RunOutput,
    processes: ProcessGroup,
) -> None:
    """Each needs a name and a step of its own, beside the other models and those appended to."""
    check_same(processes, {"their checkpoints": [each.step for each in checkpoints]})
    check_same_names(processes, [each.ref for each in checkpoints], output.known)
    earlier = models_of(output.earlier).items()
    names = {(about.get("series"), about.get("step")): name for name, about in earlier}
    for each in checkpoints:
        if (other := names.setdefault((each.series, each.step), each.ref.name)) != each.ref.name:
            raise InputError(
                f"{other} and {each.ref.name} are both step {each.step} of {each.series}. Give "
                "each stage of training a --checkpoints of its own, as LABEL=NAME@PATTERN."
            )
        if any(ref.name == each.ref.name for ref in refs):
            raise InputError(
                f"{each.ref.name} is among the checkpoints already. Name it only once."
            )


def sweep(
    checkpoints: Sequence[Checkpoint],
    run: Callable[[Checkpoint], Results],
    output: RunOutput,
    common: Results,
    processes: ProcessGroup,
) -> tuple[dict[str, Results], Results]:
    """The part of each checkpoint, and one with notes on them all. `run` makes one part."""
    parts, changed, skipped = {}, set(), 0
    for number, checkpoint in enumerate(checkpoints, start=1):
        name, fingerprint = checkpoint.ref.name, processes.on_main(checkpoint.fingerprint)
        if output.has(name, fingerprint):
            parts[name], skipped = output.known[name], skipped + 1
            continue
        if name in output.known:
            changed.add(checkpoint.series)
        progress.tell(f"Checkpoint {number} of {len(checkpoints)}: {name}")
        free_memory()  # The model before may live on in reference cycles.
        with shared_scratch(processes) if checkpoint.ref.commit else nullcontext() as downloads:
            part = run(replace(checkpoint, ref=replace(checkpoint.ref, downloads=downloads)))
        parts[name] = _at_step(part, checkpoint, fingerprint)
        output.save_model(name, parts[name], common)
    if skipped:
        message = f"{skipped} of {len(checkpoints)} checkpoints were already finished."
        progress.tell(message, always=True)
    log = ResultLog()
    newest = {each.series: each for each in checkpoints if not each.ref.commit}
    for series, checkpoint in newest.items():
        own = {n: part for n, part in (output.known | parts).items() if _about(part)[0] == series}
        foreign = set(_of_another_run(own, processes.on_main(checkpoint.losses)))
        # save_total_limit deletes checkpoints, and their results must not go with them.
        for name in [name for name in own if name not in parts and name not in output.earlier]:
            if name in foreign or series in changed or _about(own[name])[1] > checkpoint.step:
                log.note(f"Left out the results of {name}, which is no longer part of {series}.")
            else:
                parts[name] = own[name]
                log.note(f"Some checkpoints of {series} are gone. Their earlier results are kept.")
        if mixed := [name for name in own if name in foreign and name in parts | output.earlier]:
            log.note(
                f"{', '.join(mixed)} logged other losses than {checkpoint.ref.name}, so the curves "
                f"of {series} may mix two training runs."
            )
    return parts, part_of(log, {})


def _of_another_run(parts: Mapping[str, Results], losses: list[tuple[int, float]]) -> Iterator[str]:
    """`losses` are the newest checkpoint's, which begin with those of all earlier ones."""
    for name, part in parts.items():
        own = part.manifest["resume"][name]["losses"]
        if own and losses and own != digest([at for at in losses if at[0] <= _about(part)[1]]):
            yield name


def _about(part: Results) -> tuple[Any, Any]:
    (about,) = part.manifest["encoders"].values()
    return about.get("series"), about.get("step")


def _at_step(part: Results, checkpoint: Checkpoint, fingerprint: str) -> Results:
    name, step, losses = checkpoint.ref.name, checkpoint.step, checkpoint.losses()
    # What holds for every checkpoint is then said once.
    notes = [
        text.replace(
            name, f"{'A' if text.startswith(name) else 'a'} checkpoint of {checkpoint.series}"
        )
        for text in part.manifest["notes"]
    ]
    about = part.manifest["encoders"][name] | {"series": checkpoint.series, "step": step}
    resume = {"spec": checkpoint.ref.text, "fingerprint": fingerprint, "notes": notes}
    resume |= {"checkpoints": checkpoint.option, "losses": digest(losses) if losses else ""}
    manifest = {"encoders": {name: about}, "resume": {name: resume}, "notes": notes}
    steps = pa.repeat(pa.scalar(step, pa.int64()), part.predictions.num_rows)
    return Results(
        part.manifest | manifest,
        [m | {"step": step} for m in part.measurements],
        part.predictions.append_column("step", steps),
        part.probes,
    )
