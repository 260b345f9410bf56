"""Designs whose tokens go where their data says. Each has a peer of its name in bench/peers.cpp."""

from .region import Kernel, Region


def crossbar() -> Region:
    """Four inputs send each token to a random output, which tests `empty()` on each lane."""
    ports = range(4)
    region = Region(4, {f"lane_{i}_{o}": 4 for i in ports for o in ports})
    for i in ports:
        k = region.kernel(f"input_{i}")
        state = k.variable(i + 1)
        with k.repeat(k.rounds()):
            number = k.random(state)
            to, token = k.arith("shrui", number, 30), k.arith("andi", number, 0xFFFF)
            for o in ports:
                with k.when(k.compare("eq", to, o)):
                    k.put(f"lane_{i}_{o}", token)
        for o in ports:
            k.put(f"lane_{i}_{o}", k.value(-1))
    for o in ports:
        k = region.kernel(f"output_{o}")
        closed, total = k.variable(0), k.variable(0)
        with k.until(closed, k.value(len(ports))):
            for i in ports:
                with k.when(k.is_ready("empty", f"lane_{i}_{o}")):
                    token = k.get(f"lane_{i}_{o}")
                    with k.when(k.compare("slt", token, 0)):
                        k.add_to(closed, 1)
                        k.otherwise()
                        k.add_to(total, k.arith("muli", token, i + o + 1))
        k.output(o, total)
    return region


def credits() -> Region:
    """Eight pairs in which the sender polls for credits, and sends while it has one."""
    pairs = range(8)
    region = Region(8, {f"{name}_{p}": 4 for name in ("data", "credit") for p in pairs})
    for p in pairs:
        k = region.kernel(f"sender_{p}")
        sent, returned, state = k.variable(0), k.variable(0), k.variable(p)
        rounds = k.rounds()
        with k.until(returned, rounds):
            with k.when(k.is_ready("empty", f"credit_{p}")):
                k.add_to(returned, k.get(f"credit_{p}"))
            window = k.arith("minsi", k.arith("addi", k.read(returned), 4), rounds)
            with k.when(k.compare("slt", k.read(sent), window)):
                k.put(f"data_{p}", k.random(state))
                k.add_to(sent, 1)
        k = region.kernel(f"receiver_{p}")
        total = k.variable(0)
        with k.repeat(k.rounds()):
            k.add_to(total, k.get(f"data_{p}"))
            k.put(f"credit_{p}", k.value(1))
        k.output(p, total)
    return region


def merge() -> Region:
    """A tree that merges eight ascending sequences. The last token of each is above all others."""
    leaves, last = 8, 2**31 - 1
    region = Region(1, {f"node_{node}": 4 for node in range(1, 2 * leaves)})
    for node in range(leaves, 2 * leaves):
        k = region.kernel(f"leaf_{node}")
        state, key = k.variable(node), k.variable(0)
        with k.repeat(k.rounds()):
            k.add_to(key, k.arith("shrui", k.random(state), 28))
            k.put(f"node_{node}", k.read(key))
        k.put(f"node_{node}", k.value(last))
    for node in reversed(range(1, leaves)):
        k = region.kernel(f"merge_{node}")
        children = [f"node_{2 * node + side}" for side in (0, 1)]
        heads = [k.variable(k.get(child)) for child in children]
        tokens = k.arith("muli", k.rounds(), leaves >> (node.bit_length() - 1))
        with k.repeat(tokens), k.when(k.compare("sle", k.read(heads[0]), k.read(heads[1]))):
            k.put(f"node_{node}", k.read(heads[0]))
            k.set(heads[0], k.get(children[0]))
            k.otherwise()
            k.put(f"node_{node}", k.read(heads[1]))
            k.set(heads[1], k.get(children[1]))
        k.put(f"node_{node}", k.value(last))
    k = region.kernel("sink")
    total = k.variable(0)
    with k.repeat(k.arith("addi", k.arith("muli", k.rounds(), leaves), 1)):
        fold(k, total, k.get("node_1"))
    k.output(0, total)
    return region


