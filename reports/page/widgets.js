// Tables and charts. All text goes into the page as text nodes.
"use strict";

const byId = (id) => document.getElementById(id);
const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue("--" + name).trim();
const digits = (value) => Number(value.toPrecision(3)).toLocaleString("en", { maximumSignificantDigits: 3 });
const duration = (ms) => ms >= 1000 ? digits(ms / 1000) + " s" : ms >= 1 ? digits(ms) + " ms"
  : ms >= 1e-3 ? digits(ms * 1e3) + " µs" : digits(ms * 1e6) + " ns";
const percent = (fraction) => (fraction > 0 ? "+" : "") + (100 * fraction).toFixed(1) + "%";

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function say(id, text) {
  Chart.getChart(byId(id).querySelector("canvas"))?.destroy();
  byId(id).replaceChildren(element("p", {}, text));
}

// Each column is { title, value, show }. Returns a function that draws rows, with one chosen.
function sortableTable(id, columns, choose) {
  const step = 200;
  let order = null;
  let limit = step;
  return function draw(rows, chosen) {
    const sorted = [...rows];
    if (order) {
      sorted.sort((a, b) => {
        const [x, y] = [a, b].map(order.column.value);
        if (x == null || y == null) return (x == null) - (y == null);
        return order.sign * (typeof x === "number" ? x - y : x.localeCompare(y, "en", { numeric: true }));
      });
    }
    const className = (column) => column.show ? "number" : "";
    const head = columns.map((column) => {
      const onclick = () => {
        order = { column, sign: order?.column === column ? -order.sign : 1 };
        draw(rows, chosen);
      };
      const cell = element("th", { className: className(column) }, element("button", { onclick }, column.title));
      if (order?.column === column) cell.setAttribute("aria-sort", order.sign > 0 ? "ascending" : "descending");
      return cell;
    });
    const body = sorted.slice(0, limit).map((row) => element(
      "tr",
      {
        className: row === chosen ? "chosen" : "",
        tabIndex: choose ? 0 : -1,
        onclick: () => choose?.(row),
        onkeydown: (event) => event.key === "Enter" && choose?.(row),
      },
      ...columns.map((column) => {
        const value = column.value(row);
        const text = value == null ? "" : (column.show ?? String)(value);
        return element("td", { className: className(column), title: text }, text);
      })));
    const more = () => { limit *= 4; draw(rows, chosen); };
    const top = byId(id).scrollTop;
    byId(id).replaceChildren(
      element("table", { className: choose ? "pick" : "" },
        element("thead", {}, element("tr", {}, ...head)), element("tbody", {}, ...body)),
      rows.length > limit ? element("button", { onclick: more }, `Show more of ${rows.length}`) : "");
    byId(id).scrollTop = top;
  };
}

// `cell(row, column)` gives a time over the best, a text, or nothing.
function ratioGrid(id, rowNames, columnNames, cell, caption) {
  const body = rowNames.map((name, row) => element("tr", {}, element("th", {}, name),
    ...columnNames.map((unused, column) => {
      const ratio = cell(row, column);
      if (typeof ratio !== "number") return element("td", {}, ratio ?? "·");
      const made = element("td", { className: ratio === 1 ? "best" : "" }, ratio < 10 ? ratio.toFixed(2) : digits(ratio));
      const badness = Math.min(1, Math.sqrt(Math.max(0, Math.log2(ratio)) / 2));
      made.style.background = `color-mix(in oklab, hsl(24 85% var(--heat-light)) ${100 * badness}%, hsl(205 85% var(--heat-light)))`;
      return made;
    })));
  byId(id).replaceChildren(
    element("table", { className: "grid" },
      element("thead", {}, element("tr", {}, ...["", ...columnNames].map((name) => element("th", {}, name)))),
      element("tbody", {}, ...body)),
    element("p", {}, caption));
}

const axis = (text, more = {}) => ({ title: { display: text !== "", text }, grid: { color: colour("line") }, ...more });

// Over a wide range only round values get a label.
function logAxis(text, show) {
  function callback(value) {
    const lead = Number(value.toExponential(3).split("e")[0]);
    const span = this.max / this.min;
    return span < 8 || lead === 1 || (span < 1000 && (lead === 2 || lead === 5)) ? show(value) : null;
  }
  return axis(text, { type: "logarithmic", ticks: { callback } });
}

function drawChart(id, type, data, options, caption, height) {
  say(id, caption);
  Chart.defaults.color = colour("faint");
  const canvas = element("canvas", { role: "img", ariaLabel: caption });
  const frame = element("div", { className: "chart" }, canvas);
  if (height) frame.style.height = height + "px";
  byId(id).prepend(frame);
  const plugins = { legend: { display: false }, ...options.plugins };
  new Chart(canvas, { type, data, options: { animation: false, maintainAspectRatio: false, ...options, plugins } });
}

const tips = (label) => ({ tooltip: { callbacks: { label } } });
