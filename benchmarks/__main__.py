"""`python -m benchmarks [TOPIC...]` runs on one thread, and exits 1 if a target is missed."""

import importlib
import os
import sys
from pathlib import Path

for variable in ("AMBLE_THREADS", "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"):
    os.environ[variable] = "1"

TOPICS = sorted(
    path.stem
    for path in Path(__file__).parent.glob("[a-z]*.py")
    if "\ndef run(" in path.read_text()
)

missed = False
for topic in sys.argv[1:] or TOPICS:
    if topic not in TOPICS:
        sys.exit(f"no benchmark {topic!r}; choose from {', '.join(TOPICS)}")
    print(f"\n{topic}")
    for result in importlib.import_module(f"benchmarks.{topic}").run():
        print(f"  {result}", flush=True)
        missed |= not result.met
sys.exit(missed)
