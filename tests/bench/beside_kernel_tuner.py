"""Times warptune beside an installed Kernel Tuner, on the same inputs in one run.

spaces FILE.json   builds each space of {name: {parameters, constraints}} with both
race               wall clock until a search of one kernel is within 5% of its optimum
"""

import argparse
import json
import os
import random
import sqlite3
import statistics
import subprocess
import tempfile
import time
import traceback
from contextlib import closing
from datetime import datetime
from pathlib import Path
from typing import Any

import kernel_tuner
import numpy
from kernel_tuner.searchspace import Searchspace

Config = tuple[int, ...]

PARAMETERS = {
    "block_size_x": [4, 8, 16, 32, 64],
    "block_size_y": [1, 2, 4, 8],
    "tile_x": [1, 2, 4, 8, 16],
    "tile_y": [1, 2, 4, 8],
}

KERNEL = """
KERNEL void product(GLOBAL float* c, GLOBAL const float* a, GLOBAL const float* b) {
  const int x = THREAD_X * tile_x, y = THREAD_Y * tile_y;
  float sums[tile_y][tile_x] = {{0}};
  for (int k = 0; k < SIDE; ++k)
    for (int i = 0; i < tile_y; ++i)
      for (int j = 0; j < tile_x; ++j) sums[i][j] += a[(y + i) * SIDE + k] * b[k * SIDE + x + j];
  for (int i = 0; i < tile_y; ++i)
    for (int j = 0; j < tile_x; ++j) c[(y + i) * SIDE + x + j] = sums[i][j];
}
"""

WORDS = {
    "cuda": {
        "KERNEL": 'extern "C" __global__',
        "GLOBAL": "",
        "THREAD_X": "(blockIdx.x * block_size_x + threadIdx.x)",
        "THREAD_Y": "(blockIdx.y * block_size_y + threadIdx.y)",
    },
    "opencl": {
        "KERNEL": "__kernel",
        "GLOBAL": "__global",
        "THREAD_X": "get_global_id(0)",
        "THREAD_Y": "get_global_id(1)",
    },
}


def warptune(binary: str, *words: object) -> Any:
    command = [binary, *map(str, words), "--json"]
    return json.loads(subprocess.run(command, check=True, capture_output=True).stdout)


def toml_table(items: dict[str, Any]) -> str:
    return "".join(f"{name} = {json.dumps(value)}\n" for name, value in items.items())


def compare_spaces(options: argparse.Namespace, folder: Path) -> None:
    totals = [0.0, 0.0]
    print(f"{'space':14}{'configs':>9}{'Kernel Tuner':>14}{'warptune':>11}{'ratio':>8}")
    for name, space in json.loads(Path(options.file).read_text()).items():
        spec = folder / "space.toml"
        constraints = toml_table({"constraints": space["constraints"]})
        spec.write_text(f"{constraints}[parameters]\n{toml_table(space['parameters'])}")
        theirs, ours = [], []
        for _ in range(3):
            start = time.perf_counter()
            size = Searchspace(dict(space["parameters"]), list(space["constraints"]), 1024).size
            middle = time.perf_counter()
            valid = warptune(options.warptune, "space", spec)["valid"]
            ours.append(time.perf_counter() - middle)
            theirs.append(middle - start)
            if size != valid:
                raise SystemExit(f"{name}: {valid} configs, but Kernel Tuner has {size}")
        a, b = min(theirs), min(ours)
        totals = [totals[0] + a, totals[1] + b]
        print(f"{name:14}{valid:9}{a * 1e3:11.1f} ms{b * 1e3:8.1f} ms{a / b:8.1f}")
    a, b = totals
    print(f"{'all':23}{a * 1e3:11.1f} ms{b * 1e3:8.1f} ms{a / b:8.1f}")


