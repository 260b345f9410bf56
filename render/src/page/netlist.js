// Draws the netlist with its marks, and lets it be moved, zoomed and searched.

/** With more edges than these, streams have no labels, and then the plain ones are one picture. */
const LABELLED_EDGES = 16;
const SEPARATE_EDGES = 4000;
const NAME_CHARACTERS = 26;

function netlistSection(model) {
  const { nodes, edges } = graphOf(model);
  place(nodes, edges);
  const size = route(nodes, edges, nodes.some((it) => it.status) ? 42 : 32);

  const [partOf, shapes] = [new Map(), new Map()];
  const own = (part, element) => (partOf.set(element, part), element);
  for (const it of [...nodes, ...edges.filter((edge) => edge.part.kind === "stream")]) {
    shapes.set(it.part, [...(shapes.get(it.part) ?? []), it]);
  }
  const [marked, plain] = [true, false].map((wanted) => edges.filter((it) => Boolean(it.mark) === wanted));
  const drawn = (list) => list.map((it) => own(it.part, edgeShape(it)));
  const [found, chosen] = [svg("g.found"), svg("g.chosen")];
  const world = svg("g",
    found,
    chosen,
    edges.length > SEPARATE_EDGES
      ? svg("g.edge", svg("path.wire", { d: plain.map((it) => pathOf(it.points)).join("") }))
      : drawn(plain),
    drawn(marked),
    nodes.map((it) => own(it.part, nodeShape(model, it))),
  );
  const picture = svg("svg", { role: "img", "aria-label": "The netlist" }, world);
  const details = h("aside", { hidden: true });
  const frame = h("div.netlist", { tabindex: 0 }, picture, details);
  const shapesOf = (parts) => parts.flatMap((it) => shapes.get(it) ?? []);
  const worst = ["fault", "bottleneck"].map((kind) => nodes.filter((it) => it.part.mark === kind));
  const camera = cameraOf(frame, picture, world, size, worst.find((it) => it.length) ?? []);

  const partAt = (event) => partOf.get(event.target.closest?.(".node, .edge"));
  draggable(picture, camera.pan, (press) => model.select(partAt(press), "netlist"));
  picture.addEventListener("pointermove", (event) => {
    tip(event, !event.buttons && partAt(event) && factsOf(model, partAt(event)));
  });
  picture.addEventListener("pointerleave", (event) => tip(event));
  model.listen((part, origin) => {
    fill(chosen, shapesOf(part ? [part, ...(part.streams ?? [])] : []).map(halo));
    details.hidden = !part;
    if (!part) return;
    fill(details, button("×", () => model.select(), "Close"), inspection(model, part));
    if (origin !== "netlist") camera.show(shapesOf([part]));
    if (origin === "link") frame.scrollIntoView({ block: "nearest" });
  });

  const count = h("span.quiet", { role: "status" });
  const search = (query) => {
    const parts = query.trim() ? [...shapes.keys()].filter((it) => matches(it.path || it.name, query)) : [];
    fill(found, shapesOf(parts.slice(0, SEPARATE_EDGES)).map(halo));
    fill(count, query.trim() && `${grouped(parts.length)} found`);
    camera.show(shapesOf(parts));
  };
  const has = (kind) => [...nodes, ...edges].some((it) => it.part.mark === kind);
  const ending = model.stuck[0]?.endless ? "livelock" : "deadlock";
  const fault = model.stuck.length ? `cause of the ${ending}` : "first divergence";
  return section("Netlist",
    h("div.tools",
      searchBox("Find a unit or stream", search),
      count,
      legend([
        has("fault") && ["fault", fault],
        has("behind") && ["behind", "stuck behind it"],
        has("bottleneck") && ["bottleneck", "bottleneck"],
        has("chain") && ["chain", "chain of waits"],
        ...(nodes.some((it) => it.part.totals) ? STATES.map((it) => [it, it]) : []),
      ]),
      zoomButtons(camera.zoom, camera.fit),
    ),
    frame,
    model.stuck.length > 0 && paged(h("div"), model.stuck, (it) => stuckStory(model, it), 3),
    chainStory(model),
  );
}

