"""Which code is running. Whatever is stored for reuse is keyed by it."""

from contextlib import suppress
from functools import cache
from importlib import metadata

from syntactic_anomalies.core.hashing import digest, file_digest
from syntactic_anomalies.core.paths import PACKAGE

_LIBRARIES = (
    "torch",
    "transformers",
    "tokenizers",
    "sentence-transformers",
    "peft",
    "scikit-learn",
    "scipy",
    "spacy",
    "numpy",
)
# Read on import, because an upgrade changes the files under a process that runs the old code.
_FILES = {
    path.relative_to(PACKAGE).as_posix(): file_digest(path)
    for path in sorted([*PACKAGE.rglob("*.py"), *PACKAGE.glob("samples/*")])
}


def code_digest(*packages: str) -> str:
    """A hash of these packages of ours, or else of all, and of the libraries' versions."""
    own = [each for each in _FILES.items() if not packages or each[0].split("/")[0] in packages]
    return digest(own, library_versions())


@cache
def library_versions() -> dict[str, str]:
    """Of the libraries that compute our figures."""
    versions = {}
    for name in _LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions
