"""Plain kernels against g++ -O2 on the C++ that allo-sim emits for them.

The kernels are tiny, so each is called over and over on the same arrays: by a loop added to the IR,
and by one added to the emitted testbench. The C++ kernel is a file of its own, so that g++ cannot
drop a call. The testbench checks its final arrays against the simulator's.
"""

import os
import re
import statistics
import subprocess
import time
from pathlib import Path

from .harness import Bench, Command, Failed, Race, duration, heading, memory, output, row

TOP = re.compile(r"func\.func @top\((.*?)\)(?: -> (.*?))? (attributes \{.*\} )?\{$", re.MULTILINE)
CALL = re.compile(r"^ *(ret0 = )?::top\(", re.MULTILINE)
SECONDS = 1.0
#: A kernel gets fewer calls if its C++ would take longer than this, as `ap_int` arithmetic may.
MOST_SECONDS = 3.0


def kernels(bench: Bench) -> None:
    heading("kernel", "calls", "allo-sim", "g++ -O2", "ratio", "allo-sim's memory", "the C++'s")
    ratios = []
    for case in sorted(bench.kernels.glob("lang_*")):
        try:
            calls, race = against_compiler(bench, case)
        except Failed as failure:
            row(case.name, f"not measured: {reason(failure)}")
            continue
        theirs, ours = race.first, race.second
        figures = [duration(ours), duration(theirs), f"{race.ratio:.2f}"]
        row(case.name, f"{calls:,}", *figures, memory(ours), memory(theirs))
        ratios.append(race.ratio)
    if not ratios:
        raise Failed(f"no kernel in {bench.kernels} could be measured")
    mean, within = statistics.geometric_mean(ratios), sum(ratio <= 1.5 for ratio in ratios)
    print(f"geometric mean {mean:.2f}, median {statistics.median(ratios):.2f}")
    print(f"{within} of {len(ratios)} are within 1.5")


def against_compiler(bench: Bench, case: Path) -> tuple[int, Race]:
    folder = bench.scratch / case.name
    folder.mkdir()
    design, project, checked = folder / "repeated.mlir", folder / "project", folder / "checked"
    ours: Command = [design, "--top=repeated", "-i", case / "in0.npz"]
    output([bench.binary, "emit", case / "design.mlir", "--target=vitis", *ours[2:], "-o", project])
    program = compile_project(project)

    def run(calls: int) -> float:
        design.write_text(repeated((case / "design.mlir").read_text(), calls))
        return bench.once([bench.binary, "run", *ours]).seconds

    calls, start_up = 100_000, run(1)
    while (seconds := run(calls) - start_up) < SECONDS / 10:
        calls *= 4
    start = time.perf_counter()
    # Its arrays are not those of one call, so it reports a mismatch.
    trial: Command = [program, project / "calls.txt", folder / "outputs.txt", str(calls // 8)]
    subprocess.run(trial, capture_output=True, check=False)
    scale = min(SECONDS / seconds, MOST_SECONDS / (8 * (time.perf_counter() - start)))
    calls = int(float(f"{calls * scale:.1e}"))
    design.write_text(repeated((case / "design.mlir").read_text(), calls))
    output([bench.binary, "emit", *ours, "--target=vitis", "-o", checked])
    theirs: Command = [program, checked / "calls.txt", folder / "outputs.txt", str(calls)]
    return calls, bench.race(theirs, [bench.binary, "run", *ours], most_runs=3)


def repeated(text: str, calls: int) -> str:
    """The module with a further function, which calls `top` so many times."""
    top = TOP.search(text)
    if not top:
        raise Failed("it has no function `top`")
    parameters, results, attributes = top.groups("")
    names, types = zip(*(it.split(": ", 1) for it in split(parameters)), strict=True)
    returned = split(results.removeprefix("(").removesuffix(")"))
    call = f"func.call @top({', '.join(names)}) : ({', '.join(types)}) -> ({', '.join(returned)})"
    values = [f"%result{at}" for at in range(len(returned))]
    lines = [f"{', '.join(values)} = {call}" if values else call]
    last = [*lines, f"return {', '.join(values)} : {', '.join(returned)}" if values else "return"]
    # A scalar that nothing used would never be computed.
    for value, ty in zip(values, returned, strict=True):
        if not ty.startswith(("memref", "tensor")):
            lines.append(f"{value}_kept = memref.alloc() : memref<1x{ty}>")
            lines.append(f"affine.store {value}, {value}_kept[0] : memref<1x{ty}>")
    head = f"func.func @repeated({parameters}) -> ({', '.join(returned)}) {attributes}{{"
    function = [head, f"affine.for %call = 1 to {calls} {{", *lines, "}", *last, "}", ""]
    return text[: top.start()] + "\n".join(function) + text[top.start() :]


def split(types: str) -> list[str]:
    """At the commas that stand outside angle brackets."""
    pieces: list[str] = []
    for piece in types.split(", ") if types else []:
        if pieces and pieces[-1].count("<") > pieces[-1].count(">"):
            pieces[-1] += f", {piece}"
        else:
            pieces.append(piece)
    return pieces


def compile_project(project: Path) -> Path:
    """The program's third argument is the number of calls."""
    main, program = project / "testbench.cpp", project / "program"
    loop = r"for (long left = atol(argv[3]); left > 0; left--) \g<0>"
    main.write_text(CALL.sub(loop, main.read_text()))
    headers = [f"-I{it}" for it in os.environ.get("ALLO_SIM_HLS_INCLUDE", "").split(":") if it]
    flags = ["-std=c++17", "-O2", "-w", *headers]
    output(["g++", *flags, project / "kernel.cpp", main, "-o", program])
    return program


def reason(failure: Failed) -> str:
    lines = str(failure).splitlines()
    if any("ap_int.h: No such file" in line for line in lines):
        return "it needs ap_int.h, in a folder that ALLO_SIM_HLS_INCLUDE names"
    return next((line for line in lines if "error" in line), lines[-1])
