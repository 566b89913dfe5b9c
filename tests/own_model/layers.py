import torch
from torch import nn

SHARPNESS = 1.0


class Block(nn.Module):
    """It works on [tokens, sentences, width], as LTG-BERT's blocks do."""

    def __init__(self, config):
        super().__init__()
        self.mix = nn.Linear(config.width, 3 * config.width)
        places = torch.arange(config.max_seq_len)
        self.register_buffer("distances", places[:, None] - places, persistent=False)
        self.slope = torch.tensor(0.3)

    def forward(self, states, is_causal):
        queries, keys, values = self.mix(states).transpose(0, 1).chunk(3, dim=2)
        distances = self.distances[: len(states), : len(states)]
        scores = SHARPNESS * queries @ keys.mT / 5 - self.slope * distances.abs()
        if is_causal:
            scores = scores.masked_fill(distances < 0, -torch.inf)
        return states + (scores.softmax(dim=2).to(values.dtype) @ values).transpose(0, 1)
