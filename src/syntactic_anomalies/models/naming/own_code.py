"""The Python code that comes with a model: finding and hashing it without running it."""

import json
import re
from collections.abc import Iterable, Iterator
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
    hashes: dict[tuple[str, str], str] = {}
    for each in classes:
        repository, _, name = each.rpartition("--")
        holder = ModelRef(repository, repository) if repository else ref
        _hash_with_imports(holder, repository, _file_of(name.rpartition(".")[0]), hashes)
    return digest(*sorted(hashes.items())) if hashes else None


def _in_auto_map(auto_map: Any) -> Iterator[str]:
    """A tokenizer's entry lists a slow and a fast class. Older files have only that list."""
    entries = auto_map.items() if isinstance(auto_map, dict) else [("AutoTokenizer", auto_map)]
    for auto, named in entries:
        if _READS_TEXT.fullmatch(auto):
            yield from filter(None, named if isinstance(named, list) else [named])


def _hash_with_imports(
    holder: ModelRef, repository: str, name: str, hashes: dict[tuple[str, str], str]
) -> None:
    if (repository, name) in hashes:
        return
    # A class may come from an installed package, or its file may be lost. Loading then says so.
    file = holder.file(name)
    hashes[repository, name] = file_digest(file) if file else ""
    text = file.read_text(encoding="utf-8", errors="replace") if file else ""
    for dot, module, imported in _IMPORT.findall(text):
        other = str(PurePosixPath(name).parent / _file_of(module or imported))
        if dot or Path(holder.source, other).is_file():
            _hash_with_imports(holder, repository, other, hashes)


def _file_of(module: str) -> str:
    return f"{module.strip('.').replace('.', '/')}.py"
