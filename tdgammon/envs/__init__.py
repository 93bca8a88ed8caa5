"""Gymnasium and PettingZoo environments. docs/environments.md is their manual."""
