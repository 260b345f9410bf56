// What `run --coverage` and `run --overflow` have measured.

/** A file with more lines than this starts with only its gaps. */
const SHORT_LISTING = 60;
const ARMS = { if: ["true", "false"], loop: ["body", "exit"] };

const armsOf = (line) => line.branches.flatMap((it) => it.taken);
const isGap = (line) => line.count === 0 || armsOf(line).includes(0);
const hits = (counts) => `${grouped(counts.filter((it) => it > 0).length)} of ${grouped(counts.length)}`;

function executionSection(design) {
  const { coverage } = design;
  if (!coverage) return null;
  const { streams, probes } = coverage;
  const files = Object.entries(coverage.files).map(([path, lines]) => (
    { path, lines: Object.entries(lines).map(([number, line]) => ({ number: Number(number), ...line })) }
  ));
  const lines = files.flatMap((it) => it.lines);
  const figure = (name, counts) => counts.length > 0 &&
    h(counts.every((it) => it > 0) ? "div.good" : "div.warn", h("dt", name), h("dd", hits(counts)));
  return section("Coverage",
    h("dl.figures",
      figure("lines", lines.map((it) => it.count)),
      figure("branches", lines.flatMap(armsOf)),
      figure("streams that filled", streams.map((it) => Number(it.peak >= it.depth))),
      figure("streams that emptied", streams.map((it) => Number(it.emptied))),
      figure("probes that failed", probes.map((it) => it.failed))),
    h("div.coverage", h("div", files.map(listing)), neverSeen(design)),
  );
}

/** The lines of one file that do work, each with its count. */
function listing({ path, lines }) {
  const [rows, gaps] = [h("pre"), lines.filter(isGap)];
  const indent = lines.reduce((least, it) => Math.min(least, Math.max(0, it.text?.search(/\S/) ?? 0)), Infinity);
  const row = (line) => h(line.count === 0 ? "div.removed" : isGap(line) ? "div.partial" : "div",
    h("span.gutter", line.number), h("span.gutter.count", grouped(line.count)), line.text?.slice(indent),
    line.count > 0 && line.branches.map(({ kind, taken }) => (
      h("span.arms", taken.map((count, arm) => `${ARMS[kind]?.[arm] ?? `arm ${arm}`} ${grouped(count)}`).join(", "))
    )));
  const show = (onlyGaps) => paged(rows, onlyGaps ? gaps : lines, row, SHORT_LISTING);
  const isLong = lines.length > SHORT_LISTING;
  const choice = h("input", { type: "checkbox", checked: isLong, onchange: (event) => show(event.target.checked) });
  show(isLong);
  return h("figure.source.listing",
    h("figcaption", h("span", `${path}: ${hits(lines.map((it) => it.count))} lines`), h("label", choice, " only the gaps")),
    rows);
}

function neverSeen(design) {
  const { streams, probes } = design.coverage;
  const list = (title, items, words) => items.length > 0 &&
    [h("h3", title), paged(h("div"), items, (it) => placed(design, it, words(it)), 8)];
  const held = (it) => [h("code", it.name), ` held at most ${grouped(it.peak)} of ${grouped(it.depth)}`];
  const asked = (it) => [
    h("code", [...it.streams.slice(0, 1), it.operation].join(".")),
    it.ready ? ` was ready ${counted(it.ready, "time")}` : " was never reached",
  ];
  const lists = [
    list("Streams that never filled", streams.filter((it) => it.peak < it.depth), held),
    list("Streams that never emptied", streams.filter((it) => !it.emptied), held),
    list("Probes that never failed", probes.filter((it) => !it.failed), asked),
  ];
  return lists.some(Boolean) && h("div", lists, h("p.quiet", "These are of one untimed order of the units."));
}

function rangesSection({ ranges }) {
  if (!ranges?.length) return null;
  const end = (key, title) => ({ title, value: (it) => it[key] && Number(it[key]), show: (it) => it[key] });
  const units = ({ units: [first, ...others] }) => (others.length ? `${first} and ${others.length} more` : first);
  return section("Ranges",
    table([
      { ...field("name", "variable"), show: (it) => h("code", it.name) },
      { title: "in", value: units },
      field("type"),
      end("low", "from"),
      end("high", "to"),
      { title: "least type", value: (it) => (it.least_type ?? "") + (it.follows_overflow ? " *" : "") },
      { ...field("overflows"), show: (it) => it.overflows > 0 && h("span.badge.bad", grouped(it.overflows)) },
    ], ranges, 12),
    ranges.some((it) => it.follows_overflow) &&
      h("p.quiet", "* Values that had wrapped went into this range, so it may change once they fit."),
  );
}
