// What a test's script may use. It looks at a page only as a reader can.

const all = (selector) => [...document.querySelectorAll(selector)];
const texts = (selector) => all(selector).map((it) => it.textContent);
const within = (title, selector) => `[data-title="${title}"] ${selector}`;
const rows = (title) => all(within(title, "tbody tr")).map((row) => [...row.cells].map((it) => it.textContent));
const units = (mark) => texts(`.node.unit.${mark} text:not(.status)`);
const unit = (name) => all(".node").find((it) => it.querySelector("text").textContent === name);
const press = (label) => all("button").find((it) => it.textContent === label).click();

function type(title, text) {
  const [box] = all(within(title, "input"));
  box.value = text;
  box.dispatchEvent(new Event("input"));
}

function choose(start) {
  const option = all("option").find((it) => it.textContent.startsWith(start));
  option.selected = true;
  option.parentNode.dispatchEvent(new Event("change"));
}

function point(element, kind, x, y) {
  const { left, top } = element.getBoundingClientRect();
  element.dispatchEvent(new PointerEvent(kind, { bubbles: true, clientX: left + x, clientY: top + y }));
}

/** Whether the pixel of a canvas has the page's colour of that name. */
function isPainted(canvas, x, y, colour) {
  const [red, green, blue] = canvas.getContext("2d").getImageData(x, y, 1, 1).data;
  const hex = [red, green, blue].map((it) => it.toString(16).padStart(2, "0")).join("");
  return getComputedStyle(canvas).getPropertyValue(`--${colour}`) === `#${hex}`;
}
