// Making elements. Every string becomes text here, and none is ever parsed as markup.

/** Control characters, line separators, and those that reorder the text around them. */
const ACTIVE = /[\0-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/g;

function visible(text) {
  const escape = (it) => `\\u{${it.charCodeAt(0).toString(16)}}`;
  return String(text).replace(ACTIVE, escape);
}

/** `h("td.number", {title, onclick}, "text", child)`. The attributes are optional. */
function h(selector, ...rest) {
  return build((tag) => document.createElement(tag), selector, rest);
}

function svg(selector, ...rest) {
  const create = (tag) => document.createElementNS("http://www.w3.org/2000/svg", tag);
  return build(create, selector, rest);
}

function build(create, selector, rest) {
  const [tag, ...classes] = selector.split(".");
  const element = create(tag);
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice("on".length), value);
    else if (value != null && value !== false) element.setAttribute(name, visible(value));
  }
  for (const name of classes) if (name) element.classList.add(name);
  return fill(element, rest);
}

/** Replaces the element's children. Lists are flattened, and what is absent is left out. */
function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) {
    if (child instanceof Node) element.append(child);
    else if (child != null && child !== false) element.append(visible(child));
  }
  return element;
}

/** A message, with what is between backticks as code. */
function prose(text) {
  const pieces = text.split("`");
  return pieces.length % 2 ? pieces.map((it, at) => (at % 2 ? h("code", it) : it)) : text;
}

