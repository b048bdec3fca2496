"""Trains with +experiment=cafa on LAFA's labels, and scores its targets with their known terms and without.

python benchmarks/lafa.py FOLDER. The electronic terms are swissprot-all's. The model is left in FOLDER.
"""

import sys
from pathlib import Path

import polars as pl
from annotation import SET, train
from measure import DATA, show

from pfp import annotate, evaluate
from pfp.formats.annotations import read_annotations

LAFA = DATA / "lafa"


def electronic(folder: Path) -> Path:
    """The rest of that file repeats the labels."""
    rows = pl.concat(read_annotations(DATA / "swissprot-all/annotations.tsv.xz")).filter(evidence="IEA")
    rows["protein", "term", "evidence"].write_csv(path := folder / "electronic.tsv", separator="\t")
    return path


def main(folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    known, iea = LAFA / "known.tsv.gz", electronic(folder)
    files = {"annotations": f"[{LAFA}/train_terms.tsv.xz,{iea}]", "ontology": LAFA / "go-2025.obo.xz"}
    model = train(folder, "lafa", embeddings=SET / "train_esm2_8m.npz", **files)
    show(model.card["validation"]["known"])
    evidence = {"embeddings": LAFA / "targets_esm2_8m.npz", "cache": folder / "cache"}
    methods = {
        name: annotate(model, LAFA / "targets.fasta.gz", known=given, **evidence)["protein", "term", "score"]
        for name, given in {"with": [known, iea], "without": "none"}.items()
    }
    rules = {"terms": LAFA / "terms.txt.xz", "propagation": "fill", "ia": SET / "IA.tsv.gz"}
    for situation in ("NK", "LK", "PK"):
        given = {"known": known} if situation == "PK" else {}
        result = evaluate(methods, LAFA / f"{situation}.tsv.gz", model.dataset.ontology, **rules, **given)
        by_aspect = result.scores.pivot("aspect", index="method", values="fmax")
        print(situation)
        show(by_aspect.join(result.summary["method", "fmax", "wfmax"], on="method"))
        show(result.comparisons.filter(method="with", measure="fmax", aspect="mean")["difference", "low", "high"])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
