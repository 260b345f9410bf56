// Puts the page together.

const report = JSON.parse(document.getElementById("data").textContent);
const view = (it) => [verdictHeader(it), diagnosticsSection(it), divergenceSection(it)];
document.body.append(h("main", report.designs.map(view)));
