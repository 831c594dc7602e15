// The timeline: a row for each track, zoomed and panned in time, of which only the visible part is drawn.

const STATES = {
  transferring: "moves words",
  running: "a call, with its overhead",
  "memory stall": "lost a bank to another channel",
  starvation: "waits for words from its stream",
  backpressure: "waits for room in its stream",
  "stream stall": "a call waits for one of its streams",
  "lock stall": "waits for a buffer",
  idle: "has nothing to do",
  writing: "the writers hold this copy",
  full: "written, and waiting for its readers",
  reading: "the readers hold this copy",
  free: "waiting for its writers",
  deadlock: "nothing will ever move again",
};
const AXIS = 26;
const ROW_HEIGHTS = { heading: 26, lock: 14, source: 22, sink: 22, channel: 22, kernel: 22, host: 22, port: 18 };
const FEWEST_CYCLES = 16;
const BADGE = 20; // the width of a wait's number

class Timeline {
  constructor(trace) {
    this.trace = trace;
    this.canvas = byId("timeline-canvas");
    this.scroller = byId("timeline-rows");
    this.kinds = trace.kinds.map(([state, detail, mix]) => ({ state, detail, mix }));
    for (const series of trace.series) {
      series.starts = new Float64Array(series.lengths.length + 1);
      series.lengths.forEach((length, i) => (series.starts[i + 1] = series.starts[i] + length));
    }
    this.group = trace.firstGroup ?? Object.keys(trace.groups)[0];
    this.listen();
    this.chooseRows();
    this.openingView();
    this.legend();
  }

  chooseRows() {
    const pressed = [...document.querySelectorAll("#timeline-kinds [aria-pressed=true]")];
    const kinds = pressed.flatMap((button) => button.dataset.kinds.split(" "));
    this.rows = [];
    for (const track of this.trace.tracks) {
      if (!kinds.includes(track.kind) || (this.group && track.group !== this.group)) continue;
      if (!this.group && this.rows.at(-1)?.group !== track.group) {
        this.rows.push({ kind: "heading", name: `Lane ${track.group}`, group: track.group });
      }
      this.rows.push({ ...track, series: this.trace.series[track.series] });
    }
    this.tops = [0];
    for (const row of this.rows) this.tops.push(this.tops.at(-1) + ROW_HEIGHTS[row.kind]);
    const height = AXIS + this.tops.at(-1) + 2;
    byId("timeline-extent").style.height = `${height}px`;
    this.canvas.style.height = `${Math.min(height, this.scroller.clientHeight)}px`;
    const groups = this.group ? [this.trace.groups[this.group]] : Object.values(this.trace.groups);
    this.end = Math.max(FEWEST_CYCLES, ...groups.map((group) => group.cycles));
    this.stuck = groups.some((group) => group.deadlock_at);
    this.longestName = this.rows.reduce((most, row) => Math.max(most, row.name.length), 8);
    this.indent = this.rows.some((row) => row.waits?.length) ? BADGE : 0;
    this.focus = groups.find((group) => group.deadlock_at)?.deadlock_at ?? this.firstCall();
  }

  /** When a kernel first runs, or else when the last row first moves anything. Before that, most rows only wait. */
  firstCall() {
    const firsts = (state) =>
      this.rows.flatMap(({ series }) => {
        const i = series?.kinds.findIndex((kind) => this.kinds[kind].state === state) ?? -1;
        return i < 0 ? [] : [series.starts[i]];
      });
    const [calls, moves] = [firsts("running"), firsts("transferring")];
    return calls.length ? Math.min(...calls) : Math.max(0, ...moves);
  }

  /** A deadlock is shown whole. Otherwise, as much of the start as leaves the bars wide enough to tell apart. */
  openingView() {
    const wanted = Math.max(16, this.canvas.clientWidth / 18) | 0;
    const spans = this.rows.map((row) => row.series?.starts[wanted] ?? this.end).sort((a, b) => a - b);
    this.show(0, this.stuck ? this.end : spans[spans.length >> 2]);
  }

  legend() {
    const used = new Set(this.kinds.flatMap((kind) => [kind.state, ...kind.mix.map(([state]) => state)]));
    for (const [state, meaning] of Object.entries(STATES).filter(([state]) => used.has(state))) {
      const entry = legendEntry(`var(--${state.replace(" ", "-")})`, state);
      entry.dataset.tip = `${state}\n${meaning}`;
      byId("timeline-legend").append(entry);
    }
  }

  show(start, span = this.span) {
    this.span = clamp(span, FEWEST_CYCLES, this.end);
    this.start = clamp(start, 0, this.end - this.span);
    const pan = byId("timeline-pan");
    pan.disabled = this.span >= this.end;
    pan.value = pan.disabled ? 0 : this.start / (this.end - this.span);
    byId("timeline-range").value = `cycles ${count(this.start)} to ${count(this.start + this.span)}`;
    this.draw();
  }

