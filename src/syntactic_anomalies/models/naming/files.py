"""Finding a model's files, in a folder or on the Hub, and telling whether they have changed."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from operator import attrgetter
from pathlib import Path

from syntactic_anomalies.core.hashing import digest, file_digest
from syntactic_anomalies.core.hub_client import (
    MODEL_CONFIGS,
    explaining_hub_failures,
)
from syntactic_anomalies.models.naming.fresh_imports import importing_current_files
from syntactic_anomalies.models.naming.own_code import TOKENIZER_CONFIG, code_hash, own_classes
from syntactic_anomalies.models.naming.reference import ModelRef

_SCALE = r"[kmbt](?![a-z])"
STEP_NUMBER = rf"(\d+\.\d+(?={_SCALE})|\d{{1,3}}(?:[_,]\d{{3}})+(?![\d.]|{_SCALE})|\d+)({_SCALE})?"
"""As in 500, 10_000, 1.5k or 1M. The groups are the number and its scale."""
CHECKPOINT_FOLDER = re.compile(
    rf"(?:checkpoint|ckpt|chck|step|global_step)[-_]?{STEP_NUMBER}", re.IGNORECASE
)
_WEIGHTS_FILE = re.compile(r".*\.safetensors|.*model.*\.bin")
_MODEL_FILE = re.compile(rf"{_WEIGHTS_FILE.pattern}|(.*config|.*index|modules)\.json")
_TOKENIZER_PART = re.compile(
    r".*(vocab|merges|token|bpe|piece|template).*(?<!\.py)(?<!\.log)"
    r"|(dict|emoji|normalizer|byte_maps|word_shape|word_pronunciation)\.(txt|json)"
    r"|.*\.(spm|codes|jinja)"
)
# Any JSON file may be read with a model, but for the records of its training and evaluation.
_SETTINGS_FILE = re.compile(r"(?!.*(state|result|metric|eval|log|score|^run\.)).*\.json|.*\.gguf")
_WRITTEN = attrgetter("st_size", "st_mtime_ns", "st_ctime_ns")
_TOKENIZER_FILE = re.compile(r".*token.*\.json|vocab\..*|merges\.txt|.*\.model")


def revision_of(ref: ModelRef) -> str | None:
    """The commit that a Hub model was loaded from."""
    from huggingface_hub import try_to_load_from_cache

    if callable(ref.source) or Path(ref.source).exists():
        return None
    files = (try_to_load_from_cache(ref.source, name, **ref.hub_options) for name in MODEL_CONFIGS)
    return next((Path(file).parent.name for file in files if isinstance(file, str)), None)


def tokenizer_files(folder: Path) -> list[Path]:
    """A Trainer without a tokenizer saves none. People then put it beside the checkpoints."""
    places = [folder]
    if CHECKPOINT_FOLDER.fullmatch(folder.name):
        places.append(folder.absolute().parent)
    found = (sorted(p for p in at.iterdir() if _TOKENIZER_FILE.fullmatch(p.name)) for at in places)
    return next(filter(None, found), [])


def code_of(ref: ModelRef) -> str | None:
    """A hash of the code that comes with a model and its tokenizer. None if there is none."""
    hashes = [code_hash(ref, own_classes(ref))]
    if Path(ref.source).is_dir() and (outside := _tokenizer_outside(Path(ref.source))):
        beside = replace(ref, source=str(outside[0].parent))
        hashes.append(code_hash(beside, own_classes(beside, TOKENIZER_CONFIG)))
    return digest(*filter(None, hashes)) if any(hashes) else None


def holds_a_model(folder: Path) -> bool:
    return any((folder / name).is_file() for name in MODEL_CONFIGS)


def holds_weights(folder: Path) -> bool:
    """People free disk by deleting a checkpoint's weights, and leave its folder."""
    if not holds_a_model(folder):
        return False
    has_parts = (folder / "modules.json").is_file()
    paths = folder.rglob("*") if has_parts else folder.iterdir()
    return any(_WEIGHTS_FILE.fullmatch(path.name) for path in paths)


