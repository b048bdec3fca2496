"""The entry point: arguments in, an exit status out."""

from __future__ import annotations

import gc
import logging
import os
import signal
import sys
from importlib import import_module

import pfp
from pfp.errors import PfpError, one_line
from pfp.store.memory import collection_paused

HELP = """\
pfp predicts protein function with heterogeneous ensembles.
Usage: pfp [task=TASK] [key=value ...]

Annotate proteins or a genome (with no keys: a small example). The standard model is built on first use
  pfp task=predict model=swissprot query.sequences=my.faa
  pfp task=predict model=swissprot query.genome=my.gbk format=[genbank,gaf]
Enter CAFA from Kaggle's or LAFA's data, or train a model of your own for task=predict
  pfp +experiment=cafa cafa.folder=download/
  pfp task=train data.sequences=my.fasta data.annotations=my.gaf data.ontology=go.obo model=mine
Compare learners and ensembles, term by term (with no keys: on the bundled example)
  pfp +experiment=stacking -m data.sequences=my.fasta data.annotations=my.gaf data.ontology=go.obo
  pfp task=report out=multirun/my-study
Score predictions as CAFA does, and build a benchmark to score them on
  pfp task=evaluate data.ontology=go.obo truth=NK.tsv predictions=methods/ ia=IA.tsv
  pfp task=benchmark data.ontology=go.obo before=2023.gaf after=2025.gaf
Drop terms of tissues in which a protein is not expressed
  pfp task=filter data.ontology=go.obo predictions=p.tsv filip.expression=tpm.gct filip.anatomy=...
Download the ontology, a GOA file, a proteome or a training set
  pfp task=fetch what=training out=swissprot

Every task takes out=DIR, cache=DIR, seed=N and threads=N.
  --cfg                show the task's keys and their values, and stop
  --config-dir DIR     also look for configs in DIR; --version shows the version
  -m, --multirun       run once for each value of a key, as in seed=1,2,3
"""


class Stopped(BaseException):
    """A signal asked this process to end."""


def run(arguments: list[str]) -> None:
    if not arguments or {"-h", "--help"} & set(arguments):
        print(HELP, end="")
    elif "--version" in arguments:
        print("pfp", pfp.__version__)
    else:
        from pfp.cli.compose import commands

        for number, command in enumerate(commands(arguments)):
            if command.show_only:
                print(command.as_yaml(), end="")
                continue
            # Libraries read these when they are first imported.
            for variable in ("POLARS_MAX_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
                os.environ[variable] = str(command.threads)
            with collection_paused():
                task = import_module(f"pfp.cli.{command.keys['task']}")
                # Modules need not be searched for garbage; what an earlier command left must be.
                if number == 0:
                    gc.freeze()
                from pfp.store.runs import reserved
            # A report may be asked for while its study is still running.
            with reserved(None if command.keys["task"] == "report" else command.out):
                task.run(command)


def _stop(number: int, _: object) -> None:
    """Unwind as Ctrl-C does, which stops outside programs and removes temporary files."""
    signal.signal(number, signal.SIG_IGN)
    raise Stopped(number)


def main() -> None:
    log = logging.getLogger("pfp")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    log.propagate = False
    for number in (signal.SIGTERM, signal.SIGHUP):
        # nohup's choice stands.
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, _stop)
    try:
        run(sys.argv[1:])
    except (PfpError, OSError) as error:
        sys.exit(f"error: {one_line(error)}")
    except (KeyboardInterrupt, Stopped) as stop:
        print("Interrupted. Finished work is in the cache, and the same command goes on from there.", file=sys.stderr)
        sys.exit(128 + (stop.args[0] if isinstance(stop, Stopped) else signal.SIGINT))
    # Spares the exit a search for garbage among everything that was loaded. PyTorch would report that as a leak.
    if "torch" not in sys.modules:
        gc.freeze()
