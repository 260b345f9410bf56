// The figures of calls, units, streams, loops, resources and claims.

/** Leaves out the columns in which no row has a value. */
function sparseTable(columns, rows, first) {
  return table(columns.filter(({ value }) => rows.some((row) => value(row) != null)), rows, first);
}

const field = (name, title = name) => ({ title, value: (row) => row[name] });
const PLACE = {
  title: "place",
  value: placeName,
  show: (it) => [placeName(it), it.source && h("code.statement", it.source)],
};

function callsSection(design) {
  if (design.calls.length < 2) return null;
  const rows = design.calls.map((it, call) => ({ ...it, call }));
  const failed = (it) => it.verdict !== "finished";
  return section("Calls", sparseTable([
    field("call"),
    { ...field("verdict"), show: (it) => verdictBadge(it.verdict) },
    field("cycles"),
    { title: "steps", value: (it) => (it.cycles == null ? it.steps : null) },
    field("tokens"),
    { title: "compared", value: (it) => it.checked.join(", ") || null },
  ], rows.sort((a, b) => failed(b) - failed(a)), 6));
}

function unitsSection(model) {
  const units = model.units.filter((it) => it.totals);
  if (!units.length) return null;
  const bar = (it) => meter(STATES.map((state, at) => [state, it.totals[at]]), model.totalCycles);
  return section("Units", table([
    { ...field("name", "unit"), show: (it) => partLink(model, it) },
    { title: "cycles", value: (it) => String(it.totals[0]), show: bar },
    ...STATES.map((title, at) => ({ title, value: (it) => it.totals[at] })),
    { title: "idle", value: (it) => Math.max(0, model.totalCycles - sum(it.totals)) },
  ], units.sort((a, b) => b.totals[0] - a.totals[0])));
}

function streamsSection(model) {
  if (!model.streams.length) return null;
  const ends = (name) => ({ title: name, value: (it) => it[name].map((unit) => unit.name).join(", ") });
  const share = (name) => ({ ...field(name), show: (it) => percent(it[name], model.call.cycles) });
  const weight = (it) => (it.mark === "fault" ? Infinity : (it.full ?? it.tokens ?? 0));
  const isTrial = report.command === "size" && !model.design.depths && model.design.calls.length > 0;
  const trial = isTrial && h("p.quiet", "The depths are those that were given. The tokens are those of the last trial.");
  return section("Streams", trial, sparseTable([
    { ...field("name", "stream"), show: (it) => partLink(model, it) },
    ends("from"),
    ends("to"),
    ...["token", "depth", "tokens", "peak", "mean"].map((it) => field(it)),
    share("full"),
    share("empty"),
    field("held", "left at the end"),
  ], [...model.streams].sort((a, b) => weight(b) - weight(a) || 0)));
}

function loopsSection({ loops }) {
  // A loop that allo-sim made is shown only if it is costly.
  const shown = loops?.filter((it) => !it.generated || it.share >= 0.05) ?? [];
  if (!shown.length) return null;
  return section("Loops", sparseTable([
    field("unit"),
    { title: "loop", value: (it) => [...it.nest, it.loop].join(", ") },
    field("runs"),
    field("trips"),
    field("ii", "II"),
    field("requested_ii", "requested"),
    field("depth"),
    field("cycles", shown[0].measured ? "cycles" : "least cycles"),
    { ...field("share"), show: (it) => it.share != null && percent(it.share, 1) },
    { ...field("limit", "II is set by"), show: (it) => it.limit && prose(it.limit) },
    PLACE,
  ], shown.sort((a, b) => b.cycles - a.cycles || b.ii - a.ii), 6));
}

function resourcesSection({ resources }) {
  const operators = (it) => it.multipliers + it.dividers + sum(Object.values(it.float_cores));
  const bits = (it) => it.ram_bits + it.fifo_bits;
  const costly = resources?.filter((it) => operators(it) + bits(it) > 0) ?? [];
  if (!costly.length) return null;
  const count = (name, title = name) => ({ title, value: (it) => it[name] || null });
  const cores = (it) => Object.entries(it.float_cores).map(([name, number]) => `${number} ${name}`).join(", ") || null;
  return section("Resources", sparseTable([
    field("unit"),
    count("multipliers"),
    count("dividers"),
    { title: "float cores", value: cores },
    count("ram_bits", "RAM bits"),
    count("fifo_bits", "FIFO bits"),
  ], costly.sort((a, b) => operators(b) - operators(a) || bits(b) - bits(a)), 6));
}

function claimsSection({ claims }) {
  if (!claims.length) return null;
  const status = (it) => {
    const harm = it.status !== "contradicted" || it.harmful == null ? "" : it.harmful ? ", harmful" : ", harmless";
    const tone = it.harmful || it.status === "provably-false" ? "bad" : { holds: "good", contradicted: "warn" }[it.status];
    return h(`span.badge.${tone ?? ""}`, it.status + harm);
  };
  return section("Claims", sparseTable([
    { ...field("status"), show: status },
    { ...field("pragma", "claim"), show: (it) => h("code", it.pragma) },
    field("unit"),
    field("min_distance", "least distance"),
    field("window"),
    field("because"),
    PLACE,
  ], claims));
}

function obligationsSection(design) {
  if (!design.obligations.length) return null;
  const told = (it) => placed(design, it, [prose(it.statement), it.because && h("span.quiet", ` because ${it.because}`)]);
  return section("Obligations", h("p.quiet", "No rule checks these."), paged(h("div"), design.obligations, told, 6));
}

function printedSection({ calls }) {
  const lines = calls.flatMap((it) => (it.printed ? it.printed.trimEnd().split("\n") : []));
  return lines.length > 0 && section("Printed", paged(h("pre.printed"), lines, (it) => h("div", it || " "), 20));
}
