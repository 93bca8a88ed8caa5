"""Experiments of many runs or many contests: sweeps and leagues."""