  /** The cycle under `x` stays where it is. Without one, the view closes in on the focus, or else on its middle. */
  zoom(factor, x) {
    const span = clamp(this.span / factor, FEWEST_CYCLES, this.end);
    const share = x === undefined ? 0.5 : clamp((x - this.left) / this.plot, 0, 1);
    const focused = x === undefined && this.start <= this.focus && this.focus <= this.start + this.span;
    this.show(focused ? this.focus - span / 2 : this.start + share * (this.span - span), span);
  }

  listen() {
    const { canvas } = this;
    byId("zoom-in").onclick = () => this.zoom(2);
    byId("zoom-out").onclick = () => this.zoom(0.5);
    byId("zoom-all").onclick = () => this.show(0, this.end);
    byId("timeline-pan").oninput = ({ target }) => this.show(target.value * (this.end - this.span));
    const refresh = () => (this.chooseRows(), this.show(this.start));
    for (const button of byId("timeline-kinds").children) {
      button.onclick = () => (
        button.setAttribute("aria-pressed", button.getAttribute("aria-pressed") !== "true"),
        refresh()
      );
    }
    const choice = byId("timeline-group");
    if (choice) {
      choice.value = this.group;
      choice.onchange = () => ((this.group = choice.value), refresh());
    }
    const onWheel = (event) => {
      if (event.ctrlKey || event.metaKey) this.zoom(Math.exp(-clamp(event.deltaY, -40, 40) / 100), event.offsetX);
      else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) this.panBy(event.deltaX);
      else return;
      event.preventDefault();
    };
    canvas.addEventListener("wheel", onWheel, { passive: false });
    canvas.ondblclick = (event) => this.zoom(event.shiftKey ? 1 / 3 : 3, event.offsetX);
    canvas.onpointerdown = (event) => (canvas.setPointerCapture(event.pointerId), (this.grabbed = event.clientX));
    canvas.onpointermove = (event) => {
      if (!canvas.hasPointerCapture(event.pointerId)) return;
      this.panBy(this.grabbed - event.clientX);
      this.grabbed = event.clientX;
    };
    const keys = {
      "+": () => this.zoom(2),
      "=": () => this.zoom(2),
      "-": () => this.zoom(0.5),
      ArrowLeft: () => this.panBy(-80),
      ArrowRight: () => this.panBy(80),
    };
    onKeys(canvas, keys);
    this.scroller.onscroll = () => this.draw();
    redrawOnChange(canvas, () => this.draw());
    tipsFor(canvas, (x, y) => this.describe(x, y));
  }

  panBy(pixels) {
    this.show(this.start + (pixels / this.plot) * this.span);
  }

  x(cycle) {
    return this.left + clamp((cycle - this.start) / this.span, 0, 1) * this.plot;
  }

  draw() {
    const { pen, width, height } = surface(this.canvas);
    const letters = Math.min(this.longestName, Math.floor((width * 0.36) / 6.7));
    this.left = Math.round(letters * 6.7 + 22 + this.indent);
    this.plot = width - this.left - 1;
    const marks = ticks(this.start, this.start + this.span, this.plot / 90);
    for (const cycle of marks) paint(pen, theme("rule"), Math.round(this.x(cycle)), AXIS, 1, height);
    const scrolled = this.scroller.scrollTop;
    for (let i = Math.max(0, lastAtMost(this.tops, scrolled)); i < this.rows.length; i++) {
      const [row, top] = [this.rows[i], AXIS + this.tops[i] - scrolled];
      if (top > height) break;
      this.drawName(pen, row, top + ROW_HEIGHTS[row.kind] / 2, letters);
      if (row.series) this.drawSeries(pen, row, top + 2, ROW_HEIGHTS[row.kind] - 4);
    }
    paint(pen, theme("card"), 0, 0, width, AXIS);
    pen.font = `11px ${theme("sans")}`;
    write(pen, theme("muted"), "cycle", 10, 11);
    for (const cycle of marks) {
      const [x, half] = [this.x(cycle), pen.measureText(count(cycle)).width / 2];
      write(pen, theme("muted"), count(cycle), Math.min(x, width - half), 11, "center");
      paint(pen, theme("wire"), Math.round(x), AXIS - 5, 1, 5);
    }
  }

  drawName(pen, { name, kind, tone, waits }, middle, letters) {
    if (waits?.length) {
      pen.beginPath();
      pen.arc(8 + BADGE / 2 - 2, middle, 8, 0, 2 * Math.PI);
      pen.fillStyle = theme("bad");
      pen.fill();
      pen.font = `700 10px ${theme("sans")}`;
      write(pen, theme("on-tone"), waits[0].number, 8 + BADGE / 2 - 2, middle + 0.5, "center");
    }
    const strong = tone || kind === "heading" || kind === "kernel";
    pen.font = `${strong ? 700 : 400} ${kind === "lock" ? 10 : 11}px ${theme("mono")}`;
    const [text, x] = kind === "heading" ? [name, 0] : [elided(name, letters), 10 + this.indent];
    write(pen, theme(tone ?? (kind === "lock" ? "muted" : "ink")), text, x, middle + 0.5);
    const hue = { source: "source", sink: "source", kernel: "kernel", port: "kernel", lock: "buffer" }[kind];
    if (hue) paint(pen, theme(hue), 0, middle - ROW_HEIGHTS[kind] / 2 + 2, 3, ROW_HEIGHTS[kind] - 4);
  }

  /** Bars narrower than two pixels are added up, so that a zoomed-out row shows the true shares of its states. */
  drawSeries(pen, row, top, height) {
    const { starts, lengths, kinds } = row.series;
    pen.font = `10px ${theme("sans")}`;
    let cycles = {};
    let first = Math.max(0, lastAtMost(starts, this.start));
    const flush = (end, gap) => {
      const [from, to] = [Math.round(this.x(starts[first])), Math.round(this.x(starts[end]))];
      let y = top + height;
      for (const state in STATES) {
        const part = (height * (cycles[state] ?? 0)) / (starts[end] - starts[first]);
        if (part) paint(pen, theme(state), from, (y -= part), to - from - gap, part);
      }
      [cycles, first] = [{}, end];
    };
    const perPixel = this.span / this.plot;
    for (let i = first; i < lengths.length && starts[first] < this.start + this.span; i++) {
      const { state, mix } = this.kinds[kinds[i]];
      const wide = lengths[i] >= 2 * perPixel;
      if (wide && i > first) flush(i, 0);
      for (const [part, number] of mix.length ? mix : [[state, lengths[i]]])
        cycles[part] = (cycles[part] ?? 0) + number;
      const last = i === lengths.length - 1;
      if (last || starts[i + 1] - starts[first] >= 2 * perPixel) flush(i + 1, lengths[i] >= 6 * perPixel ? 1 : 0);
      if (lengths[i] < 30 * perPixel) continue;
      const [from, to] = [this.x(starts[i]), this.x(starts[i + 1])];
      const label = this.labels(row, this.kinds[kinds[i]]).find((text) => pen.measureText(text).width + 8 < to - from);
      const ink = { deadlock: theme("on-tone"), "lock stall": theme("ink"), idle: theme("ink") }[state] ?? DARK_INK;
      if (label && height >= 14) write(pen, ink, label, from + 4, top + height / 2 + 0.5);
    }
  }

  /** What a bar may say of itself, the longest first. */
  labels({ waitsFor }, { state, detail, mix }) {
    const [whole, first] = [detail, detail.split(",")[0]].map((text) => text.replace(/^it /, ""));
    if (state === "deadlock") return [whole, first, state];
    if (detail.startsWith("it ")) return [whole, first];
    return [waitsFor[state] && !mix.length ? `waits for ${waitsFor[state]}` : first];
  }

  describe(x, y) {
    const row = y > AXIS && this.rows[lastAtMost(this.tops, y - AXIS + this.scroller.scrollTop)];
    if (!row?.series) return null;
    const waits = row.waits.map(({ number, sentence }) => `${number}. ${sentence}`);
    if (x < this.left) return [row.name, row.kind, ...waits].join("\n");
    const { starts, lengths, kinds } = row.series;
    const i = lastAtMost(starts, this.start + ((x - this.left) / this.plot) * this.span);
    if (i >= lengths.length) return `${row.name}\nThe trace of this track ends at cycle ${count(starts.at(-1))}.`;
    const { state, detail, mix } = this.kinds[kinds[i]];
    const time = `cycles ${count(starts[i])} to ${count(starts[i + 1])} (${count(lengths[i])}, ${duration(lengths[i])})`;
    const lines = [
      `${row.name}: ${state}`,
      state === "deadlock" && waits.length ? waits.join("\n") : detail || this.meaning(row, state),
      state === "deadlock" ? `from cycle ${count(starts[i])}` : time,
    ];
    const cause = (part) => (row.waitsFor[part] ? `, for ${row.waitsFor[part]}` : "");
    return [...lines, ...mix.map(([part, number]) => `${part}: ${plural(number, "cycle")}${cause(part)}`)].join("\n");
  }

  meaning({ waitsFor }, state) {
    return waitsFor[state] ? `waits for ${waitsFor[state]}` : STATES[state];
  }
}
