// Turns the lattice into coordinates, and runs each edge along the channels between its cells.

const CHARACTER = 7.25;
const TRACK = 6;
const MOST_TRACKS = 24;

/**
 * Gives each node a `box` and each edge its `points`, and returns the size of the whole. A node has
 * a `width`. An edge has a `label`, for which room is left where it arrives.
 */
function route(nodes, edges, leastHeight) {
  const lines = { row: groupBy(nodes, (it) => it.row), column: groupBy(nodes, (it) => it.column) };
  for (const [line, along, back, forth] of [["row", "column", "left", "right"], ["column", "row", "up", "down"]]) {
    for (const members of lines[line].values()) {
      members.sort((a, b) => a[along] - b[along]);
      members.forEach((it, at) => Object.assign(it, { [back]: members[at - 1], [forth]: members[at + 1] }));
    }
  }
  const channels = (line) => Array.from({ length: most(nodes, (it) => it[line]) + 2 }, () => ({ runs: [], room: 0 }));
  const [vertical, horizontal] = [channels("column"), channels("row")];
  for (const node of nodes) node.ports = { left: [], right: [], up: [], down: [] };
  for (const edge of edges) plot(edge, vertical, horizontal);

  const spacing = edges.some((it) => it.label) ? 18 : 8;
  const busiest = most(nodes, ({ ports }) => Math.max(ports.left.length, ports.right.length));
  const height = Math.max(leastHeight, Math.min(busiest, 4) * spacing);
  const widths = (column) => most(lines.column.get(column) ?? [], (it) => it.width);
  const size = { width: spread(vertical, widths, 30), height: spread(horizontal, () => height, 22) };
  for (const node of nodes) {
    node.box = { x: vertical[node.column].end, y: horizontal[node.row].end, width: widths(node.column), height };
    for (const side of Object.keys(node.ports)) fanOut(node, side, spacing);
  }
  for (const edge of edges) {
    const { start, end, runs } = edge;
    const [first, middle, last] = runs.map((it) => it.at);
    const corners = middle == null
      ? [[first, start.y], [first, end.y]]
      : [[first, start.y], [first, middle], [last, middle], [last, end.y]];
    edge.points = [[start.x, start.y], ...(runs.length ? corners : []), [end.x, end.y]];
  }
  return size;
}

/** Chooses the sides of its ends, and the channels between them. An edge between neighbours needs none. */
function plot(edge, vertical, horizontal) {
  const { from, to } = edge;
  const facing = ["right", "down", "left", "up"].find((side) => from[side] === to);
  // One that goes far back goes round its ends, so that both still read from left to right.
  const back = from.column - to.column;
  const leaves = facing ?? (back > 0 && back <= 3 ? "left" : "right");
  const enters = from.column === to.column && !facing ? "right"
    : { left: "right", right: "left", up: "down", down: "up" }[leaves];
  const port = (node, side, other) => {
    const it = { side, isStraight: Boolean(facing), toward: other.row - node.row };
    node.ports[side].push(it);
    return it;
  };
  Object.assign(edge, { start: port(from, leaves, to), end: port(to, enters, from), runs: [] });
  const [first, last] = [from.column + (leaves === "right"), to.column + (enters === "right")];
  const beside = vertical[enters === "left" ? to.column : to.column + 1];
  beside.room = Math.max(beside.room, (edge.label?.length ?? 0) * CHARACTER * 0.92);
  if (facing) return;
  const run = (channel, a, b) => {
    edge.runs.push({ low: Math.min(a, b), high: Math.max(a, b) });
    channel.runs.push(edge.runs.at(-1));
  };
  if (first === last) return run(vertical[first], from.row, to.row);
  // An edge that goes back passes below, and one that goes forth passes on the side of its target.
  const between = from.row + (to.row > from.row || (to.row === from.row && back > 0));
  run(vertical[first], from.row, between - 0.5);
  run(horizontal[between], first, last);
  run(vertical[last], between - 0.5, to.row);
  if (to.row === from.row) edge.start.toward = edge.end.toward = between - 0.5 - from.row;
}

/** Gives the runs of each channel tracks on which none overlap, and lays channels and cells out in turn. */
function spread(channels, cellSize, margin) {
  let at = 0;
  channels.forEach((channel, index) => {
    const ends = [];
    const isOuter = index === 0 || index === channels.length - 1;
    const gap = isOuter && !channel.runs.length ? 8 : margin;
    for (const run of channel.runs.sort((a, b) => a.low - b.low || b.high - a.high)) {
      const free = ends.findIndex((end) => end < run.low);
      run.track = free >= 0 ? free : ends.length < MOST_TRACKS ? ends.length : ends.indexOf(Math.min(...ends));
      ends[run.track] = Math.max(run.high, ends[run.track] ?? -1);
    }
    for (const run of channel.runs) run.at = at + gap / 2 + (ends.length - 1 - run.track) * TRACK;
    channel.end = at + gap + Math.max(0, ends.length - 1) * TRACK + channel.room;
    at = channel.end + (index < channels.length - 1 ? cellSize(index) : 0);
  });
  return at;
}

/** Straight edges take the middle of a side, so that their two ends line up. */
function fanOut({ ports, box }, side, spacing) {
  const isUpright = side === "left" || side === "right";
  const reach = (isUpright ? box.height : 40) / 2 - 4;
  const straight = ports[side].filter((it) => it.isStraight);
  const bent = ports[side].filter((it) => !it.isStraight).sort((a, b) => a.toward - b.toward);
  const centred = straight.length ? straight : bent;
  const step = Math.min(spacing, (2 * reach) / Math.max(1, centred.length - 1));
  const half = (step * (centred.length - 1)) / 2;
  centred.forEach((it, at) => (it.offset = at * step - half));
  if (straight.length) {
    const sides = [[-1, bent.filter((it) => it.toward < 0).reverse()], [1, bent.filter((it) => it.toward >= 0)]];
    for (const [sign, beside] of sides) {
      const pitch = Math.min(spacing, (reach + 2 - half) / beside.length);
      beside.forEach((it, at) => (it.offset = sign * (half + (at + 1) * pitch)));
    }
  }
  for (const it of ports[side]) {
    it.x = box.x + (isUpright ? (side === "right") * box.width : box.width / 2 + it.offset);
    it.y = box.y + (isUpright ? box.height / 2 + it.offset : (side === "down") * box.height);
  }
}

/** SVG path data with rounded corners, and an arrowhead at the end. */
function pathOf(points) {
  const toward = ([x, y], [otherX, otherY], reach) => {
    const length = Math.hypot(otherX - x, otherY - y) || 1;
    const share = Math.min(reach / length, 0.5);
    return [x + (otherX - x) * share, y + (otherY - y) * share];
  };
  const corners = points.slice(1, -1).map((corner, at) => (
    `L${toward(corner, points[at], 5)}Q${corner} ${toward(corner, points[at + 2], 5)}`
  ));
  const [x, y] = points.at(-1);
  const [dx, dy] = [Math.sign(x - points.at(-2)[0]), Math.sign(y - points.at(-2)[1])];
  const barb = (sign) => [x - 6 * dx + 3 * sign * dy, y - 6 * dy + 3 * sign * dx];
  return `M${points[0]}${corners.join("")}L${x - dx},${y - dy}M${barb(1)}L${x - dx},${y - dy}L${barb(-1)}`;
}
