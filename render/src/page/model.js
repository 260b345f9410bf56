// One call of a design, as units, streams and arrays that know their figures and their marks.

const STATES = ["busy", "starved", "blocked"];

/**
 * A `mark` is `fault` (in a wait cycle, or where the RTL diverges), `behind`, `bottleneck` or `chain`.
 * `select` tells the listeners of one part, or of none, so that the figures show the same one.
 */
function modelOf(design, index) {
  const call = design.calls[index] ?? {};
  const { timeline, profile, traffic } = call;
  const units = design.netlist.units.map((it, at) => {
    const row = timeline?.units[at];
    const totals = profile ? STATES.map((state) => profile.units[at][state]) : row?.totals;
    return { ...it, kind: "unit", row, totals, streams: [], arrays: [], waits: [] };
  });
  const named = (numbers) => numbers.map((at) => units[at]);
  const streams = design.netlist.streams.map((it, at) => {
    const row = timeline?.streams[at];
    const [tokens, held] = traffic?.[at] ?? [row?.tokens, row?.held];
    const { mean, full, empty } = profile?.streams[at] ?? {};
    const depth = design.depths?.[it.name] ?? it.depth;
    const peak = design.peak_occupancy && !row ? design.peak_occupancy[it.name] : row?.peak;
    const ends = { from: named(it.from), to: named(it.to) };
    return { ...it, ...ends, kind: "stream", row, tokens, held, depth, peak, mean, full, empty };
  });
  const arrays = design.netlist.arrays.map((it) => (
    { ...it, kind: "array", writers: named(it.writers), users: named(it.users) }
  ));
  for (const it of streams) new Set([...it.from, ...it.to]).forEach((unit) => unit.streams.push(it));
  for (const it of arrays) it.users.forEach((unit) => unit.arrays.push(it));
  for (const it of units) if (it.parent != null) units[it.parent].isRegion = true;

  const byName = (parts) => Map.prototype.get.bind(new Map(parts.map((it) => [it.name, it])));
  const listeners = [];
  // Units settle into their waits after the last token has moved, which ends a deadlock's count.
  const cycles = (call.verdict === "deadlock" && timeline?.cycles) || call.cycles;
  const model = {
    design,
    call,
    // A unit that only starts others has nothing of its own to show.
    units: units.filter((it) => !it.isRegion || it.streams.length || it.arrays.length),
    streams: streams.filter((it) => it.from.length || it.to.length),
    arrays: arrays.filter((it) => it.users.length),
    unit: byName(units),
    stream: byName(streams),
    cycles,
    // What the totals of a unit add up to.
    totalCycles: profile ? call.cycles : cycles,
    stuck: (design.stuck ?? []).filter((it) => it.call === index || it.call >= design.calls.length),
    chain: profile?.chain ?? [],
    listen: (listener) => listeners.push(listener),
    select: (part, origin) => listeners.forEach((listener) => listener(part, origin)),
  };
  markChain(model);
  model.stuck.forEach((cause) => markStuck(model, cause));
  for (const { peer } of model.stuck.flatMap((cause) => cause.waits)) {
    if (peer != null && !model.unit(peer).mark) model.unit(peer).status = "not running";
  }
  if (call.divergence) {
    const { stream, array } = call.divergence;
    mark(array == null ? model.stream(stream) : arrays.find((it) => it.key === array), "fault", "diverges");
  }
  return model;
}

function mark(part, kind, status) {
  if (part) Object.assign(part, { mark: kind, status });
}

function markChain(model) {
  const { chain, call } = model;
  for (const link of chain) {
    mark(model.unit(link.unit), "chain");
    mark(model.stream(link.stream), "chain");
  }
  if (chain.length) mark(model.unit(call.profile.bottleneck), "bottleneck", "bottleneck");
}

function markStuck(model, cause) {
  for (const name of cause.behind) mark(model.unit(name), "behind");
  for (const name of cause.units) mark(model.unit(name), "fault", cause.endless ? "loops" : undefined);
  for (const wait of cause.waits) {
    const [unit, stream] = [model.unit(wait.unit), model.stream(wait.stream)];
    if (unit.waits.push(wait) === 1) unit.status = `${wait.op} ${wait.stream}`;
    if (stream.mark !== "fault") mark(stream, unit.mark, stateOf(stream, wait.op));
  }
  for (const name of cause.circulating) mark(model.stream(name), "fault", "circulates");
}

/** Of a stream that `op` waits on. A unit may poll for either answer of `empty` or `full`. */
function stateOf({ held, depth }, op) {
  if (op.endsWith("put")) return "full";
  if (op.endsWith("get")) return "empty";
  return held == null ? "unchanging" : held === 0 ? "empty" : held >= depth ? "full" : "part full";
}

/** A few lines on a unit, stream or array. */
function factsOf(model, part) {
  const names = (parts) => {
    const rest = parts.length > 6 ? ` and ${parts.length - 6} more` : "";
    return parts.slice(0, 6).map((it) => it.name).join(", ") + rest || "nothing";
  };
  const title = h("b", part.path || part.name);
  if (part.kind === "array") {
    const readers = part.users.filter((it) => !part.writers.includes(it));
    return [title, [part.key, part.type].filter(Boolean).join(", "),
      part.writers.length > 0 && `written by ${names(part.writers)}`,
      readers.length > 0 && `read by ${names(readers)}`];
  }
  if (part.kind === "stream") {
    const traffic = [
      part.tokens != null && counted(part.tokens, "token"),
      part.peak != null && `peak ${grouped(part.peak)}`,
      part.held > 0 && `${grouped(part.held)} left at the end`,
    ];
    return [title, `${part.token}, depth ${grouped(part.depth)}`, `${names(part.from)} → ${names(part.to)}`,
      traffic.filter(Boolean).join(", ")];
  }
  return [title, part.totals && shares(part.totals, model.totalCycles),
    ...part.waits.map((it) => `waits in ${it.op} on ${it.stream}`),
    part.arrays.length > 0 && `arrays: ${names(part.arrays)}`];
}

/** `parts` has one for each of the states. */
function shares(parts, whole) {
  const all = [...parts, Math.max(0, whole - sum(parts))];
  const words = [...STATES, "idle"].map((state, at) => all[at] > whole * 1e-9 && `${state} ${percent(all[at], whole)}`);
  return words.filter(Boolean).join(", ");
}

/** The part's name, which selects it. */
function partLink(model, part) {
  return h("button.link", { type: "button", onclick: () => model.select(part, "link") }, part.name);
}
