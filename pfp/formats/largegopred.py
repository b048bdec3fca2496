"""A LargeGOPred project folder: `weka.properties`, `classifiers.txt` and one ARFF file."""

from __future__ import annotations

import re
from pathlib import Path

from pfp.errors import InputError
from pfp.formats.files import find_file
from pfp.formats.text import read_text

_KEYS = {
    "classAttribute": "data.label",
    "predictClassValue": "data.positive",
    "idAttribute": "data.id",
    "foldAttribute": "data.fold",
    "foldCount": "folds.outer",
    "nestedFoldCount": "folds.inner",
    "bagCount": "bags.count",
}
_LEARNERS = {
    "bayes.NaiveBayes": "nb",
    "functions.Logistic": "lr",
    "functions.SGD": "sgd",
    "functions.VotedPerceptron": "vp",
    "meta.AdaBoostM1": "ab",
    "trees.J48": "c45",
    "meta.LogitBoost": "lb",
    "trees.RandomTree": "rt",
    "trees.RandomForest": "rf",
    "rules.JRip": "ripper",
    "rules.PART": "part",
    "lazy.IBk": "knn",
}


def read_project(folder: Path) -> tuple[dict[str, str], list[str]]:
    """pfp's keys for the project, and notes on what they leave out."""
    path = folder / "weka.properties"
    properties = dict(re.findall(r"(?m)^[ \t]*(\w+)[ \t]*[=:][ \t]*(\S.*?)[ \t]*$", read_text(find_file(path))))
    if properties.get("balanceTraining", "true").lower() != "true":
        raise InputError.at(path, "pfp always balances its bags; set balanceTraining = true")
    # LargeGOPred's own samples give a name that is not the file's.
    named = folder / Path(properties.get("inputFilename", "")).name
    tables = [named] if named.is_file() else sorted(folder.glob("*.arff*"))
    if len(tables) != 1:
        raise InputError.at(folder, f"expected one ARFF file, and found {len(tables)}; name it as inputFilename")
    keys = {"data.table": str(tables[0])} | {_KEYS[name]: value for name, value in properties.items() if name in _KEYS}

    path, learners, notes = folder / Path(properties.get("classifiersFilename", "classifiers.txt")).name, [], []
    for number, line in enumerate(read_text(find_file(path)).split("\n"), start=1):
        name, *flags = line.split() or ["#"]
        if name.startswith("#"):
            continue
        if (short := name.removeprefix("weka.classifiers.")) not in _LEARNERS:
            raise InputError.at(
                path, f"pfp has no {name}; remove it, or add its scikit-learn class as a learner", number
            )
        learners.append(_LEARNERS[short])
        if flags and (short, flags) != ("bayes.NaiveBayes", ["-D"]):
            notes.append(f"Weka's flags for {short} are not read; set learners.{learners[-1]} instead.")
    return keys | {"learners": ",".join(dict.fromkeys(learners))}, notes