def sparse() -> Region:
    """Rows of 0 to 15 elements. Their lengths pass by the unit that multiplies."""
    region = Region(1, dict.fromkeys(["count", "length", "column", "value", "product", "row"], 4))
    k = region.kernel("reader")
    state = k.variable(1)
    with k.repeat(k.rounds()):
        length = k.arith("shrui", k.random(state), 28)
        k.put("count", length)
        k.put("length", length)
        with k.repeat(length):
            number = k.random(state)
            k.put("column", k.arith("shrui", number, 24))
            k.put("value", k.arith("andi", number, 255))
    k = region.kernel("multiplier")
    vector = k.array(256)
    with k.repeat(256) as column:
        vector(column, k.arith("muli", column, column))
    with k.repeat(k.rounds()), k.repeat(k.get("count")):
        element = vector(k.get("column"), None)
        k.put("product", k.arith("muli", element, k.get("value")))
    k = region.kernel("adder")
    with k.repeat(k.rounds()):
        total = k.variable(0)
        with k.repeat(k.get("length")):
            k.add_to(total, k.get("product"))
        k.put("row", k.read(total))
    k = region.kernel("sink")
    total = k.variable(0)
    with k.repeat(k.rounds()):
        fold(k, total, k.get("row"))
    k.output(0, total)
    return region


def cnn() -> Region:
    """Frames of 224x224 pass three line-buffered filters with bypasses, and are pooled twice."""
    names = [f"{name}_{layer}" for layer in range(3) for name in ("in", "main", "filtered", "sum")]
    region = Region(1, dict.fromkeys(names, 2) | {f"bypass_{layer}": 512 for layer in range(3)})
    k, side = region.kernel("camera"), 224
    state = k.variable(1)
    with k.repeat(k.rounds()), k.repeat(side), k.repeat(side):
        k.put("in_0", k.arith("shrui", k.random(state), 24))
    for layer in range(3):
        k = region.kernel(f"split_{layer}")
        with k.repeat(k.rounds()), k.repeat(side) as row, k.repeat(side) as column:
            pixel = k.get(f"in_{layer}")
            k.put(f"main_{layer}", pixel)
            with k.when(k.compare("slt", k.arith("maxsi", row, column), side - 2)):
                k.put(f"bypass_{layer}", pixel)
        k = region.kernel(f"filter_{layer}")
        lines, taps = [k.array(side), k.array(side)], [k.variable(0), k.variable(0)]
        with k.repeat(k.rounds()), k.repeat(side) as row, k.repeat(side) as column:
            pixel = k.get(f"main_{layer}")
            above = lines[0](column, pixel)
            tap = k.arith("addi", k.arith("muli", above, 2), lines[1](column, above))
            tap, old = k.arith("addi", tap, pixel), [k.read(it) for it in taps]
            k.set(taps[0], tap)
            k.set(taps[1], old[0])
            with k.when(k.compare("sge", k.arith("minsi", row, column), 2)):
                window = k.arith("addi", k.arith("addi", tap, old[1]), k.arith("muli", old[0], 2))
                k.put(f"filtered_{layer}", k.arith("shrsi", window, 4))
        k, side = region.kernel(f"add_{layer}"), side - 2
        with k.repeat(k.rounds()), k.repeat(side), k.repeat(side):
            pixel = k.arith("addi", k.get(f"filtered_{layer}"), k.get(f"bypass_{layer}"))
            k.put(f"sum_{layer}", pixel)
        if layer < 2:
            k = region.kernel(f"pool_{layer}")
            with k.repeat(k.rounds()), k.repeat(side) as row, k.repeat(side) as column:
                pixel = k.get(f"sum_{layer}")
                with k.when(k.compare("eq", k.arith("andi", k.arith("andi", row, column), 1), 1)):
                    k.put(f"in_{layer + 1}", pixel)
            side //= 2
    k = region.kernel("sink")
    total = k.variable(0)
    with k.repeat(k.rounds()), k.repeat(side * side):
        fold(k, total, k.get("sum_2"))
    k.output(0, total)
    return region


def fold(k: Kernel, total: str, token: str) -> None:
    k.set(total, k.arith("addi", k.arith("muli", k.read(total), 31), token))


# Each with its rounds, which give about 16 million tokens.
NETWORKS = {crossbar: 4_000_000, credits: 1_000_000, merge: 500_000, sparse: 600_000, cnn: 50}