function zoomButtons(zoom, fit) {
  const hint = ", or Ctrl and the wheel";
  return h("span.group",
    button("−", () => zoom(1 / 1.5), `Zoom out${hint}`),
    button("+", () => zoom(1.5), `Zoom in${hint}`),
    button("Fit", fit));
}

function graphOf(model) {
  // An array with many users is left to their details, as its edges would hide the streams.
  const arrays = model.arrays.filter((it) => it.users.length <= (model.streams.length ? 2 : 8) || it.mark);
  const nodes = new Map([...model.units, ...arrays].map((part) => [part, { part, name: part.name }]));
  const edges = [];
  const join = (part, from, to, mark) => edges.push({ part, from: nodes.get(from), to: nodes.get(to), mark });
  for (const part of model.streams) {
    const looseEnd = (name) => (nodes.set(part, { part, name }), [part]);
    const producers = part.from.length ? part.from : looseEnd("no producer");
    const consumers = part.to.length ? part.to : looseEnd("no consumer");
    producers.forEach((from) => consumers.forEach((to) => join(part, from, to, part.mark)));
  }
  for (const edge of edges.length <= LABELLED_EDGES ? edges : []) {
    const { name, status, depth } = edge.part;
    edge.label = `${clipped(name)} [${depth}]${status ? ` ${status}` : ""}`;
  }
  for (const part of arrays) {
    for (const unit of part.users) join(part, ...(part.writers.includes(unit) ? [unit, part] : [part, unit]));
  }
  for (const node of nodes.values()) {
    node.name = clipped(node.name);
    node.status = node.part.kind !== "stream" && node.part.status && clipped(node.part.status);
    node.width = Math.max(node.name.length, 0.84 * (node.status?.length ?? 0), 4) * CHARACTER + 16;
  }
  return { nodes: [...nodes.values()], edges };
}

/** The end of a name tells it from its siblings, so the middle goes. */
function clipped(name) {
  const characters = [...visible(name)];
  if (characters.length <= NAME_CHARACTERS) return characters.join("");
  return `${characters.slice(0, 9).join("")}…${characters.slice(10 - NAME_CHARACTERS).join("")}`;
}

function nodeShape(model, { part, name, status, box: { x, y, width, height } }) {
  let at = 4;
  const bar = part.totals?.map((cycles, state) => {
    const length = ((width - 8) * cycles) / (model.totalCycles || 1);
    at += length;
    return length > 0 && svg(`rect.${STATES[state]}`, { x: at - length, y: height - 7, width: length, height: 3.5 });
  });
  const middle = height / 2 + (bar ? 2 : 4);
  return svg(`g.node.${part.kind}.${part.mark ?? ""}`, { transform: `translate(${x} ${y})` },
    svg("rect.body", { width, height, rx: part.kind === "unit" ? 4 : 14 }),
    bar,
    svg("text", { x: width / 2, y: status ? middle - 6 : middle }, name),
    status && svg("text.status", { x: width / 2, y: middle + 7 }, status));
}

function edgeShape({ part, mark, points, label, end, runs }) {
  const d = pathOf(points);
  const lean = end.offset < 0 ? -1 : 1;
  const [dx, dy] = { left: [-10, -4], right: [10, -4], up: [7 * lean, -7], down: [7 * lean, 14] }[end.side];
  // Room for labels is left after the tracks of a channel.
  const x = end.side === "right" && runs.length ? runs.at(-1).at : end.x;
  const isSilent = part.tokens === 0 && !mark;
  return svg(`g.edge.${part.kind}.${mark ?? ""}.${isSilent ? "silent" : ""}`,
    svg("path.reach", { d }),
    svg("path.wire", { d }),
    label && svg("text", { x: x + dx, y: end.y + dy, "text-anchor": dx < 0 ? "end" : "start" }, label));
}

