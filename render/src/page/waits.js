// The marks of the netlist in words: who waits for whom, and the chain that sets the cycles.

function stuckStory(model, cause) {
  const own = new Set(cause.units);
  const link = (name) => partLink(model, model.unit(name));
  const waiting = (wait) => {
    const stream = model.stream(wait.stream);
    const verb = wait.op === "put" || wait.op === "get" ? " waits in " : " polls with ";
    const state = stateOf(stream, wait.op);
    const peer = wait.peer == null
      ? "and has no other end"
      : ["for ", link(wait.peer), !model.unit(wait.peer).mark && ", which is not running"];
    const operation = [h("code", wait.op), " on ", partLink(model, stream)];
    return placed(model.design, wait, [link(wait.unit), verb, operation, `, which is ${state}, `, peer]);
  };
  const told = (name) => {
    const unit = model.unit(name);
    const doing = unit.isRegion ? " waits for the units that it started" : " repeats itself for ever";
    return h("div", unit.waits.length ? unit.waits.map(waiting) : h("div.placed", link(name), doing));
  };
  const isCycle = own.size > 1 || cause.waits.some((it) => own.has(it.unit) && own.has(it.peer));
  const moving = cause.circulating.slice(0, 12).map((it) => [" ", partLink(model, model.stream(it))]);
  return h("div.story",
    h("h3", cause.endless ? "The endless loop" : isCycle ? "The wait cycle" : "A wait that nothing answers"),
    paged(h("div"), cause.units, told, 8),
    moving.length > 0 && h("p", "Tokens keep moving on", moving, cause.circulating.length > 12 && " and more"),
    cause.behind.length > 0 && h("details.placed",
      h("summary.quiet", `${counted(cause.behind.length, "unit")} stuck behind it`),
      paged(h("div.placed"), cause.behind, told, 12)),
  );
}

function chainStory(model) {
  const { chain, call } = model;
  if (!chain.length) return null;
  const { bottleneck } = call.profile;
  const link = (name) => partLink(model, model.unit(name));
  const handoff = ({ gives, waiter, stream }) => {
    if (waiter == null) return "the call ends";
    const words = { token: " gets a token from ", room: " finds room in ", start: " starts", finish: " goes on" };
    return [link(waiter), words[gives], stream != null && partLink(model, model.stream(stream))];
  };
  const own = sum(chain.filter((it) => it.unit === bottleneck), (it) => it.cycles);
  return h("div.story",
    h("h3", "The chain of waits"),
    h("p", link(bottleneck), ` is the bottleneck: it sets ${grouped(own)} of the ${counted(call.cycles, "cycle")}.`),
    table([
      { title: "unit", value: (it) => it.unit, show: (it) => link(it.unit) },
      { title: "cycles", value: (it) => it.cycles },
      { title: "share", value: (it) => String(it.cycles), show: (it) => meter([["chain", it.cycles]], call.cycles) },
      { title: "times", value: (it) => it.count },
      { title: "before", value: (it) => it.waiter, show: handoff },
    ], chain, 6),
  );
}

/** A bar of `pieces`, each a class and an amount of `whole`. */
function meter(pieces, whole) {
  const piece = ([kind, amount]) => h(`i.${kind}`, { style: `width: ${(100 * amount) / (whole || 1)}%` });
  return h("span.meter", pieces.map(piece));
}
