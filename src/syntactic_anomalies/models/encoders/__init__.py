"""Encoders give one vector per sentence. Each file holds one family of them."""
