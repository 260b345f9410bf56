"""Hold allo-sim's array files to numpy itself. The one argument is the allo-sim binary.

The designs do nothing, so each output must hold the values of its input.
"""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
from numpy.typing import NDArray

#: An element type, its letter in `itypes`, the dtype that it is written as, and six of its values.
ELEMENTS: list[tuple[str, str, str, list[float]]] = [
    ("i1", "u", "u1", [0, 1, 1, 0, 0, 1]),
    ("i3", "s", "i1", [-4, 3, -1, 0, 1, 2]),
    ("i8", "u", "u1", [0, 255, 128, 1, 2, 3]),
    ("i12", "s", "i2", [-2048, 2047, -1, 0, 1, 2]),
    ("i17", "u", "u4", [0, 2**17 - 1, 2**16, 1, 2, 3]),
    ("i32", "s", "i4", [-(2**31), 2**31 - 1, -1, 0, 1, 2]),
    ("i33", "s", "i8", [-(2**32), 2**32 - 1, -1, 0, 1, 2]),
    ("i64", "u", "u8", [0, 2**64 - 1, 2**63, 1, 2, 3]),
    ("f16", "_", "f2", [65504, -(2**-24), np.inf, np.nan, 0.5, -3]),
    ("bf16", "_", "f4", [2.0**127, 1 + 2**-7, -np.inf, np.nan, 0.5, -3]),
    ("f32", "_", "f4", [0.1, 1e-45, -np.inf, np.nan, 3e38, -3]),
    ("f64", "_", "f8", [0.1, 5e-324, np.inf, np.nan, 1e308, -3]),
    ("!allo.Fixed<12, 5>", "s", "f8", [-64, 64 - 2**-5, 2**-5, 0, -0.5, 3]),
    ("!allo.UFixed<40, 8>", "u", "f8", [0, 2**32 - 2**-8, 2**-8, 1, 0.5, 3]),
]


def write_design(types: list[str], letters: str) -> None:
    arguments = ", ".join(f"%arg{k}: memref<{ty}>" for k, ty in enumerate(types))
    text = f'func.func @top({arguments}) attributes {{itypes = "{letters}"}} {{\n  return\n}}\n'
    Path("design.mlir").write_text(text)


def run(*flags: str) -> None:
    subprocess.run([sys.argv[1], "run", "design.mlir", *flags], check=True)


def require_outputs(given: str, wanted: list[NDArray[Any]]) -> None:
    run("--input", given, "--expect", given, "--output", "out.npz")
    with np.load("out.npz") as got:
        assert got.files == [f"arg{k}" for k in range(len(wanted))], got.files
        for key, want in zip(got.files, wanted, strict=True):
            np.testing.assert_array_equal(got[key], want, f"{key} from {given}", strict=True)


def keyed(arrays: list[Any]) -> dict[str, Any]:
    return {f"arg{k}": array for k, array in enumerate(arrays)}


def every_element_in_every_form() -> None:
    write_design([f"2x3x{ty}" for ty, *_ in ELEMENTS], "".join(it[1] for it in ELEMENTS))
    arrays = [np.array(values, dtype).reshape(2, 3) for *_, dtype, values in ELEMENTS]
    np.savez("stored.npz", **keyed(arrays))
    np.savez_compressed("compressed.npz", **keyed(arrays))
    np.savez("unnamed.npz", *arrays)
    np.savez("fortran.npz", *map(np.asfortranarray, arrays))
    np.savez("big-endian.npz", *(it.astype(it.dtype.newbyteorder(">")) for it in arrays))
    wider = [it.astype(f"{it.dtype.kind}8") for it in arrays]
    np.savez("other-dtypes.npz", arrays[0].astype(bool), arrays[1].astype("f4"), *wider[2:])
    Path("lists.json").write_text(json.dumps(keyed([it.tolist() for it in arrays])))
    for key, array in keyed(arrays).items():
        np.save(key, array)
    forms = ["stored", "compressed", "unnamed", "fortran", "big-endian", "other-dtypes"]
    parts = ",".join(f"{key}={key}.npy" for key in keyed(arrays))
    for given in [*(f"{form}.npz" for form in forms), "lists.json", parts]:
        require_outputs(given, arrays)

    run("--input", "stored.npz", "--output", "out.json")
    written = json.loads(Path("out.json").read_text())
    for key, want in keyed(arrays).items():
        np.testing.assert_array_equal(np.array(written[key], want.dtype), want)


def one_array_in_every_version() -> None:
    write_design(["2x3x4xi16"], "s")
    array = np.asfortranarray(np.arange(-12, 12, dtype="i2").reshape(2, 3, 4))
    for version in [(1, 0), (2, 0), (3, 0)]:
        with open("one.npy", "wb") as file:
            np.lib.format.write_array(file, array, version)
        run("--input", "one.npy", "--output", "out.npy")
        np.testing.assert_array_equal(np.load("out.npy"), array, strict=True)


def wide_integers_as_words() -> None:
    write_design(["3xi130"], "s")
    values = [-(2**129), 2**129 - 1, -5]
    words = np.array([[value >> 64 * k & 2**64 - 1 for k in range(3)] for value in values], "u8")
    Path("wide.json").write_text(json.dumps({"arg0": values}))
    np.savez("wide.npz", np.asfortranarray(words))
    require_outputs("wide.json", [words])
    require_outputs("wide.npz", [words])
    run("--input", "wide.npz", "--output", "out.json")
    assert json.loads(Path("out.json").read_text()) == {"arg0": values}


def junit_is_well_formed_whatever_the_names() -> None:
    name = "<a & \"b\">\x1b\uffff]]>.mlir"
    Path(name).write_text("\x07 <not IR>")
    argv = [sys.argv[1], "run", "design.mlir", name, "--junit", "report.xml"]
    assert subprocess.run(argv, check=False).returncode == 2
    cases = list(ElementTree.parse("report.xml").iter("testcase"))
    assert [case.get("name") for case in cases] == ["design.mlir", '<a & "b">\ufffd\ufffd]]>.mlir']
    assert [case.find("error") is None for case in cases] == [True, False]


if __name__ == "__main__":
    every_element_in_every_form()
    one_array_in_every_version()
    wide_integers_as_words()
    junit_is_well_formed_whatever_the_names()
