// The states of units and the occupancy of FIFOs over the cycles of one call.

const LANE = 20;
const LANES_SHOWN = 16;
const AXIS = 24;
/** Narrower buckets are joined, or a pipeline's rhythm would show as noise. */
const LEAST_PIXELS = 6;

function timelineSection(model) {
  const { timeline } = model.call;
  if (!timeline) return section("Timeline", h("p.quiet", whyNoTimeline(model)));
  const first = ["fault", "bottleneck", "behind"];
  const urgency = (it) => (first.includes(it.mark) ? first.indexOf(it.mark) : first.length);
  const sorted = (parts) => [...parts].sort((a, b) => urgency(a) - urgency(b));
  const names = most([...model.units, ...model.streams], (it) => clipped(it.name).length);
  // Hardware that is stuck keeps its last state, which is drawn past the end.
  const isFrozen = model.stuck.length > 0 && model.call.verdict === "deadlock";
  const scale = { timeline, low: 0, high: timeline.cycles, left: names * CHARACTER + 22, tail: isFrozen ? 64 : 0 };

  const [axis, grain] = [h("canvas"), h("span.quiet")];
  const lanes = [model.units, model.streams].filter((it) => it.length).map((it) => lanesOf(model, scale, sorted(it)));
  const frame = h("div.timeline", axis, lanes.map((it) => [it.caption, it.element]));
  const draw = () => {
    if (!frame.isConnected) return;
    scale.right = lanes[0].element.clientWidth - scale.tail - 72;
    const cycles = (LEAST_PIXELS * (scale.high - scale.low)) / Math.max(1, scale.right - scale.left);
    // Single cycles are worth seeing at half that width.
    scale.step = Math.max(timeline.bucket_cycles, cycles <= 2 ? 1 : 2 ** Math.ceil(Math.log2(cycles)));
    fill(grain, scale.step > 1 && `in steps of ${counted(scale.step, "cycle")}`);
    drawAxis(axis, scale, model.call.divergence);
    lanes.forEach((it) => it.draw());
  };
  const look = (low, span) => {
    scale.low = clamp(low, 0, timeline.cycles - span);
    scale.high = scale.low + span;
    draw();
  };
  const zoom = (factor, pointer) => {
    const span = scale.high - scale.low;
    const pivot = pointer ? cycleAt(scale, pointer.offsetX) : scale.low + span / 2;
    const next = Math.min(timeline.cycles, Math.max(span / factor, 16 * timeline.bucket_cycles));
    look(pivot - ((pivot - scale.low) * next) / span, next);
  };
  const pan = (dx) => look(cycleAt(scale, scale.left - dx), scale.high - scale.low);
  for (const { canvas, partAt } of lanes) {
    zoomable(canvas, zoom);
    draggable(canvas, pan, (press) => model.select(partAt(press), "timeline"));
  }
  whenSized(frame, draw);
  frame.addEventListener("repaint", draw);
  return section("Timeline",
    h("div.tools",
      searchBox("Filter the rows", (query) => lanes.forEach((it) => it.filter(query))),
      grain,
      legend([
        ["busy", "busy"], ["starved", "starved of a token"], ["blocked", "blocked for room"],
        ...(model.streams.length ? [["held", "tokens held"], ["full", "FIFO full"]] : []),
      ]),
      zoomButtons(zoom, () => look(0, timeline.cycles)),
    ),
    frame,
  );
}

function whyNoTimeline({ design, call }) {
  if (call.cycles != null) return "This call's hardware was not watched, so it has no timeline.";
  if (design.csim) return prose("C simulation has no clock, so it has no timeline. Leave out `--csim` to get one.");
  if (design.loops || report.command === "cosim") return "This call did not reach the hardware, so it has no timeline.";
  const flag = report.command === "size" ? "--throughput" : "--timed";
  return prose(`This run has no clock, so it has no timeline. Add \`${flag}\` to see each unit and FIFO cycle by cycle.`);
}

