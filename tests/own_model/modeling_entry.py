"""A model as entrants to a small-model challenge write them. `returns` picks its output's form."""

from itertools import pairwise

import torch
from torch import nn
from transformers import PreTrainedModel
from transformers.modeling_outputs import CausalLMOutput

from .configuration_entry import EntryConfig
from .layers import Block


class Entry(PreTrainedModel):
    config_class = EntryConfig
    is_causal = True

    def __init__(self, config):
        super().__init__(config)
        self.table = nn.Embedding(config.words, config.width)
        self.offset = nn.Parameter(torch.empty(config.width))
        self.stack = nn.ModuleList(Block(config) for _ in range(config.blocks))
        self.norm = nn.LayerNorm(config.width)
        self.out = nn.Linear(config.width, config.words)
        self.out.weight = self.table.weight

    def layers(self, ids):
        states = [self.table(ids.T) + self.offset]
        for block in self.stack:
            states.append(block(states[-1], self.is_causal))
        states[-1] = self.norm(states[-1])
        return [state.transpose(0, 1) for state in states]

    def forward(self, input_ids):
        layers = self.layers(input_ids)
        logits = self.out(layers[-1].transpose(0, 1)).transpose(0, 1)
        changes = [layers[0], *(after - before for before, after in pairwise(layers))]
        return {
            "logits": CausalLMOutput(logits=logits),
            "tensor": logits,
            "tuple": (None, logits, layers),
            "dict": {"logits": logits, "hidden_states": tuple(layers)},
            "changes": CausalLMOutput(logits=logits, hidden_states=changes),
            "last_state": layers[-1],
            "last_logits": logits[:, -1:],
        }[self.config.returns]


class EntryForCausalLM(Entry):
    pass


class EntryForMaskedLM(Entry):
    is_causal = False

    def forward(self, input_ids, attention_mask):
        assert attention_mask.all()
        return super().forward(input_ids)


class EntryEncoder(Entry):
    is_causal = False


class EntryForSequenceClassification(Entry):
    def forward(self, input_ids):
        return (self.layers(input_ids)[-1][:, -1, :3],)
