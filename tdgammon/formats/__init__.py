"""Positions and matches as other programs write them: IDs, boards and match files."""
