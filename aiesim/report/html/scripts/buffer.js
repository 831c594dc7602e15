// Steps through a Fill: a window on its cells that follows one port, a map of them all, and each port's stream.

const CELL = { height: 26, narrowest: 34, widest: 64, rows: 12 };
const [PALE, FAINT] = [0.38, 0.1];
const MAP = { width: 64, gap: 18 };

class BufferView {
  constructor() {
    this.canvas = byId("buffer-cells");
    byId("buffer-choice").onchange = ({ target }) => this.open(target.selectedIndex);
    const actions = {
      start: () => this.go(0),
      back: () => this.go(this.step - 1),
      next: () => this.go(this.step + 1),
      "back-run": () => this.go(this.turn(-1)),
      "next-run": () => this.go(this.turn(1)),
      write: () => this.go(1),
      read: () => this.go(this.fill.writeSteps + 1),
    };
    const pausing = (action) => () => (this.play(false), action());
    for (const [name, action] of Object.entries(actions)) byId(`buffer-${name}`).onclick = pausing(action);
    byId("buffer-play").onclick = () => this.play(!this.timer);
    byId("buffer-step").oninput = pausing(() => this.go(byId("buffer-step").valueAsNumber));
    const keys = { ArrowLeft: "back", ArrowRight: "next", ArrowUp: "back-run", ArrowDown: "next-run", Home: "start" };
    onKeys(this.canvas, Object.fromEntries(Object.entries(keys).map(([key, name]) => [key, pausing(actions[name])])));
    redrawOnChange(this.canvas, () => this.fill && this.draw());
    tipsFor(this.canvas, (x, y) => this.fill && this.describeCell(x, y));
    this.open(0);
  }

  async open(number) {
    const view = (this.view = data.buffers[number]);
    this.play(false);
    byId("buffer-view").hidden = Boolean(view.refusal);
    if (view.refusal) return (byId("buffer-about").textContent = view.refusal);
    const fill = await Fill.of(view);
    if (view !== this.view) return; // another was chosen meanwhile
    this.fill = fill;
    const faulty = (ports) => ports.find((port) => port.fault) ?? ports[0];
    this.following = { write: faulty(fill.writers), read: faulty(fill.readers) };
    this.corner = { row: 0, column: 0 };
    this.canvas.style.height = `${18 + Math.min(fill.rows, CELL.rows) * CELL.height}px`;
    const order = fill.writers.length ? "Colour is the order of arrival" : "Colour is the place in the buffer";
    const colours = fill.instances > 1 ? "Colour is the instance, and the number is its sample" : order;
    byId("buffer-about").textContent =
      `The first fill of ${view.name}, ${view.shape.map(count).join(" × ")} ${view.dtype}, in rows of ${count(fill.columns)}. ` +
      `${colours}. This shows order, not timing.`;
    byId("buffer-step").max = fill.steps;
    byId("buffer-write").disabled = !fill.writers.length;
    byId("buffer-read").disabled = !fill.readers.length;
    byId("buffer-ports").replaceChildren(...[...fill.writers, ...fill.readers].map((port) => this.portRow(port)));
    this.legend();
    this.go(fill.writeSteps + (fill.readers.length ? 6 : 0)); // full, and with the direction of reading plain to see
  }

  portRow(port) {
    const [first, ...others] = port.peers;
    const peers = others.length ? `${first} +${others.length}` : first;
    port.canvas = element("canvas");
    port.button = element(
      "button",
      { className: "stream" },
      element("span", { className: "name" }, port.writes ? `${peers} → ${port.name}` : `${port.name} → ${peers}`),
      element("span", { className: "note", title: "Successive samples of one instance" }, this.fill.runs(port)),
      port.canvas,
      ...(port.fault ? [element("span", { className: "fault" }, "At fault: ", element("code", {}, port.fault))] : []),
    );
    port.button.onclick = () => {
      this.following[port.writes ? "write" : "read"] = port;
      this.go(this.port.writes === port.writes ? this.step : 1 + (port.writes ? 0 : this.fill.writeSteps));
    };
    tipsFor(port.canvas, (x) => {
      const i = port.first + Math.floor(x / port.pitch);
      const what = i < port.length && this.fill.describe(this.fill.sample(port, i));
      return what && `${what}\nplace ${count(i)} of the stream, ${this.fill.coordinates(port.cells[i])}`;
    });
    return port.button;
  }

