"""The host side of tilecore: assembler, reference model and test programs.

    python host.py OUT_DIR [--min-distance N]

writes NAME.in.npz and NAME.out.npz for every call. It is seeded and needs only
numpy. With N below MIN_DISTANCE the assembler accepts, and the generators
produce, programs that break the premise of the design's dependence claim.
"""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import IntEnum
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

#: The premise of the `inter false` claim in source.py: a row of the accumulator
#: is read no sooner than this many beats after the last write to it.
MIN_DISTANCE = 4

LANES = 4
PROGRAM_WORDS = 128
DATA_SIZE = 2304
OUT_SIZE = 1152
BUFFER_ROWS = 512
ACC_ROWS = 64
PARK_ROW = ACC_ROWS - 1

#: Field name -> (lowest bit, width). The top bit of each field stays zero.
FIELDS = {
    "op": (0, 5),
    "count": (5, 8),
    "dst": (13, 12),
    "src": (25, 13),
    "pitch": (38, 7),
    "shift": (45, 5),
    "dst_step": (50, 7),
    "src_step": (57, 7),
}


class Op(IntEnum):
    HALT = 0
    REPEAT = 1
    LOAD = 2
    LATCH = 3
    MUL = 4
    MAC = 5
    ADD = 6
    RELU = 7
    IDLE = 8
    STORE = 9
    STSAT = 10


@dataclass(frozen=True)
class Instr:
    op: Op
    count: int = 0
    dst: int = 0
    src: int = 0
    pitch: int = 0
    shift: int = 0
    dst_step: int = 0
    src_step: int = 0


Program = list[Instr]  # without the header word and the final HALT


class Call(NamedTuple):
    """The arguments of the design, in order."""

    program: NDArray[np.int64]
    data: NDArray[np.int8]
    wide: NDArray[np.int32]
    narrow: NDArray[np.int8]


class AssemblyError(ValueError):
    """The program is not one that tilecore may run."""


# ---------------------------------------------------------------- assembler


def repeat(laps: int, *body: Instr) -> Program:
    return [Instr(Op.REPEAT, laps, src=len(body)), *body]


def latch(src: int, src_step: int = 0) -> Instr:
    return Instr(Op.LATCH, LANES, src=src, src_step=src_step)


def unroll(program: Program) -> Iterator[tuple[int, Instr]]:
    """What fetch dispatches, in order, each with its position in `program`."""
    pc = 0
    while pc < len(program):
        laps, length = 1, 1
        if program[pc].op == Op.REPEAT:
            laps, length = program[pc].count, program[pc].src
            pc += 1
        body = program[pc : pc + length]
        if not 0 < length == len(body) or any(i.op == Op.REPEAT for i in body):
            raise AssemblyError(f"instruction {pc - 1}: bad REPEAT body")
        for lap in range(laps):
            for at, i in enumerate(body, pc):
                dst, src = i.dst + lap * i.dst_step, i.src + lap * i.src_step
                yield at, replace(i, dst=dst, src=src)
        pc += length


def beats(i: Instr) -> Iterator[tuple[int, bool]]:
    """The iterations `i` takes in the accumulate loop: (row read, written too)."""
    for n in range(i.count):
        if i.op in (Op.ADD, Op.STORE, Op.STSAT):
            yield i.src + n, False
        if i.op in (Op.MUL, Op.MAC, Op.ADD, Op.RELU):
            yield i.dst + n, True
        if i.op == Op.IDLE:
            yield PARK_ROW, False


class Reread(NamedTuple):
    at: int  # position of the instruction that reads
    distance: int  # beats since the row was written
    internal: bool  # the same execution of that instruction wrote it


def rereads(program: Program) -> Iterator[Reread]:
    """Every read of a row written earlier, including the reads MUL discards."""
    written: dict[int, int] = {}
    now = 0
    for at, i in unroll(program):
        start = now
        for row, writes in beats(i):
            if row in written:
                yield Reread(at, now - written[row], written[row] >= start)
            if writes:
                written[row] = now
            now += 1


