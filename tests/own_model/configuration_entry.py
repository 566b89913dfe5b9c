from transformers import PretrainedConfig


class EntryConfig(PretrainedConfig):
    model_type = "entry"

    def __init__(self, words=100, width=24, blocks=3, max_seq_len=256, returns="logits", **others):
        self.words, self.width, self.blocks = words, width, blocks
        self.max_seq_len, self.returns = max_seq_len, returns
        super().__init__(**others)
