"""Kinds of design, each of which grows in one respect. Every function prints one of size `n`."""

import math

from . import generated

STREAM = "!allo.stream<i32, 2>"
COMPLETE = ", affine_map<(d0) -> (d0, 0)>"
UNROLL = "{unroll = 0 : i32}"
PIPELINE = "{pipeline_ii = 1 : ui32}"


def array(size: int, layout: str = "") -> str:
    return f"memref<{size}xi32{layout}>"


def function(name: str, ports: dict[str, str], *body: str, kind: str = "") -> str:
    attributes = f" attributes {{{kind}}}" if kind else ""
    head = f"func.func @{name}({generated.signature(ports)}){attributes} {{"
    return "\n".join([head, *body, "return", "}\n"])


def loop(count: str, trips: int, *body: str, attributes: str = "") -> str:
    return "\n".join([f"affine.for {count} = 0 to {trips} {{", *body, f"}} {attributes}"])


def network(arrays: dict[str, str], streams: dict[str, str], units: dict[str, list[str]]) -> str:
    """A dataflow top. Each unit is a body, followed by the arrays and streams that it uses."""
    types = arrays | streams
    functions = []
    top = [f'{it} = allo.stream_construct() {{name = "{it[1:]}"}} : {types[it]}' for it in streams]
    for name, (body, *used) in units.items():
        ports = {port: types[port] for port in used}
        functions.append(function(name, ports, body, kind="df.kernel"))
        top.append(f"call @{name}({', '.join(ports)}) : ({', '.join(ports.values())}) -> ()")
    return "".join(functions) + function("top", arrays, *top, kind="dataflow")


def put(stream: str, token: str) -> str:
    return f"allo.stream_put({stream}, [], {token}) : {STREAM} contains i32"


def get(stream: str, token: str) -> str:
    return f"{token} = allo.stream_get({stream}, []) : {STREAM} -> i32"


def straight(n: int) -> str:
    """One block with a chain of `n` multiplications."""
    ty = array(64)
    steps = [
        f"""%a{k} = affine.load %in[{k % 64}] : {ty}
        %p{k} = arith.muli %a{k}, %v{k} : i32
        %v{k + 1} = arith.addi %p{k}, %a{k} : i32
        affine.store %v{k + 1}, %out[{7 * k % 64}] : {ty}"""
        for k in range(n)
    ]
    return function("k", {"%in": ty, "%out": ty}, f"%v0 = affine.load %in[0] : {ty}", *steps)


def unrolled(n: int, layout: str = "") -> str:
    """The squares of `n` elements, unrolled fully."""
    ty = array(n, layout)
    body = f"""%a = affine.load %in[%i] : {ty}
        %square = arith.muli %a, %a : i32
        affine.store %square, %out[%i] : {ty}"""
    return function("k", {"%in": ty, "%out": ty}, loop("%i", n, body, attributes=UNROLL))


def partitioned(n: int) -> str:
    """The same, with a register for each element."""
    return unrolled(n, COMPLETE)


def histogram(n: int) -> str:
    """A run-time index into `n` registers."""
    keys, bins = array(64), array(n, COMPLETE)
    body = f"""%key = affine.load %keys[%i] : {keys}
        %size = arith.constant {n} : i32
        %rest = arith.remui %key, %size : i32
        %bin = arith.index_cast %rest : i32 to index
        %old = memref.load %bins[%bin] : {bins}
        %new = arith.addi %old, %key : i32
        memref.store %new, %bins[%bin] : {bins}"""
    return function("k", {"%keys": keys, "%bins": bins}, loop("%i", 64, body))


def scatter(n: int) -> str:
    """`n` updates of one RAM at run-time indices, unrolled fully."""
    keys, bins = array(n), array(256)
    body = f"""%key = affine.load %keys[%i] : {keys}
        %mask = arith.constant 255 : i32
        %low = arith.andi %key, %mask : i32
        %bin = arith.index_cast %low : i32 to index
        %old = memref.load %bins[%bin] : {bins}
        %new = arith.addi %old, %key : i32
        memref.store %new, %bins[%bin] : {bins}"""
    return function("k", {"%keys": keys, "%bins": bins}, loop("%i", n, body, attributes=UNROLL))


def fir(n: int) -> str:
    """A pipelined filter of `n` taps, on 256 samples."""
    samples, taps = array(256), array(n, COMPLETE)
    shift = f"""%moved = affine.load %line[{n - 2} - %k] : {taps}
        affine.store %moved, %line[{n - 1} - %k] : {taps}"""
    rest = f"""%new = affine.load %x[%i] : {samples}
        affine.store %new, %line[0] : {taps}
        %zero = arith.constant 0 : i32
        %sum = affine.for %k = 0 to {n} iter_args(%so_far = %zero) -> i32 {{
          %tap = affine.load %line[%k] : {taps}
          %weight = affine.load %weights[%k] : {taps}
          %product = arith.muli %tap, %weight : i32
          %next = arith.addi %so_far, %product : i32
          affine.yield %next : i32
        }}
        affine.store %sum, %y[%i] : {samples}"""
    ports = {"%x": samples, "%weights": taps, "%y": samples}
    body = loop("%i", 256, loop("%k", n - 1, shift), rest, attributes=PIPELINE)
    clear = f"""%line = memref.alloc() : {taps}
        %none = arith.constant 0 : i32
        linalg.fill ins(%none : i32) outs(%line : {taps})"""
    return function("k", ports, clear, body)