function halo({ box, points }) {
  return box ? svg("rect", { ...box, rx: 4 }) : svg("path", { d: pathOf(points) });
}

function inspection(model, part) {
  const near = part.streams ?? (part.kind === "stream" ? [...part.from, ...part.to] : part.users);
  return [
    factsOf(model, part).filter(Boolean).map((it) => h("div", it)),
    paged(h("div.links"), near, (it) => partLink(model, it), 12),
    excerpt(model.design, part, 0),
  ];
}

/** Moves `world` within its frame. It starts on the whole, or on `focus` if the whole is too small to read. */
function cameraOf(frame, picture, world, size, focus) {
  const [MARGIN, LEGIBLE, LARGEST] = [16, 0.45, 1.15];
  let view = { x: 0, y: 0, scale: 1 };
  const move = (next) => {
    view = next;
    world.setAttribute("transform", `translate(${view.x} ${view.y}) scale(${view.scale})`);
    picture.classList.toggle("far", view.scale < 0.33);
  };
  const scaleFor = ({ width, height }) => (
    Math.min(LARGEST, (frame.clientWidth - 2 * MARGIN) / width, (frame.clientHeight - 2 * MARGIN) / height)
  );
  const centre = (box, scale = scaleFor(box)) => move({
    x: frame.clientWidth / 2 - scale * ((box.x ?? 0) + box.width / 2),
    y: frame.clientHeight / 2 - scale * ((box.y ?? 0) + box.height / 2),
    scale,
  });
  const camera = {
    fit: () => centre(size),
    pan: (dx, dy) => move({ ...view, x: view.x + dx, y: view.y + dy }),
    zoom(factor, pointer) {
      const { left, top, width, height } = picture.getBoundingClientRect();
      const [x, y] = pointer ? [pointer.clientX - left, pointer.clientY - top] : [width / 2, height / 2];
      const scale = clamp(view.scale * factor, scaleFor(size) / 2, 4);
      const grown = scale / view.scale;
      move({ x: x - (x - view.x) * grown, y: y - (y - view.y) * grown, scale });
    },
    show(shapes) {
      if (!shapes.length || scaleFor(size) >= 0.75) return camera.fit();
      const cornersOf = ({ x, y, width, height }) => [[x, y], [x + width, y + height]];
      const corners = shapes.flatMap(({ box, points }) => points ?? cornersOf(box));
      const [x, y] = [0, 1].map((axis) => corners.reduce((low, it) => Math.min(low, it[axis]), Infinity));
      const box = { x, y, width: most(corners, (it) => it[0] - x), height: most(corners, (it) => it[1] - y) };
      centre(box, Math.min(1, scaleFor(box)));
    },
  };
  let width = 0;
  const start = () => {
    if (!frame.clientWidth || frame.clientWidth === width) return;
    width = frame.clientWidth;
    const wanted = size.height * Math.min(LARGEST, (width - 2 * MARGIN) / size.width) + 2 * MARGIN + 2;
    frame.style.height = `${Math.max(170, Math.min(wanted, innerHeight - 130))}px`;
    camera.show(scaleFor(size) < LEGIBLE ? focus : []);
  };
  whenSized(frame, start);
  zoomable(picture, camera.zoom);
  frame.addEventListener("keydown", (event) => {
    const pan = { ArrowLeft: [60, 0], ArrowRight: [-60, 0], ArrowUp: [0, 60], ArrowDown: [0, -60] }[event.key];
    const factor = { "+": 1.5, "=": 1.5, "-": 1 / 1.5 }[event.key];
    if (event.ctrlKey || event.metaKey || event.altKey || !(pan || factor)) return;
    event.preventDefault();
    pan ? camera.pan(...pan) : camera.zoom(factor);
  });
  return camera;
}
