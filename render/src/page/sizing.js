// The depths that `size` found, and the trade between storage and cycles.

function depthsSection(design) {
  if (!design.depths) return null;
  const rows = design.netlist.streams.map(({ name, bits, depth: given }) => {
    const [declared, depth, peak] = ["declared_depths", "depths", "peak_occupancy"].map((it) => design[it][name]);
    return { name, bits, given, declared, depth, peak };
  });
  const changed = rows.filter((it) => it.depth !== it.declared || it.depth !== it.given);
  const storage = (depth) => counted(sum(rows, (it) => it[depth] * it.bits), "bit");
  const deepest = most(rows, (it) => it.depth);
  return section("Depths", !changed.length ? h("p", "No depth needs to change.") : [
    h("p", `${grouped(changed.length)} of ${counted(rows.length, "depth")} changed. `,
      `FIFO storage goes from ${storage("declared")} to ${storage("depth")}.`),
    sparseTable([
      field("name", "stream"),
      field("declared"),
      { title: "given", value: (it) => (it.given === it.declared ? null : it.given) },
      field("depth"),
      { title: "size", value: (it) => String(it.depth), show: (it) => meter([["chain", it.depth]], deepest) },
      field("peak"),
      field("bits", "bits of a token"),
    ], changed.sort((a, b) => b.depth - a.depth), 8),
    depthFlags(design, design.depths),
  ]);
}

/** The flags that give the design `depths`, with or without those that it was given. */
function depthFlags(design, depths) {
  const differs = ({ name, depth }) => depths[name] !== depth || depths[name] !== design.declared_depths[name];
  const flag = ({ name }) => `--depth ${shellWord(`${name}=${depths[name]}`)}`;
  const flags = design.netlist.streams.filter(differs).map(flag);
  return flags.length ? copyable(flags.join(" ")) : h("p.quiet", "These are the design's own depths.");
}

function tradeSection(design) {
  if (!design.throughput?.trade.length) return null;
  const { trade, cycles: fastest, given_cycles: givenCycles } = design.throughput;
  const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [900, 300, 84, 860, 26, 256];
  const last = trade.at(-1);
  const extra = sum(design.netlist.streams, (it) => (it.depth - last.depths[it.name]) * it.bits);
  const given = givenCycles == null ? null : { bits: last.bits + extra, cycles: givenCycles };
  const [bits, cycles] = ["bits", "cycles"].map((name) => spanOf(trade.map((it) => it[name]), given?.[name]));
  const x = (value) => LEFT + (RIGHT - LEFT) * bits.share(value);
  const y = (value) => BOTTOM - (BOTTOM - TOP) * cycles.share(value);

  const words = (it) => (
    `${counted(it.bits, "bit")}, ${counted(it.cycles, "cycle")}, ${(it.cycles / (fastest || 1)).toFixed(2)}× the least`
  );
  const chosen = h("div");
  const dots = trade.map((point, at) => svg("circle.dot", {
    cx: x(point.bits), cy: y(point.cycles), r: 4.5, tabindex: 0, role: "button", "aria-label": words(point),
    onclick: () => choose(at),
    onfocus: () => choose(at),
    onpointermove: (event) => tip(event, [words(point)]),
    onpointerleave: (event) => tip(event),
  }));
  function choose(at) {
    dots.forEach((dot, index) => dot.classList.toggle("selected", index === at));
    fill(chosen, h("p", words(trade[at]), ":"), depthFlags(design, trade[at].depths));
  }
  const steps = trade.map((it, at) => (at ? `H${x(it.bits)}V${y(it.cycles)}` : `M${x(it.bits)},${y(it.cycles)}`));
  const chart = svg("svg.chart", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, "aria-label": "Cycles against storage" },
    ticks(cycles.low, cycles.high, 6).map((it) => [
      svg("path.rule", { d: `M${LEFT},${y(it)}H${RIGHT}` }),
      svg("text.end", { x: LEFT - 8, y: y(it) + 4 }, grouped(it)),
    ]),
    ticks(bits.low, bits.high, 8).map((it) => svg("text", { x: x(it), y: BOTTOM + 18 }, grouped(it))),
    svg("text.end", { x: LEFT - 8, y: 14 }, "cycles"),
    svg("text", { x: (LEFT + RIGHT) / 2, y: HEIGHT - 6 }, "bits of FIFO storage"),
    svg("path.curve", { d: `${steps.join("")}H${RIGHT}` }),
    given && bits.has(given.bits) && cycles.has(given.cycles) && [
      svg("circle.given", { cx: x(given.bits), cy: y(given.cycles), r: 8 }),
      svg("text", { x: x(given.bits), y: y(given.cycles) - 14 }, "as given"),
    ],
    dots,
  );
  fill(chosen, h("p.quiet", "Each point was run. Choose one to see its depths."));
  const before = given ? `take ${grouped(givenCycles)} with ${counted(given.bits, "bit")}` : "do not give the same outputs in good time";
  return section("Storage and cycles",
    h("p", `Unbounded FIFOs take ${counted(fastest, "cycle")}, and the given depths ${before}.`), chart, chosen);
}

/** An axis around `values`. It reaches `extra` too, unless that would squeeze them. */
function spanOf(values, extra) {
  const [least, greatest] = [Math.min(...values), Math.max(...values)];
  const reach = greatest > least ? 2 * (greatest - least) : Infinity;
  const all = extra >= least - reach && extra <= greatest + reach ? [least, greatest, extra] : [least, greatest];
  const margin = Math.max(1, 0.08 * (Math.max(...all) - Math.min(...all)));
  const [low, high] = [Math.max(0, Math.min(...all) - margin), Math.max(...all) + margin];
  return { low, high, share: (it) => (it - low) / (high - low), has: (it) => it >= low && it <= high };
}
