"""The task of `probe`: its data, its plan, and the stages that each encoder passes through."""
