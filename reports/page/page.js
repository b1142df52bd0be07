"use strict";

const data = JSON.parse(byId("data").textContent);
const detailsById = new Map(data.details.map((details) => [details.id, details]));
const studiesById = new Map(data.studies.map((study) => [study.id, study]));
const total = (values) => values.reduce((a, b) => a + b, 0);
const trialCount = (study) => total(Object.values(study.statuses));
const titleOf = (study) => `${study.workload} ${study.problem} on ${study.device}`;
const remarksOn = (study) => [
  study.unchecked && "UNCHECKED", study.old && "superseded", study.ties && `${study.ties} tied`,
].filter(Boolean).join(", ");
let study = data.studies[0];
let series = data.histories[0];

const drawWinners = sortableTable("winners", [
  { title: "Workload", value: (s) => s.workload },
  { title: "Problem", value: (s) => s.problem },
  { title: "Device", value: (s) => s.device },
  { title: "Time", value: (s) => s.ms, show: duration },
  { title: "Gain on default", value: (s) => s.gain, show: (gain) => gain.toFixed(2) + "×" },
  { title: "Trials", value: trialCount, show: (n) => n.toLocaleString("en") },
  { title: "Failed", value: (s) => trialCount(s) - (s.statuses.ok ?? 0), show: (n) => n.toLocaleString("en") },
  { title: "Config", value: (s) => s.config },
  { title: "Notes", value: remarksOn },
], (row) => { study = row; drawTables(); drawStudy(); });

const drawFailures = sortableTable("failures", [
  { title: "Status", value: (f) => f[0].replace("_", " ") },
  { title: "Trials", value: (f) => f[1], show: String },
  { title: "Cause", value: (f) => f[2] },
  { title: "The first", value: (f) => f[3] },
]);

const describeChange = (c) => `${percent(c.change)}, ${c.text}${c.accepted ? " (accepted)" : ""}`;
const drawHistories = sortableTable("histories", [
  { title: "Benchmark", value: (h) => h.name },
  { title: "Device", value: (h) => h.device },
  { title: "Labels", value: (h) => h.labels.length, show: String },
  { title: "Latest", value: (h) => h.times_ms.at(-1), show: duration },
  { title: "Changes", value: (h) => h.changes.map(describeChange).join("; ") },
], (row) => { series = row; drawTables(); drawHistory(); });

function drawTables() {
  const words = byId("filter").value.toLowerCase().split(/\s+/);
  const fits = (text) => words.every((word) => text.toLowerCase().includes(word));
  drawWinners(data.studies.filter((s) => fits(`${titleOf(s)} ${remarksOn(s)}`)), study);
  if (series) drawHistories(data.histories.filter((h) => fits(`${h.name} ${h.device}`)), series);
}

function drawProgress({ sample, records }) {
  if (records.length === 0) return say("progress", "No trial has passed.");
  const points = (pairs) => pairs.map(([x, y]) => ({ x, y }));
  drawChart("progress", "scatter", {
    datasets: [
      {
        data: points([...records, [trialCount(study), records.at(-1)[1]]]),
        showLine: true, stepped: true, pointRadius: 0, borderWidth: 2, borderColor: colour("accent"),
      },
      { data: points(sample), pointRadius: 2, borderWidth: 0, backgroundColor: colour("faint") + "80" },
    ],
  }, {
    scales: { x: axis("trial", { min: 0, max: trialCount(study), ticks: { precision: 0 } }), y: logAxis("", duration) },
    plugins: tips(({ raw }) => `trial ${raw.x}: ${duration(raw.y)}`),
  }, "The line is the best so far; the dots are trials, or an even sample of them.");
}

function drawImportance(ranked) {
  if (ranked.length === 0) return say("importance", "No parameter has been varied.");
  const shown = ranked.slice(0, 12);
  drawChart("importance", "bar", {
    labels: shown.map(([name]) => name),
    datasets: [{ data: shown.map(([, share]) => 100 * share), backgroundColor: colour("accent"), maxBarThickness: 18 }],
  }, { indexAxis: "y", scales: { x: axis("% of the variance", { min: 0 }), y: { grid: { display: false }, ticks: { autoSkip: false } } } },
  "What each explains alone of the logarithm of the time, among the configs that were tried.");
}

function drawHeat() {
  const { axes, leaders, partial } = detailsById.get(study.id);
  if (axes.length === 0) return say("heat", "No parameter has from 2 to 64 values.");
  const [a, b] = ["across", "down"].map((id) => Number(byId(id).value));
  const least = new Map();
  for (const row of leaders.toReversed()) least.set(`${row[a]} ${row[b]}`, row.at(-1) / leaders[0].at(-1));
  const names = (i) => axes[i].levels.map(([name]) => name);
  ratioGrid("heat", names(b), names(a),
    (row, column) => least.get(`${axes[a].levels[column][1]} ${axes[b].levels[row][1]}`),
    `Over the best time of all. A dot has no correct trial${partial ? ", or was too slow to keep in this page" : ""}.`);
}

