// The verdict, the diagnostics beside their lines of Python and IR, and the first divergence.

const TONES = { finished: "good", accepted: "good", inconclusive: "warn" };
const verdictBadge = (verdict) => h(`span.badge.${TONES[verdict] ?? "bad"}`, verdict);

function verdictHeader(design) {
  const { calls, netlist, planned_calls: planned } = design;
  const timed = calls.filter((it) => it.cycles != null);
  const tokens = sum(calls, (it) => it.tokens);
  const compared = calls.filter((it) => it.checked.length);
  const agreeing = compared.filter((it) => it.verdict === "finished").length;
  const bottleneck = calls[design.first_call]?.profile?.bottleneck;
  const caveat = (design.rtl ?? design.csim)?.caveat;
  const facts = [
    design.top && ["top ", h("code", design.top)],
    netlist?.units.length > 1 && counted(netlist.units.length - 1, "unit"),
    netlist?.streams.length > 0 && counted(netlist.streams.length, "stream"),
    design.campaign && ["design ", h("code", design.design)],
    design.campaign && counted(design.mutants.length, "mutant"),
    design.shard && design.shard !== "1/1" && `shard ${design.shard}`,
    calls.length > 0 && (calls.length < planned ? `${calls.length} of ` : "") + counted(planned, "call"),
    tokens > 0 && counted(tokens, "token"),
    timed.length > 0 && counted(sum(timed, (it) => it.cycles), "cycle"),
    bottleneck != null && ["bottleneck ", h("code", bottleneck)],
    compared.length > 0 && `${agreeing} of ${counted(compared.length, "call")} as expected`,
    calls.length > 0 && !compared.length && design.verdict === "finished" && "no expected values were given",
  ];
  return h("header",
    h("h1", verdictBadge(design.verdict), " ", design.campaign ?? design.design),
    h("p.facts", facts.filter(Boolean).map((it) => h("span", it))),
    design.proof && h("p.proof", prose(design.proof)),
    caveat && h("p.quiet", caveat),
  );
}

/** The first few are open, but for the notes on a design that is fine. */
function diagnosticsSection(design) {
  const { diagnostics } = design;
  if (!diagnostics.length) return null;
  const card = (it, at) => {
    const isOpen = it.severity === "note" ? TONES[design.verdict] !== "good" && at < 6 : at < 3;
    const calls = design.planned_calls > 1 && it.calls.length > 0 &&
      (it.calls.length > 1 ? `in ${it.calls.length} calls, first in call ` : "in call ") + it.calls[0];
    return h(`details.diagnostic.${it.severity}`, { open: isOpen },
      h("summary", h("b", it.severity), h("span.message", prose(it.message)), h("span.code", it.code)),
      excerpt(design, it, 2),
      calls && h("p.quiet", calls),
      it.notes.length > 0 && paged(h("div.notes"), it.notes, (note) => placed(design, note, prose(note.message)), 4),
      it.repair && h("p.repair", h("b", "Repair "), prose(it.repair)),
    );
  };
  return section("Diagnostics", paged(h("div"), diagnostics, card, 6));
}

/** `file:line`, from a location that also has a column. */
const fileAndLine = (location) => location.replace(/:\d+$/, "");

function placeName({ line, location }) {
  return location ? `${fileAndLine(location).replace(/.*[/\\]/, "")}, IR line ${line}` : line ? `line ${line}` : "";
}

/** `words` and the author's line at `place`, which open to show the line of IR. */
function placed(design, place, words) {
  const where = [h("span.place", placeName(place)), place.source && h("code.statement", place.source)];
  const lines = irExcerpt(design, place, 0);
  return lines ? h("details.placed", h("summary", words, " ", where), lines) : h("div.placed", words, " ", where);
}

/** The author's line at a place, then its line of IR with `context` lines on each side. */
function excerpt(design, place, context) {
  const ir = irExcerpt(design, place, context);
  if (!place.source) return ir;
  const caption = fileAndLine(place.location);
  const row = h("div.here", h("span.gutter", caption.match(/\d+$/)[0]), place.source);
  return h("div", h("figure.source.python", h("figcaption", caption), h("pre", row)), ir);
}

function irExcerpt(design, { line, location, source }, context) {
  if (design.source?.[line] == null) return null;
  const numbers = Array.from({ length: 2 * context + 1 }, (_, at) => line - context + at);
  const known = numbers.filter((it) => design.source[it] != null);
  const indents = known.map((it) => design.source[it].search(/\S/)).filter((it) => it >= 0);
  const row = (number) => h(number === line ? "div.here" : "div",
    h("span.gutter", number), design.source[number].slice(Math.min(...indents)));
  const caption = `${design.design}:${line}` + (location && !source ? `, from ${location}` : "");
  return h("figure.source", context > 0 && h("figcaption", caption), h("pre", known.map(row)));
}

function divergenceSection(design) {
  const call = design.calls.findIndex((it) => it.divergence);
  if (call < 0) return null;
  const it = design.calls[call].divergence;
  const element = it.element?.length ? `[${it.element.join(", ")}]` : "";
  const fact = (label, value, kind = "") => h(`div.${kind}`, h("dt", label), h("dd", value));
  return section("First divergence", h("dl.figures",
    design.planned_calls > 1 && fact("call", call),
    it.array == null ? [fact("stream", it.stream), fact("token", it.token + element)] : fact("array", it.array + element),
    it.cycle != null && fact(it.array == null ? "cycle" : "compared in cycle", grouped(it.cycle)),
    fact(design.csim ? "the C++ has" : "the RTL has", it.rtl ?? "no such token", "bad"),
    fact("the simulator has", it.simulated ?? "no such token"),
  ), it.line && placed(design, it, it.array == null ? "It is put at" : "It is last written at"));
}
