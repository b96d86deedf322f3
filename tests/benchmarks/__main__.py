"""Every benchmark, or those that are named: ``python tests/benchmarks fitting predicting``."""

import subprocess
import sys
from pathlib import Path

NAMES = [
    "fitting",
    "predicting",
    "strategies",
    "pruned_accuracy",
    "rules",
    "exports",
    "reading",
    "estimators",
]

for name in sys.argv[1:] or NAMES:
    if name not in NAMES:
        sys.exit(f"There is no benchmark {name!r}; choose from {', '.join(NAMES)}.")
    print(f"\n## {name}\n", flush=True)
    # A process each, so that one's leftovers do not weigh on the next.
    subprocess.run([sys.executable, Path(__file__).with_name(f"{name}.py")], check=True)
