"""Swaps by a plain hook and a whole pass for each, to check the shortcuts against."""

import torch


def blocks_of(model):
    """Of the first list of that length which holds whole blocks."""
    depth = model.config.num_hidden_layers
    lists = (m for m in model.modules() if isinstance(m, torch.nn.ModuleList) and len(m) == depth)
    return next(lists)


def _hooked_logits(model, ids, layer, change):
    def hook(block, inputs, output):
        if isinstance(output, torch.Tensor):
            return change(output)
        return (change(output[0]), *output[1:])

    with blocks_of(model)[layer - 1].register_forward_hook(hook), torch.no_grad():
        return model(input_ids=torch.tensor([ids])).logits[0]


def swapped_log_probs(model, base, source, layer, sites, direction=None):
    """At each token of `base`, with the state at `sites[0]` taken from the source's `sites[1]`."""
    held = []

    def read(states):
        held.append(states[0, sites[1]].clone())
        return states

    def swap(states):
        states, gap = states.clone(), held[0] - states[0, sites[0]]
        states[0, sites[0]] += gap if direction is None else (gap @ direction) * direction
        return states

    _hooked_logits(model, source, layer, read)
    return _hooked_logits(model, base, layer, swap).log_softmax(dim=1)


def edited_total(model, ids, layer, change):
    """A causal model's log-probability of all tokens but the first."""
    log_probs = _hooked_logits(model, ids, layer, change).log_softmax(dim=1)
    return sum(float(log_probs[n, token]) for n, token in enumerate(ids[1:]))
