"""`python -m tests.fuzz TARGET [MINUTES]` fuzzes one parser with atheris, guided by coverage.

The time is CPU time. It goes on past a fault, keeps one input for each kind in `out/fuzz/TARGET`,
and exits 1 if there was any. `python -m tests.fuzz TARGET FILE` runs one input again.
"""

import os
import random
import resource
import signal
import sys
import tempfile
import time
import traceback
import warnings
from collections import deque
from pathlib import Path

os.environ |= {"AMBLE_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
MOST_SECONDS, MOST_BYTES = 5, 4 << 30

import atheris  # noqa: E402

# The hook stays in place, since amble imports each format when it is first met.
atheris.instrument_imports(include=["amble"], enable_loader_override=False).__enter__()

import amble  # noqa: E402
from tests.fuzz.mutation import damaged  # noqa: E402
from tests.fuzz.targets import TARGETS  # noqa: E402


class Campaign:
    def __init__(self, seeds, load, folder, minutes):
        self.seeds, self.load, self.folder = seeds, load, folder
        self.sound = deque(seeds, maxlen=200)
        self.deadline = time.process_time() + 60 * minutes
        self.runs = self.accepted = 0
        self.faults = set()

    def attempt(self, data):
        self.runs += 1
        signal.setitimer(signal.ITIMER_PROF, MOST_SECONDS)
        try:
            self.load(data)
            self.accepted += 1
            self.sound.append(data)
        except amble.AmbleError:
            pass
        except KeyboardInterrupt:
            self.deadline = 0
        except BaseException as error:
            self.record(error, data)
        signal.setitimer(signal.ITIMER_PROF, 0)
        if time.process_time() > self.deadline:
            print(
                f"{self.runs} runs, {self.accepted} accepted, {len(self.faults)} faults", flush=True
            )
            os._exit(bool(self.faults))

    def record(self, error, data):
        frames = traceback.extract_tb(error.__traceback__)
        ours = [each for each in frames if f"amble{os.sep}" in each.filename] or frames
        kind = f"{type(error).__name__}-{Path(ours[-1].filename).stem}-{ours[-1].lineno}"
        if kind not in self.faults:
            self.faults.add(kind)
            (self.folder / kind).write_bytes(data)
            print(f"FAULT {self.folder / kind}: {error!s:.200}", flush=True)

    def mutate(self, data, max_size, seed):
        rng = random.Random(seed)
        # Most of what coverage keeps is refused at the door, so accepted inputs get turns too.
        data = rng.choice([data, rng.choice(self.seeds), rng.choice(self.sound)])
        if rng.random() < 0.2:
            return atheris.Mutate(data, max_size)
        return damaged(data, rng)[:max_size]


def too_slow(*_):
    raise TimeoutError(f"over {MOST_SECONDS} s")


name, amount = (*sys.argv[1:], "10")[:2]
warnings.simplefilter("ignore", amble.AmbleWarning)
warnings.simplefilter("error", RuntimeWarning)
resource.setrlimit(resource.RLIMIT_AS, (MOST_BYTES, MOST_BYTES))
signal.signal(signal.SIGPROF, too_slow)
folder = Path("out", "fuzz", name)
(folder / "inputs").mkdir(parents=True, exist_ok=True)
seeds, load = TARGETS[name](Path(tempfile.mkdtemp(dir=folder)))
if Path(amount).is_file():
    sys.exit(load(Path(amount).read_bytes()))
load(seeds[0])
for place, seed in enumerate(seeds):
    (folder / "inputs" / f"seed-{place}").write_bytes(seed)
options = [f"-max_len={2 * max(2048, *map(len, seeds))}", f"-artifact_prefix={folder}/"]
campaign = Campaign(seeds, load, folder, float(amount))
atheris.Setup(
    ["fuzz", str(folder / "inputs"), *options], campaign.attempt, custom_mutator=campaign.mutate
)
atheris.Fuzz()
