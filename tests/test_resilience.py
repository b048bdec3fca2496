import errno
import os
import resource
import signal
import subprocess
import sys
from collections import Counter
from tempfile import gettempdir

import polars as pl
import pytest
from helpers import QUICK, TERMS, fitted, need, pfp, program, refusal, start, tsv, wait_for, write
from kill_and_resume import disturbed_runs, processes

from pfp.errors import ProgramError, StorageError
from pfp.evidence.search import all_against_all
from pfp.external import diamond
from pfp.external.jobs import Runner
from pfp.store.arrays import Bundle
from pfp.store.atomic import writing
from pfp.store.cache import Cache

LIGHT = (*QUICK, "learners=[nb,knn]", "ensemble=mean")

FUSSY = """
from sklearn.naive_bayes import MultinomialNB

class Fussy(MultinomialNB):
    def fit(self, X, y):
        # GO:0005215 has more positives than GO:0006412, and so larger bags.
        if {broken} and len(y) > 350:
            raise RuntimeError("too many rows")
        return super().fit(X, y)
"""


def test_kills_change_nothing(quick_results, tmp_path):
    need(sys.platform == "linux", "needs /proc")
    assert set(disturbed_runs(tmp_path, 4, seed=0)) == {quick_results}


def test_two_sweeps_on_one_cache_fit_each_piece_once(quick_results, tmp_path):
    outs = [tmp_path / "one", tmp_path / "two"]
    for run in [start(*QUICK, "threads=1", f"out={out}", f"cache={tmp_path}/cache") for out in outs]:
        assert run.communicate()[1]
        assert run.returncode == 0
    assert [(out / "results.tsv").read_text() for out in outs] == [quick_results] * 2
    assert all(map(fitted, outs))
    assert sorted(Counter(fitted(*outs)).values()) == [1] * 2 * 3 * 4


def test_damaged_cache_files_are_computed_again(tmp_path):
    pfp(*LIGHT, "out=first", "cache=cache", cwd=tmp_path)
    files = sorted(tmp_path.glob("cache/**/*.safetensors"))
    assert {path.relative_to(tmp_path).parts[1] for path in files} == {"ontology", "features", "labels", "scores"}
    for index, path in enumerate(files):
        content = path.read_bytes()
        write(path, [content[:-7], b"", content[:-3] + bytes([content[-3] ^ 1]) + content[-2:]][index % 3])
    pfp(*LIGHT, "out=second", "cache=cache", cwd=tmp_path)
    assert (tmp_path / "second/results.tsv").read_text() == (tmp_path / "first/results.tsv").read_text()
    assert len(fitted(tmp_path / "second")) == len(fitted(tmp_path / "first"))


def test_a_write_that_finds_no_room_is_one_clear_error(tmp_path):
    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, 1_000_000))

    assert "free some space" in refusal(*LIGHT, "out=out", "cache=cache", cwd=tmp_path, preexec_fn=little_room)
    assert not list(tmp_path.glob("**/.*.tmp"))
    pfp(*LIGHT, "out=out", "cache=cache", cwd=tmp_path)


def test_an_unwritable_out_is_refused_before_any_fitting(tmp_path):
    assert "cannot write" in refusal(*LIGHT, f"out={write(tmp_path / 'file', '')}/out", f"cache={tmp_path}/cache")
    assert not (tmp_path / "cache/scores").exists()


def test_a_failing_learner_costs_only_its_term(tmp_path):
    write(tmp_path / "fussy.py", FUSSY.format(broken=True))
    arguments = (*LIGHT, "+learners.fussy._target_=fussy.Fussy", "cache=cache")
    errors = pfp(*arguments, "out=out", cwd=tmp_path, status=1).stderr
    assert (
        f"{TERMS[0]}: learner fussy failed: RuntimeError: too many rows (log: {tmp_path}/out/logs/GO_0005215.log)"
        in errors
    )
    assert "Traceback" in (tmp_path / "out/logs/GO_0005215.log").read_text()
    assert set(tsv(tmp_path / "out/results.tsv")["term"]) == {TERMS[1]}
    assert TERMS[0] in (tmp_path / "out/PARTIAL.txt").read_text()
    assert "Partial results" in (tmp_path / "out/report.html").read_text()
    assert "1 of 2 terms are missing" in refusal("task=report", "out=out", cwd=tmp_path)

    # The learner's code is part of the key, so its scores for the other term are not reused either.
    write(tmp_path / "fussy.py", FUSSY.format(broken=False))
    pfp(*arguments, "out=mended", cwd=tmp_path)
    assert {term for term, _ in fitted(tmp_path / "mended")} == {"GO_0005215", "GO_0006412"}
    assert not (tmp_path / "mended/PARTIAL.txt").exists()


