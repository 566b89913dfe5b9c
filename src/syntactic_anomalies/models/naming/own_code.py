"""The Python code that comes with a model: finding and hashing it without running it."""

import json
import re
import sys
from collections.abc import Iterable, Iterator
from importlib.machinery import PathFinder
from pathlib import Path, PurePosixPath
from typing import Any

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.hashing import digest, file_digest
from syntactic_anomalies.core.hub_client import (
    NEEDS_TRUST,
    explaining_hub_failures,
)
from syntactic_anomalies.models.naming.reference import ModelRef

CONFIG, TOKENIZER_CONFIG, MODULES = "config.json", "tokenizer_config.json", "modules.json"
# The code of an image or audio processor has no part in reading text.
_READS_TEXT = re.compile(r"Auto(Config|Model.*|Tokenizer)")
_IMPORT = re.compile(r"^\s*(?:from\s+(\.?)([\w.]+)\s+import|import\s+([\w.]+))", re.M)
_PLAIN = ":plain"
_Files = dict[tuple[str, str], Path | None]
"""By repository and path, or for a plain import by `_PLAIN` and the module's name."""


class UntrustedCode(InputError):
    """A model comes with code, and the user has not allowed it to run."""


def own_classes(ref: ModelRef, *configs: str) -> list[str]:
    """Those that these files name, or all three, as MODULE.CLASS or REPOSITORY--MODULE.CLASS."""
    found: list[str] = []
    for name in configs or (CONFIG, TOKENIZER_CONFIG, MODULES):
        if not (file := ref.file(name)):
            continue
        with explaining_hub_failures("model", ref.text):
            settings = json.loads(file.read_bytes())
            if name != MODULES:
                found += _in_auto_map(settings.get("auto_map") or {})
                continue
            kinds = (module["type"] for module in settings)
            found += [kind for kind in kinds if not kind.startswith("sentence_transformers.")]
    return found


def check_trusted(ref: ModelRef, *configs: str) -> None:
    """Unasked, transformers would put a class of its own in the place of the model's."""
    if ref.trusted or not (classes := own_classes(ref, *configs)):
        return
    files = sorted({f"{each.rpartition('.')[0].replace('--', '/')}.py" for each in classes})
    raise UntrustedCode(
        f"{ref.text} names {', '.join(files)} in its config. {NEEDS_TRUST} To run a class of "
        "transformers in its place, remove auto_map from a copy of the config."
    )


def code_hash(ref: ModelRef, classes: Iterable[str]) -> str | None:
    """Of the modules of these classes, and of the files that they import. None without any."""
    files = _files_of(ref, classes)
    hashes = {place: file_digest(file) if file else "" for place, file in files.items()}
    return digest(*sorted(hashes.items())) if hashes else None


def plain_imports(ref: ModelRef) -> dict[str, Path]:
    """The user's modules that its code imports without a leading dot, by name."""
    files = _files_of(ref, own_classes(ref)).items()
    return {name: file for (kind, name), file in files if kind == _PLAIN and file}


def _files_of(ref: ModelRef, classes: Iterable[str]) -> _Files:
    files: _Files = {}
    for each in classes:
        repository, _, name = each.rpartition("--")
        holder = ModelRef(repository, repository) if repository else ref
        # A class may come from an installed package, or its file may be lost. Loading says so.
        name = _file_of(name.rpartition(".")[0])
        _add_with_imports(holder, (repository, name), holder.file(name), files)
    return files


def _in_auto_map(auto_map: Any) -> Iterator[str]:
    """A tokenizer's entry lists a slow and a fast class. Older files have only that list."""
    entries = auto_map.items() if isinstance(auto_map, dict) else [("AutoTokenizer", auto_map)]
    for auto, named in entries:
        if _READS_TEXT.fullmatch(auto):
            yield from filter(None, named if isinstance(named, list) else [named])


def _add_with_imports(
    holder: ModelRef, place: tuple[str, str], file: Path | None, files: _Files
) -> None:
    if place in files:
        return
    files[place] = file
    text = file.read_text(encoding="utf-8", errors="replace") if file else ""
    for dot, module, imported in _IMPORT.findall(text):
        if dot and place[0] == _PLAIN and file:
            package = place[1] if file.stem == "__init__" else place[1].rpartition(".")[0]
            dot, module = "", f"{package}.{module}"
        if dot and "." in module:
            raise InputError(
                f"{holder.text} imports .{module}, and transformers loads only files that lie "
                "beside the model's own. Move that file there, and change the import."
            )
        if dot:
            other = str(PurePosixPath(place[1]).parent / _file_of(module))
            _add_with_imports(holder, (place[0], other), holder.file(other), files)
        elif found := _users_module(holder, name := module or imported):
            _add_with_imports(holder, (_PLAIN, name), found, files)


def _users_module(holder: ModelRef, name: str) -> Path | None:
    """A file in the model's folder, or else a single file on Python's path that pip did not put."""
    if not name.strip(".") or name.partition(".")[0] in sys.stdlib_module_names:
        return None
    folder = Path(holder.source)
    for file in (folder / _file_of(name), folder / _file_of(f"{name}.__init__")):
        if file.is_file():
            return file
    spec = None if "." in name else PathFinder.find_spec(name)
    if not (spec and spec.origin) or spec.submodule_search_locations is not None:
        return None
    file = Path(spec.origin)
    return file if file.suffix == ".py" and not file.parent.name.endswith("-packages") else None


def _file_of(module: str) -> str:
    return f"{module.strip('.').replace('.', '/')}.py"
