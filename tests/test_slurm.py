"""Against the real one-node SLURM that .ci/slurm starts."""

import subprocess
from collections import Counter

import pytest
from helpers import COMMAND, QUICK, TERMS, example_keys, fitted, pfp, start, wait_for

SLURM = "hydra/launcher=submitit_slurm"
ONE_LONG_TERM = (f"term={TERMS[0]}", SLURM)
pytestmark = pytest.mark.usefixtures("cluster")


def slurm(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()


def running_job():
    return slurm("squeue", "--noheader", "--states=RUNNING", "--format=%i")


def test_the_example_outgrows_the_array_limit_and_gives_the_local_results(example_study, tmp_path):
    assert "MaxArraySize            = 4" in slurm("scontrol", "show", "config")
    pfp("+experiment=stacking", "-m", SLURM, "hydra.launcher.partition=short", "out=out", "cache=cache", cwd=tmp_path)
    assert (tmp_path / "out/results.tsv").read_text() == (example_study[0] / "results.tsv").read_text()
    # Six terms and sixty pairs went into four tasks.
    assert len(list(tmp_path.glob("out/jobs/*/slurm/*_*/"))) == 4


def test_a_job_that_is_preempted_and_then_times_out_goes_on(example_study, tmp_path):
    run, out = start(*ONE_LONG_TERM, "out=out", "cache=cache", cwd=tmp_path), tmp_path / "out"

    def runners():
        return {line.split()[2] for log in out.glob("logs/*.log") for line in log.read_text().splitlines()}

    wait_for(lambda: len(fitted(out)) >= 2)
    slurm("scontrol", "requeue", job := running_job())
    wait_for(lambda: len(runners()) == 2)
    # The signal that SLURM sends shortly before the time limit.
    slurm("scancel", "--signal=USR2", job)
    errors = run.communicate(timeout=300)[1]
    assert run.returncode == 0, errors
    assert len(runners()) == 3
    assert max(Counter(fitted(out)).values()) == 1
    assert set((out / "results.tsv").read_text().splitlines()) <= set(
        (example_study[0] / "results.tsv").read_text().splitlines()
    )


def test_the_report_collects_a_sweep_whose_shell_is_gone(quick_results, tmp_path):
    run = start(
        *QUICK, SLURM, "hydra.launcher.cpus_per_task=2", "cluster.jobs=1", "out=out", "cache=cache", cwd=tmp_path
    )
    wait_for(running_job)
    run.kill()
    run.communicate()
    wait_for(lambda: not slurm("squeue", "--noheader"))
    pfp("task=report", "out=out", cwd=tmp_path)
    assert (tmp_path / "out/results.tsv").read_text() == quick_results


def test_a_killed_job_and_a_refused_one_are_reported(tmp_path):
    run = start(*ONE_LONG_TERM, "out=out", "cache=cache", cwd=tmp_path)
    slurm("scancel", "--signal=KILL", "--full", wait_for(running_job))
    assert "its job was stopped" in run.communicate(timeout=120)[1]
    assert run.returncode == 1
    errors = pfp(
        *ONE_LONG_TERM, "hydra.launcher.partition=absent", "out=out", "cache=cache", cwd=tmp_path, status=1
    ).stderr
    assert "SLURM refused the jobs" in errors
    assert "partition" in errors


def test_a_study_submitted_from_inside_an_allocation_does_not_inherit_it(quick_results, tmp_path):
    # Memory by the core clashes with the jobs' memory by the node, if they inherit it.
    allocation = ("srun", "--ntasks=1", "--mem-per-cpu=1000", "--job-name=login")
    setup = "hydra.launcher.setup=['env > inherited.txt']"
    arguments = (*QUICK, SLURM, setup, "cluster.jobs=1", "out=out", "cache=cache")
    done = subprocess.run(
        [*allocation, *COMMAND, *arguments], cwd=tmp_path, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "out/results.tsv").read_text() == quick_results
    assert "SLURM_MEM_PER_CPU" not in (tmp_path / "inherited.txt").read_text()


def test_a_prediction_in_four_tasks_of_which_one_is_killed_gives_the_local_files(trained, tmp_path):
    command = (
        "task=predict",
        f"model={trained}/model",
        f"query.sequences={trained}/*.fa",
        "format=[tsv,gaf]",
        "cache=cache",
    )
    pfp(*command, "out=local", cwd=tmp_path)
    run = start(*command, SLURM, "cluster.jobs=4", "hydra.launcher.mem_gb=1", "out=array", cwd=tmp_path)
    slurm("scancel", "--signal=KILL", "--full", wait_for(running_job).split()[0])
    errors = run.communicate(timeout=300)[1]
    assert run.returncode == 0, errors
    assert "Searching: 4 of 4 pieces go to 4 array tasks.\nSearching: 1 of 4 pieces go to 1" in errors
    assert "Scoring: 4 of 4 pieces" in errors
    files = [path.relative_to(tmp_path / "local") for path in tmp_path.glob("local/**/*.*") if path.name != "run.json"]
    assert len(files) > 10
    assert [
        file for file in files if (tmp_path / "local" / file).read_bytes() != (tmp_path / "array" / file).read_bytes()
    ] == []


def test_a_training_whose_searches_are_an_array_gives_the_local_model(trained, tmp_path):
    keys = (*example_keys(sequences=trained / "known.fa"), "cluster.jobs=2", "hydra.launcher.mem_gb=1")
    assert "array tasks" in pfp("task=train", SLURM, *keys, "model=model", "cache=cache", cwd=tmp_path).stderr
    assert (tmp_path / "model/model.json").read_text() == (trained / "model/model.json").read_text()