const cycleAt = ({ low, high, left, right }, x) => low + ((x - left) * (high - low)) / (right - left);

/** On a whole device pixel, so that neighbouring buckets leave no seam. */
function xOf({ low, high, left, right }, cycle) {
  const x = left + ((clamp(cycle, low, high) - low) * (right - left)) / (high - low);
  return Math.round(x * devicePixelRatio) / devicePixelRatio;
}

/** In the step from cycle `first`: a unit's share of each state, or the mean and the most that a FIFO held. */
function valuesOf({ timeline: { parts, cycles, bucket_cycles: width }, step }, { kind, row }, first) {
  const values = kind === "unit" ? [0, 0, 0] : [0, 0];
  const end = Math.min(cycles, first + step);
  for (let cycle = first; cycle < end; cycle += width) {
    const weight = Math.min(width, end - cycle) / (end - first);
    values.forEach((value, at) => {
      const share = parseInt(row.buckets[(cycle / width) * values.length + at], parts + 1) / parts;
      values[at] = kind === "stream" && at === 1 ? Math.max(value, share) : value + share * weight;
    });
  }
  return kind === "unit" ? values : values.map((it) => it * row.peak);
}

/** Clears the canvas, and gives a way to paint it in the page's colours. */
function painterOf(canvas, width, height) {
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
  const [context, style, known] = [canvas.getContext("2d"), getComputedStyle(canvas), {}];
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = `12px ${style.fontFamily}`;
  context.textBaseline = "middle";
  const dip = (colour) => {
    context.fillStyle = known[colour] ??= style.getPropertyValue(`--${colour}`);
  };
  return {
    box: (colour, x, y, width, height) => height > 0 && (dip(colour), context.fillRect(x, y, width, height)),
    text(colour, words, x, y, align = "left") {
      dip(colour);
      context.textAlign = align;
      context.fillText(words, x, y);
    },
  };
}

function drawAxis(canvas, scale, divergence) {
  const paint = painterOf(canvas, canvas.parentNode.clientWidth, AXIS);
  const flag = divergence?.cycle >= scale.low && divergence.cycle <= scale.high && xOf(scale, divergence.cycle ?? NaN);
  paint.text("quiet", "cycle", 10, AXIS / 2);
  for (const cycle of ticks(scale.low, scale.high, (scale.right - scale.left) / 110)) {
    const x = xOf(scale, cycle);
    paint.box("wire", x, 6, 1, AXIS);
    const end = x + 4 + grouped(cycle).length * CHARACTER;
    const isClear = !(flag && end > flag - 70 && x < flag) && !(scale.tail && end > scale.right);
    if (isClear) paint.text("quiet", grouped(cycle), x + 4, AXIS / 2);
  }
  if (scale.tail) paint.text("fault", "for ever", scale.right + 6, AXIS / 2);
  if (flag) {
    paint.box("fault", flag, 4, 2, AXIS);
    paint.text("fault", "diverges", flag - 4, AXIS / 2, "right");
  }
}

