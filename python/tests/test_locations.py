"""The author's Python lines, from the stand-in's builder to a report."""

import importlib
import linecache
import re
import shutil
import subprocess
import sys
from pathlib import Path

import allo
import allo.dataflow as df
import numpy as np
import pytest
from allo.customize import MlirModule
from allo.ir import builder, infer

import allo_sim

LOCATED = Path(__file__).parents[2] / "tests" / "designs" / "located"
HELPERS = """\
import allo.dataflow as df

def helper():
\tin_helper = 1

@df.region()
def inner():
    in_inner = 2
"""
KERNELS = """\
import allo.dataflow as df
from helpers import helper, inner

if True:
    @df.region()
    def top():
        def kernel():
            total += 3
        helper()
        inner()

def broken():
    raise
"""
EVERY_LOCATION = [
    ("kernels.py", 7, 8),
    ("kernels.py", 8, 12),
    ("kernels.py", 8, 12),
    ("kernels.py", 9, 8),
    ("helpers.py", 3, 0),
    ("helpers.py", 4, 1),
    ("kernels.py", 10, 8),
    ("helpers.py", 7, 0),
    ("helpers.py", 8, 4),
    ("kernels.py", 6, 4),
]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / 'é "x"').mkdir()
    return tmp_path / 'é "x"'


@pytest.fixture
def kernels(folder, monkeypatch):
    (folder / "helpers.py").write_text(HELPERS)
    (folder / "kernels.py").write_text(KERNELS)
    monkeypatch.syspath_prepend(folder)
    yield importlib.import_module("kernels")
    del sys.modules["kernels"], sys.modules["helpers"]


def locations(text):
    found = re.findall(r'loc\("[^"]*?(\w+\.py)":(\d+):(\d+)\)', text)
    return [(file, int(line), int(column)) for file, line, column in found]


def state_of_allo():
    owners = [sys.modules["allo.customize"], infer, builder, builder.ASTBuilder, builder.FuncOp]
    return [dict(vars(it)) for it in [*owners, allo.LLVMModule, df.LLVMOMPModule]]


def test_every_way_to_build_keeps_the_locations_that_allo_loses(kernels):
    with allo_sim.install():
        installed = df.build(kernels.top, target="simulator")
    scheduled = allo_sim.build(allo_sim.customize(kernels.top))
    for mod in (allo_sim.build(kernels.top), scheduled, installed):
        assert locations(mod.module) == EVERY_LOCATION


def test_a_region_that_allo_built_alone_is_not_placed_in_its_decorator(kernels):
    schedule = df.customize(kernels.top)
    assert "dataflow.py" in schedule.module.text
    assert locations(allo_sim.build(schedule).module) == []


def test_allo_is_left_as_it_was_also_after_an_exception(kernels):
    before = state_of_allo()
    allo_sim.build(kernels.top)
    with pytest.raises(SystemExit):
        allo_sim.build(kernels.broken)
    with pytest.raises(SystemExit), allo_sim.install():
        allo_sim.build(kernels.top)
        assert state_of_allo() != before
        allo.customize(kernels.broken)
    assert state_of_allo() == before


def test_a_saved_design_has_its_lines_and_names_the_files_in_its_folder_relatively(kernels, folder):
    allo_sim.save(kernels.top, folder / "top.mlir")
    text = (folder / "top.mlir").read_text()
    assert 'loc("kernels.py":8:12)' in text
    assert '// source "kernels.py":8             total += 3\n' in text
    assert '// source "helpers.py":8     in_inner = 2\n' in text
    (folder / "out").mkdir()
    allo_sim.save(allo_sim.build(kernels.top), folder / "out" / "top.mlir")
    assert f'loc("{folder.parent}/' in (folder / "out" / "top.mlir").read_text()


def test_saving_replaces_no_other_kind_of_file_and_follows_a_link(kernels, folder):
    python = (folder / "kernels.py").read_text()
    with pytest.raises(ValueError, match=r"end the name .*kernels\.py in \.mlir"):
        allo_sim.save(kernels.top, folder / "kernels.py")
    assert (folder / "kernels.py").read_text() == python
    with pytest.raises(FileNotFoundError, match=r"absent/top\.mlir"):
        allo_sim.save(kernels.top, folder / "absent" / "top.mlir")
    (folder / "link.mlir").symlink_to("real.mlir")
    allo_sim.save(kernels.top, folder / "link.mlir")
    assert (folder / "link.mlir").is_symlink()
    assert "func.func" in (folder / "real.mlir").read_text()


def test_a_notebook_cell_has_no_file_and_keeps_its_lines(monkeypatch, tmp_path):
    name, cell = "<ipython-input-3-abc>", "def kernel():\n    in_cell = 1\n"
    monkeypatch.setitem(linecache.cache, name, (len(cell), None, cell.splitlines(True), name))
    monkeypatch.chdir(tmp_path)
    exec(compile(cell, name, "exec"), names := {})
    assert f'// source "{name}":2     in_cell = 1' in allo_sim.build(names["kernel"]).module


def test_a_file_that_allo_did_not_parse_is_not_read(tmp_path):
    (tmp_path / "private.py").write_text("secret = 1\n")
    module = MlirModule(f'func.func @f() {{\n return loc("{tmp_path}/private.py":1:0)\n}}\n')
    assert "secret" not in allo_sim.build(module).module


def test_an_exception_shows_the_line_and_so_does_the_replay(tmp_path):
    shutil.copy(LOCATED / "design.mlir", tmp_path)
    mod = allo_sim.build(tmp_path / "design.mlir", save=tmp_path / "kept")
    with pytest.raises(allo_sim.FaultError, match=r"29 \| +raw.put\(src\[index\[i]]\)") as caught:
        mod(np.zeros(8), np.full(8, 9, np.int32), np.zeros(8))
    fault = caught.value.report.diagnostics[0]
    assert (fault["location"], fault["source"]) == ("smooth.py:29:20", "raw.put(src[index[i]])")
    [replay] = tmp_path.glob("kept/*/replay")
    assert "raw.put(src[index[i]])" in subprocess.run([replay], capture_output=True).stderr.decode()
