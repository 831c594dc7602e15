// One fill of a shared buffer: all of its writers go through their patterns in step, and then all of its readers.

// What a cell holds when it is no instance's sample. -1 to -4 are the codes of arrivals.py, and -5 that of buffers.py.
const [PAD, NEW, INITIAL, UNWRITTEN, UNKNOWN, OUTSIDE] = [-1, -2, -3, -4, -5, -6];
const NOT_SAMPLES = {
  [PAD]: "padding",
  [NEW]: "a kernel's new data",
  [INITIAL]: "what the buffer held from the start",
  [UNWRITTEN]: "nothing: it was never written",
  [UNKNOWN]: "a sample whose instance was not traced",
  [OUTSIDE]: "outside the buffer",
};
const INSTANCE_COLOURS = ["#6ea8f7", "#f79a5b", "#4fcb9b", "#f0809f", "#b497f2", "#f2cf55", "#5fd0e6", "#b5cf62"];
const NEVER = 2 ** 31 - 1;

/** An array as buffers.py packs it: differences, as 32-bit integers, deflated. */
async function unpack(place) {
  const bytes = Uint8Array.from(atob(data.arrays[place]), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  const numbers = new Int32Array(await new Response(stream).arrayBuffer());
  for (let i = 1; i < numbers.length; i++) numbers[i] += numbers[i - 1];
  return numbers;
}

class Fill {
  static async of(view) {
    const reader = async (port) => ({ ...port, cells: await unpack(port.cells), writes: false });
    const writer = async (port) => ({
      ...(await reader(port)),
      owners: await unpack(port.owners),
      samples: await unpack(port.samples),
      writes: true,
    });
    return new Fill(view, await Promise.all(view.writers.map(writer)), await Promise.all(view.readers.map(reader)));
  }

  constructor(view, writers, readers) {
    Object.assign(this, view, { writers, readers });
    this.size = view.shape.reduce((a, b) => a * b);
    this.rows = Math.ceil(this.size / this.columns);
    this.writeSteps = Math.max(0, ...writers.map((port) => port.length));
    this.steps = this.writeSteps + Math.max(0, ...readers.map((port) => port.length));
    this.instances = view.sources.reduce((sum, source) => sum + source.instances, 0);
    this.blank = view.filled ? INITIAL : UNWRITTEN;
    this.readAt = new Int32Array(this.size).fill(NEVER);
    for (const { cells } of readers) {
      cells.forEach((cell, i) => {
        if (this.inside(cell)) this.readAt[cell] = Math.min(this.readAt[cell], this.writeSteps + i + 1);
      });
    }
    this.owners = new Int32Array(this.size);
    this.samples = new Int32Array(this.size);
    this.arrivals = new Int32Array(this.size); // the place of a cell's sample in its writer's stream
    if (!writers.length) this.arrivals = this.arrivals.map((_, cell) => cell);
    this.written = Infinity;
    this.writeUntil(this.writeSteps);
    for (const port of readers) {
      const from = (array, otherwise) => port.cells.map((cell) => (this.inside(cell) ? array[cell] : otherwise(cell)));
      port.owners = from(this.owners, (cell) => (cell < 0 ? PAD : OUTSIDE));
      port.samples = from(this.samples, () => 0);
      port.arrivals = from(this.arrivals, () => 0);
    }
  }

  inside(cell) {
    return cell >= 0 && cell < this.size;
  }

  /** Replays the writes, since a pattern may write a cell more than once. */
  writeUntil(step) {
    const goal = Math.min(step, this.writeSteps);
    if (goal < this.written) {
      this.owners.fill(this.blank);
      this.written = 0;
    }
    for (let i = this.written; i < goal; i++) {
      for (const { cells, owners, samples } of this.writers) {
        if (!this.inside(cells[i])) continue;
        this.owners[cells[i]] = owners[i];
        this.samples[cells[i]] = samples[i];
        this.arrivals[cells[i]] = i;
      }
    }
    this.written = goal;
  }

  /** How many samples a port has moved after so many steps. */
  moved(port, step) {
    return clamp(port.writes ? step : step - this.writeSteps, 0, port.length);
  }

  /** The sample at place `i` of a port's stream, or of the cells. */
  sample(holder, i) {
    return { owner: holder.owners[i], number: holder.samples[i], arrival: holder.arrivals?.[i] ?? i };
  }

  /** Several instances are told apart by hue. A lone or unknown one is shaded by when it arrived. */
  colour({ owner, arrival }) {
    if (owner >= 0 && this.instances > 1) return this.instanceColour(owner);
    const share = arrival / (this.writeSteps || this.size);
    if (this.instances <= 1 && this.isData(owner)) return `hsl(${230 - 200 * share} 68% 70%)`;
    return theme(owner === OUTSIDE ? "bad" : owner === UNWRITTEN ? "well" : "lock stall");
  }

  instanceColour(owner) {
    return this.instances <= 8
      ? INSTANCE_COLOURS[owner]
      : `hsl(${(215 + owner * 137.5) % 360} 68% ${64 + (owner % 3) * 6}%)`;
  }

  isData(owner) {
    return owner >= 0 || owner === NEW || owner === UNKNOWN || (owner === INITIAL && !this.writers.length);
  }

  instanceName(owner) {
    const source = this.sources.findLast((each) => each.first <= owner);
    return source.instances > 1 ? `${source.name} instance ${owner - source.first}` : source.name;
  }

  /** What is written in a cell: the sample's number in its instance, or else its place in the stream that wrote it. */
  label({ owner, number, arrival }) {
    if (owner >= 0) return `${number}`;
    return this.isData(owner) ? `#${arrival}` : ({ [PAD]: "pad", [OUTSIDE]: "!" }[owner] ?? "");
  }

  describe({ owner, number }) {
    return owner >= 0 ? `${this.instanceName(owner)}, sample ${count(number)}` : NOT_SAMPLES[owner];
  }

  coordinates(cell) {
    if (!this.inside(cell)) return "no cell";
    let rest = cell;
    const indices = [];
    for (const size of this.shape) {
      indices.push(rest % size);
      rest = Math.floor(rest / size);
    }
    return `[${indices.join(", ")}]`;
  }

  /** How long a port's stream stays with one instance's successive samples. */
  runs({ owners, samples, length }) {
    let [shortest, longest, start] = [Infinity, 0, 0];
    for (let i = 1; i <= length; i++) {
      if (i < length && owners[i] === owners[i - 1] && samples[i] === samples[i - 1] + 1) continue;
      if (owners[start] >= 0) [shortest, longest] = [Math.min(shortest, i - start), Math.max(longest, i - start)];
      start = i;
    }
    return longest ? `runs of ${shortest < longest ? `${count(shortest)} to ` : ""}${plural(longest, "sample")}` : "";
  }

  /** Whether a row or a column of a port's pattern ends after `moved` samples. */
  turns({ cells, length }, moved) {
    if (moved <= 0 || moved >= length) return true;
    const [before, after] = [cells[moved - 1], cells[moved]];
    if (before < 0 || after < 0) return before < 0 !== after < 0;
    const along = after === before + 1 && after % this.columns !== 0;
    return !along && after !== before + this.columns;
  }
}
