"""The file that a game at the prompt keeps up to date."""

import os
import secrets
import shutil
import time
from dataclasses import dataclass
from pathlib import Path

from tdgammon.errors import MatchFileError
from tdgammon.files import data_folder, replacing
from tdgammon.formats.matches import match_text
from tdgammon.formats.transcript import OUR_SITE
from tdgammon.game.match import Match


@dataclass
class Record:
    """Writes only over what it wrote or was opened on itself, so it never destroys another file or another game."""

    path: Path
    written: bytes | None = None
    asked_for: bool = True

    @classmethod
    def create(cls, path: Path) -> Record:
        if path.exists():
            raise MatchFileError(f"{path} already exists: choose another name, or continue it with --resume")
        if path.suffix.lower() in (".xg", ".xgp", ".bgf"):
            raise MatchFileError(f"{path.suffix} files cannot be written: save as .mat or .sgf")
        if not path.parent.is_dir():
            raise MatchFileError(f"there is no folder {path.parent} to save in")
        return cls(path)

    @classmethod
    def unasked(cls) -> Record:
        """A new file in the user's data folder."""
        name = f"{time.strftime('%Y-%m-%d-%H%M%S')}-{secrets.token_hex(2)}.mat"
        return cls(data_folder() / "played" / name, asked_for=False)

    @classmethod
    def reopen(cls, path: Path, match: Match) -> Record:
        if match.tags.get("Site") != OUR_SITE:
            raise MatchFileError(f"{path} is another program's file, so it stays as it is: add --save NEW_FILE")
        if match.notes:
            raise MatchFileError(f"{path} has a fault ({match.notes[0]}), so it stays as it is: add --save NEW_FILE")
        return cls(path, path.read_bytes())

    def save(self, match: Match) -> None:
        content, target = match_text(match, self.path).encode(), Path(os.path.realpath(self.path))
        if target.exists() and target.read_bytes() != self.written:
            raise MatchFileError(f"something else has written to {self.path}, so it is left as it is")
        if content != self.written:
            if not self.asked_for:
                target.parent.mkdir(parents=True, exist_ok=True)
            with replacing(target) as file:
                if target.exists():
                    shutil.copymode(target, file.name)
                file.write(content)
            self.written = content
