"""Measures the training example: its throughput on two components and on two ranks against one
thread's, in turns, or its memory over many steps.

    scaling.py TRAIN speed|memory [OPTION-FOR-TRAIN...]

TFPLUG_CONFIG must give PARALLEL:0 and enable mpi, and MPIRUN names the launcher.
"""

import re
import statistics
import subprocess
import sys
from pathlib import Path

LAUNCH = str(Path(__file__).resolve().parent.parent / "tests/mpi/launch")
ROUNDS = 15
LINE = re.compile(r"step (\d+)/\d+ +loss \S+ +(\d+) images/s")


def forms(train: str) -> dict[str, list[str]]:
    return {
        "one thread": [train, "--threads", "1"],
        "two components": [train, "--threads", "2", "--device", "PARALLEL:0"],
        "two ranks": [LAUNCH, "2", train, "--threads", "1"],
    }


def images_per_second(command: list[str]) -> float:
    said = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    # The first report includes the start.
    return statistics.harmonic_mean([int(rate) for _, rate in LINE.findall(said)[1:]])


def measure_speed(train: str, options: list[str]) -> None:
    rates: dict[str, list[float]] = {name: [] for name in forms(train)}
    for _ in range(ROUNDS):
        for name, command in forms(train).items():
            steps = ["--steps", "100", "--report-every", "20"]
            rates[name].append(images_per_second(command + steps + options))
    print("Training, in images/s, and as a ratio to one thread in the same round")
    for name, own in rates.items():
        ratios = sorted(rate / base for rate, base in zip(own, rates["one thread"]))
        print(
            f"{name:15} {statistics.median(own):8.0f} {statistics.median(ratios):6.2f}"
            f"  ({ratios[0]:.2f} to {ratios[-1]:.2f})"
        )


def trainers_memory(pid: int) -> int:
    """The resident KiB of the trainers at and below a process."""
    folder = Path(f"/proc/{pid}")
    resident = re.search(r"VmRSS:\s*(\d+)", (folder / "status").read_text())
    if resident is not None and (folder / "comm").read_text().strip().endswith("train"):
        return int(resident[1])
    children = " ".join(path.read_text() for path in folder.glob("task/*/children"))
    return sum(trainers_memory(int(child)) for child in children.split())


def measure_memory(train: str, options: list[str]) -> None:
    print("Resident KiB of all ranks after 1,000, 2,000, ... 10,000 steps")
    steps = ["--steps", "10500", "--report-every", "1000", "--batch", "24"]
    for name, command in forms(train).items():
        with subprocess.Popen(command + steps + options, stdout=subprocess.PIPE, text=True) as job:
            assert job.stdout is not None
            reports = (LINE.match(line) for line in job.stdout)
            sizes = [trainers_memory(job.pid) for at in reports if at and int(at[1]) % 1000 == 0]
        if job.returncode != 0:
            sys.exit(f"{name}: the training failed")
        print(f"{name:15}", *sizes)


if __name__ == "__main__":
    measures = {"speed": measure_speed, "memory": measure_memory}
    if len(sys.argv) < 3 or sys.argv[2] not in measures:
        sys.exit(__doc__)
    measures[sys.argv[2]](sys.argv[1], sys.argv[3:])
