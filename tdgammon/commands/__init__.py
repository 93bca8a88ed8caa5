"""Commands as functions that take the same options, and return what `--json` prints."""