def pad(program: Program, min_distance: int = MIN_DISTANCE) -> Program:
    """Insert IDLEs until no read comes sooner than `min_distance`."""
    program = list(program)
    while early := next((r for r in rereads(program) if r.distance < min_distance), None):
        if early.internal:
            raise AssemblyError(f"instruction {early.at} re-reads its own result too soon")
        for at, i in enumerate(program[: early.at]):
            if i.op == Op.REPEAT and early.at <= at + i.src:
                program[at] = replace(i, src=i.src + 1)
        program.insert(early.at, Instr(Op.IDLE, min_distance - early.distance))
    return program


def check_operands(program: Program) -> set[int]:
    """Refuse out-of-range and undefined operands; return the rows left defined."""
    loaded: set[int] = set()
    defined: set[int] = set()
    latched = False
    for at, i in unroll(program):
        encode(i)  # the stepped addresses must fit their fields too
        dst, src = set(range(i.dst, i.dst + i.count)), set(range(i.src, i.src + i.count))
        span = (i.count - 1) * i.pitch + LANES
        if i.op == Op.LOAD:
            valid = i.src + span <= DATA_SIZE and i.dst + i.count <= BUFFER_ROWS
            loaded |= dst
        elif i.op == Op.LATCH:
            valid = latched = i.count == LANES and src <= loaded
        elif i.op == Op.MUL:
            valid = latched and src <= loaded and i.dst + i.count <= PARK_ROW
            defined |= dst
        elif i.op == Op.MAC:
            valid = latched and src <= loaded and dst <= defined
        elif i.op == Op.ADD:
            valid = src <= defined and dst <= defined
        elif i.op == Op.RELU:
            valid = dst <= defined
        elif i.op in (Op.STORE, Op.STSAT):
            valid = src <= defined and i.dst + span <= OUT_SIZE
        else:
            valid = i.op == Op.IDLE
        if not valid:
            raise AssemblyError(f"instruction {at}: bad operand in {i}")
    return defined


def encode(i: Instr) -> int:
    word = 0
    for name, (low, width) in FIELDS.items():
        value = int(getattr(i, name))
        if not 0 <= value < 1 << (width - 1):
            raise AssemblyError(f"{name} does not fit in {i}")
        word |= value << low
    return word


def decode(word: int) -> Instr:
    fields = {name: word >> low & (1 << width) - 1 for name, (low, width) in FIELDS.items()}
    return Instr(Op(fields.pop("op")), **fields)


def assemble(program: Program, min_distance: int = MIN_DISTANCE) -> NDArray[np.int64]:
    """Check `program` and encode it. This is where the premise is enforced."""
    if len(program) + 2 > PROGRAM_WORDS:
        raise AssemblyError(f"{len(program)} instructions do not fit")
    if any(i.count < 1 for i in program):
        raise AssemblyError("every count must be at least 1")
    check_operands(program)
    for read in rereads(program):
        if read.distance < min_distance:
            raise AssemblyError(
                f"instruction {read.at} reads a row at distance {read.distance}"
                f" from its last write; the minimum is {min_distance}"
            )
    words = np.zeros(PROGRAM_WORDS, np.int64)  # a zero word is HALT
    words[0] = sum(1 for _, i in unroll(program) for _ in beats(i))
    words[1 : 1 + len(program)] = [encode(i) for i in program]
    return words


def disassemble(words: NDArray[np.int64]) -> Program:
    program = [decode(int(word)) for word in words[1:]]
    return program[: [i.op for i in program].index(Op.HALT)]


# ---------------------------------------------------------- reference model


