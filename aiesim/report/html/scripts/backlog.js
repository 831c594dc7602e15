// Each real-time source's backlog over time, against the FIFO that it declares. The worst source comes first.

function backlogAbout({ name, fifo, peak, needed, loss, tone }, drawn) {
  const holds = fifo ? `its FIFO holds ${count(fifo)}` : "it has no FIFO";
  const lost = loss === null ? "" : ` The first sample is lost after ${duration(loss)}.`;
  if (needed === null) {
    const beyond = loss > drawn ? " The dotted line goes on from where the trace ends." : "";
    return `The backlog of ${name} grows without end, and ${holds}.${lost}${beyond}`;
  }
  if (needed > peak) {
    return `${name} reaches ${plural(peak, "beat")} in this trace and ${count(needed)} at worst, and ${holds}.${lost}`;
  }
  if (peak || tone === "bad") return `${name} reaches ${plural(peak, "beat")}, and ${holds}.${lost}`;
  return "Each beat moves before the next is due.";
}

function backlogChart(canvas, lines) {
  for (const line of lines) {
    line.cycles = line.points.map(([cycle]) => cycle);
    line.beats = line.points.map(([, beats]) => beats);
  }
  const [worst] = lines;
  const [drawn, reached] = worst.points.at(-1) ?? [0, 0];
  const end = Math.max(1, 1.08 * (worst.loss ?? 0), ...lines.map((line) => line.cycles.at(-1) ?? 0));
  const top = 1.12 * Math.max(4, worst.fifo, worst.needed ?? 0, ...lines.map((line) => line.peak));
  const left = 14 + 6.5 * count(top).length;
  byId("backlog-about").textContent = backlogAbout(worst, drawn);

  function draw() {
    const { pen, width, height } = surface(canvas);
    const x = (cycle) => left + (cycle / end) * (width - left - 2);
    const y = (beats) => height - 19 - (beats / top) * (height - 29);
    const stroke = (colour, lineWidth, dashes, points) => {
      pen.beginPath();
      for (const [cycle, beats] of points) pen.lineTo(x(cycle), y(beats));
      Object.assign(pen, { strokeStyle: theme(colour), lineWidth, lineJoin: "round" });
      pen.setLineDash(dashes);
      pen.stroke();
    };
    const level = (colour, beats, text, align) => {
      stroke(colour, 1, [4, 4], [0, end].map((cycle) => [cycle, beats]));
      write(pen, theme(colour), text, align === "left" ? left + 4 : width - 4, y(beats) - 8, align);
    };
    for (const beats of ticks(0, top, 4)) {
      paint(pen, theme("rule"), left, Math.round(y(beats)), width, 1);
      write(pen, theme("muted"), count(beats), left - 8, y(beats), "right");
    }
    const cyclesInNs = data.clock / 1000;
    for (const ns of ticks(0, end / cyclesInNs, width / 110)) {
      const cycle = ns * cyclesInNs;
      if (x(cycle) < width - 26) write(pen, theme("muted"), ns ? duration(cycle) : "0", x(cycle), height - 6, "center");
    }
    for (const line of lines.slice(1).reverse()) stroke(line.tone === "bad" ? "bad" : "wire", 1, [], line.points);
    stroke(worst.tone, 2, [], worst.points);
    pen.lineTo(x(drawn), y(0));
    pen.lineTo(x(0), y(0));
    Object.assign(pen, { fillStyle: theme(worst.tone), globalAlpha: 0.12 });
    pen.fill();
    pen.globalAlpha = 1;
    if (worst.fifo) level("ink", worst.fifo, `FIFO of ${plural(worst.fifo, "beat")}`, "left");
    if (worst.needed > worst.peak) level(worst.tone, worst.needed, `at worst ${count(worst.needed)}`, "right");
    if (worst.loss === null) return;
    const lost = [worst.loss, worst.fifo];
    if (worst.needed === null && worst.loss > drawn) stroke("bad", 2, [2, 4], [[drawn, reached], lost]);
    stroke("bad", 2, [], [0, top].map((beats) => [worst.loss, beats]));
    const late = x(worst.loss) > width / 2;
    const label = `first loss, ${duration(worst.loss)}`;
    write(pen, theme("bad"), label, x(worst.loss) + (late ? -6 : 6), late ? y(0) - 10 : 14, late ? "right" : "left");
  }

  redrawOnChange(canvas, draw);
  tipsFor(canvas, (x) => {
    const cycle = clamp((x - left) / (canvas.clientWidth - left - 2), 0, 1) * end;
    const now = lines.filter((line) => cycle <= line.cycles.at(-1));
    const waiting = now.map((line) => [line.name, line.beats[lastAtMost(line.cycles, cycle)] ?? 0]);
    const most = waiting.sort((a, b) => b[1] - a[1]).slice(0, 4);
    const rows = most.map(([name, beats]) => `${name}: ${plural(beats, "beat")}`);
    return [`${duration(cycle)} (cycle ${count(cycle)})`, ...(rows.length ? rows : ["beyond the trace"])].join("\n");
  });
}
