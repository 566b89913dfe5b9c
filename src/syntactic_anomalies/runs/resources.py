"""`setup`: fetching what pip cannot install."""

from syntactic_anomalies.anomalies.parser import DEFAULT_PARSER, fetch_parser
from syntactic_anomalies.core import progress
from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.stress.generate.wordnet import fetch_wordnet


def setup(
    *, parser: str = DEFAULT_PARSER, check_parser: str | None = None, wordnet: bool = True
) -> dict[str, str]:
    """Download whatever is missing, and return where each resource is.

    Args:
        parser: The spaCy pipeline to get.
        check_parser: A second one, such as en_core_web_trf.
        wordnet: Also get WordNet. Only the stress tests use it, so a failure is a warning.
    """
    locations = {name: fetch_parser(name) for name in (parser, check_parser) if name}
    if wordnet:
        progress.tell("Looking for WordNet. A download can take a few minutes.")
        try:
            locations["wordnet"] = fetch_wordnet()
        except InputError as error:
            remark(f"{error} Only the antonym stress test needs it.")
    return locations
