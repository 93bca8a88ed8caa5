"""The shipped networks. docs/training.md has the commands that made them."""
