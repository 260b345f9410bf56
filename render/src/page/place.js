// Gives each node of the netlist a column and a row of one lattice.
//
// Arrays of units keep their own grid, as blocks. Blocks go in layers from left to right, as in
// Sugiyama, Tagawa and Toda's method, and a long row of layers is folded like a line of text.

function place(nodes, edges) {
  for (const node of nodes) node.neighbours = [];
  for (const { from, to } of edges.filter((it) => it.from !== it.to)) {
    from.neighbours.push(to);
    to.neighbours.push(from);
  }
  const side = Math.ceil(Math.sqrt(nodes.length));
  const blocks = blocksOf(nodes, Math.max(24, side));
  for (const { from, to } of edges.filter((it) => it.from.block !== it.to.block)) {
    from.block.outs.push([from, to]);
    to.block.ins.push([to, from]);
  }
  const layers = layersOf(blocks, Math.max(32, side));
  layers.forEach((layer) => align(layer, "ins"));
  [...layers].reverse().forEach((layer) => align(layer, "outs"));
  layers.forEach((layer) => align(layer, "ins"));
  fold(layers, Math.max(10, side, most(blocks, (it) => it.width) + 6));
}

/** A node's `x` and `y` are its place in its block. */
function blocksOf(nodes, tallest) {
  const [grids, lines] = [[], []];
  for (const members of arraysOf(nodes)) {
    const last = members[0].index.findLastIndex((value, at) => members.some((it) => it.index[at] !== value));
    rank(members, "y", (it) => it.index.slice(0, last));
    rank(members, "x", (it) => it.index.slice(last));
    if (members.some((it) => it.x) && members.some((it) => it.y)) grids.push(members);
    else lines.push(members);
  }
  grids.forEach((grid) => grid.forEach((it) => (it.grid = grid)));
  const others = lines.flatMap((members) => {
    members.forEach((it) => Object.assign(it, { x: 0, y: it.x + it.y }));
    if (members.length > 1 && flank(members)) return [];
    if (!isColumn(members)) return members.map((it) => [it]);
    const height = Math.ceil(members.length / Math.ceil(members.length / tallest));
    members.forEach((it) => Object.assign(it, { x: Math.floor(it.y / height), y: it.y % height }));
    return [members];
  });
  [...grids, ...others].forEach(makeBlock);
  return [...new Set(nodes.map((it) => it.block))];
}

/** Groups the nodes by their names, and gives each the `index` that its name ends in. */
function arraysOf(nodes) {
  const latest = new Map();
  const arrayOf = (node) => {
    const [, base, digits, end] = /^(.+?)((?:_\d{1,9})+)(_[a-z]+)?$/s.exec(node.part.path ?? "") ?? [];
    node.index = digits?.slice(1).split("_").map(Number) ?? [];
    if (!digits) return node;
    const name = [base, node.index.length, end].join();
    // A nested region's kernels are named like `pe_3_4_8_8_0_fixed`, and each instance counts from 0 again.
    const isFirst = !latest.has(name) || (end && node.index[0] < latest.get(name).index[0]);
    node.first = isFirst ? node : latest.get(name).first;
    latest.set(name, node);
    return node.first;
  };
  return groupBy(nodes, arrayOf).values();
}

/** Numbers the distinct keys from 0, in order. */
function rank(members, axis, key) {
  const padded = (it) => key(it).map((number) => String(number).padStart(9, "0")).join();
  const groups = groupBy(members, padded);
  [...groups.keys()].sort().forEach((name, at) => groups.get(name).forEach((it) => (it[axis] = at)));
}

/** Adds a line of units to the side of a grid, if each is wired to its own cell of that side. */
function flank(members) {
  const cells = members.map((it) => new Set(it.neighbours.filter((other) => other.grid)));
  if (cells.some((it) => it.size !== 1)) return false;
  const wired = cells.map(([only]) => only);
  const { grid } = wired[0];
  if (wired.some((it) => it.grid !== grid) || new Set(wired).size < wired.length) return false;
  for (const [across, along] of ["xy", "yx"]) {
    const edge = wired[0][across];
    const step = [-1, 1].find((sign) => grid.every((it) => sign * (it[across] - edge) <= 0));
    if (!step || wired.some((it) => it[across] !== edge)) continue;
    members.forEach((it, at) => {
      grid.push(Object.assign(it, { [across]: edge + step, [along]: wired[at][along], grid }));
    });
    return true;
  }
  return false;
}