function drawPortability() {
  const group = data.portability.find(({ ids }) => ids.includes(study.id));
  if (!group) return say("portability", "This problem has been tuned on one device only.");
  const devices = group.ids.map((id) => studiesById.get(id).device);
  ratioGrid("portability", devices, devices, (row, column) => group.rows[row][column],
    "Each row's winner on each column's device, over that device's own. A dot was not tried there.");
}

function drawRoofline() {
  const own = study.roofline;
  if (!own?.flops || !own.bytes) {
    return say("roofline", study.bottleneck ?? "No counters are stored for this winner. Tuning and profiling store them on CUDA.");
  }
  const peers = data.studies.filter((s) => s.device === study.device && s.roofline?.flops && s.roofline.bytes);
  const dots = peers.map((s) => ({ x: s.roofline.flops / s.roofline.bytes, y: s.roofline.flops / 1e9, study: s }));
  const ridge = own.peak_flops / own.peak_bytes;
  const reach = [ridge / 100, ridge * 10, ...dots.map(({ x }) => x)];
  const roof = [Math.min(...reach) / 2, ridge, Math.max(...reach) * 2].map(
    (x) => ({ x, y: Math.min(own.peak_flops, x * own.peak_bytes) / 1e9 }));
  drawChart("roofline", "scatter", {
    datasets: [
      { data: dots, pointRadius: 5, backgroundColor: peers.map((s) => colour(s === study ? "accent" : "faint")) },
      { data: roof, showLine: true, pointRadius: 0, borderWidth: 2, borderColor: colour("text") },
    ],
  }, {
    scales: { x: logAxis("FLOP per byte of DRAM", digits), y: logAxis("GFLOP/s", digits) },
    plugins: tips(({ raw }) => `${raw.study ? titleOf(raw.study) : "the roof"}: ${digits(raw.y)} GFLOP/s`),
  }, study.bottleneck);
}

function drawStudy() {
  byId("selected").textContent = study ? `${titleOf(study)} (${study.setup})` : "";
  const details = detailsById.get(study?.id);
  const parts = ["progress", "importance", "heat", "failures", "portability", "roofline"];
  for (const id of parts) say(id, study ? "Left out to keep this page small; `warptune report WORKLOAD` has it." : "Nothing has been tuned.");
  for (const id of ["across", "down"]) byId(id).replaceChildren();
  if (!study) return;
  drawPortability();
  drawRoofline();
  if (!details) return;
  const ranked = details.importance.toSorted((a, b) => b[1] - a[1]);
  const options = ranked.map(([name]) => [name, details.axes.findIndex((a) => a.name === name)]).filter(([, i]) => i >= 0);
  ["across", "down"].forEach((id, rank) => {
    byId(id).append(...options.map(([name, value]) => element("option", { value }, name)));
    byId(id).selectedIndex = Math.min(rank, options.length - 1);
  });
  drawProgress(details);
  drawImportance(ranked);
  drawHeat();
  details.failures.length > 0 ? drawFailures(details.failures) : say("failures", "No trial has failed.");
}

function drawHistory() {
  if (!series) return say("history", "No labelled runs are stored. `warptune bench --label REV` adds one.");
  const changeAt = (label) => series.changes.find((c) => c.first === label || c.last === label);
  const changes = series.labels.map(changeAt);
  drawChart("history", "line", {
    labels: series.labels,
    datasets: [{
      data: series.times_ms, borderWidth: 1.5, borderColor: colour("accent"), pointBorderWidth: 0,
      pointRadius: changes.map((c) => c ? 6 : 2),
      pointBackgroundColor: changes.map((c) => colour(!c ? "accent" : c.change > 0 ? "bad" : "good")),
    }],
  }, {
    scales: { x: axis("", { ticks: { maxRotation: 0 } }), y: axis("", { ticks: { callback: duration } }) },
    plugins: tips(({ raw, dataIndex }) => [duration(raw), changes[dataIndex] && describeChange(changes[dataIndex])].filter(Boolean)),
  }, `${series.name}: the median of each label. Large dots mark the changes.`);
}

function drawAll() {
  drawTables();
  drawStudy();
  drawHistory();
}

const counted = (one, several, shown, all = shown) =>
  `${shown < all ? shown + " of " : ""}${all.toLocaleString("en")} ${all === 1 ? one : several}`;
byId("summary").textContent = [
  counted("study", "studies", data.studies.length, data.studyCount),
  counted("trial", "trials", total(data.studies.map(trialCount))),
  counted("device", "devices", new Set(data.studies.map((s) => s.device)).size),
  counted("history", "histories", data.histories.length, data.historyCount),
  `version ${data.version}`,
].join(" · ");
byId("filter").oninput = drawTables;
byId("across").onchange = byId("down").onchange = drawHeat;
byId("theme").onclick = () => { document.documentElement.classList.toggle("dark"); drawAll(); };
document.documentElement.classList.toggle("dark", matchMedia("(prefers-color-scheme: dark)").matches);
drawAll();
