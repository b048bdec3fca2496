"""Annotates four genomes whose taxonomic families were left out of the reference, beside both peers.

python benchmarks/genomes.py FOLDER. The model is left in FOLDER/model, and one that is there is used again.
"""

import shutil
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
from measure import DATA, ONTOLOGY, fasta, pfp, show
from peers import peer_predictions, propagated, read_hits, sensitive_search
from references import annotations, decoys, swissprot, training_keys

from pfp import Ontology, evaluate, load_model
from pfp import predict as predict_files
from pfp import train as train_model
from pfp.data.proteins import load_proteins
from pfp.formats.fasta import as_fasta
from pfp.model.validation import identity_bins

SET, WILD = DATA / "genomes", DATA / "wild"


def train(folder: Path) -> None:
    if not (folder / "model").exists():
        cost = pfp(
            "task=train", *training_keys(folder), *(f"{key}={folder / key}" for key in ("model", "out", "cache"))
        )
        show([{"training minutes": cost.wall / 60, "GB": cost.peak_gb}])
    start = time.perf_counter()
    load_model(folder / "model")
    size = sum(file.stat().st_size for file in (folder / "model").iterdir())
    show([{"seconds to open": time.perf_counter() - start, "model MB": size / 1e6}])


def predict(folder: Path, queries: Path) -> list[pl.DataFrame]:
    """predictions.tsv and proteins.tsv."""
    with TemporaryDirectory() as out:
        pfp(
            "task=predict",
            *(f"{key}={folder / key}" for key in ("model", "cache")),
            f"query.sequences={queries}",
            f"out={out}",
        )
        return [
            pl.read_csv(Path(out, name), separator="\t", infer_schema_length=None)
            for name in ("predictions.tsv", "proteins.tsv")
        ]


def accuracy(
    rows: pl.DataFrame, hits: pl.DataFrame, queries: pl.DataFrame, truth: pl.DataFrame, ontology: Ontology
) -> None:
    methods = {"pfp": rows["protein", "term", "score"]} | peer_predictions(hits, annotations(), ontology)
    methods["pfp's calls"] = rows.filter("called").select("protein", "term", score=1.0)
    best = hits.sort("bits").unique("protein", keep="last")["protein", "identity"]
    queries = queries.select("taxon", protein="id").join(best, on="protein", how="left").fill_null(0)
    groups = [
        queries.select("protein", group=each)
        for each in (pl.col("taxon").cast(str), identity_bins(queries["identity"] / 100))
    ]
    result = evaluate(methods, truth, ontology, evidence="all", groups=pl.concat(groups))
    scores = result.scores.filter(subset="all")
    means = scores.group_by("method").agg(pl.col("fmax", "precision", "recall").mean().name.prefix("mean "))
    show(scores.pivot("aspect", index="method", values="fmax").join(means, on="method"))
    show(result.summary.pivot("subset", index="method", values="fmax"))


def calibration(rows: pl.DataFrame, truth: pl.DataFrame, ontology: Ontology) -> None:
    """Among proteins with some truth in the aspect."""
    true = propagated(truth, ontology).with_columns(precision=1.0)
    rows = rows.join(true["protein", "aspect"].unique(), on=["protein", "aspect"]).join(
        true, on=["protein", "term"], how="left"
    )
    rows = rows.with_columns(pl.col("precision").fill_null(0), bin=(pl.col("score") * 10).floor().clip(0, 9).cast(int))
    bins = pl.concat([rows, rows.with_columns(aspect=pl.lit("all"))]).group_by("aspect", "bin")
    bins = bins.agg(off=(pl.col("precision") - pl.col("score")).mean(), calls=pl.len()).filter(pl.col("calls") >= 200)
    print("Observed precision less the score, by tenths of the score:")
    show(bins.sort("bin", "aspect").pivot("bin", index="aspect", values="off"))


def names(folder: Path, truth: pl.DataFrame) -> None:
    """The ontology of the benchmark has no xrefs, so the model is given those of another release."""
    model = load_model(folder / "model")
    xrefs = model.dataset.ontology.xrefs = Ontology.load(WILD / "go-basic-2021.obo.xz").xrefs
    with TemporaryDirectory() as out:
        proteins = predict_files(model, out, sequences=SET / "proteins.fasta.gz", cache=folder / "cache").proteins
    links = pl.DataFrame([(term, each[3:]) for term in xrefs for each in xrefs[term]], ["term", "ec"], orient="row")
    true = propagated(truth, model.dataset.ontology).join(links, on="term").select("protein", "ec", right=True).unique()
    given = proteins.drop_nulls("ec").select("protein", pl.col("ec").str.split("; ")).explode("ec")
    numbers = given.join(true, on=["protein", "ec"], how="left").fill_null(False)
    known = proteins.join(swissprot().select("taxon", protein="id", true_gene="gene"), on="protein")
    bacterial = known.filter(model.dataset.taxonomy.lineages(known["taxon"].to_numpy())[:, 0] == 2)
    genes = bacterial.drop_nulls("gene").select(right=pl.col("gene").eq_missing(pl.col("true_gene")))
    show(
        [
            {
                "name": "EC",
                "proteins": len(proteins),
                "with one": given["protein"].n_unique(),
                "right": numbers["right"].mean(),
            },
            {
                "name": "bacterial gene",
                "proteins": len(bacterial),
                "with one": len(genes),
                "right": genes["right"].mean(),
            },
        ]
    )


