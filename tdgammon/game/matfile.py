"""The match readers, under their released names. They live in `tdgammon.formats`."""

from tdgammon.formats.matches import parse_match, read_match

__all__ = ["parse_match", "read_match"]
