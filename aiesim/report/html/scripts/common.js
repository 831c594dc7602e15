// What the charts share. The scripts are joined into one module, in the order that page.html gives.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const count = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 }).format;
const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
const DARK_INK = "#10131a"; // on a state's or an instance's colour, in either theme

const darkMode = matchMedia("(prefers-color-scheme: dark)");
const themeCache = new Map();
darkMode.addEventListener("change", () => themeCache.clear());

/** A value of theme.css, such as theme("lock stall"). */
function theme(name) {
  if (!themeCache.has(name)) {
    themeCache.set(
      name,
      getComputedStyle(document.body)
        .getPropertyValue(`--${name.replace(" ", "-")}`)
        .trim(),
    );
  }
  return themeCache.get(name);
}

function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function legendEntry(colour, text) {
  const swatch = element("i");
  swatch.style.background = colour;
  return element("li", {}, swatch, text);
}

const UNITS = [[1e6, "s"], [1e3, "ms"], [1, "us"], [1e-3, "ns"]];

/** As the messages give it. */
function duration(cycles) {
  const micro = cycles / data.clock;
  const [scale, unit] = UNITS.find(([least]) => micro >= least) ?? UNITS.at(-1);
  return `${Number((micro / scale).toPrecision(4))} ${unit}`;
}

/** Whole, round values from low to high, about `wanted` of them. */
function ticks(low, high, wanted) {
  const rough = Math.max(1, (high - low) / Math.max(1, wanted));
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const values = [];
  for (let value = Math.ceil(low / step) * step; value <= high; value += step) values.push(value + 0);
  return values;
}

/** The last place in a sorted list whose value is at most `value`, or -1. */
function lastAtMost(sorted, value) {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (sorted[middle] <= value) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

/** A cleared context that counts in CSS pixels, and is sharp on any screen. */
function surface(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.textBaseline = "middle";
  pen.font = `11px ${theme("sans")}`;
  return { pen, width, height };
}

function paint(pen, colour, x, y, width, height) {
  pen.fillStyle = colour;
  pen.fillRect(x, y, width, height);
}

function write(pen, colour, text, x, y, align = "left") {
  pen.fillStyle = colour;
  pen.textAlign = align;
  pen.fillText(text, x, y);
}

/** As in page.py, the middle of a long name goes. */
function elided(text, most) {
  return text.length <= most ? text : `${text.slice(0, most >> 1)}…${text.slice(-((most - 1) >> 1))}`;
}

function redrawOnChange(node, draw) {
  new ResizeObserver(() => draw()).observe(node);
  darkMode.addEventListener("change", () => draw());
}

const tipMakers = new Map();

/** `describe(x, y)` gives the tip for a point of a canvas, or nothing. */
const tipsFor = (canvas, describe) => tipMakers.set(canvas, describe);

let pointer = null; // where it is in the window, while it is there

function movePointer(place) {
  pointer = place && { x: place.clientX, y: place.clientY };
  showTip();
}

function tipAt({ x, y }) {
  const target = document.elementFromPoint(x, y);
  const describe = tipMakers.get(target);
  if (!describe) return target?.closest("[data-tip]")?.dataset.tip;
  const box = target.getBoundingClientRect();
  return describe(x - box.x, y - box.y);
}

/** Of what is under the pointer now. A key or a scroll can change that while the pointer stands still. */
function showTip() {
  const [tip, text] = [byId("tip"), pointer && tipAt(pointer)];
  tip.hidden = !text;
  if (!text) return;
  tip.textContent = text;
  tip.style.left = "0"; // so that it takes its full width before it is measured
  const below = pointer.y + 18 + tip.offsetHeight < innerHeight;
  tip.style.left = `${clamp(pointer.x + 14, 8, document.body.clientWidth - tip.offsetWidth - 8)}px`;
  tip.style.top = `${below ? pointer.y + 18 : pointer.y - tip.offsetHeight - 10}px`;
}

function onKeys(node, actions) {
  node.onkeydown = (event) => {
    if (!Object.hasOwn(actions, event.key) || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    actions[event.key]();
    showTip();
  };
}
