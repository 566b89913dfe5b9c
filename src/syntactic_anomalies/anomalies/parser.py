"""Finding, fetching and loading the spaCy parser."""

from functools import cache
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from syntactic_anomalies.core import downloads
from syntactic_anomalies.core.errors import InputError, first_line
from syntactic_anomalies.core.paths import cache_folder

if TYPE_CHECKING:
    from spacy.language import Language

DEFAULT_PARSER = "en_core_web_md"
_MODEL_VERSION = "3.8.0"
_TRANSFORMER_PLUGIN = "spacy-curated-transformers>=0.3,<1"
_RELEASES = "https://github.com/explosion/spacy-models/releases/download"


def _cached(name: str) -> Path:
    return cache_folder("parsers") / f"{name}-{_MODEL_VERSION}"


def parser_location(name: str) -> str | Path | None:
    if (Path(name) / "config.cfg").is_file():
        return Path(name)
    if name.isidentifier() and any(metadata.distributions(name=name)):
        return name
    return _cached(name) if _cached(name).is_dir() else None


def fetch_parser(name: str = DEFAULT_PARSER) -> str:
    """Download one of spaCy's English pipelines unless it is at hand, and say where it is."""
    if parser_location(name) is None:
        if not (name.startswith("en_core_web_") and name.isidentifier()):
            raise InputError(f"{name!r} is not one of spaCy's pipelines, such as {DEFAULT_PARSER}.")
        release = f"{name}-{_MODEL_VERSION}"
        sources = [
            downloads.zip_archive(f"{_RELEASES}/{release}/{release}-py3-none-any.whl"),
            downloads.conda_forge(f"spacy-model-{name}={_MODEL_VERSION}"),
        ]
        downloads.fetch(_cached(name), marker="config.cfg", sources=sources)
    return str(parser_location(name))


@cache
def load_parser(name: str = DEFAULT_PARSER, *, entities: bool = False) -> "Language":
    """Load a pipeline by name or folder. Entities are off unless asked for, as they cost time."""
    import spacy

    location = parser_location(name)
    if location is None:
        option = "" if name == DEFAULT_PARSER else f" --parser {name}"
        raise InputError(
            f"The parser {name!r} is not installed. Run `syntactic-anomalies setup{option}`."
        )
    try:
        parser = spacy.load(location, exclude=[] if entities else ["ner"])
    except (OSError, ValueError, AttributeError) as error:
        if "curated_transformer" in str(error) and not find_spec("spacy_curated_transformers"):
            raise InputError(
                f"The parser {name!r} needs the extra `trf`. Install it with "
                f'`pip install "{_TRANSFORMER_PLUGIN}"`.'
            ) from error
        raise InputError(f"Could not load the parser {name!r}: {first_line(error)}") from error
    if parser.lang != "en" or not {"tagger", "parser", "lemmatizer"} <= set(parser.pipe_names):
        raise InputError(
            f"{name!r} is not an English pipeline with a tagger, a parser and a lemmatizer. "
            f"Use one such as {DEFAULT_PARSER}."
        )
    return parser


def parser_release(name: str) -> str:
    meta = load_parser(name).meta
    return f"{meta['lang']}_{meta['name']} {meta['version']}"
