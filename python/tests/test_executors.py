"""Sweeps and campaigns on executors, some of whose workers die."""

import json
import os
import shutil
import subprocess
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import numpy as np
import pytest
from designs import HISTOGRAM, PEEK, STUCK, samples

import allo_sim

pytestmark = pytest.mark.filterwarnings("ignore::allo_sim.DesignWarning")


CAMPAIGN = HISTOGRAM.with_name("campaign.toml")
STAGES = "static,bench,claims"


class Deadly(Executor):
    """Ends the worker that takes one of the chosen submissions. With a marker, only the first."""

    def __init__(self, inner, chosen, marker=None):
        self.inner, self.chosen, self.marker, self.count = inner, chosen, marker, 0

    def submit(self, work, *args):
        deadly, marker = self.count in self.chosen, self.marker
        self.count += 1

        def task(*args):
            if deadly and not (marker and marker.exists()):
                if marker:
                    marker.touch()
                os._exit(1)
            return work(*args)

        return self.inner.submit(task, *args)


@pytest.fixture(scope="module")
def cluster():
    distributed = pytest.importorskip("distributed", reason="Dask is missing")
    import dask

    local = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1"}
    with (
        # A task is given up when its first worker dies, so that the failure reaches the caller.
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),
        distributed.LocalCluster(**local, dashboard_address="127.0.0.1:0") as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client.get_executor()


def verdicts(sweep):
    return {seed: report.verdict for seed, report in sweep.reports.items()}


def peek(seeds=12, **options):
    return allo_sim.build(PEEK).sweep(np.zeros(1, np.int32), seeds=seeds, **options)


@pytest.fixture(scope="module")
def mutants():
    """As the command finds them."""
    command = ["allo-sim", "mutate", CAMPAIGN, "--stages", STAGES, "--json"]
    return json.loads(subprocess.run(command, capture_output=True).stdout)["mutants"]


def test_a_sweep_finds_the_seeds_that_change_the_result():
    def seen(seed):
        allo_sim.build(PEEK, seed=seed)(found := np.zeros(1, np.int32))
        return found[0]

    sweep = peek()
    assert sweep.failing == [seed for seed in range(1, 13) if seen(seed) != seen(None)]
    assert set(verdicts(sweep).values()) == {"finished", "mismatch"}
    assert not sweep.ok and f"seed {sweep.failing[0]}:" in str(sweep)
    with ThreadPoolExecutor(2) as pool:
        assert verdicts(peek(executor=pool)) == verdicts(sweep)


def test_a_sweep_needs_seeds_and_a_default_order_that_finishes():
    with pytest.raises(allo_sim.DeadlockError):
        allo_sim.build(STUCK).sweep(*samples())
    with pytest.raises(allo_sim.ArgumentError):
        peek(seeds=0)
    assert allo_sim.build(STUCK, depths={"bypass": 12}).sweep(*samples(), seeds=[7, 9]).ok


def test_a_broken_pool_gives_errors_and_never_a_pass():
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        assert verdicts(peek(executor=pool)) == verdicts(peek())
        pool.submit(os._exit, 1).exception()
        sweep = peek(2, executor=pool)
    assert verdicts(sweep) == {1: "error", 2: "error"} and "BrokenProcessPool" in str(sweep)


def test_a_task_that_always_kills_its_dask_worker_is_the_only_one_lost(cluster):
    sweep = peek(4, executor=Deadly(cluster, chosen={0, 4}))
    assert verdicts(sweep) == verdicts(peek(4)) | {1: "error"}
    assert "KilledWorker" in str(sweep.reports[1])


def test_a_campaign_finds_what_the_command_does_and_writes_no_shard(mutants, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert len(mutants) > 5 and allo_sim.mutate(CAMPAIGN, stages=STAGES).mutants == mutants
    with ThreadPoolExecutor(2) as pool:
        options = {"stages": STAGES.split(","), "junit": "mutants.xml"}
        report = allo_sim.mutate(CAMPAIGN, executor=pool, shards=3, **options)
        with pytest.raises(allo_sim.InvalidError, match=r"absent\.toml"):
            allo_sim.mutate("absent.toml", executor=pool, shards=2)
    assert report.mutants == mutants and os.listdir() == ["mutants.xml"]
    assert (tmp_path / "mutants.xml").read_text().count("<testcase") >= len(mutants)


def test_no_report_of_shards_replaces_a_file_of_the_campaign(tmp_path):
    folder = shutil.copytree(CAMPAIGN.parent, tmp_path / "copy")
    options = {"shards": 1, "sample": 1, "stages": "static", "junit": folder / "design.mlir"}
    with ThreadPoolExecutor(1) as pool, pytest.raises(allo_sim.InvalidError, match="collision"):
        allo_sim.mutate(folder / "campaign.toml", executor=pool, **options)
    assert (folder / "design.mlir").read_text() == HISTOGRAM.read_text()


def test_a_campaign_outlives_a_dask_worker(cluster, mutants, tmp_path):
    executor = Deadly(cluster, chosen={1}, marker=tmp_path / "died")
    report = allo_sim.mutate(CAMPAIGN, executor=executor, shards=3, stages=STAGES)
    assert (tmp_path / "died").exists() and report.mutants == mutants


def test_a_lost_shard_makes_a_campaign_inconclusive(mutants):
    class Failing(ThreadPoolExecutor):
        def submit(self, work, *args):
            if args[1]["shard"] == "2/2":
                raise OSError("no route to the worker")
            return super().submit(work, *args)

    with Failing(1) as pool, pytest.warns(RuntimeWarning, match="shard 2/2.*no route"):
        report = allo_sim.mutate(CAMPAIGN, executor=pool, shards=2, stages=STAGES)
    assert (report.verdict, report.mutants) == ("inconclusive", mutants[::2])


def test_a_modules_mutants_show_which_suite_is_the_stronger(cluster):
    mod, (a, b) = allo_sim.build(STUCK, depths={"bypass": 12}), samples()
    options = {"calls": {"zeros": [(b, b)], "digits": [(a, b)]}, "stages": "zeros,digits"}
    report = mod.mutate(**options, sample=12)
    assert ["digits"] in [it["caught_by"] for it in report.mutants] and not b.any()
    assert mod.mutate(**options, sample=12, executor=cluster, shards=2).mutants == report.mutants
    last = report.mutants[-1]
    assert last["rerun"] == f'mutate(..., only="{last["name"]}")'
    assert mod.mutate(**options, only=last["name"]).mutants[0]["diff"] == last["diff"]
    with pytest.raises(allo_sim.DeadlockError):
        allo_sim.build(STUCK).mutate(a, b)
