"""Compares a step of training on tfplug and on libtensorflow, which take turns.

It prints a table of ratios, in which more is better. `make bench` runs it.
"""

from __future__ import annotations

import argparse
import json
import math
import os
import statistics
import subprocess
import sys
from pathlib import Path

import numpy as np

NAMES = ["MLP-small", "MLP-medium", "MLP-large"]
NAMES += ["CNN-small", "CNN-medium", "CNN-batch-norm", "CNN-separable"]
FLOAT32 = 1


def write_batch(folder: Path, batch: int) -> list[str | Path]:
    """Gives the arguments of train_step from the model on."""
    about = json.loads((folder / "about.json").read_text())
    noise = np.random.default_rng(1)
    shape = [batch, *about["shape"]]
    noise.random(shape, np.float32).tofile(folder / "x.raw")
    noise.integers(0, 10, batch, np.int32).tofile(folder / "y.raw")
    files = [folder / "x.raw", folder / "y.raw"]
    return [folder / "model", about["loss"], *files, *map(str, [FLOAT32, *shape])]


def race(tensorflow: Path, threads: int, arguments: list[str | Path], rounds: int) -> list[float]:
    """The milliseconds of a step here, and on libtensorflow with oneDNN off and on."""
    entrants = [(Path("compat").absolute(), "0"), (tensorflow, "0"), (tensorflow, "1")]
    times: list[list[float]] = [[] for _ in entrants]
    for _ in range(rounds):
        losses = []
        for (folder, switch), steps in zip(entrants, times, strict=True):
            command = ["bench/train_step", folder / "libtensorflow.so.2", str(threads), *arguments]
            settings = {"TF_CPP_MIN_LOG_LEVEL": "3", "TF_ENABLE_ONEDNN_OPTS": switch}
            done = subprocess.run(command, env=os.environ | settings, capture_output=True, check=False)
            if done.returncode != 0:
                sys.exit(f"{command} failed: {done.stderr.decode()}")
            figures = json.loads(done.stdout.splitlines()[-1])
            steps.append(figures["step"])
            losses.append(figures["loss"])
        if not math.isclose(losses[0], losses[1], rel_tol=5e-3):
            sys.exit(f"{arguments[0]}: the loss is {losses[0]}, and TensorFlow's is {losses[1]}")
    return [statistics.median(steps) for steps in times]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tensorflow", type=Path, help="the folder of libtensorflow.so.2")
    parser.add_argument("names", nargs="*", default=NAMES)
    parser.add_argument("--models", type=Path, default=Path("bench/models"))
    parser.add_argument("--batches", type=int, nargs="+", default=[32, 256])
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    missing = [name for name in options.names if not (options.models / name / "about.json").exists()]
    if missing:
        exporter = Path(__file__).with_name("training_models.py")
        subprocess.run([sys.executable, exporter, options.models, *missing], check=True)
    print("| Model | Batch | ms, 1 thread | Ratio | ms, 2 threads | Ratio |\n" + "|---" * 6 + "|")
    for name in options.names:
        for batch in options.batches:
            arguments = write_batch(options.models / name, batch)
            cells = []
            for threads in 1, 2:
                ours, *theirs = race(options.tensorflow, threads, arguments, options.rounds)
                cells += [f"{ours:.3g}", f"{min(theirs) / ours:.2f}"]
            print("|", " | ".join([name, str(batch), *cells]), "|", flush=True)


if __name__ == "__main__":
    main()
