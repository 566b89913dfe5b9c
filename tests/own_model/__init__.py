"""The files of a model that comes with its own code. Tests copy them into its folder."""
