// The kill matrix, its filters, and each mutant's evidence and diff.

/** The tone of each outcome, in the order in which they need attention. */
const OUTCOMES = new Map([
  ["survived", "bad"], ["inconclusive", "warn"], ["unbuildable", "warn"],
  ["caught", "good"], ["proved-equivalent", "good"], ["safe-depth", "good"], ["true-claim", "good"],
  ["equivalent", ""], ["not-run", ""],
]);
const PROVED = ["proved-equivalent", "safe-depth", "true-claim"];

const evidenceOf = (stages, stage) => (Object.hasOwn(stages, stage) ? stages[stage] : { result: "not-run" });

function matrixSection(design) {
  const { stages, control } = design;
  if (!stages) return null;
  const order = [...OUTCOMES.keys()];
  const mutants = [...design.mutants].sort((a, b) => order.indexOf(a.outcome) - order.indexOf(b.outcome));
  const onlyInRtl = new Set(design.only_in_rtl.map((it) => it.name));
  const cell = (evidence, catches) => {
    const words = { passed: "pass", "not-run": "–" }[evidence.result];
    const tone = catches ? "catches" : words ? "quiet" : "doubt";
    return h(`td.result.${tone}`, { title: evidence.message ?? evidence.result }, words ?? evidence.result);
  };
  const row = (mutant) => {
    const toggle = () => {
      const isOpen = name.getAttribute("aria-expanded") === "true";
      name.setAttribute("aria-expanded", !isOpen);
      if (isOpen) line.nextSibling.remove();
      else line.after(h("tr.told", h("td", { colspan: stages.length + 2 }, mutantStory(design, mutant))));
    };
    const name = h("button.link", { type: "button", "aria-expanded": "false" }, mutant.name);
    const remark = mutant.reach?.replaceAll("-", " ") ?? (onlyInRtl.has(mutant.name) && "fails only in RTL");
    const line = h("tr.mutant", { onclick: toggle },
      h("td", name, authorsLine(mutant), h("div.quiet.what", prose(mutant.what))),
      stages.map((it) => cell(evidenceOf(mutant.stages, it), mutant.caught_by.includes(it))),
      h("td", outcomeBadge(mutant.outcome), remark && h("div.quiet.what", remark),
        PROVED.includes(mutant.outcome) && h("div.quiet.what", prose(mutant.because)),
        mutant.suggestion?.how && h("div.quiet.what", "has a test to add")));
    return line;
  };

  const [body, count, tests] = [h("tbody"), h("span.quiet", { role: "status" }), new Map()];
  const filter = (name, test) => {
    tests.set(name, test);
    const shown = mutants.filter((mutant) => [...tests.values()].every((it) => it(mutant)));
    paged(body, shown, row, 200, (it) => h("tr", h("td", { colspan: stages.length + 2 }, it)));
    fill(count, `${grouped(shown.length)} of ${counted(mutants.length, "mutant")}`);
  };
  const choice = (label, options) => {
    const all = [[label, () => true], ...options];
    const onchange = (event) => filter(label, all[event.target.selectedIndex][1]);
    return h("select", { onchange, "aria-label": label }, all.map(([name]) => h("option", name)));
  };
  const by = (key) => [...groupBy(mutants, (it) => it[key])].map(([name, group]) => (
    [`${name} (${group.length})`, (it) => it[key] === name]
  ));
  const byStage = stages.flatMap((stage) => [
    [`caught by ${stage}`, (it) => it.caught_by.includes(stage)],
    [`caught only by ${stage}`, (it) => it.caught_by.includes(stage) && it.caught_by.length === 1],
    [`passes ${stage}`, (it) => evidenceOf(it.stages, stage).result === "passed"],
  ]);
  const search = (query) => filter("text", (it) => matches([it.name, it.what, it.function, it.location, it.source, it.diff].join("\n"), query));
  search("");

  const title = (stage) => {
    const ran = mutants.filter((it) => evidenceOf(it.stages, stage).result !== "not-run").length;
    const caught = mutants.filter((it) => it.caught_by.includes(stage)).length;
    return h("th.result", stage, h("div.what", ran ? `catches ${caught} of ${ran}` : "not run"));
  };
  const outcomes = [...groupBy(mutants, (it) => it.outcome)];
  return section("Mutants",
    h("dl.figures", outcomes.map(([name, group]) => (
      h(`div.${OUTCOMES.get(name)}`, h("dt", name), h("dd", grouped(group.length)))
    ))),
    h("div.tools",
      searchBox("Filter by name, words or diff", search),
      choice("any outcome", by("outcome")),
      choice("any stage", [...byStage, ["fails only in RTL", (it) => onlyInRtl.has(it.name)]]),
      choice("any kind", by("kind")),
      count),
    h("div.scroll", h("table.matrix",
      h("thead",
        h("tr", h("th", "mutant"), stages.map(title), h("th", "outcome")),
        h("tr", h("td.quiet", "the design, unmutated"), stages.map((it) => cell(evidenceOf(control, it))), h("td"))),
      body)),
  );
}

const outcomeBadge = (outcome) => h(`span.badge.${OUTCOMES.get(outcome)}`, outcome);

/** The file and line of the mutant's Python, and the statement there. */
function authorsLine({ location, source }) {
  if (!location) return null;
  const place = fileAndLine(location).replace(/.*[/\\]/, "");
  return h("div.what", { title: location }, h("code", source ? `${place}: ${source}` : place));
}

function mutantStory(design, mutant) {
  const evidence = design.stages.flatMap((stage) => {
    const { result, message, call, line, location, cycles, warnings = [] } = evidenceOf(mutant.stages, stage);
    const usual = evidenceOf(design.control, stage).cycles;
    const told = [
      message && [result, call && ` in ${call}`, ": ", prose(message), line && h("span.place", " ", placeName({ line, location }))],
      cycles != null && usual != null && cycles !== usual && `${counted(cycles, "cycle")}, and unmutated ${grouped(usual)}`,
      ...warnings.map((it) => ["a new warning: ", prose(it.message)]),
    ];
    return told.filter(Boolean).map((it) => [h("dt", stage), h("dd", it)]);
  });
  const kindOf = (line) => (
    /^(@@|\+\+\+ |--- )/.test(line) ? "quiet" : { "+": "added", "-": "removed" }[line[0]] ?? ""
  );
  const diff = mutant.diff.trimEnd().split("\n");
  const place = [mutant.kind, mutant.function && `in ${mutant.function}`, mutant.line && `at ${design.design}:${mutant.line}`];
  return [
    h("p", prose(mutant.what), " ", h("span.place", place.filter(Boolean).join(" "))),
    mutant.because && h("p", `It is ${PROVED.includes(mutant.outcome) ? "harmless" : "listed as equivalent"} because `, prose(mutant.because)),
    h("dl.evidence", evidence),
    mutant.diff && h("figure.source", paged(h("pre"), diff, (it) => h(`div.${kindOf(it)}`, it || " "), 30)),
    mutant.suggestion && suggestedTest(mutant.suggestion),
    copyable(mutant.rerun),
  ];
}

function suggestedTest({ runs, wasted, how, failure, suite }) {
  if (failure) return h("p", "No test could be searched for: ", prose(failure));
  const invalid = wasted ? `, of which ${grouped(wasted)} were no valid test` : "";
  if (!how) return h("p", `No test was found in ${counted(runs, "run")}${invalid}. This is no proof that it is equivalent.`);
  return [h("p", `A test was found that catches it as a ${how}.`), suite && h("div.suite", copyable(suite))];
}
