"""Compares tfplug with libtensorflow, ONNX Runtime, LiteRT and OpenVINO, which take turns.

It prints tables of ratios, in which more is better, and draws a chart. `make bench` runs it.
"""

from __future__ import annotations

import argparse
import json
import os
import statistics
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from chart import draw
from peer import PEERS

HERE = Path(__file__).parent
NAMES = ["ResNet-50", "MobileNetV2", "EfficientNet-B0", "MiniLM", "U-Net", "LSTM", "MLP"]
NAMES += ["DenseNet-121", "InceptionV3", "MobileNetV3", "ViT", "GRU", "WaveNet"]
TYPE_NUMBERS = {"float32": 1, "int32": 3}
BATCH = 32

Figures = dict[str, float]


@dataclass
class Entrant:
    command: list[str | Path]
    environment: dict[str, str] = field(default_factory=dict)
    tolerance: float = 2e-3
    is_optional: bool = False
    rounds: list[Figures] = field(default_factory=list)

    def take_turn(self, folder: Path) -> None:
        """An optional entrant drops out if it fails or gives another answer."""
        environment = os.environ | {"TF_CPP_MIN_LOG_LEVEL": "3"} | self.environment
        done = subprocess.run(self.command, env=environment, capture_output=True, check=False)
        error = error_of(folder) if done.returncode == 0 else float("inf")
        if error <= self.tolerance:
            self.rounds.append(json.loads(done.stdout.splitlines()[-1]) | {"error": error})
        elif self.is_optional:
            reason = done.stderr.decode().splitlines()[-1:] if done.returncode else [f"off by {error}"]
            print("left out:", *self.command[1:], *self.environment.values(), *reason, file=sys.stderr)
            self.command = []
        else:
            sys.exit(f"{self.command} is off by {error}: {done.stderr.decode()}")

    def median(self, figure: str) -> float:
        values = [figures[figure] for figures in self.rounds]
        return statistics.median(values) if values else float("inf")


def error_of(folder: Path) -> float:
    answer = np.load(folder / "answer.npy").ravel()
    output = np.fromfile(folder / "output.raw", np.float32).reshape(-1, answer.size)
    return float(np.abs(output - answer).max() / np.abs(answer).max())


def session(library: Path, threads: int, folder: Path, batch: int = 1) -> list[str | Path]:
    sample = np.load(folder / "sample.npy").repeat(batch, axis=0)
    source = folder / f"batch-{batch}.raw"
    sample.tofile(source)
    nodes = json.loads((folder / "nodes.json").read_text())
    numbers = map(str, [TYPE_NUMBERS[sample.dtype.name], *sample.shape])
    files = [source, folder / "output.raw"]
    return ["bench/session", library, str(threads), folder / "model", *nodes, *files, *numbers]


def enter(folder: Path, tensorflow: Path) -> dict[tuple[str, int], Entrant]:
    ours = Path("compat/libtensorflow.so.2").absolute()
    entrants = {}
    for threads in (1, 2):
        entrants["tfplug", threads] = Entrant(session(ours, threads, folder))
    for threads in (1, 2):
        for peer in PEERS:
            command: list[str | Path] = [sys.executable, HERE / "peer.py", peer, str(threads), folder]
            entrants[peer, threads] = Entrant(command, is_optional=True)
    entrants["batch", 1] = Entrant(session(ours, 1, folder, BATCH))
    config = {"TFPLUG_CONFIG": str(HERE / "bfloat16.conf")}
    entrants["bfloat16", 1] = Entrant(session(ours, 1, folder), config, 1, is_optional=True)
    for threads in (1, 2):
        for switch in "01":
            entrants["oneDNN " + switch, threads] = Entrant(
                session(tensorflow / "libtensorflow.so.2", threads, folder),
                {"TF_ENABLE_ONEDNN_OPTS": switch},
            )
    return entrants


def ratios(entrants: dict[tuple[str, int], Entrant]) -> Figures:
    def against(names: list[str], threads: int, figure: str) -> float:
        best = min(entrants[name, threads].median(figure) for name in names)
        return best / entrants["tfplug", threads].median(figure)

    reference = ["oneDNN 0", "oneDNN 1"]
    alone = entrants["tfplug", 1].median("latency")
    row: Figures = {}
    for title, names, figure in (
        ("Best peer", list(PEERS), "latency"),
        ("libtensorflow", reference, "latency"),
        ("First result", reference, "first"),
    ):
        row |= {f"{title}, {threads}": against(names, threads, figure) for threads in (1, 2)}
    row["Memory"] = against(reference, 1, "memory")
    row["Two threads"] = alone / entrants["tfplug", 2].median("latency")
    row[f"Batch {BATCH}"] = alone * BATCH / entrants["batch", 1].median("latency")
    if entrants["bfloat16", 1].rounds:
        row["bfloat16"] = alone / entrants["bfloat16", 1].median("latency")
        row["Its error, %"] = 100 * entrants["bfloat16", 1].median("error")
    return row


def print_row(name: str, values: list[float]) -> None:
    cells = [f"{value:.3g}" if 0 < value < float("inf") else "none" for value in values]
    print("|", " | ".join([name, *cells]), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tensorflow", type=Path, help="the folder of libtensorflow.so.2")
    parser.add_argument("names", nargs="*", default=NAMES)
    parser.add_argument("--models", type=Path, default=Path("bench/models"))
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    for name in arguments.names:
        if not (arguments.models / name / "nodes.json").exists():
            command = [sys.executable, str(HERE / "export.py"), arguments.models, name]
            subprocess.run(command, check=True, stdout=sys.stderr)
    rows: dict[str, Figures] = {}
    for name in arguments.names:
        entrants = enter(arguments.models / name, arguments.tensorflow)
        for _ in range(arguments.rounds):
            for entrant in entrants.values():
                if entrant.command:
                    entrant.take_turn(arguments.models / name)
        row = ratios(entrants)
        if not rows:
            print("| Model |", " | ".join(row), "|\n|---|" + "---|" * len(row))
        rows[name] = row
        print_row(name, list(row.values()))
    columns = zip(*(row.values() for row in rows.values()), strict=True)
    means = [float(np.exp(np.ma.log(np.ma.masked_invalid(c)).mean())) for c in columns]
    print_row("Geometric mean", means)
    Path("bench/speed.svg").write_text(draw(rows, ["Best peer, 1", "libtensorflow, 1"]))


if __name__ == "__main__":
    main()
