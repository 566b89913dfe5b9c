"""Finding, fetching and loading the spaCy parser."""

import re
from functools import cache
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from syntactic_anomalies.anomalies.words import straighten
from syntactic_anomalies.core import downloads
from syntactic_anomalies.core.errors import InputError, first_line
from syntactic_anomalies.core.paths import cache_folder
from syntactic_anomalies.corpus.trees import RELATIONS

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc

DEFAULT_PARSER = "en_core_web_md"
PIPELINE_NAME = re.compile(r"[a-z]{2,3}_(?:core|dep)_(?:web|news)_[a-z]+")
"""How spaCy names its own."""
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
    """Download one of spaCy's pipelines unless it is at hand, and say where it is."""
    if parser_location(name) is None:
        if not PIPELINE_NAME.fullmatch(name):
            raise InputError(f"{name!r} is not one of spaCy's pipelines, such as {DEFAULT_PARSER}.")
        release = f"{name}-{_MODEL_VERSION}"
        sources = [
            downloads.zip_archive(f"{_RELEASES}/{release}/{release}-py3-none-any.whl"),
            downloads.conda_forge(f"spacy-model-{name}={_MODEL_VERSION}"),
        ]
        downloads.fetch(_cached(name), marker="config.cfg", sources=sources)
    return str(parser_location(name))


@cache
def load_pipeline(name: str, *, entities: bool = False) -> "Language":
    """Load a pipeline by name or folder. Entities are off unless asked for, as they cost time."""
    import spacy

    location = parser_location(name)
    if location is None:
        option = "" if name == DEFAULT_PARSER else f" --parser {name}"
        raise InputError(
            f"The parser {name!r} is not installed. Run `syntactic-anomalies setup{option}`."
        )
    try:
        return spacy.load(location, exclude=[] if entities else ["ner"])
    except (OSError, ValueError, AttributeError, ImportError) as error:
        if "curated_transformer" in str(error) and not find_spec("spacy_curated_transformers"):
            raise InputError(
                f"The parser {name!r} needs the extra `trf`. Install it with "
                f'`pip install "{_TRANSFORMER_PLUGIN}"`.'
            ) from error
        raise InputError(f"Could not load the parser {name!r}: {first_line(error)}") from error


def load_parser(name: str = DEFAULT_PARSER, *, entities: bool = False) -> "Language":
    """A pipeline for the English rules."""
    # The cache would take `entities=False` for another pipeline, and load it again.
    parser = load_pipeline(name, entities=True) if entities else load_pipeline(name)
    if parser.lang != "en":
        raise InputError(
            f"{name!r} is not an English pipeline. Use one such as {DEFAULT_PARSER}, or give "
            f"`build` and `perturb` --language {parser.lang}."
        )
    if not {"tagger", "parser", "lemmatizer"} <= set(parser.pipe_names):
        raise InputError(
            f"{name!r} is not an English pipeline with a tagger, a parser and a lemmatizer. "
            f"Use one such as {DEFAULT_PARSER}."
        )
    return parser


def load_ud_parser(name: str, language: str) -> "Language":
    """A pipeline for that language whose relations are those of Universal Dependencies."""
    parser = load_pipeline(name)
    if parser.lang != language:
        raise InputError(f"{name!r} is a pipeline for --language {parser.lang}, not {language}.")
    remedy = "Parse the text with Stanza or UDPipe, and give their CoNLL-U file without --parser."
    if not {"morphologizer", "parser"} <= set(parser.pipe_names):
        raise InputError(f"{name!r} lacks a parser or a morphologizer. {remedy}")
    labels = {label.partition(":")[0].lower() for label in parser.pipe_labels["parser"]}
    if others := sorted(labels - RELATIONS):
        scheme = "the TIGER treebank's" if {"sb", "oa"} <= labels else "other"
        raise InputError(
            f"{name!r} has {scheme} labels, such as {others[0]!r}, and the rules need those of "
            f"Universal Dependencies. {remedy}"
        )
    return parser


def parser_release(name: str) -> str:
    meta = load_pipeline(name).meta
    return f"{meta['lang']}_{meta['name']} {meta['version']}"


def respelt(doc: "Doc", words: list[str]) -> "Doc":
    """A copy with the same parse and other token texts."""
    copy = type(doc)(doc.vocab, words=words, spaces=[bool(token.whitespace_) for token in doc])
    columns: Any = ["TAG", "POS", "MORPH", "LEMMA", "HEAD", "DEP"]
    analysis: Any = doc.to_array(columns)
    return copy.from_array(columns, analysis)


def restyled(doc: "Doc", text: str) -> "Doc":
    """The parse of a straightened text, with its own quotes and apostrophes again."""
    if straighten(text) == text:
        return doc
    return respelt(doc, [text[token.idx : token.idx + len(token)] for token in doc])