def execute(call: Call) -> Call:
    """The arguments after the call. Rows go in order, and int32 sums wrap."""
    wide, narrow = call.wide.copy(), call.narrow.copy()
    operands = np.zeros((BUFFER_ROWS, LANES), np.int32)
    weights = np.zeros((LANES, LANES), np.int32)
    acc = np.zeros((ACC_ROWS, LANES), np.int32)
    for _, i in unroll(disassemble(call.program)):
        for n in range(i.count):
            dst, src = i.dst + n, i.src + n
            if i.op == Op.LOAD:
                operands[dst] = call.data[i.src + n * i.pitch :][:LANES]
            elif i.op == Op.LATCH:
                weights[n] = operands[src]
            elif i.op == Op.MUL:
                acc[dst] = operands[src] @ weights
            elif i.op == Op.MAC:
                acc[dst] += operands[src] @ weights
            elif i.op == Op.ADD:
                acc[dst] += acc[src]
            elif i.op == Op.RELU:
                acc[dst] = np.maximum(acc[dst], 0)
            elif i.op == Op.STORE:
                wide[i.dst + n * i.pitch :][:LANES] = acc[src]
            elif i.op == Op.STSAT:
                narrow[i.dst + n * i.pitch :][:LANES] = np.clip(acc[src] >> i.shift, -128, 127)
    return Call(call.program, call.data, wide, narrow)


# ----------------------------------------------------------------- programs

Rng = np.random.RandomState  # the generator whose stream numpy keeps frozen
B_BASE = DATA_SIZE // 2  # where the right-hand matrix starts in `data`
B_PANEL = BUFFER_ROWS // 2  # where its current four columns sit in the buffer


def product(
    m: int,
    n: int,
    k: int,
    *,
    a: int = 0,
    b: int = B_BASE,
    c: int = 0,
    row: int = 0,
    relu: bool = False,
    shift: int | None = None,
) -> Program:
    """C[m, n] = A[m, k] @ B[k, n], all row-major, summed from accumulator `row`.

    C goes to `wide`, or to `narrow` if there is a `shift`.
    """
    tiles = k // LANES
    store = Op.STORE if shift is None else Op.STSAT
    program = repeat(tiles, Instr(Op.LOAD, m, 0, a, pitch=k, dst_step=m, src_step=LANES))
    for column in range(0, n, LANES):
        program += [
            Instr(Op.LOAD, k, B_PANEL, b + column, pitch=n),
            latch(B_PANEL),
            Instr(Op.MUL, m, row, 0),
        ]
        if tiles > 1:
            mac = Instr(Op.MAC, m, row, m, src_step=m)
            program += repeat(tiles - 1, latch(B_PANEL + LANES, src_step=LANES), mac)
        if relu:
            program.append(Instr(Op.RELU, m, row))
        program.append(Instr(store, m, c + column, row, pitch=n, shift=shift or 0))
    return program


