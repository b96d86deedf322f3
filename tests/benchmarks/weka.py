"""Timing Weka's learners, where Java and its jar (WEKA_JAR, or Debian's) are installed."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

JAR = Path(os.environ.get("WEKA_JAR", "/usr/share/java/weka.jar"))
INSTALLED = JAR.exists() and shutil.which("java") is not None


def as_arff(data):
    """Levels and classes go by their numbers, so that nothing needs quoting."""

    def kind(levels):
        return "{" + ",".join(map(str, range(len(levels)))) + "}" if levels else "numeric"

    kinds = [*(kind(feature.levels) for feature in data.schema.features), kind(data.schema.classes)]
    header = "".join(f"@attribute x{at} {each}\n" for at, each in enumerate(kinds))
    table = pd.DataFrame(np.vstack([data.codes, data.y]).T)
    rows = table.to_csv(header=False, index=False, na_rep="?", float_format="%.17g")
    return f"@relation table\n{header}@data\n{rows}"


def build_seconds(learner, data):
    """The best of three by Weka's own clock, which leaves out starting Java and reading the file."""
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "table.arff").write_text(as_arff(data), encoding="utf-8")
        command = ["java", "-cp", JAR, f"weka.classifiers.{learner}", "-t", path, "-no-cv"]
        reports = [subprocess.check_output(command, text=True) for _ in range(3)]
    return min(float(re.search(r"Time taken to build model: ([\d.]+)", report)[1]) for report in reports)
