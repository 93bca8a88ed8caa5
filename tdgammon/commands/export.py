"""`export`: a network to ONNX, ONNX to a checkpoint, or self-play to a data set."""

import os
from dataclasses import dataclass
from pathlib import Path

from tdgammon.agents import as_agent, as_network
from tdgammon.checkpoint import Checkpoint, save_checkpoint
from tdgammon.engine.scorer import Brain
from tdgammon.errors import SettingError
from tdgammon.exchange.self_play import check_size, write_games
from tdgammon.progress import Bars, no_bar


@dataclass(frozen=True)
class Export:
    """`kind` is "onnx", "checkpoint" or "games". `notes` say what a user of the file must know."""

    file: str
    kind: str
    summary: str
    notes: list[str]


def _shape(brain: Brain) -> str:
    return f"a {'-'.join(map(str, brain.network.sizes))} network on the {brain.encoding} inputs"


def _kind(source: object, out: Path, games: int | None) -> str:
    suffix = Path(source).suffix.lower() if isinstance(source, str | os.PathLike) else ""
    if suffix in (".pt", ".pth", ".pkl", ".ckpt", ".safetensors", ".h5", ".keras"):
        raise SettingError(f"a {suffix} file is not read: save the network as ONNX, or call tdgammon.save_weights")
    match suffix == ".onnx", out.suffix.lower(), games is not None:
        case False, ".onnx", False:
            return "onnx"
        case True, ".npz", False:
            return "checkpoint"
        case False, ".npz", True:
            return "games"
    raise SettingError(
        "export has three forms: `export AGENT FILE.onnx` for a network, `export AGENT FILE.npz --games N` for "
        "self-play, and `export FILE.onnx FILE.npz` for a checkpoint"
    )


def export(
    source: object,
    out: str | os.PathLike[str],
    *,
    games: int | None = None,
    inputs: str | None = None,
    seed: int = 0,
    threads: int | None = None,
    overwrite: bool = False,
    progress: Bars = no_bar,
) -> Export:
    """Write `source`, an agent or an `.onnx` file, to `out`. With `games`, write that many of its games instead."""
    kind = _kind(source, path := Path(out), games)
    if inputs is not None and games is None:
        raise SettingError("--inputs is for a data set: add --games N")
    if path.exists() and not overwrite:
        raise SettingError(f"{path} exists: choose another name, or add --overwrite")
    if not path.parent.is_dir():
        raise SettingError(f"there is no folder {path.parent} to write {path.name} in")
    if games is not None:
        agent = as_agent(source)
        with progress(total=check_size(games, inputs), unit="games") as bar:
            rows = write_games(agent, path, games, seed, inputs, threads, bar.update)
        return Export(str(path), kind, f"{rows:,} turns from {games:,} games of {agent.name} against itself", [])

    from tdgammon.exchange.onnx_files import caveats, read_onnx, write_onnx

    if kind == "checkpoint":
        brain = read_onnx(Path(str(source)))
        save_checkpoint(path, Checkpoint(brain, 0, {}))
        return Export(str(path), kind, _shape(brain), [])
    judge = as_network(source)
    write_onnx(judge.brain, path)
    return Export(
        str(path), kind, _shape(judge.brain), caveats(judge.brain) + ["Lookahead is left out."] * bool(judge.plies)
    )