def test_a_lock_is_free_once_its_holder_dies(tmp_path):
    script = (
        f"from pfp.store.cache import Cache\nwith Cache.at({str(tmp_path)!r}).lock('a'):\n print(flush=True); input()"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        assert Cache(tmp_path).extend("a", lambda _: False, pytest.fail, wait=False) is None
        os.kill(holder.pid, 9)
    assert Cache(tmp_path).get("a", lambda: Bundle(notes={"made": True})).notes == {"made": True}


def test_ctrl_c_does_not_wait_for_a_network():
    script = (
        "import signal, threading, os; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "import numpy, polars; from pfp.predictors.shared.networks import NetworkFit, new_network, fit_networks\n"
        "fit = NetworkFit(new_network((8,), 0, 2, 0), numpy.eye(50), numpy.arange(50) % 2, [(1e-3, 10**6)])\n"
        "threading.Timer(1, os.kill, (os.getpid(), signal.SIGINT)).start(); fit_networks({0: fit}, 1)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=60)
    assert "KeyboardInterrupt" in done.stderr


def test_a_second_run_is_kept_out_of_a_live_one_which_a_report_may_still_read(tmp_path):
    arguments = (*LIGHT, "threads=1", f"out={tmp_path}/out", f"cache={tmp_path}/cache")
    first = start(*arguments)
    wait_for(lambda: fitted(tmp_path / "out"))
    first.send_signal(signal.SIGSTOP)
    assert "another run is using" in refusal(*arguments)
    assert "terms are missing" in refusal("task=report", f"out={tmp_path}/out")
    first.kill()
    first.communicate()
    pfp(*arguments)

    # A damaged result is named, and the same command makes it again.
    scores = next(tmp_path.glob("out/terms/*.parquet"))
    write(scores, (whole := scores.read_bytes())[:-50])
    assert f"{scores} or" in pfp("task=report", f"out={tmp_path}/out", status=1).stderr
    pfp(*arguments)
    assert scores.read_bytes() == whole


def test_sigterm_leaves_no_diamond_and_no_temporary_files(tmp_path):
    program("diamond")
    (scratch := tmp_path / "scratch").mkdir()
    environment = os.environ | {"TMPDIR": str(scratch)}
    run = start("task=train", "out=out", "cache=cache", cwd=tmp_path, env=environment, start_new_session=True)
    wait_for(lambda: any("blastp" in line for line in processes(run.pid).values()))
    run.terminate()
    assert "Traceback" not in run.communicate(timeout=10)[1]
    assert run.returncode == 128 + signal.SIGTERM
    assert not any("diamond" in line for line in processes(run.pid).values())
    assert [*scratch.iterdir(), *tmp_path.glob("**/.*.tmp")] == []


def test_a_full_temporary_folder_is_named_and_not_the_output(tmp_path, monkeypatch):
    write(
        tmp_path / "diamond",
        "#!/bin/sh\n[ $1 = version ] && echo diamond version $V && exit\necho No space left on device >&2; exit 1\n",
    ).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.setenv("V", "2.1.9")
    with pytest.raises(StorageError, match=f"cannot write in {gettempdir()}: .*TMPDIR"), writing(tmp_path / "out"):
        diamond.search(["MKE"], tmp_path / "reference.dmnd", "default", 1, 0.001, False, 3, 1)
    monkeypatch.setenv("V", "0.9.30")
    with pytest.raises(ProgramError, match=r"DIAMOND 2\.1 or later, not 0\.9\.30"):
        all_against_all(pl.Series("sequence", ["MKE"]), Cache(tmp_path), Runner(1))


def test_a_cache_without_flock_is_refused(tmp_path, monkeypatch):
    def missing(*_):
        raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr("fcntl.flock", missing)
    with pytest.raises(StorageError, match="does not support flock"):
        Cache(tmp_path).get("a", Bundle)
