// The chart's readout. Its figures are those of the table under the chart.

function point(chart, clientX) {
  const rows = all("tbody tr", chart.parentElement);
  const box = chart.getBoundingClientRect();
  const across = Math.min(Math.max((clientX - box.left) / box.width, 0), 1);
  const row = rows[Math.round(across * (rows.length - 1))];
  const [when, clicks, bots] = [...row.cells].map((cell) => cell.textContent);
  const { x, y } = row.dataset;

  const marker = chart.querySelector(".marker");
  marker.setAttribute("x", `${x}%`);
  marker.querySelector(".dot").setAttribute("cy", `${y}%`);
  const tip = chart.querySelector(".tip");
  tip.textContent = `${when}\nClicks: ${clicks}\nBots: ${bots}`;
  for (const part of [marker, tip]) part.removeAttribute("hidden");
  // It goes beside the marker, as far as a narrow chart has room.
  const [at, gap] = [(box.width * x) / 100, 12];
  const left = x > 50 ? at - gap - tip.offsetWidth : at + gap;
  tip.style.left = `${Math.max(Math.min(left, box.width - tip.offsetWidth), 0)}px`;
}

const tapReadoutLife = 4000;
let hiding;
const hideReadout = () => all(".chart :is(.marker, .tip)").forEach((part) => part.setAttribute("hidden", ""));

for (const type of ["pointerdown", "pointermove"]) {
  on(type, ".chart", (chart, event) => {
    clearTimeout(hiding);
    point(chart, event.clientX);
  });
}
// A finger leaves the chart as soon as it lifts, so its readout stays for a while.
on("pointerout", ".chart", (_, event) => {
  clearTimeout(hiding);
  if (event.pointerType === "mouse") hideReadout();
  else hiding = setTimeout(hideReadout, tapReadoutLife);
});
