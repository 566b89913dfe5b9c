"""Several sources of pairs as one."""

from collections.abc import Sequence

from syntactic_anomalies.pairs.pairs import Pairs


def pooled(tasks: Sequence[Pairs], most_rows: int) -> Pairs:
    """All their training and validation rows, balanced, up to `most_rows` of each split."""
    tasks = [task.balanced for task in tasks]
    train = _equal_shares([task.train for task in tasks], most_rows, 0)
    validation = _equal_shares([task.validation for task in tasks], most_rows, 0)
    return Pairs.joined(joint_name(tasks), [*train, *validation])


def mixed(sources: Sequence[Pairs], size: int, seed: int) -> Pairs:
    """`size` training rows, and as many validation rows of each source as all of them have."""
    sources = [source.balanced for source in sources]
    train = _equal_shares([source.train for source in sources], size, seed)
    fewest = min(len(source.validation) for source in sources)
    validation = [source.validation.sample(fewest, seed, source.name) for source in sources]
    return Pairs.joined(joint_name(sources), [*train, *validation])


def joint_name(sources: Sequence[Pairs]) -> str:
    return "+".join(source.name for source in sources)


def _equal_shares(parts: Sequence[Pairs], size: int, seed: int) -> list[Pairs]:
    """What a small part lacks of its share, the larger ones make up."""
    shares, left = [], size
    for index, part in enumerate(sorted(parts, key=len)):
        shares.append(part.sample(left // (len(parts) - index), seed, part.name))
        left -= len(shares[-1])
    return shares
