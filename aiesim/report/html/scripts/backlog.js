// Each real-time source's backlog over time, against the FIFO that it declares.

function backlogChart(canvas, backlog) {
  const lines = Object.entries(backlog).map(([name, points]) => ({
    name,
    cycles: points.map(([cycle]) => cycle),
    beats: points.map(([, beats]) => beats),
    peak: Math.max(0, ...points.map(([, beats]) => beats)),
    fifo: data.fifos[name],
  }));
  const worst = lines.reduce((a, b) => (b.peak - b.fifo > a.peak - a.fifo ? b : a));
  const end = Math.max(1, ...lines.map((line) => line.cycles.at(-1) ?? 0));
  const top = Math.max(4, worst.fifo, ...lines.map((line) => line.peak));
  const left = 14 + 6.5 * count(top).length;
  const holds = worst.fifo ? `its FIFO holds ${count(worst.fifo)} (dashed)` : "it has no FIFO";
  byId("backlog-about").textContent = lines.some((line) => line.peak)
    ? `${worst.name} reaches ${plural(worst.peak, "beat")} in its first ${count(worst.cycles.at(-1) ?? 0)} cycles, and ${holds}.`
    : "In the cycles that are drawn, each beat moves before the next is due.";

  function draw() {
    const { pen, width, height } = surface(canvas);
    const x = (cycle) => left + (cycle / end) * (width - left - 2);
    const y = (beats) => height - 19 - (beats / top) * (height - 29);
    for (const beats of ticks(0, top, 4)) {
      paint(pen, theme("rule"), left, Math.round(y(beats)), width, 1);
      write(pen, theme("muted"), count(beats), left - 8, y(beats), "right");
    }
    for (const cycle of ticks(0, end, width / 110).filter((cycle) => x(cycle) < width - 26)) {
      write(pen, theme("muted"), cycle ? count(cycle) : "cycle 0", x(cycle), height - 6, cycle ? "center" : "left");
    }
    for (const line of [...lines.filter((line) => line !== worst), worst]) {
      pen.beginPath();
      line.cycles.forEach((cycle, i) => pen.lineTo(x(cycle), y(line.beats[i])));
      pen.strokeStyle = pen.fillStyle = theme(line !== worst ? "wire" : line.peak > line.fifo ? "bad" : "good");
      pen.lineWidth = line === worst ? 2 : 1;
      pen.lineJoin = "round";
      pen.stroke();
    }
    pen.lineTo(x(worst.cycles.at(-1)), y(0));
    pen.lineTo(x(0), y(0));
    pen.globalAlpha = 0.12;
    pen.fill();
    pen.globalAlpha = 1;
    for (let dash = left; worst.fifo && dash < width; dash += 8) paint(pen, theme("ink"), dash, y(worst.fifo), 4, 1);
  }

  redrawOnChange(canvas, draw);
  tipsFor(canvas, (x) => {
    const cycle = clamp((x - left) / (canvas.clientWidth - left - 2), 0, 1) * end;
    const now = lines.filter((line) => cycle <= line.cycles.at(-1));
    const waiting = now.map((line) => [line.name, line.beats[lastAtMost(line.cycles, cycle)] ?? 0]);
    const most = waiting.sort((a, b) => b[1] - a[1]).slice(0, 4);
    return [
      `cycle ${count(cycle)} (${duration(cycle)})`,
      ...most.map(([name, beats]) => `${name}: ${plural(beats, "beat")}`),
    ].join("\n");
  });
}