  legend() {
    const { instances, sources } = this.fill;
    const owners = instances > 1 ? [...Array(Math.min(instances, 16)).keys()] : [];
    const name = (owner) => (sources.length > 1 ? this.fill.instanceName(owner) : `${owner}`);
    const entries = owners.map((owner) => legendEntry(this.fill.instanceColour(owner), name(owner)));
    if (owners.length && sources.length === 1) entries.unshift(element("li", {}, `${sources[0].name} instance`));
    if (owners.length && instances > owners.length)
      entries.push(element("li", {}, `and ${count(instances - 16)} more`));
    byId("buffer-legend").replaceChildren(...entries);
  }

  get writing() {
    return this.fill.writers.length > 0 && this.step <= this.fill.writeSteps;
  }

  get port() {
    return this.following[this.writing ? "write" : "read"];
  }

  /** The step at which the followed port next ends a row or a column, going forwards (1) or backwards (-1). */
  turn(direction) {
    const { fill } = this;
    let step = this.step + direction;
    const [port, first] = step <= fill.writeSteps ? [this.following.write, 0] : [this.following.read, fill.writeSteps];
    while (port && !fill.turns(port, step - first)) step += direction;
    return step;
  }

  /** Slowly at the start of the writing and of the reading, so that the pattern can be followed, and then faster. */
  play(on) {
    clearInterval(this.timer);
    byId("buffer-play").textContent = on ? "Pause" : "Play";
    this.timer = null;
    if (!on) return;
    if (this.step >= this.fill.steps) this.go(0);
    this.timer = setInterval(() => {
      const { writeSteps, steps } = this.fill;
      const [first, last] = this.step < writeSteps ? [0, writeSteps] : [writeSteps, steps];
      this.go(Math.min(last, this.step + 1 + Math.floor((this.step - first) / 24)));
      if (this.step >= steps) this.play(false);
    }, 90);
  }

  go(step) {
    const { fill } = this;
    byId("buffer-step").value = this.step = clamp(step, 0, fill.steps);
    fill.writeUntil(this.step);
    const { port } = this;
    const moved = fill.moved(port, this.step);
    const [verb, way] = port.writes ? ["written", "into"] : ["read", "from"];
    const cell = moved ? port.cells[moved - 1] : -1;
    const what = moved ? fill.describe(fill.sample(port, moved - 1)) : "Nothing has moved yet.";
    byId("buffer-status").value =
      `${port.name} has ${verb} ${count(moved)} of ${count(port.length)}\n` +
      (fill.inside(cell) ? `${what}, ${way} ${fill.coordinates(cell)}` : what);
    byId("buffer-write").setAttribute("aria-pressed", this.writing);
    byId("buffer-read").setAttribute("aria-pressed", !this.writing);
    this.cursor = cell;
    this.draw();
  }

  draw() {
    const { pen, width } = surface(this.canvas);
    const { columns, rows } = this.fill;
    const map = width < 420 ? MAP.width / 2 : MAP.width;
    const left = map + MAP.gap + 6.5 * count(rows).length;
    const across = clamp(Math.floor((width - left) / (width < 420 ? 28 : CELL.narrowest)), 1, columns);
    const down = Math.min(rows, CELL.rows);
    this.grid = { left, top: 18, across, down, pitch: Math.min(CELL.widest, (width - left) / across) };
    if (this.fill.inside(this.cursor)) {
      const follow = (first, at, shown) => clamp(first, at - shown + 1 + (shown > 4 ? 2 : 0), at - (shown > 4 ? 2 : 0));
      this.corner.row = follow(this.corner.row, Math.floor(this.cursor / columns), down);
      this.corner.column = follow(this.corner.column, this.cursor % columns, across);
    } else if (!this.step) this.corner = { row: 0, column: 0 };
    this.corner = {
      row: clamp(this.corner.row, 0, rows - down),
      column: clamp(this.corner.column, 0, columns - across),
    };
    this.drawMap(pen, map, down * CELL.height - 2);
    this.drawCells(pen);
    for (const port of [...this.fill.writers, ...this.fill.readers]) this.drawStream(port);
  }

  /** While the buffer is read, the cells that are still to be read are pale, and those that never are, faint. */
  opacity(cell) {
    const at = this.fill.readAt[cell];
    return this.writing || at <= this.step ? 1 : at === NEVER ? FAINT : PALE;
  }