def edges(shift: int, relu: bool) -> tuple[Program, NDArray[np.int8]]:
    """Sums on both sides of zero and of the int8 limits, in every lane."""
    near = [-256, -130, -129, -128, -127, -2, -1, 0, 1, 126, 127, 128, 129, 254]
    target = np.stack([np.roll(near, lane) for lane in range(LANES)], axis=1)
    m, eye = len(near), np.eye(LANES, dtype=int)
    # (target << shift) + dropped, as a 14x4x12 product that fits int8.
    dropped = (np.arange(target.size).reshape(target.shape) // 3 % 2) * ((1 << shift) - 1)
    a = np.hstack([target // 2, target - target // 2, dropped])
    b = np.vstack([eye << shift, eye << shift, eye])
    data = np.zeros(DATA_SIZE, np.int8)
    data[: a.size], data[B_BASE : B_BASE + b.size] = a.ravel(), b.ravel()
    program = product(m, LANES, 3 * LANES, relu=relu, shift=shift)
    return [*program, Instr(Op.STORE, m, 0, 0, pitch=LANES)], data


def sum_of_products(m: int, doublings: int) -> Program:
    """ADD one product to another, then ADD the result to itself (it may wrap)."""
    program = [
        Instr(Op.LOAD, 2 * m + 2 * LANES, 0, 3, pitch=5),
        latch(2 * m),
        Instr(Op.MUL, m, 0, 0),
        latch(2 * m + LANES),
        Instr(Op.MUL, m, m, m),
        Instr(Op.ADD, m, m, 0),
    ]
    if doublings:
        program += repeat(doublings, Instr(Op.ADD, m, m, m))
    return [
        *program,
        Instr(Op.STORE, 2 * m, 1, 0, pitch=LANES),
        Instr(Op.STSAT, m, 2, m, pitch=7, shift=min(8 + doublings, 15)),
    ]


def at_distance(d: int) -> Program:
    """Sum six products into `d` rows: every re-read is at distance exactly `d`."""
    return [
        Instr(Op.LOAD, LANES + 6 * d, 0, 0, pitch=LANES),
        latch(0),
        Instr(Op.MUL, d, 0, LANES),
        *repeat(5, Instr(Op.MAC, d, 0, LANES + d, src_step=d)),
        Instr(Op.STORE, d, 0, 0, pitch=LANES),
    ]


def add_chain(d: int) -> Program:
    """One ADD that re-reads its own results as soon as distance `d` allows.

    No stream is touched between the beats, so no stall can hide a stale read.
    """
    gap, rows = d // 2 + 1, 12
    return [
        Instr(Op.LOAD, LANES + rows, 0, 0, pitch=LANES),
        latch(0),
        Instr(Op.MUL, rows, 0, LANES),
        Instr(Op.ADD, rows - gap, gap, 0),
        Instr(Op.STORE, rows, 0, 0, pitch=LANES),
    ]


def random_program(rng: Rng, min_distance: int) -> Program:
    """Short instructions crowded onto a few rows, so that re-reads come early."""

    def below(limit: int) -> int:
        return int(rng.randint(limit))

    rows, window = 10, 24
    row0, operand0 = below(PARK_ROW - rows + 1), below(BUFFER_ROWS - window + 1)

    def instruction() -> Instr:
        op = Op(Op.LOAD + below(Op.STSAT - Op.LOAD + 1))
        row, operand = row0 + below(rows), operand0 + below(window)
        dst, src = {
            Op.LOAD: (operand, below(DATA_SIZE - 256)),
            Op.ADD: (row, row0 + below(rows)),
            Op.STORE: (below(OUT_SIZE - 256), row),
            Op.STSAT: (below(OUT_SIZE - 256), row),
        }.get(op, (row, operand))
        count = LANES if op == Op.LATCH else 1 + below(5)
        return Instr(op, count, dst, src, below(20), below(12), below(3), below(3))

    program = [
        Instr(Op.LOAD, window, operand0, below(512), pitch=1 + below(63)),
        latch(operand0),
        Instr(Op.MUL, rows, row0, operand0 + LANES),
    ]
    ending = Instr(Op.STORE, rows, OUT_SIZE - rows * LANES, row0, pitch=LANES)
    while len(program) < 36:
        more = [instruction()]
        if below(4) == 0:
            more = repeat(1 + below(4), *(instruction() for _ in range(1 + below(3))))
        try:
            assemble(pad([*program, *more, ending], min_distance), min_distance)
        except AssemblyError:
            continue
        program += more
    return [*program, ending]


def calls(min_distance: int = MIN_DISTANCE) -> Iterator[tuple[str, Call]]:
    """Every test call, by name. Each one starts from a fresh machine."""
    rng = Rng(2718)

    def stress(
        program: Program, data: NDArray[np.int8] | None = None, distance: int = min_distance
    ) -> Call:
        """Full-range operands unless given, and outputs that are not zero."""
        if data is None:
            data = rng.randint(-128, 128, DATA_SIZE, np.int8)
        wide = np.resize(rng.randint(1, 1 << 30, 37, np.int32), OUT_SIZE)
        narrow = np.resize(rng.randint(1, 100, 37, np.int8), OUT_SIZE)
        return Call(assemble(pad(program, distance), distance), data, wide, narrow)

    # A typical weak testbench: plain products of small numbers into zeros.
    cubes = [(side, side, side) for side in (4, 8, 12, 16, 32)]
    for m, n, k in [*cubes, (4, 8, 16), (16, 4, 8), (24, 16, 8)]:
        data = np.zeros(DATA_SIZE, np.int8)
        data[: m * k] = rng.randint(-3, 4, m * k, np.int8)
        data[B_BASE : B_BASE + k * n] = rng.randint(-3, 4, k * n, np.int8)
        words = assemble(pad(product(m, n, k), min_distance), min_distance)
        zeros = np.zeros(OUT_SIZE, np.int32), np.zeros(OUT_SIZE, np.int8)
        yield f"bench_{m:02}x{n:02}x{k:02}", Call(words, data, *zeros)

    for m, n, k in [(4, 4, 4), (8, 12, 16), (16, 16, 16), (63, 4, 16), (32, 32, 32)]:
        yield f"stress_full_{m:02}x{n:02}x{k:02}", stress(product(m, n, k))
    extremes = [("min_min", -128, -128), ("min_max", -128, 127), ("max_max", 127, 127)]
    for name, left, right in extremes:
        data = np.repeat(np.array([left, right], np.int8), B_BASE)
        saturate = Instr(Op.STSAT, 4, 0, 0, pitch=LANES)
        yield f"stress_extreme_{name}", stress([*product(4, 4, 32), saturate], data)
    for m in (1, 2, 3, 5, 7):
        program = product(m, 8, 12, a=2 * m + 1, b=B_BASE + m, c=6 * m + 1, row=PARK_ROW - m)
        yield f"stress_odd_{m}", stress(program)
    last = product(4, 4, 4, a=DATA_SIZE - 16, b=1, c=OUT_SIZE - 16)
    yield "stress_last_address", stress(last)
    for shift in (0, 1, 3, 6):
        yield f"stress_saturate_{shift}", stress(*edges(shift, relu=False))
    yield "stress_relu_edges", stress(*edges(0, relu=True))
    yield "stress_relu_wide", stress(product(6, 8, 8, relu=True))
    yield "stress_relu_narrow", stress(product(9, 12, 16, c=5, relu=True, shift=8))
    for name, m, doublings in [("one_row", 1, 2), ("rows", 9, 0), ("long", 31, 1), ("wrap", 2, 19)]:
        yield f"stress_add_{name}", stress(sum_of_products(m, doublings))
    yield "stress_empty", stress([])
    for seed in range(14):
        yield f"stress_random_{seed:02}", stress(random_program(Rng(seed), min_distance))

    # Probes of the premise. Each is assembled at its own distance, whatever the
    # minimum, so those below MIN_DISTANCE are deliberately not valid programs.
    for d in range(1, 6):
        yield f"distance_{d}", stress(at_distance(d), distance=d)
    yield "distance_chain", stress(add_chain(1), distance=1)
    yield "stress_add_chain", stress(add_chain(min_distance))


def save(path: Path, call: Call) -> None:
    arrays: dict[str, Any] = {f"arg{n}": array for n, array in enumerate(call)}
    np.savez_compressed(path, **arrays)


def main() -> None:
    parser = argparse.ArgumentParser(description="Write tilecore's test calls.")
    parser.add_argument("out_dir", type=Path, metavar="OUT_DIR")
    parser.add_argument(
        "--min-distance",
        type=int,
        choices=range(1, 9),
        default=MIN_DISTANCE,
        metavar="N",
        help="fewest beats from a write to a read of that row, 1 to 8 (default %(default)s)",
    )
    args = parser.parse_args()
    args.out_dir.mkdir(parents=True, exist_ok=True)
    for name, call in calls(args.min_distance):
        save(args.out_dir / f"{name}.in.npz", call)
        save(args.out_dir / f"{name}.out.npz", execute(call))


if __name__ == "__main__":
    main()