def products(folder: Path) -> None:
    """Only E. coli has product names here. One is right for B. subtilis if the same gene has it in E. coli."""
    ecoli, queries = DATA / "ecoli/proteome.fasta.gz", swissprot().filter(taxon=224308)
    model = train_model(ecoli, DATA / "ecoli/ecocyc_2017.gaf.gz", ONTOLOGY, cache=folder / "cache")
    with TemporaryDirectory() as out:
        found = predict_files(
            model, Path(out, "out"), sequences=fasta(queries, Path(out, "q.fa")), cache=folder / "cache"
        )
    named = found.proteins.drop_nulls("name")["protein", "name"].join(
        queries.select("gene", protein="id"), on="protein"
    )
    shared = named.join(load_proteins([ecoli])["gene", "product"].unique("gene"), on="gene")
    right = (shared["name"] == shared["product"]).mean()
    show(
        [
            {
                "proteins": len(queries),
                "with a product": len(named),
                "whose gene E. coli has": len(shared),
                "right": right,
            }
        ]
    )


def false_calls(folder: Path, queries: pl.DataFrame) -> None:
    made = decoys(queries, 1000, seed=1)
    (path := folder / "decoys.fasta").write_text(as_fasta(made, made.values()))
    show([{"decoys": len(made), "with a call": predict(folder, path)[0].filter("called")["protein"].n_unique()}])


def without_taxa(folder: Path, queries: pl.DataFrame) -> None:
    """Each species, the textbook proteins and a Prokka file, each as a genome whose headers name no taxon."""
    textbook, model = pl.read_csv(SET / "textbook.tsv", separator="\t"), load_model(folder / "model")
    parts = {f"taxon{taxon}": part for (taxon,), part in queries.group_by("taxon")}
    parts["textbook"] = swissprot().filter(pl.col("id").is_in(textbook["protein"].implode()))
    (files := folder / "without-taxa").mkdir(exist_ok=True)
    for name, part in parts.items():
        (files / f"{name}.faa").write_text(as_fasta(part["id"], part["sequence"]))
    shutil.copyfile(WILD / "prokka_wastewater.faa", files / "prokka.faa")
    rows, proteins = predict(folder, files)
    calls, table = model.dataset.ontology.resolve(rows.filter("called")), []
    for name, part in parts.items():
        own = calls.filter(genome=name).join(part.select("taxon", protein="id"), on="protein")
        forbidden = {
            taxon: model.constraints.ruled_out(taxon, model.dataset.taxonomy, False) for taxon in set(part["taxon"])
        }
        broken = sum(forbidden[taxon][index] for taxon, index in own["taxon", "index"].rows())
        clades = proteins.filter(genome=name)["clade"].drop_nulls().unique().sort().str.join(", ").item()
        table.append({"genome": name, "inferred": clades, "calls": len(own), "against a constraint": int(broken)})
    show(table)
    missed = textbook.join(calls.filter(genome="textbook"), on=["protein", "term"], how="anti")
    organelles = calls.filter(pl.col("term").is_in(["GO:0005634", "GO:0005739"]), genome="prokka")["protein"].n_unique()
    print(
        f"Textbook terms not called: {missed['entry'].to_list()}. "
        f"Prokka proteins in a nucleus or mitochondrion: {organelles}."
    )


if __name__ == "__main__":
    folder, queries = Path(sys.argv[1]), load_proteins([SET / "proteins.fasta.gz"])
    train(folder)
    if not (folder / "peer.tsv").exists():
        sensitive_search(SET / "proteins.fasta.gz", folder, folder / "peer.tsv")
    truth, ontology = pl.read_csv(SET / "truth.tsv.gz", separator="\t"), Ontology.load(ONTOLOGY)
    rows = predict(folder, SET / "proteins.fasta.gz")[0]
    accuracy(rows, read_hits(folder / "peer.tsv"), queries, truth, ontology)
    calibration(rows, truth, ontology)
    false_calls(folder, queries)
    without_taxa(folder, queries)
    names(folder, truth)
    products(folder)
