"""Reading a transformers model into memory, and checking that it runs."""