const NUMBERS = new Intl.NumberFormat("en-US", { maximumFractionDigits: 2 });
const grouped = (number) => NUMBERS.format(number);
const counted = (count, noun) => `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;
const percent = (part, whole) => `${Math.round((100 * part) / (whole || 1))}%`;
const sum = (list, value = (it) => it) => list.reduce((total, it) => total + value(it), 0);
const most = (list, value = (it) => it) => list.reduce((top, it) => Math.max(top, value(it)), 0);
const clamp = (value, low, high) => Math.min(high, Math.max(low, value));
const matches = (name, query) => name.toLowerCase().includes(query.trim().toLowerCase());

function groupBy(list, key) {
  const groups = new Map();
  for (const it of list) {
    const name = key(it);
    if (!groups.has(name)) groups.set(name, []);
    groups.get(name).push(it);
  }
  return groups;
}

/** Round values from `low` to `high`, about `count` of them, and none with a fraction. */
function ticks(low, high, count) {
  const rough = Math.max(1, (high - low) / count);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((it) => it * power >= rough);
  const values = [];
  for (let at = Math.ceil(low / step) * step; at <= high; at += step) values.push(at + 0);
  return values;
}

function section(title, ...children) {
  return h("section", { "data-title": title }, h("h2", title), children);
}

function searchBox(label, oninput) {
  const listen = (event) => oninput(event.target.value);
  return h("input", { type: "search", placeholder: label, "aria-label": label, oninput: listen });
}

function button(label, onclick, title) {
  return h("button", { type: "button", onclick, title, "aria-label": title }, label);
}

/** `entries` pairs the class of a swatch with its meaning. */
function legend(entries) {
  const entry = ([kind, label]) => h("span", h(`i.swatch.${kind}`), label);
  return h("div.legend", entries.filter(Boolean).map(entry));
}

/** Fills `parent` with the first of `items`, and a button for more. `wrap` holds the button. */
function paged(parent, items, make, first, wrap = (it) => it) {
  const show = (from, to) => {
    items.slice(from, to).forEach((it, at) => parent.append(make(it, from + at)));
    if (to >= items.length) return;
    const next = Math.min(items.length, to + 500);
    const label = `Show ${grouped(next - to)} more` + (next < items.length ? ` of ${grouped(items.length - to)}` : "");
    const more = wrap(h("div.more", button(label, () => (more.remove(), show(to, next)))));
    parent.append(more);
  };
  parent.replaceChildren();
  show(0, items.length <= first + 2 ? items.length : first);
  return parent;
}

/**
 * A table that sorts by a column when its title is clicked. A column has a `title`, a `value` of
 * each row, and perhaps a way to `show` the row.
 */
function table(columns, rows, first = 10) {
  const isNumber = columns.map(({ value }) => rows.some((row) => typeof value(row) === "number"));
  const cell = (row) => (column, at) => {
    const value = column.value(row);
    const plain = typeof value === "number" ? grouped(value) : value;
    return h(isNumber[at] ? "td.number" : "td", column.show ? column.show(row) : plain);
  };
  const body = h("tbody");
  const wide = (it) => h("tr", h("td", { colspan: columns.length }, it));
  const draw = (order) => paged(body, order, (row) => h("tr", columns.map(cell(row))), first, wide);
  const heads = columns.map(({ title, value }, at) => {
    const sort = () => {
      const now = heads[at].getAttribute("aria-sort");
      const descends = now ? now === "ascending" : isNumber[at];
      heads.forEach((it) => it.removeAttribute("aria-sort"));
      heads[at].setAttribute("aria-sort", descends ? "descending" : "ascending");
      const { compare } = new Intl.Collator("en", { numeric: true });
      const order = isNumber[at] ? (a, b) => a - b : compare;
      draw([...rows].sort((a, b) => (descends ? -1 : 1) * order(value(a) ?? "", value(b) ?? "")));
    };
    return h(isNumber[at] ? "th.number" : "th", button(title, sort));
  });
  draw(rows);
  return h("div.scroll", h("table", h("thead", h("tr", heads)), body));
}

/** Shows `lines` beside the pointer, or with none hides them. */
function tip(event, lines) {
  const box = document.querySelector(".tip") ?? document.body.appendChild(h("div.tip"));
  box.hidden = !lines;
  if (!lines) return;
  fill(box, lines.filter(Boolean).map((it) => h("div", it)));
  const left = Math.min(event.clientX + 14, innerWidth - box.offsetWidth - 20);
  const below = event.clientY + 16;
  const top = below + box.offsetHeight > innerHeight ? event.clientY - box.offsetHeight - 8 : below;
  box.style.translate = `${left}px ${top}px`;
}

/** Calls `move` with each step of a drag, and `click` with the target of a press that stays put. */
function draggable(element, move, click) {
  element.addEventListener("pointerdown", (press) => {
    if (press.button !== 0) return;
    const listening = new AbortController();
    const on = (type, listener) => addEventListener(type, listener, { signal: listening.signal });
    let last = press;
    on("pointermove", (event) => {
      const [dx, dy] = [event.clientX - last.clientX, event.clientY - last.clientY];
      if (last === press && Math.hypot(dx, dy) < 4) return;
      move(dx, dy);
      last = event;
    });
    on("pointerup", () => (listening.abort(), last === press && click(press)));
    on("pointercancel", () => listening.abort());
  });
}

/** Calls `zoom` with a factor, for a pinch or for the wheel with Ctrl. The plain wheel scrolls. */
function zoomable(element, zoom) {
  const listen = (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    zoom(Math.exp(-clamp(event.deltaY, -30, 30) / 100), event);
  };
  element.addEventListener("wheel", listen, { passive: false });
}

/** Text to take away, such as a command. */
function copyable(text) {
  const code = h("code", text);
  const copy = () => {
    getSelection().selectAllChildren(code);
    navigator.clipboard?.writeText(text).catch(() => {});
  };
  return h("div.copyable", code, button("Copy", copy));
}

/** As one word of a POSIX shell. */
function shellWord(word) {
  return /^[\w/=.,%-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** Calls `draw` once `element` is in the page, and whenever its size changes. */
function whenSized(element, draw) {
  queueMicrotask(draw);
  new ResizeObserver(() => requestAnimationFrame(draw)).observe(element);
}
