"""Designs that are too large to keep, printed as Allo would print them."""


def chain(units: int, tokens: int) -> str:
    """A chain as Allo prints one, with a function of its own for each unit."""
    stream = "!allo.stream<i32, 2>"
    functions, streams, calls = [], [], []
    for unit in range(units):
        ports = [f"%s{k}" for k in (unit - 1, unit) if 0 <= k < units - 1]
        take = f"allo.stream_get({ports[0]}, []) : {stream} -> i32"
        give = f"allo.stream_put({ports[-1]}, [], %new) : {stream} contains i32"
        parameters = ", ".join(f"{port}: {stream}" for port in ports)
        functions.append(f"""
  func.func @stage_{unit}({parameters}) attributes {{df.kernel}} {{
    %step = arith.constant {unit} : i33
    affine.for %i = 0 to {tokens} {{
      %token = {take if unit else "arith.index_cast %i : index to i32"}
      %x = memref.alloc() {{name = "x"}} : memref<i32>
      affine.store %token, %x[] {{to = "x"}} : memref<i32>
      %old = affine.load %x[] {{from = "x"}} : memref<i32>
      %wide = arith.extsi %old : i32 to i33
      %sum = arith.addi %wide, %step : i33
      %new = arith.trunci %sum : i33 to i32
      {give if unit < units - 1 else ""}
    }} {{loop_name = "i", op_name = "S_i_0"}}
    return
  }}""")
        if unit:
            streams.append(
                f'    {ports[0]} = allo.stream_construct() {{name = "s_{unit}"}} : {stream}'
            )
        types = ", ".join([stream] * len(ports))
        calls.append(f"    call @stage_{unit}({', '.join(ports)}) : ({types}) -> ()")
    top = ["  func.func @chain() attributes {dataflow} {", *streams, *calls, "    return", "  }"]
    return "\n".join(["module {", *functions, *top, "}\n"])


def systolic(side: int, depth: int) -> str:
    """`bench/systolic` with `side` by `side` cells, which multiply matrices `depth` deep."""
    stream = "!allo.stream<i8, 4>"
    left, above = f"memref<{side}x{depth}xi8>", f"memref<{depth}x{side}xi8>"
    product = f"memref<{side}x{side}xi32>"
    arrays = {"%n": "memref<1xi32>", "%left": left, "%above": above, "%out": product}
    functions: list[str] = []
    calls: list[str] = []

    def unit(name: str, gets: dict[str, str], puts: dict[str, str], body: str, end: str) -> None:
        """`gets` and `puts` give the value that each stream carries."""
        ports = arrays | dict.fromkeys([*gets, *puts], stream)
        lines = [f"{x} = allo.stream_get({s}, []) : {stream} -> i8" for s, x in gets.items()]
        lines.append(body)
        lines += [f"allo.stream_put({s}, [], {x}) : {stream} contains i8" for s, x in puts.items()]
        iteration = "\n        ".join(lines)
        functions.append(f"""
  func.func @{name}({signature(ports)}) attributes {{df.kernel}} {{
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %zero = arith.constant 0 : i32
    %acc = memref.alloc() {{name = "acc"}} : memref<i32>
    affine.store %zero, %acc[] : memref<i32>
    %count = affine.load %n[0] : memref<1xi32>
    %rounds = arith.index_cast %count : i32 to index
    scf.for %r = %c0 to %rounds step %c1 {{
      affine.for %k = 0 to {depth} {{
        {iteration}
      }}
    }}
    {end}
    return
  }}""")
        calls.append(f"    call @{name}({', '.join(ports)}) : ({', '.join(ports.values())}) -> ()")

    multiply_add = """%wide_x = arith.extsi %x : i8 to i16
        %wide_y = arith.extsi %y : i8 to i16
        %product = arith.muli %wide_x, %wide_y : i16
        %old = affine.load %acc[] : memref<i32>
        %wide_old = arith.extsi %old : i32 to i33
        %wide_product = arith.extsi %product : i16 to i33
        %sum = arith.addi %wide_old, %wide_product : i33
        %new = arith.trunci %sum : i33 to i32
        affine.store %new, %acc[] : memref<i32>"""
    for j in range(side):
        load = f"%y = affine.load %above[%k, {j}] : {above}"
        unit(f"north_{j}", {}, {f"%b_0_{j}": "%y"}, load, "")
    for i in range(side):
        load = f"%x = affine.load %left[{i}, %k] : {left}"
        unit(f"west_{i}", {}, {f"%a_{i}_0": "%x"}, load, "")
        for j in range(side):
            east = {f"%a_{i}_{j + 1}": "%x"} if j + 1 < side else {}
            south = {f"%b_{i + 1}_{j}": "%y"} if i + 1 < side else {}
            keep = f"""%total = affine.load %acc[] : memref<i32>
    affine.store %total, %out[{i}, {j}] : {product}"""
            gets = {f"%a_{i}_{j}": "%x", f"%b_{i}_{j}": "%y"}
            unit(f"pe_{i}_{j}", gets, east | south, multiply_add, keep)
    names = [f"{array}_{i}_{j}" for array in "ab" for i in range(side) for j in range(side)]
    streams = [f'    %{it} = allo.stream_construct() {{name = "{it}"}} : {stream}' for it in names]
    top = f'  func.func @systolic({signature(arrays)}) attributes {{dataflow, itypes = "ssss"}} {{'
    return "\n".join(["module {", *functions, top, *streams, *calls, "    return", "  }", "}\n"])


def signature(types: dict[str, str]) -> str:
    return ", ".join(f"{name}: {ty}" for name, ty in types.items())
