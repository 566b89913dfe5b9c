"""Taking the user's paths out of what is published. A path gives way to its last part."""

import re
from collections.abc import Iterator, Mapping
from itertools import count
from pathlib import Path
from typing import Any

from huggingface_hub import try_to_load_from_cache

from syntactic_anomalies.core.cards import as_text
from syntactic_anomalies.core.hub_client import HUB_ID

# These entries of a manifest, at any depth, hold what the user typed to name a file or a model.
_TYPED = re.compile(
    "command|spec|series|checkpoints|base|encoder|model|data|external|clean|surprisal|test|out"
)
_LABEL_AND_FAMILY = re.compile(r"^(?:[^=/\\]*=)?(?:(?:[a-z-]{2,}|\d+):(?!/{2}))?")
_ABSOLUTE_PATH = re.compile(r"""(?<![^\s'"(=])(?:~?/|[A-Za-z]:\\)[^\s'"),]+[/\\][^\s'"),]*\w""")
_SEPARATOR = re.compile(r"[/\\]")


class LocalPaths:
    """The paths that a manifest names. No two get the same short name."""

    def __init__(self, manifest: Mapping[str, Any]) -> None:
        public = _hub_ids(manifest)
        paths = filter(_SEPARATOR.search, _paths(manifest))
        found = {path for path in paths if re.split("[@:]", path)[0] not in public}
        models = manifest.get("encoders", {})
        series = {about["series"] for about in models.values() if "series" in about} & found
        self._names: dict[str, str] = {}
        # The models come first, so that they get the plainest names.
        for path in sorted(found, key=lambda path: (path not in {*models, *series}, path)):
            if not any(path.startswith(f"{folder}/") for folder in series):
                last = _SEPARATOR.split(path.rstrip("/\\"))[-1].strip(".~") or "folder"
                names = (f"{last}-{number}" if number > 1 else last for number in count(1))
                taken = {*models, *self._names.values()}
                self._names[path] = next(name for name in names if name not in taken)
        # A card shows a path with Markdown's escapes.
        self._names |= {as_text(p): as_text(n) for p, n in self._names.items() if as_text(p) != p}
        longest_first = sorted(self._names, key=len, reverse=True)
        either = "|".join(map(re.escape, longest_first)) or "(?!)"
        self._pattern = re.compile(rf"(?<![\w/.-])(?:{either})(?![\w-])")

    def removed_from(self, value: Any) -> Any:
        """A copy of a text or of JSON data. A command is left out, since it would no longer run."""
        if isinstance(value, str):
            return self._pattern.sub(lambda found: self._names[found[0]], value)
        if isinstance(value, Mapping):
            return {
                self.removed_from(key): None if key == "command" else self.removed_from(own)
                for key, own in value.items()
            }
        return list(map(self.removed_from, value)) if isinstance(value, list) else value


def _hub_ids(manifest: Mapping[str, Any]) -> set[str]:
    """Only a model from the Hub has a revision. Any other OWNER/NAME may be a folder."""
    origins, surprisal = manifest.get("resume", {}), manifest.get("surprisal", {})
    models = manifest.get("encoders", {}).items()
    ids = [origins[name]["spec"] for name, about in models if about.get("revision")]
    ids += [surprisal["model"]] if surprisal.get("revision") else []
    # A file is listed by its name alone, and a Hub dataset by its id and split.
    ids += [text for key, text in _texts(manifest) if key == "sources" and text.endswith(")")]
    # An adapter's base has no revision on record, so the Hub's cache shows where it is from.
    bases = (text for key, text in _texts(manifest) if key == "base")
    ids += [base for base in bases if re.fullmatch(HUB_ID, base) and _is_fetched(base)]
    return {re.split("[@: ]", each)[0] for each in ids}


def _is_fetched(model: str) -> bool:
    return isinstance(try_to_load_from_cache(model, "config.json"), str)


def _paths(manifest: Mapping[str, Any]) -> Iterator[str]:
    for key, text in _texts(manifest):
        if not _TYPED.fullmatch(key):
            yield from _ABSOLUTE_PATH.findall(text)
            continue
        source = _LABEL_AND_FAMILY.sub("", text)
        # Some families take several files.
        parts = source.split(",") if ":" in text.removesuffix(source) else [source]
        for path in filter(_SEPARATOR.search, parts):
            # Messages show a path as pathlib writes it, and with the home folder spelt out.
            yield from {path, str(Path(path)), re.sub("^~(?=/)", lambda _: str(Path.home()), path)}


def _texts(value: Any, key: str = "") -> Iterator[tuple[str, str]]:
    """Each text in JSON data, with the key that it stands under."""
    if isinstance(value, str):
        yield key, value
    elif isinstance(value, Mapping):
        for name, own in value.items():
            yield from _texts(own, name)
    elif isinstance(value, list):
        for own in value:
            yield from _texts(own, key)
