"""Input rows in which a causal model reads the start that sequences share only once.

Several sequences lie in one row as a prefix tree. Each token is given its depth as its position,
and attends only to its ancestors.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch

from syntactic_anomalies.models.loading.forward_checks import arbitrary_tokens
from syntactic_anomalies.models.loading.transformer import Transformer

# Attention costs the square of a row's length, so a tree that branches stays this small.
_TREE_SIZE = 128


@dataclass
class PrefixTree:
    tokens: list[int] = field(default_factory=list)
    paths: dict[int, list[int]] = field(default_factory=dict)
    """For each sequence by its number, the places of its tokens in `tokens`."""
    branches: bool = False

    def add(self, number: int, sequence: Sequence[int], most_tokens: int) -> bool:
        """False if the tree would branch and have over `most_tokens`. Add in sorted order."""
        path = next(reversed(self.paths.values()), [])
        same = [self.tokens[place] == token for place, token in zip(path, sequence, strict=False)]
        shared = [*same, False].index(False)
        branches = self.branches or shared < len(path)
        size = len(self.tokens) + len(sequence) - shared
        if branches and size > most_tokens:
            return False
        self.paths[number] = [*path[:shared], *range(len(self.tokens), size)]
        self.tokens += sequence[shared:]
        self.branches = branches
        return True


def plan_passes(
    sequences: Sequence[Sequence[int]], tree_size: int, most_tokens: int
) -> Iterator[list[PrefixTree]]:
    """The rows of each pass, which are trees of similar length.

    A tree longer than `tree_size` is kept apart from those that branch, to get the plain mask.
    """
    trees = [PrefixTree()]
    for number in sorted(range(len(sequences)), key=lambda n: tuple(sequences[n])):
        while not trees[-1].add(number, sequences[number], tree_size):
            trees.append(PrefixTree())
    rows: list[PrefixTree] = []
    for tree in sorted(trees, key=lambda tree: -len(tree.tokens)):
        width, length = len((rows or [tree])[0].tokens), len(tree.tokens)
        is_unlike = length < 0.8 * width or length <= tree_size < width
        if rows and (is_unlike or (len(rows) + 1) * width > most_tokens):
            yield rows
            rows = []
        rows.append(tree)
    yield rows


def tree_inputs(model: Transformer, rows: Sequence[PrefixTree]) -> dict[str, Any]:
    """Padding goes on the right, where no real token can see it."""
    width = max(len(tree.tokens) for tree in rows)
    ids = model.token_tensor([t.tokens + t.tokens[-1:] * (width - len(t.tokens)) for t in rows])
    if not any(tree.branches for tree in rows):
        return {"input_ids": ids, "attention_mask": torch.ones_like(ids)}
    sees = np.tile(np.eye(width, dtype=bool), (len(rows), 1, 1))
    for row, tree in enumerate(rows):
        for path in tree.paths.values():
            sees[row][np.ix_(path, path)] = np.tri(len(path), dtype=bool)
    mask = np.where(sees, np.float32(0), np.finfo(np.float32).min)[:, None]
    return {
        "input_ids": ids,
        "position_ids": torch.tensor(sees.sum(axis=2) - 1, device=model.device),
        "attention_mask": torch.tensor(mask, device=model.device),
    }


def checked_tree_size(model: Transformer, is_right: Callable[[list[list[int]], int], bool]) -> int:
    """0 unless `is_right` finds that the largest and deepest tree gives what plain rows give.

    Recurrent layers, attention windows and ALiBi fail this. In a narrower format than float32,
    rounding would hide the failure.
    """
    # The tree that is tried has a branch of two tokens beside its deepest path.
    size = min(_TREE_SIZE, model.token_limit - 2)
    if model.details["dtype"] != "float32" or not model.takes("position_ids") or size < 6:
        return 0
    ids = arbitrary_tokens(model, size)
    try:
        return size if is_right([[5, 5, *ids[:-2]], [5, *ids[-2:]]], size + 2) else 0
    except Exception:  # A model may refuse such a mask with any kind of error.
        return 0
