"""`install` and the pytest plugin, against the stand-in for Allo."""

import os
import pickle
import subprocess
import sys

import allo
import allo.dataflow as df
import numpy as np
import pytest
from allo.backend.llvm import LLVMModule
from allo.customize import Schedule
from designs import CORPUS, STUCK, TOTAL, copy

import allo_sim

#: Knows nothing of allo-sim.
SUITE = f"""
import allo, allo.dataflow as df, numpy as np, pytest

def total():
    {TOTAL!r}

@df.region()
def centre():
    {STUCK.read_text()!r}

kernel = allo.customize(total).build()

def test_built_at_import():
    assert kernel(np.ones(2, np.int32)) == 102

@pytest.mark.parametrize("name", ["../../up"])
def test_state(name):
    mod = allo.customize(total).build()
    assert [mod(np.ones(n, np.int32)) for n in (1, 2)] == [101, 103]

def test_region():
    df.build(centre, target="simulator")(np.arange(12, dtype=np.int32), np.zeros(12, np.int32))
"""


def run_pytest(folder, env, *flags):
    (folder / "test_suite.py").write_text(SUITE)
    command = [sys.executable, "-m", "pytest", "-p", "allo_sim.pytest_plugin", *flags]
    env = {**env, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    return subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)


def replay(folder, *words):
    return subprocess.run([folder / "replay", *words], capture_output=True, text=True)


def test_install_replaces_the_names_until_it_is_undone():
    def total():
        pass

    total.__doc__ = TOTAL
    schedule, region = allo.customize(total), df.region()(total)

    def results():
        direct = allo.LLVMModule(schedule.module, "total")
        modules = [schedule.build(), df.build(region, target="simulator"), direct]
        return [mod(np.ones(1, np.int32)) for mod in modules]

    with allo_sim.install():
        with allo_sim.install(engine="threads"):
            assert results() == [101] * 3
        assert results() == [101] * 3
    assert results() == ["ran on Allo"] * 3


def test_a_module_is_an_instance_of_allos_class_however_that_was_imported():
    class Doubling(LLVMModule):
        def __call__(self, *args):
            return 2 * super().__call__(*args)

    with allo_sim.install():
        plain, region = LLVMModule(TOTAL, "total"), df.LLVMOMPModule(TOTAL, "total")
        doubling = Doubling(TOTAL, "total")
        assert isinstance(plain, allo.LLVMModule) and not isinstance(plain, df.LLVMOMPModule)
    modules = [plain, region, doubling]
    assert all(isinstance(it, allo.LLVMModule) for it in modules)
    assert all(isinstance(it, allo_sim.Module) for it in modules)
    assert isinstance(region, df.LLVMOMPModule) and isinstance(doubling, Doubling)
    assert [mod(np.ones(1, np.int32)) for mod in modules] == [101, 101, 202]
    assert pickle.loads(pickle.dumps(plain))(np.ones(1, np.int32)) == 102


def test_a_returned_argument_is_the_callers_own_array():
    def passing(ty):
        array = f"memref<2x{ty}>"
        return allo_sim.build(f"""
            func.func @second(%a: {array}, %b: {array}) -> {array} {{ return %b : {array} }}
            func.func @top(%a: {array}, %b: {array}) -> ({array}, {array}, {array}) {{
              %0 = call @second(%b, %a) : ({array}, {array}) -> {array}
              %1 = memref.alloc() : {array}
              memref.copy %b, %1 : {array} to {array}
              return %b, %0, %1 : {array}, {array}, {array} }}""")

    a, b = np.array([1, np.nan], "f4"), np.array([3, 4], "f4")
    mod = passing("f32")
    for results in (mod(a, b), mod.run(a, b).result):
        assert results[0] is b and results[1] is a
        assert results[2].tolist() == [3, 4] and not np.shares_memory(results[2], b)
    # The design sees 0.3 as 0.25, and returns that.
    exact, cut = np.array([0.25, 1]), np.array([0.3, 1])
    results = passing("!allo.Fixed<8, 2>")(cut, exact)
    assert results[0] is exact and results[1].tolist() == [0.25, 1] and cut[0] == 0.3


@pytest.mark.filterwarnings("error")
def test_an_argument_that_allo_gives_no_sign_takes_either():
    text = 'func.func @f(%a: memref<2xi8>) attributes {itypes = "?"} {\n return }'
    with allo_sim.install():
        modules = [Schedule(text, "f").build(), allo_sim.build(text)]
    for mod in modules:
        mod(np.full(2, 200, np.uint8))
        mod(np.full(2, -100, np.int8))
    with pytest.raises(allo_sim.ArgumentError):
        allo_sim.build(text.replace("?", "s"))(np.full(2, 200, np.uint8))