class FileHashes:
    """Hashes all of a stored model without loading it: weights, adapter, tokenizer and code."""

    def __init__(self) -> None:
        self._folders: dict[Path, tuple[object, str]] = {}
        self._commits: dict[str, str | None] = {}
        self._borrowed: dict[str, str | None] = {}
        self._bases: dict[str, ModelRef | None] = {}

    def of(self, ref: ModelRef) -> str | None:
        """None for what is no transformers model on disk or on the Hub."""
        if callable(ref.source):
            return None
        folder = Path(ref.source)
        if ref.commit:
            parts = [ref.commit]
        elif holds_weights(folder):
            parts = [self._of_folder(folder)]
        elif ref.series or ref.source == "bow" or ":" in ref.source or folder.exists():
            return None
        else:
            if ref.text not in self._commits:
                # Asking for a file shows whether its branch has moved.
                has_config = any(ref.file(name) for name in MODEL_CONFIGS)
                self._commits[ref.text] = revision_of(ref) if has_config else None
            if not (commit := self._commits[ref.text]):
                return None
            parts = [commit]
        parts += filter(None, [code_of(ref) if folder.is_dir() else self._borrowed_code(ref)])
        if base := self._base_of(ref):
            if (base_hash := self.of(base)) is None:
                return None
            parts.append(base_hash)
        return digest(*parts) if len(parts) > 1 else parts[0]

    def has_changed(self, ref: ModelRef, before: str) -> bool:
        """Only a folder can, and one that was deleted has not."""
        return not ref.commit and holds_weights(Path(ref.source)) and self.of(ref) != before

    def of_shared_parts(self, ref: ModelRef) -> str:
        """Of what a checkpoint reads from outside its folder: a tokenizer, or a base model."""
        with explaining_hub_failures("model", ref.text):
            outside = list(map(file_digest, _tokenizer_outside(Path(ref.source))))
        base = self._base_of(ref)
        return digest(*outside, base and self.of(base))

    def _of_folder(self, folder: Path) -> str:
        """A folder is read again only if its files were written to."""
        with explaining_hub_failures("model", str(folder)):
            paths = _model_files(folder)
            stamps = {path: _WRITTEN(path.stat()) for path in paths}
            if self._folders.get(folder, (None,))[0] != stamps:
                parts = (part for path in paths for part in (path.name, file_digest(path)))
                self._folders[folder] = stamps, digest(*parts)
        return self._folders[folder][1]

    def _borrowed_code(self, ref: ModelRef) -> str | None:
        """What a Hub model takes from other repositories, which its own commit does not cover.

        Without leave to run code, such a model is refused. Of a series, one revision is asked.
        """
        key = ref.source if ref.series else ref.text
        if ref.trusted and key not in self._borrowed:
            self._borrowed[key] = code_hash(ref, [c for c in own_classes(ref) if "--" in c])
        return self._borrowed.get(key)

    def _base_of(self, ref: ModelRef) -> ModelRef | None:
        """That of an adapter. Of a series on the Hub, only the first revision is asked."""
        key = ref.source if ref.series else ref.text
        if key in self._bases and not Path(ref.source).exists():
            return self._bases[key]
        base = None
        if found := ref.file("adapter_config.json"):
            with explaining_hub_failures("model", ref.text):
                config = json.loads(found.read_bytes())
            if (source := config.get("base_model_name_or_path")) not in (None, "", ref.source):
                base = ModelRef(
                    source, source, revision=config.get("revision"), trusted=ref.trusted
                )
        self._bases[key] = base
        return base


def _model_files(folder: Path) -> list[Path]:
    paths = list(folder.iterdir())
    for parts in _folders_of_parts(folder):
        paths += parts.rglob("*")
    files = sorted(path for path in paths if path.is_file())
    own = [path for path in files if _MODEL_FILE.fullmatch(path.name)]
    others = [
        path
        for path in files
        if _TOKENIZER_PART.fullmatch(path.name) or _SETTINGS_FILE.fullmatch(path.name)
    ]
    return list(
        dict.fromkeys([*own, *tokenizer_files(folder), *others, *_tokenizer_outside(folder)])
    )


def _tokenizer_outside(folder: Path) -> list[Path]:
    files = tokenizer_files(folder)
    if not files or files[0].parent == folder:
        return []
    beside = sorted(path for path in files[0].parent.iterdir() if path.is_file())
    return [path for path in beside if path in files or _TOKENIZER_PART.fullmatch(path.name)]


def _folders_of_parts(folder: Path) -> list[Path]:
    """Only a sentence-transformers model has parts in folders of their own."""
    if not (listing := folder / "modules.json").is_file():
        return []
    return [
        folder / module["path"] for module in json.loads(listing.read_bytes()) if module["path"]
    ]


@contextmanager
def explaining_load_failures(ref: ModelRef) -> Iterator[None]:
    """Silence transformers' load reports, and explain its failures."""
    from accelerate.utils import patch_environment
    from transformers.utils import logging

    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    # Keep the bars of downloads, which are long, and drop the one for reading weights.
    hook = logging.set_tqdm_hook(lambda bar, args, kwargs: bar(*args, **kwargs | {"disable": True}))
    # For .bin weights, transformers would fetch a converted copy of main in the background.
    switch = {"DISABLE_SAFETENSORS_CONVERSION": "1"} if ref.revision else {}
    try:
        with (
            explaining_hub_failures("model", ref.text),
            patch_environment(**switch),
            importing_current_files(ref),
        ):
            yield
    finally:
        logging.set_verbosity(verbosity)
        logging.set_tqdm_hook(hook)
