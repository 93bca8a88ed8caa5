"""The replay: a ring of the most recent groups, from which a learner draws its batches."""

from collections.abc import Mapping

import numpy as np

from tdgammon.game.board import SLOTS
from tdgammon.network.archive import restore
from tdgammon.training.lessons import Groups, check_groups, new_groups
from tdgammon.vectors import Array


class Replay:
    """Groups are numbered as they come, and group n lies in place n % `capacity`."""

    def __init__(self, capacity: int, siblings: int, row_bytes: int = SLOTS) -> None:
        self.capacity, self.siblings, self.groups = capacity, siblings, new_groups(capacity, siblings, row_bytes)
        # Groups ever added, the first that is still worth learning from, and those not yet paid for with steps.
        self.added, self.oldest, self.unstudied = np.zeros((), np.int64), np.zeros((), np.int64), np.zeros(())

    def counts(self) -> dict[str, Array]:
        """Live arrays."""
        return {"added": self.added, "oldest": self.oldest, "unstudied": self.unstudied}

    def state(self) -> dict[str, Array]:
        # The groups that can still be drawn make a shorter ring, which is much quicker to save.
        numbers = np.arange(max(int(self.oldest), int(self.added) - self.capacity), int(self.added))
        places = np.roll(numbers, int(self.added)) % self.capacity
        return self.counts() | {
            name: array.reshape(self.capacity, -1)[places].reshape(-1, *array.shape[1:])
            for name, array in self.groups._asdict().items()
        }

    def load(self, stored: Mapping[str, Array]) -> None:
        """Take on a saved `state`. The saved ring may be of another length."""
        length = stored["sizes"].size
        saved = new_groups(length, self.siblings, self.groups.boards.shape[1])
        for name, array in (self.counts() | saved._asdict()).items():
            restore(array, stored[name])
        added = int(self.added)
        if not (0 <= self.oldest <= added and 0 <= self.unstudied <= added):
            raise ValueError("its counts of remembered turns disagree")
        check_groups(saved)
        numbers = np.arange(max(added - min(length, self.capacity), 0), added)
        self.keep(len(numbers))
        self._place(numbers, saved, numbers % max(length, 1))

    def _place(self, numbers: Array, groups: Groups, sources: Array | slice) -> None:
        for ring, new in zip(self.groups, groups, strict=True):
            places = ring.reshape(self.capacity, -1)
            places[numbers % self.capacity] = new.reshape(-1, places.shape[1])[sources]

    def add(self, groups: Groups) -> None:
        self._place(self.added + np.arange(len(groups.sizes)), groups, slice(None))
        self.added += len(groups.sizes)
        self.unstudied += len(groups.sizes)

    def keep(self, newest: int) -> None:
        """Forget all but so many groups."""
        self.oldest[...] = max(int(self.oldest), int(self.added) - min(newest, self.capacity))
        self.unstudied *= newest > 0

    def draw(self, random: np.random.Generator, count: int) -> Array:
        """The places of some groups."""
        return random.integers(self.oldest, self.added, count) % self.capacity
