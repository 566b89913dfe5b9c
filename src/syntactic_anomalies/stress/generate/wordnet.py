"""Finding, fetching and loading WordNet 3.0."""

import warnings
from functools import cache
from pathlib import Path
from typing import Any

from syntactic_anomalies.core import downloads
from syntactic_anomalies.core.errors import InputError, first_line
from syntactic_anomalies.core.paths import cache_folder

_ZIP = "https://raw.githubusercontent.com/nltk/nltk_data/gh-pages/packages/corpora/wordnet.zip"


def _cached() -> Path:
    return cache_folder("nltk_data") / "wordnet"


def _locate() -> Any:
    """NLTK's pointer to our copy, or else to its own, or else None."""
    import nltk

    if _cached().is_dir():
        # NLTK reads only below the folders on its data path.
        if str(_cached().parent) not in nltk.data.path:
            nltk.data.path.append(str(_cached().parent))
        return nltk.data.FileSystemPathPointer(str(_cached()))
    for name in ("corpora/wordnet", "corpora/wordnet.zip/wordnet/"):
        try:
            return nltk.data.find(name)
        except LookupError:
            continue
    return None


def has_wordnet() -> bool:
    return _locate() is not None


def fetch_wordnet() -> str:
    """Download WordNet unless it is at hand, and say where it is."""
    if _locate() is None:
        sources = [downloads.zip_archive(_ZIP), downloads.conda_forge("nltk_data")]
        # The folder is part of the marker, as conda-forge's package holds other WordNets too.
        downloads.fetch(_cached(), marker="wordnet/lexnames", sources=sources)
    if _cached().is_dir():
        # NLTK refuses files that others may write to, as conda's are, and any under umask 002.
        for path in (_cached().parent, _cached(), *_cached().iterdir()):
            if (mode := path.stat().st_mode) & 0o022:
                path.chmod(mode & ~0o022)
    return str(_locate())


@cache
def load_wordnet() -> Any:
    from nltk.corpus.reader.wordnet import WordNetCorpusReader

    class EnglishWordNet(WordNetCorpusReader):
        def map_wn(self, version: str = "wordnet") -> None:
            """The map serves other languages only, takes seconds, and needs NLTK's own copy."""

    location = _locate()
    if location is None:
        raise InputError("WordNet is not installed. Run `syntactic-anomalies setup`.")
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The multilingual functions")
            return EnglishWordNet(location, None)
    except (OSError, ValueError) as error:
        raise InputError(
            f"Could not read WordNet in {location}: {first_line(error)}\n"
            "Delete that folder and run `syntactic-anomalies setup`."
        ) from error