/** Units that work side by side, perhaps on a daisy chain, and not a pipeline or a tree. */
function isColumn(members) {
  const own = new Set(members);
  const inner = (node) => node.neighbours.filter((it) => own.has(it));
  const outward = members.filter((it) => inner(it).length < it.neighbours.length);
  return members.every((node) => inner(node).every((it) => Math.abs(it.y - node.y) === 1)) &&
    (members.every((it) => !inner(it).length) || (members.length > 2 && outward.length === members.length));
}

function makeBlock(members) {
  const block = { members, ins: [], outs: [], top: null, layer: 0 };
  for (const [axis, extent] of [["x", "width"], ["y", "height"]]) {
    const least = members.reduce((low, it) => Math.min(low, it[axis]), Infinity);
    members.forEach((it) => Object.assign(it, { [axis]: it[axis] - least, block }));
    block[extent] = most(members, (it) => it[axis]) + 1;
  }
}

/** By the longest path, without the edges that close a cycle. A layer that is too tall is split. */
function layersOf(blocks, tallest) {
  const order = [];
  const seen = new Set();
  const isFed = (block) => block.ins.some(([, other]) => other.part.kind === "unit");
  for (const root of [...blocks.filter((it) => !isFed(it)), ...blocks]) {
    const path = seen.has(root) ? [] : [[root, 0]];
    while (path.length) {
      const step = path.at(-1);
      seen.add(step[0]);
      const next = step[0].outs[step[1]++]?.[1].block;
      if (!next) order.push(path.pop()[0]);
      else if (!seen.has(next)) path.push([next, 0]);
    }
  }
  order.reverse().forEach((block, at) => (block.order = at));
  for (const block of order) {
    block.ins = block.ins.filter(([, other]) => other.block.order < block.order);
    block.outs = block.outs.filter(([, other]) => other.block.order > block.order);
    block.layer = most(block.ins, ([, other]) => other.block.layer + 1);
  }
  // A source goes beside the first that it feeds.
  for (const block of order.reverse().filter((it) => it.outs.length > it.ins.length)) {
    block.layer = block.outs.reduce((low, [, other]) => Math.min(low, other.block.layer - 1), Infinity);
  }
  const layers = [...groupBy(blocks, (it) => it.layer)].sort(([a], [b]) => a - b);
  return layers.flatMap(([, layer]) => {
    const pieces = [[]];
    let height = 0;
    for (const block of layer) {
      if (height && height + block.height > tallest) (pieces.push([]), (height = 0));
      pieces.at(-1).push(block);
      height += block.height;
    }
    return pieces;
  });
}

/** Moves each block as near to the median of its `links` as its neighbours in the layer allow. */
function align(layer, links) {
  for (const block of layer) {
    const placed = block[links].filter(([, other]) => other.block.top != null);
    // Streams matter more than arrays.
    const streams = placed.filter(([, other]) => other.part.kind === "unit");
    const rows = (streams.length ? streams : placed).map(([own, other]) => other.block.top + other.y - own.y);
    block.wish = rows.sort((a, b) => a - b)[(rows.length - 1) >> 1] ?? block.top ?? 0;
  }
  layer.sort((a, b) => a.wish + a.height / 2 - (b.wish + b.height / 2));
  const runs = [];
  const top = (run) => Math.round(run.wishes / run.count);
  for (const block of layer) {
    let run = { count: 1, wishes: block.wish, height: block.height };
    while (runs.length && top(runs.at(-1)) + runs.at(-1).height > top(run)) {
      const above = runs.pop();
      const wishes = above.wishes + run.wishes - run.count * above.height;
      run = { count: above.count + run.count, wishes, height: above.height + run.height };
    }
    runs.push(run);
  }
  const rest = layer.values();
  for (const run of runs) {
    for (let row = top(run), left = run.count; left > 0; left--) {
      const block = rest.next().value;
      block.top = row;
      row += block.height;
    }
  }
}

function fold(layers, widest) {
  const width = (layer) => most(layer, (it) => it.width);
  // A band that is only a little too wide is better whole.
  const limit = sum(layers, width) <= 1.3 * widest ? Infinity : widest;
  const bands = [[]];
  let column = 0;
  for (const layer of layers) {
    if (column && column + width(layer) > limit) (bands.push([]), (column = 0));
    for (const block of layer) {
      for (const node of block.members) {
        bands.at(-1).push(Object.assign(node, { column: column + node.x, row: block.top + node.y }));
      }
    }
    column += width(layer);
  }
  let first = 0;
  for (const band of bands) {
    const rows = [...groupBy(band, (it) => it.row)].sort(([a], [b]) => a - b);
    rows.forEach(([, row], at) => row.forEach((it) => (it.row = first + at)));
    first += rows.length;
  }
}
