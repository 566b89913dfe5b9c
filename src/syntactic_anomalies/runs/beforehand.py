"""What is refused before any model is measured: untrusted code, weights too large, no head."""

from collections.abc import Sequence
from contextlib import nullcontext, suppress

from syntactic_anomalies.core.errors import BrokenModel, InputError
from syntactic_anomalies.models.compute.devices import resolve_dtype
from syntactic_anomalies.models.compute.memory import processes_on_this_machine
from syntactic_anomalies.models.likelihood.scorer import check_method, method_for
from syntactic_anomalies.models.naming.own_code import check_trusted
from syntactic_anomalies.models.naming.reference import ModelRef
from syntactic_anomalies.runs.task import Task


def check_code(refs: Sequence[ModelRef]) -> None:
    """Checkpoints on the Hub are left to their turn, since asking would fetch from each."""
    for ref in refs:
        if ref.is_stored_transformer and not ref.commit:
            with suppress(BrokenModel):  # Its own turn explains that, or makes it a gap.
                check_trusted(ref)


def check_memory(task: Task, refs: Sequence[ModelRef]) -> None:
    """One checkpoint speaks for its series. The first model is checked as it loads."""
    firsts: dict[str, ModelRef] = {}
    for ref in refs:
        firsts.setdefault(ref.series or ref.name, ref)
    device, processes = task.processes.device, processes_on_this_machine()
    for ref in list(firsts.values())[0 if processes > 1 else 1 :]:
        if not ref.is_stored_transformer:
            continue
        # Imported here because transformers takes seconds to load.
        from syntactic_anomalies.models.loading.pretrained import check_room
        from syntactic_anomalies.models.loading.sizes import TooLarge

        dtype = resolve_dtype(task.open(ref).options.dtype, device)
        has_head = task.options.model_option != "encoder"
        try:
            check_room(ref, dtype, device, has_head=has_head, processes=processes)
        except TooLarge:
            raise
        except InputError:
            continue  # Its own turn explains any other fault.


def check_language_models(
    refs: Sequence[ModelRef], method: str | None, *, joins_others: bool
) -> None:
    """Each needs a head and readable files, and `method` must fit one. Functions pass."""
    # Imported here because transformers takes seconds to load.
    from syntactic_anomalies.models.loading.pretrained import check_readable

    checked, first = {}, refs[0]
    refs = [ref for ref in refs if not ref.is_function]
    for ref in refs:
        if ref.series not in checked:
            # One checkpoint speaks for its series, and one that is broken is a gap.
            with suppress(BrokenModel) if ref.series else nullcontext():
                method_for(ref, method)
                checked[ref.series or ref.name] = ref
    for ref in (ref for ref in refs if not ref.series and ref is not first):
        check_readable(ref)
    if not joins_others:
        check_method(list(checked.values()), method)