class Race:
    """Each search starts with empty caches, and is judged by one exhaustive measurement."""

    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options, self.folder = options, folder
        self.source = KERNEL.replace("SIDE", str(options.side))
        for word, meaning in WORDS[options.device].items():
            self.source = self.source.replace(word, meaning)
        generator = numpy.random.default_rng(1)
        self.a, self.b = generator.random((2, options.side, options.side), numpy.float32)
        self.answer = self.a @ self.b
        for name in ("a", "b", "answer"):
            numpy.save(folder / name, getattr(self, name))
        (folder / "product.src").write_text(self.source)
        self.constraint = f"block_size_x * tile_x <= {options.side}"
        (folder / "product.toml").write_text(f"""source = "product.src"
language = "{options.device}"
constraints = ["{self.constraint}"]
[parameters]
{toml_table(PARAMETERS)}[arguments]
c = {{ length = {options.side**2}, answer = "answer.npy" }}
a.file = "a.npy"
b.file = "b.npy"
[kernel]
name = "product"
block = ["block_size_x", "block_size_y"]
threads = ["{options.side} / tile_x", "{options.side} / tile_y"]
""")

    def empty_caches(self) -> Path:
        fresh = tempfile.mkdtemp(dir=self.folder)
        os.environ.update(POCL_CACHE_DIR=fresh, XDG_CACHE_HOME=fresh, CUDA_CACHE_PATH=fresh)
        return Path(fresh)

    def tune_command(self, database: Path, *words: object) -> list[str]:
        spec = self.folder / "product.toml"
        return [self.options.warptune, "tune", str(spec), "--db", str(database), "--cache", "warm",
                "--device", self.options.device, *map(str, words)]

    def truth(self) -> dict[Config, float]:
        database = self.empty_caches() / "race.db"
        subprocess.run(self.tune_command(database, "--strategy", "exhaustive"), check=True,
                       capture_output=True)
        return {config: ms for _, config, ms in stored_trials(database)}

    def ours(self, seed: int, good: set[Config]) -> float | None:
        """Seconds until a good config's result is stored. The search is then stopped."""
        database = self.empty_caches() / "race.db"
        command = self.tune_command(database, "--seed", seed, "--time", f"{self.options.seconds}s")
        start = time.time()
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as run:
            while True:
                ended = run.poll() is not None
                arrivals = [at for at, config, _ in stored_trials(database) if config in good]
                if arrivals or ended:
                    run.terminate()
                    return min(arrivals) - start if arrivals else None
                time.sleep(0.1)

    def theirs(self, strategy: str, seed: int, good: set[Config]) -> float | None:
        """The same, in a child, since a driver reads the place of its cache only once."""
        record = self.empty_caches() / "arrival"
        if os.fork() != 0:
            if os.wait()[1] != 0:
                raise SystemExit(f"Kernel Tuner's {strategy} failed")
            return float(record.read_text()) if record.exists() else None
        start = time.time()

        def stop_if_good(row: dict[str, Any]) -> int:
            if tuple(int(row[name]) for name in PARAMETERS) in good:
                record.write_text(str(time.time() - start))
                os._exit(0)
            return 0

        try:
            random.seed(seed)
            numpy.random.seed(seed)
            kernel_tuner.tune_kernel(
                "product", self.source, (self.options.side,) * 2,
                [numpy.zeros_like(self.a), self.a, self.b], dict(PARAMETERS),
                grid_div_x=["block_size_x", "tile_x"], grid_div_y=["block_size_y", "tile_y"],
                restrictions=[self.constraint], answer=[self.answer, None, None], atol=0.1,
                lang="OpenCL" if self.options.device == "opencl" else "NVCUDA", quiet=True,
                metrics={"good": stop_if_good}, strategy=strategy,
                strategy_options={"time_limit": self.options.seconds, "max_fevals": 400})
        except BaseException:
            traceback.print_exc()
            os._exit(1)
        os._exit(0)


def stored_trials(database: Path) -> list[tuple[float, Config, float]]:
    """When each correct trial ended, its config and its time; none while the file is being made."""
    query = "SELECT finished, config, time_ms FROM trials WHERE status = 'ok'"
    try:
        with closing(sqlite3.connect(f"file:{database}?mode=ro", uri=True)) as connection:
            rows = connection.execute(query).fetchall()
    except sqlite3.OperationalError:
        return []
    return [(datetime.fromisoformat(finished.replace("Z", "+00:00")).timestamp(),
             tuple(json.loads(text)[name] for name in PARAMETERS), ms)
            for finished, text, ms in rows]


def run_race(options: argparse.Namespace, folder: Path) -> None:
    race = Race(options, folder)
    truth = race.truth()
    good = {config for config, ms in truth.items() if ms <= 1.05 * min(truth.values())}
    print(f"{len(good)} of {len(truth)} configs are within 5% of the optimum", flush=True)
    seconds = options.seconds
    results: dict[str, list[float]] = {name: [] for name in ["warptune", *options.strategies]}
    for seed in range(1, options.seeds + 1):
        for name, times in results.items():
            at = race.ours(seed, good) if name == "warptune" else race.theirs(name, seed, good)
            times.append(min(at or seconds, seconds))
    print(f"A search that has not arrived after {seconds} s counts as that long.")
    for name, times in results.items():
        ratio = statistics.mean(times) / statistics.mean(results["warptune"])
        each = " ".join(f"{at:.1f}" for at in times)
        print(f"{name:20}{statistics.mean(times):7.1f} s{ratio:6.1f}x   {each}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--warptune", default="build/warptune")
    commands = parser.add_subparsers(required=True)
    spaces = commands.add_parser("spaces")
    spaces.add_argument("file")
    spaces.set_defaults(run=compare_spaces)
    race = commands.add_parser("race")
    race.add_argument("--device", choices=WORDS, default="opencl")
    race.add_argument("--side", type=int, default=512)
    race.add_argument("--seeds", type=int, default=5)
    race.add_argument("--seconds", type=float, default=30)
    race.add_argument("--strategies", nargs="+", default=["genetic_algorithm", "hybrid_vndx"])
    race.set_defaults(run=run_race)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        options.run(options, Path(folder))


if __name__ == "__main__":
    main()
