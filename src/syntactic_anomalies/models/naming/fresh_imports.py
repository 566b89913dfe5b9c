"""Making a model's own code import the very files that its hash covers."""

import importlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

from syntactic_anomalies.core.hashing import file_digest
from syntactic_anomalies.models.naming.own_code import plain_imports
from syntactic_anomalies.models.naming.reference import ModelRef

_IMPORTED: dict[str, tuple[ModuleType | None, Path, str]] = {}
"""By name, each module as we last left it, with its file and that file's hash."""


@contextmanager
def importing_current_files(ref: ModelRef) -> Iterator[None]:
    """Python keeps a module for good, though its file changes or another model has one so named.

    transformers sees only to the files that are imported with a leading dot.
    """
    if not (ref.trusted and ref.is_stored_transformer and (files := plain_imports(ref))):
        yield
        return
    wanted = {name: (file.resolve(), file_digest(file)) for name, file in files.items()}
    if any(_IMPORTED.get(name) != (sys.modules.get(name), *wanted[name]) for name in wanted):
        _forget({name.partition(".")[0] for name in wanted})
    folder, wrote_bytecode = str(Path(ref.source).resolve()), sys.dont_write_bytecode
    # Bytecode is reused if its source has the same size and was written in the same second.
    sys.dont_write_bytecode = True
    sys.path.insert(0, folder)
    try:
        yield
    finally:
        sys.path.remove(folder)
        sys.dont_write_bytecode = wrote_bytecode
        _IMPORTED.update({name: (sys.modules.get(name), *own) for name, own in wanted.items()})


def _forget(packages: set[str]) -> None:
    """Models' own modules stay, as loaded models need them, and run again at their next load."""
    for name, module in list(sys.modules.items()):
        package = name.partition(".")[0]
        if package in packages:
            del sys.modules[name]
        elif package == "transformers_modules":
            vars(module).pop("__transformers_module_hash__", None)
    importlib.invalidate_caches()
