"""The items of `intervene`: their type, and reading them from tables and datasets."""
