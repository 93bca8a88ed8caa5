"""An agent as an engine for other programs."""