/** Rows that scroll. Only those in sight are drawn. */
function lanesOf(model, scale, parts) {
  const isUnits = parts[0].kind === "unit";
  const count = h("span");
  const caption = h("div.caption", count, h("span", isUnits ? "busy" : "peak/depth"));
  const canvas = h("canvas");
  const sheet = h("div", canvas);
  const element = h("div.lanes", { onscroll: () => draw() }, sheet);
  let [shown, selected] = [parts, null];
  const partAt = (event) => shown[Math.floor((event.offsetY + element.scrollTop) / LANE)];

  function draw() {
    fill(count, counted(shown.length, isUnits ? "unit" : "FIFO"), shown.length > LANES_SHOWN && ", which scroll");
    const height = Math.min(shown.length, LANES_SHOWN) * LANE;
    sheet.style.height = `${shown.length * LANE}px`;
    element.style.height = `${height}px`;
    const paint = painterOf(canvas, element.clientWidth, height);
    const first = Math.floor(element.scrollTop / LANE);
    shown.slice(first, first + LANES_SHOWN + 1).forEach((part, at) => {
      const y = (first + at) * LANE - element.scrollTop;
      if (part === selected) paint.box("halo", 0, y, element.clientWidth, LANE);
      drawLane(paint, scale, part, y, model.cycles);
    });
    const cycle = model.call.divergence?.cycle ?? -1;
    if (cycle >= scale.low && cycle <= scale.high) paint.box("fault", xOf(scale, cycle), 0, 2, height);
  }

  canvas.addEventListener("pointermove", (event) => {
    const part = !event.buttons && partAt(event);
    const isInside = event.offsetX >= scale.left && event.offsetX < scale.right;
    const first = scale.step * Math.floor(cycleAt(scale, event.offsetX) / scale.step);
    tip(event, part && (isInside ? stepFacts(scale, part, first) : factsOf(model, part)));
  });
  canvas.addEventListener("pointerleave", (event) => tip(event));
  model.listen((part, origin) => {
    selected = part;
    if (origin !== "timeline" && shown.includes(part)) element.scrollTop = (shown.indexOf(part) - 3) * LANE;
    draw();
  });
  const filter = (query) => {
    shown = parts.filter((it) => matches(it.name, query));
    draw();
  };
  return { caption, element, canvas, draw, filter, partAt };
}

function drawLane(paint, scale, part, y, cycles) {
  const { left, right, tail, step } = scale;
  const [floor, height] = [y + LANE - 2, LANE - 5];
  const column = (x, width, values) => {
    if (part.kind === "unit") {
      let top = floor;
      values.forEach((share, state) => {
        paint.box(STATES[state], x, (top -= share * height), width, share * height);
      });
      return;
    }
    const [mean, peak] = values.map((it) => it && Math.max(1, (it / part.depth) * height));
    paint.box("peak", x, floor - peak, width, peak);
    paint.box(values[0] > 0.99 * part.depth ? "full" : "held", x, floor - mean, width, mean);
  };
  paint.text({ fault: "fault", bottleneck: "accent" }[part.mark] ?? "text", clipped(part.name), 10, y + LANE / 2 + 1);
  paint.box("well", left, floor - height, right - left, height);
  for (let first = step * Math.floor(scale.low / step); first < scale.high; first += step) {
    const x = xOf(scale, first);
    column(x, xOf(scale, first + step) - x, valuesOf(scale, part, first));
  }
  if (tail) {
    paint.box("well", right + 6, floor - height, tail - 6, height);
    column(right + 6, tail - 6, part.kind === "unit" ? STATES.map((it) => +(it === part.row.last)) : [part.held, part.held]);
  }
  const total = part.kind === "unit" ? percent(part.totals[0], cycles) : `${part.row.peak}/${part.depth}`;
  paint.text("quiet", total, right + tail + 66, y + LANE / 2 + 1, "right");
}

function stepFacts(scale, part, first) {
  const { timeline } = scale;
  const last = Math.min(timeline.cycles, first + scale.step) - 1;
  const values = valuesOf(scale, part, first);
  const when = first === last ? `cycle ${grouped(first)}` : `cycles ${grouped(first)} to ${grouped(last)}`;
  const facts = (ofCycle, ofStep) => [h("b", part.name), when, first === last ? ofCycle : ofStep];
  if (part.kind === "unit") return facts(STATES[values.indexOf(1)] ?? "idle", shares(values, Math.max(1, sum(values))));
  const [mean, peak] = values;
  const held = `${part.row.peak > timeline.parts ? "about " : ""}${grouped(Math.round(peak))} of ${grouped(part.depth)}`;
  return facts(`holds ${held}`, `holds up to ${held}, and about ${mean.toFixed(1)} on average`);
}
