// What every page has: views as tabs, tables that sort and search, and plots.
"use strict";

const PAGE_ROWS = 100;
// For paper. In dark mode the style sheet inverts a plot.
const COLOURS = {
  paper: "#ffffff",
  line: "#e1e5ea",
  ink: "#1c2330",
  faint: "#5d6778",
  series: ["#1f5fbf", "#b26a00", "#17703f", "#b3261e", "#7447b8", "#5d6778"],
};
// The widths of a plot on A4 and on letter paper, in a pair and alone.
const PRINT_WIDTHS = { pair: 320, single: 660 };

/** Make an element. Strings among its children become text, never markup. */
function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** The twin of `learner.rules.notation.percent`. */
function percent(share) {
  if (share === 0 || share === 1 || (share >= 0.095 && share < 0.995)) {
    return `${(100 * share).toFixed(0)}%`;
  }
  if (share < 0.0005) return "under 0.1%";
  return share >= 0.9995 ? "over 99.9%" : `${(100 * share).toFixed(1)}%`;
}

function embedded(id) {
  return JSON.parse(document.getElementById(id).textContent);
}

function setUpViews() {
  const views = [...document.querySelectorAll(".view")];
  const links = views.map((view) => element("a", { href: `#${view.id}` }, view.ariaLabel));
  document.querySelector("nav div").append(...links);
  const show = () => {
    // What follows a slash is for the view itself, as in #hierarchy/3.
    const target = document.getElementById(location.hash.slice(1).split("/")[0]);
    const current = target?.closest(".view") ?? views[0];
    views.forEach((view, index) => {
      view.classList.toggle("away", view !== current);
      links[index].ariaCurrent = view === current ? "page" : null;
    });
    if (target && target !== current) {
      target.dispatchEvent(new Event("reveal", { bubbles: true }));
      target.scrollIntoView();
    } else {
      requestAnimationFrame(() => scrollTo(0, 0));
    }
  };
  addEventListener("hashchange", show);
  show();
}

function setUpTable(holder) {
  const body = holder.querySelector("tbody");
  const headings = [...holder.querySelector("thead").rows[0].cells];
  const search = holder.querySelector(":scope > .finder input");
  const more = holder.querySelector(":scope > .more");
  const rows = [...body.rows];
  const texts = new Map(rows.map((row) => [row, row.textContent.toLowerCase()]));
  let most = search ? PAGE_ROWS : Infinity;

  const refresh = () => {
    const words = (search?.value ?? "").toLowerCase().split(/\s+/);
    const found = rows.filter((row) => words.every((word) => texts.get(row).includes(word)));
    const shown = new Set(found.slice(0, most));
    for (const row of rows) row.hidden = !shown.has(row);
    more.hidden = found.length <= most;
    if (search) {
      const [part, whole] = [shown.size, rows.length].map((n) => n.toLocaleString("en"));
      search.nextElementSibling.textContent = part === whole ? "" : `${part} of ${whole}`;
    }
  };
  const sort = (heading, column) => {
    const numeric = heading.classList.contains("number");
    const rising = heading.ariaSort ? heading.ariaSort === "descending" : !numeric;
    for (const other of headings) other.ariaSort = null;
    heading.ariaSort = rising ? "ascending" : "descending";
    rows.sort((a, b) => compareCells(a.cells[column], b.cells[column], numeric, rising ? 1 : -1));
    body.append(...rows);
    refresh();
  };
  headings.forEach((heading, column) => {
    heading.addEventListener("click", () => sort(heading, column));
    for (const row of rows) row.cells[column].dataset.heading = heading.textContent;
  });
  search?.addEventListener("input", refresh);
  more.addEventListener("click", () => {
    most += 5 * PAGE_ROWS;
    refresh();
  });
  body.addEventListener("reveal", (event) => {
    event.target.closest("tr").hidden = false;
  });
  refresh();
}

const collator = new Intl.Collator("en", { numeric: true });

/** A cell with no number goes last, whichever way the column is sorted. */
function compareCells(one, other, numeric, direction) {
  if (!numeric) return direction * collator.compare(one.textContent.trim(), other.textContent.trim());
  const [a, b] = [one, other].map((cell) => Number(cell.dataset.value));
  return isNaN(a) - isNaN(b) || direction * (a - b) || 0;
}

function drawPlot(holder, width) {
  const { data, layout } = JSON.parse(holder.querySelector("script").textContent);
  const axis = {
    gridcolor: COLOURS.line,
    zerolinecolor: COLOURS.faint,
    automargin: true,
    title: { standoff: 8 },
  };
  const colours = COLOURS.series;
  for (const trace of data.filter((each) => "series" in each)) {
    const color = colours[trace.series % colours.length];
    trace.line = { color, ...trace.line };
    trace.marker = { color, ...trace.marker };
  }
  const template = {
    layout: {
      font: { family: getComputedStyle(holder).fontFamily, size: 12, color: COLOURS.ink },
      colorway: colours,
      paper_bgcolor: COLOURS.paper,
      plot_bgcolor: COLOURS.paper,
      margin: { l: 10, r: 14, t: 24, b: 10 },
      legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
      hovermode: "closest",
      xaxis: axis,
      yaxis: axis,
    },
  };
  if (layout.height) holder.style.height = `${layout.height}px`;
  Plotly.newPlot(holder, data, { template, dragmode: false, width, ...layout }, {
    displaylogo: false,
    modeBarButtons: [["toImage"]], // the full bar has a button that uploads the figure
    toImageButtonOptions: { format: "svg", filename: holder.ariaLabel },
  });
}

function setUpPlots() {
  const holders = [...document.querySelectorAll(".plot")];
  const printing = document.documentElement.classList;
  const fit = (holder, width) => (holder.layout ? Plotly.relayout(holder, { width }) : drawPlot(holder, width));
  const fitScreen = (holder) => holder.clientWidth && !printing.contains("printing") && fit(holder, holder.clientWidth);
  // A plot has no width until its view is shown.
  const observer = new ResizeObserver((entries) => {
    for (const { target } of entries) requestAnimationFrame(() => fitScreen(target));
  });
  for (const holder of holders) observer.observe(holder);
  addEventListener("beforeprint", () => {
    printing.add("printing");
    for (const holder of holders) fit(holder, PRINT_WIDTHS[holder.closest(".pairs") ? "pair" : "single"]);
  });
  addEventListener("afterprint", () => {
    printing.remove("printing");
    holders.forEach(fitScreen);
  });
}

document.querySelectorAll(".table").forEach(setUpTable);
setUpViews();
setUpPlots();
