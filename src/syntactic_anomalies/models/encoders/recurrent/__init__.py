"""The recurrent encoders that Wu & Ettinger probed, from the user's own checkpoint files."""