  drawMap(pen, width, height) {
    const { fill, grid, corner } = this;
    const [across, down] = [Math.min(fill.columns, width / 2), Math.min(fill.rows, Math.floor(height / 2))];
    const [x, y] = [(share) => Math.round(share * width), (share) => grid.top + Math.round(share * height)];
    write(pen, theme("muted"), "all", width / 2, 8, "center");
    for (let row = 0; row < down; row++) {
      for (let column = 0; column < across; column++) {
        const cell = Math.floor((row * fill.rows) / down) * fill.columns + Math.floor((column * fill.columns) / across);
        if (!fill.inside(cell)) continue;
        const [left, top] = [x(column / across), y(row / down)];
        pen.globalAlpha = this.opacity(cell);
        paint(
          pen,
          fill.colour(fill.sample(fill, cell)),
          left,
          top,
          x((column + 1) / across) - left,
          y((row + 1) / down) - top,
        );
      }
    }
    Object.assign(pen, { globalAlpha: 1, strokeStyle: theme("ink"), lineWidth: 1.5 });
    const size = [
      Math.max(3, (grid.across / fill.columns) * width - 1.5),
      Math.max(3, (grid.down / fill.rows) * height),
    ];
    pen.strokeRect(x(corner.column / fill.columns) + 0.75, y(corner.row / fill.rows), ...size);
  }

  drawCells(pen) {
    const { fill, corner } = this;
    const { left, top, across, down, pitch } = this.grid;
    const ports = this.writing ? fill.writers : fill.readers;
    const latest = ports.map((port) => port.cells[(port.writes ? this.step : this.step - fill.writeSteps) - 1]);
    for (let column = 0; column < across; column++) {
      write(pen, theme("muted"), corner.column + column, left + (column + 0.5) * pitch - 1, 8, "center");
    }
    for (let row = 0; row < down; row++) {
      const y = top + row * CELL.height;
      write(pen, theme("muted"), count(corner.row + row), left - 7, y + CELL.height / 2, "right");
      for (let column = 0; column < across; column++) {
        const cell = (corner.row + row) * fill.columns + corner.column + column;
        if (!fill.inside(cell)) continue;
        const look = { opacity: this.opacity(cell), ringed: latest.includes(cell) };
        this.drawSample(pen, fill.sample(fill, cell), left + column * pitch, y, pitch, look);
      }
    }
  }

  drawStream(port) {
    const { pen, width } = surface(port.canvas);
    const moved = this.fill.moved(port, this.step);
    const shown = Math.max(1, Math.floor(width / 30));
    port.pitch = width / shown;
    port.first = clamp(moved - Math.ceil(shown * 0.6), 0, Math.max(0, port.length - shown));
    if (port.writes && !this.writing) port.first = 0; // its start, to compare with the start of what is read
    port.button.setAttribute("aria-pressed", port === this.port);
    for (let i = port.first; i < Math.min(port.length, port.first + shown); i++) {
      const look = { opacity: i < moved ? 1 : PALE, ringed: i === moved - 1 && port.writes === this.writing };
      this.drawSample(pen, this.fill.sample(port, i), (i - port.first) * port.pitch, 0, port.pitch, look);
    }
  }

  drawSample(pen, sample, x, y, pitch, { opacity, ringed }) {
    pen.beginPath();
    pen.roundRect(x + 1, y + 1, pitch - 3, CELL.height - 3, 4);
    Object.assign(pen, { fillStyle: this.fill.colour(sample), globalAlpha: opacity });
    pen.fill();
    Object.assign(pen, { globalAlpha: 1, strokeStyle: theme("ink"), lineWidth: 2, textAlign: "center" });
    if (ringed) pen.stroke();
    pen.fillStyle = opacity < 1 ? theme("muted") : this.fill.isData(sample.owner) ? DARK_INK : theme("ink");
    pen.fillText(this.fill.label(sample), x + pitch / 2 - 0.5, y + CELL.height / 2, pitch - 6);
  }

  describeCell(x, y) {
    const { fill, grid, corner } = this;
    const [column, row] = [Math.floor((x - grid.left) / grid.pitch), Math.floor((y - grid.top) / CELL.height)];
    const cell = (corner.row + row) * fill.columns + corner.column + column;
    if (column < 0 || column >= grid.across || row < 0 || row >= grid.down || !fill.inside(cell)) return null;
    const sample = fill.sample(fill, cell);
    const holds = sample.owner === UNWRITTEN && this.step < fill.writeSteps ? "nothing yet" : fill.describe(sample);
    const read =
      fill.readAt[cell] === NEVER
        ? "no port reads it"
        : `read at place ${count(fill.readAt[cell] - fill.writeSteps - 1)}`;
    return `${fill.coordinates(cell)}, element ${count(cell)}\n${holds}\n${read}`;
  }
}