def matvec(n: int) -> str:
    """A float matrix of `n` elements times a vector, with a row in each cycle."""
    side = math.isqrt(n)
    matrix = f"memref<{side}x{side}xf32, affine_map<(d0, d1) -> (0, d1, d0, 0)>>"
    vector, result = f"memref<{side}xf32{COMPLETE}>", f"memref<{side}xf32>"
    body = f"""%zero = arith.constant 0.0 : f32
        %sum = affine.for %j = 0 to {side} iter_args(%so_far = %zero) -> f32 {{
          %a = affine.load %m[%i, %j] : {matrix}
          %b = affine.load %v[%j] : {vector}
          %product = arith.mulf %a, %b : f32
          %next = arith.addf %so_far, %product : f32
          affine.yield %next : f32
        }}
        affine.store %sum, %out[%i] : {result}"""
    ports = {"%m": matrix, "%v": vector, "%out": result}
    return function("k", ports, loop("%i", side, body, attributes=PIPELINE))


def loops(n: int) -> str:
    """`n` loops in a row, each of which reads what the one before wrote."""
    ty = array(16)
    steps = []
    for k in range(n):
        body = f"""%a = affine.load %t{k}[%i] : {ty}
            %c = arith.constant {k + 3} : i32
            %b = arith.xori %a, %c : i32
            affine.store %b, %t{k + 1}[%i] : {ty}"""
        steps += [f"%t{k + 1} = memref.alloc() : {ty}", loop("%i", 16, body)]
    return function("k", {"%t0": ty, "%out": ty}, *steps, f"memref.copy %t{n}, %out : {ty} to {ty}")


def branches(n: int) -> str:
    """A decoder with `n` branches in one loop."""
    ty = array(16)
    cases = [
        f"""%c{k} = arith.constant {k} : i32
        %is{k} = arith.cmpi eq, %a, %c{k} : i32
        scf.if %is{k} {{
          %code = arith.constant {k * k % 65521} : i32
          affine.store %code, %out[%i] : {ty}
        }}"""
        for k in range(n)
    ]
    body = loop("%i", 16, f"%a = affine.load %in[%i] : {ty}", *cases)
    return function("k", {"%in": ty, "%out": ty}, body)


def nest(n: int) -> str:
    """`n` loops inside one another, of which eight make two trips and the rest one."""
    ty, body = array(1), ""
    for k in reversed(range(n)):
        double = f"""%a{k} = affine.load %out[0] : {ty}
            %b{k} = arith.addi %a{k}, %a{k} : i32
            affine.store %b{k}, %out[0] : {ty}"""
        body = loop(f"%i{k}", 2 if k < 8 else 1, double, body)
    return function("k", {"%out": ty}, body)


def puts(n: int) -> str:
    """`n` puts in a row, on one stream."""
    source, sink = array(64), array(n)
    sends = [
        f"%a{k} = affine.load %in[{k % 64}] : {source}\n{put('%s', f'%a{k}')}" for k in range(n)
    ]
    takes = loop("%i", n, get("%s", "%a"), f"affine.store %a, %out[%i] : {sink}")
    units = {"source": ["\n".join(sends), "%in", "%s"], "sink": [takes, "%out", "%s"]}
    return network({"%in": source, "%out": sink}, {"%s": STREAM}, units)


def chain(n: int) -> str:
    """`n` units in a row."""
    return generated.chain(n, tokens=16)


def fan(n: int) -> str:
    """One unit that feeds `n` others, each of which writes its own element of one array."""
    source, sink = array(16), array(n)
    streams = {f"%s{k}": STREAM for k in range(n)}
    sends = [put(stream, "%a") for stream in streams]
    body = loop("%i", 16, f"%a = affine.load %in[%i] : {source}", *sends)
    units = {"source": [body, "%in", *streams]}
    for k, stream in enumerate(streams):
        body = loop("%i", 16, get(stream, "%a"), f"affine.store %a, %out[{k}] : {sink}")
        units[f"sink_{k}"] = [body, "%out", stream]
    return network({"%in": source, "%out": sink}, streams, units)


def table(n: int) -> str:
    """The sum of a constant table of `n` elements."""
    ty, total = array(n), array(1)
    values = [k * k % 251 for k in range(n)]
    body = f"""%a = affine.load %table[%i] : {ty}
        %old = affine.load %out[0] : {total}
        %new = arith.addi %old, %a : i32
        affine.store %new, %out[0] : {total}"""
    kernel = function(
        "k", {"%out": total}, f"%table = memref.get_global @table : {ty}", loop("%i", n, body)
    )
    return f'memref.global "private" constant @table : {ty} = dense<{values}>\n{kernel}'


def claim(n: int) -> str:
    """A copy through an array of `n` elements, with a claim about it."""
    ty = array(n)
    claimed = '{dependence = [{dependent = false, type = "inter", variable = "t"}]}'
    body = f"%a = affine.load %in[%i] : {ty}\naffine.store %a, %t[%i] : {ty}"
    return function(
        "k",
        {"%in": ty, "%out": ty},
        f'%t = memref.alloc() {{name = "t"}} : {ty}',
        loop("%i", n, body, attributes=claimed),
        f"memref.copy %t, %out : {ty} to {ty}",
    )


def block(n: int) -> str:
    """Four tokens of `n` elements each."""
    ty = array(n)
    stream = f"!allo.stream<{ty}, 2>"
    sends = loop("%i", 4, f"allo.stream_put(%s, [], %in) : {stream} contains {ty}")
    take = f"%a = allo.stream_get(%s, []) : {stream} -> {ty}"
    takes = loop("%i", 4, take, f"memref.copy %a, %out : {ty} to {ty}")
    units = {"source": [sends, "%in", "%s"], "sink": [takes, "%out", "%s"]}
    return network({"%in": ty, "%out": ty}, {"%s": stream}, units)
