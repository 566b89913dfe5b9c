"""Which split a record of a corpus goes to."""

from collections.abc import Sequence
from decimal import Decimal, InvalidOperation
from itertools import accumulate

from syntactic_anomalies.core.arguments import as_list
from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.hashing import digest
from syntactic_anomalies.corpus import identity
from syntactic_anomalies.pairs.layout import SPLITS

DEFAULT_SIZES = "80,10,10"


def read_split_sizes(sizes: str | Sequence[float]) -> list[float]:
    """The percentages of train, validation and test, from percentages or from fractions."""
    parts = sizes.replace("/", ",").split(",") if isinstance(sizes, str) else as_list(sizes)
    try:
        numbers = [Decimal(str(part).strip().removesuffix("%")) for part in parts]
        scale = {1.0: 100, 100.0: 1}.get(round(float(sum(numbers)), 6), 0)
    except InvalidOperation:
        numbers, scale = [], 0
    if not scale or len(numbers) != len(SPLITS) or min(numbers) < 0:
        raise InputError(
            "--split-sizes takes the percentages of train, validation and test, which add up to "
            f"100, as in 60,10,30. It was given {sizes!r}."
        )
    return [float(number * scale) for number in numbers]


def split_of(record: str, seed: int, sizes: Sequence[float] = (80, 10, 10)) -> str:
    """A record has a fixed place from 0 to 100, so a larger test split holds any smaller one."""
    rest, tenth = divmod(int(digest(seed, "split", identity(record)), 16), 10)
    place = 10 * tenth + rest % 10**6 / 10**5
    return SPLITS[sum(place >= end for end in accumulate(sizes[:-1]))]
