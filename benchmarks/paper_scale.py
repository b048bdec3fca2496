"""The paper's scale: all 277 terms with the ten ensembles. python benchmarks/paper_scale.py FOLDER

Start it with an empty FOLDER, in which it leaves the study and its cache.
"""

import sys
from pathlib import Path

from measure import DATA, DATASETS, show, study

from pfp.report.study import ranking
from pfp.workflows.study.collect import read_study


def gigabytes(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e9


if __name__ == "__main__":
    out, cache = (Path(sys.argv[1]) / name for name in ("out", "cache"))
    terms = (DATA / "swissprot-exp/paper_scale_terms.txt").read_text().split()
    cost = study(DATASETS["swissprot"], terms, f"out={out}", f"cache={cache}")
    show([{"hours": cost.wall / 3600, "GB": cost.peak_gb, "out, GB": gigabytes(out), "cache, GB": gigabytes(cache)}])
    show(ranking(read_study(out).results))
