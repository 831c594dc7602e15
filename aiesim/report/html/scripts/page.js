// Starts the parts that this page has.

function chooseTile(chosen, rows) {
  for (const row of rows) {
    row.querySelector("button").setAttribute("aria-pressed", row === chosen);
    document.querySelector(`[data-collisions="${row.dataset.tile}"]`).hidden = row !== chosen;
  }
}

/** A graph that is larger than its frame opens on what is marked. */
function centreFinding(graph) {
  const [frame, box] = [graph.parentElement, graph.querySelector(".box.bad") ?? graph.querySelector(".box.limit")];
  if (!box || !graph.clientWidth) return;
  const [inner, outer] = [box.getBoundingClientRect(), frame.getBoundingClientRect()];
  frame.scrollBy(
    inner.x - outer.x - (outer.width - inner.width) / 2,
    inner.y - outer.y - (outer.height - inner.height) / 2,
  );
}

document.querySelectorAll(".graph").forEach(centreFinding);

const tileRows = [...document.querySelectorAll("[data-tile]")];
for (const row of tileRows) row.onclick = () => chooseTile(row, tileRows);
chooseTile(tileRows.toSorted((a, b) => b.dataset.total - a.dataset.total)[0], tileRows);

document.body.addEventListener("pointermove", movePointer);
document.body.addEventListener("click", (event) => event.detail && movePointer(event)); // a key's click has no place
document.body.addEventListener("pointerleave", () => movePointer(null));
addEventListener("scroll", showTip, { capture: true, passive: true });

if (byId("timeline-canvas")) new Timeline(data.timeline);
if (byId("backlog")) backlogChart(byId("backlog"), data.backlog);
if (byId("buffer-cells")) new BufferView();
