"""Finding a model's files, in a folder or on the Hub."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from syntactic_anomalies.core.hub_client import (
    MODEL_CONFIGS,
    explaining_hub_failures,
    optional_model_file,
)
from syntactic_anomalies.models.naming.reference import ModelRef

CHECKPOINT_FOLDER = re.compile(r"(?:checkpoint|ckpt|step|global_step)[-_]?(\d+)")
_TOKENIZER_FILE = re.compile(r".*token.*\.json|vocab\..*|merges\.txt|.*\.model")


def model_file(ref: ModelRef, name: str) -> Path | None:
    with explaining_hub_failures("model", ref.text):
        return optional_model_file(ref.source, name, **ref.hub_options)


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
        with explaining_hub_failures("model", ref.text), patch_environment(**switch):
            yield
    finally:
        logging.set_verbosity(verbosity)
        logging.set_tqdm_hook(hook)
