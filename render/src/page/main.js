// Puts the page together: the choice of design and call, and the order of the sections.

const report = JSON.parse(document.getElementById("data").textContent);
const [links, content] = [h("div.links"), h("div")];

function showDesign(design) {
  const figures = h("div");
  const showCall = (index) => {
    const model = modelOf(design, index);
    const hasRun = design.calls.length > 0;
    fill(figures, netlistSection(model), hasRun && timelineSection(model), unitsSection(model), streamsSection(model));
  };
  if (design.netlist) showCall(design.first_call ?? 0);
  fill(content,
    verdictHeader(design),
    diagnosticsSection(design),
    witnessSection(design),
    coverageSection(design),
    rangesSection(design),
    executionSection(design),
    divergenceSection(design),
    matrixSection(design),
    depthsSection(design),
    tradeSection(design),
    callChoice(design, showCall),
    figures,
    [callsSection, claimsSection, loopsSection, resourcesSection, obligationsSection, printedSection]
      .map((it) => it(design)),
  );
  const sections = () => [...content.querySelectorAll("section")];
  fill(links, sections().map(({ dataset: { title } }) => (
    button(title, () => sections().find((it) => it.dataset.title === title)?.scrollIntoView())
  )));
}

function callChoice({ calls, first_call: first }, showCall) {
  if (calls.length < 2) return null;
  const options = calls.flatMap((it, call) => {
    const words = `call ${call}: ${it.verdict}` + (it.cycles == null ? "" : `, ${counted(it.cycles, "cycle")}`);
    return it.shown ? [h("option", { value: call, selected: call === first }, words)] : [];
  });
  return h("label.tools.call", "The figures below are of ",
    h("select", { onchange: (event) => showCall(Number(event.target.value)) }, options),
    options.length < calls.length && h("span.quiet", "Calls that failed are kept first, then the longest."));
}

/** Those that failed come first. */
function designList(designs) {
  const isFine = (it) => TONES[it.verdict] === "good";
  const choose = (design) => {
    showDesign(design);
    content.scrollIntoView();
  };
  const cause = (it) => it.diagnostics.find((diagnostic) => diagnostic.severity !== "note")?.message ?? "";
  const verdicts = [...groupBy(designs, (it) => it.verdict)];
  return h("header.designs",
    h("h1", verdictBadge(report.verdict), " ", counted(designs.length, "design")),
    h("p.facts", verdicts.map(([verdict, group]) => h("span", `${group.length} ${verdict}`))),
    table([
      { ...field("verdict"), show: (it) => verdictBadge(it.verdict) },
      { ...field("design"), show: (it) => h("button.link", { type: "button", onclick: () => choose(it) }, it.design) },
      { title: "first finding", value: cause, show: (it) => prose(cause(it)) },
    ], [...designs].sort((a, b) => isFine(a) - isFine(b))));
}

const darkness = matchMedia("(prefers-color-scheme: dark)");

function setTheme(isDark) {
  document.documentElement.dataset.theme = isDark ? "dark" : "light";
  document.querySelector(".timeline")?.dispatchEvent(new Event("repaint"));
}

const { designs } = report;
const subject = designs.length > 1 ? counted(designs.length, "design") : (designs[0].campaign ?? designs[0].design);
document.title = visible(`${report.verdict}: ${subject ?? `allo-sim ${report.command}`}`);
setTheme(darkness.matches);
darkness.addEventListener("change", () => setTheme(darkness.matches));
document.body.append(
  h("nav",
    h("b", `allo-sim ${report.command}`),
    links,
    button("◐", () => setTheme(document.documentElement.dataset.theme === "light"), "Light or dark")),
  h("main", designs.length > 1 && designList(designs), content, h("footer.quiet", `allo-sim ${report.version}`)),
);
showDesign(designs.find((it) => it.verdict === report.verdict) ?? designs[0]);