def test_a_module_emits_text_or_a_project_with_its_calls(tmp_path):
    mod = allo_sim.build(STUCK, depths={"bypass": 12})
    assert "depth 12" in mod.emit("dot")["text"]
    a, b = np.arange(12, dtype=np.int32), np.zeros(12, np.int32)
    mod.emit("vitis", calls=[(a, b), (a, b)], output=tmp_path / "project")
    assert "variable=bypass depth=12" in (tmp_path / "project" / "kernel.cpp").read_text()
    assert "csim_design" in (tmp_path / "project" / "run.tcl").read_text() and not b.any()
    with pytest.raises(allo_sim.InvalidError, match="did you mean `vitis`"):
        mod.emit("vitus")


def test_what_only_allo_can_run_stays_on_allo_and_a_faulty_design_does_not():
    recursive = "func.func @f() {\n call @f() : () -> ()\n return }"
    faulty = (CORPUS / "fault_two_producers" / "design.mlir").read_text()
    with allo_sim.install(), allo_sim.install() as installation:
        assert Schedule(TOTAL, "total", ["blas"]).build().ext_libs == ["blas"]
        with pytest.warns(allo_sim.DesignWarning, match="f stays on Allo"):
            assert Schedule(recursive, "f").build()() == "ran on Allo"
        with pytest.raises(allo_sim.RefusedError):
            Schedule(faulty, None).build()
    assert (installation.built, installation.left) == (0, 2)


@pytest.mark.parametrize(
    "text",
    [
        "func.func @f(%a: memref<1xi65536>) {\n return }",
        "func.func @f(%a: !later.type) {\n return }",
        "func.func @f() {\n later.operation\n return }",
    ],
)
def test_ir_that_is_beyond_this_engine_stays_on_allo(text):
    with allo_sim.install(), pytest.warns(allo_sim.DesignWarning, match="f stays on Allo"):
        assert Schedule(text, "f").build()() == "ran on Allo"


@pytest.mark.parametrize(
    ("code", "body"), [("syntax", "^ return"), ("ill-typed", "%0 = arith.addf %x, %x : i8 return")]
)
def test_ir_that_seems_malformed_is_an_error_and_no_fallback(code, body):
    with allo_sim.install() as installation, pytest.raises(allo_sim.Error, match=code):
        Schedule(f"func.func @f(%x: i8) {{\n {body} }}", "f").build()
    assert installation.left == 0


def test_under_install_an_array_needs_only_to_be_large_enough():
    with allo_sim.install():
        mod = Schedule(copy("i32", "s", "2x2"), "copy").build()
    a, b = np.arange(4, dtype="i4"), np.full((2, 3), 9, "i4")
    with pytest.warns(allo_sim.ConversionWarning, match="first elements"):
        mod(a, b)
        with pytest.raises(allo_sim.ArgumentError):
            mod(a, a[:3])
    assert b.tolist() == [[0, 1, 2], [3, 9, 9]]


def test_a_suite_runs_unchanged_and_its_calls_can_be_replayed(tmp_path, with_stand_in):
    done = run_pytest(tmp_path, with_stand_in, "--allo-sim-save", "kept")
    for said in ("1 failed, 2 passed", "allo_sim.DeadlockError", "bypass=12", "built 3 modules"):
        assert said in done.stdout
    kept = tmp_path / "kept"
    [stateful], [stuck] = kept.glob("*test_state*/total"), kept.glob("*test_region/centre")
    assert "as expected: 2 of 2 calls" in replay(stateful).stdout
    assert "as expected: 2 of 2 calls" in replay(stateful, "--sanitize").stdout
    assert replay(stuck).returncode == 1
    assert "--depth bypass=12" in replay(stuck, "size").stdout


def test_the_plugin_passes_on_the_codes_that_it_allows(tmp_path, with_stand_in):
    run_pytest(tmp_path, with_stand_in, "--allo-sim-save", "kept", "--allo-sim-allow", "race")
    [script] = tmp_path.glob("kept/*test_state*/total/replay")
    assert "--allow=race" in script.read_text()


def test_without_its_flag_the_plugin_does_nothing(tmp_path, with_stand_in):
    assert "assert 'ran on Allo' == 102" in run_pytest(tmp_path, with_stand_in).stdout


def test_without_allo_the_flag_is_a_usage_error(tmp_path):
    done = run_pytest(tmp_path, os.environ, "--allo-sim")
    assert done.returncode == pytest.ExitCode.USAGE_ERROR
    assert "No module named 'allo'" in done.stderr


def test_a_reset_starts_another_saved_folder_and_none_is_reused(tmp_path):
    for _ in range(2):
        mod = allo_sim.build(TOTAL, top="total", directives={"version": 1}, save=tmp_path)
        mod(np.ones(1, np.int32))
        mod.reset()
        mod(np.ones(2, np.int32))
    folders = sorted(tmp_path.iterdir())
    assert [np.load(it / "out0.npz")["ret0"] for it in folders] == [101, 102, 101, 102]
    assert "as expected: ret0" in replay(folders[1]).stdout


def test_a_saved_call_with_no_outputs_does_not_get_those_of_the_next(tmp_path):
    mod = allo_sim.build(copy("i32", "s", "?"), save=tmp_path)
    for length in (0, 2):
        mod(np.ones(length, np.int32), np.zeros(length, np.int32))
    [folder] = tmp_path.iterdir()
    assert replay(folder).returncode == 0
