// <time-chart data-chart="...">, as described by dashboard/charts.py.
import { colour } from "./colours.js";

const DAY = 86_400;
// Named here, since some systems give a browser a language tag that Intl refuses.
const LOCALE = "en-GB";
const figure = new Intl.NumberFormat(LOCALE, { maximumFractionDigits: 2 });
const shortFigure = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

function look({ label, kind, tone, values }) {
  const stroke = colour(`mark-${tone}`);
  const isSparse = values.filter((value) => value !== null).length < 2;
  const dots = { show: true, size: 7, width: 0, fill: stroke };
  const common = { label, stroke, width: 2, points: isSparse ? dots : { show: false }, spanGaps: true };
  const value = (plot, stacked, series, at) => (at === null || values[at] === null ? "" : figure.format(values[at]));
  const kinds = {
    area: { fill: colour(`mark-${tone}`, 0.12), fillTo: (plot) => plot.scales.y.min },
    bars: { fill: stroke, width: 0, points: { show: false }, paths: uPlot.paths.bars({ size: [0.72, 34] }) },
    points: { paths: () => null, points: dots },
    dashed: { dash: [5, 4], width: 1.5 },
  };
  return { ...common, value, ...kinds[kind] };
}

// Each bar stands as high as those after it together, and is painted over by them.
function stacked(series) {
  return series.map(({ kind, values }, index) => {
    if (kind !== "bars") return values;
    const below = series.slice(index).filter((each) => each.kind === "bars");
    return values.map((_, at) => below.reduce((sum, each) => sum + (each.values[at] ?? 0), 0));
  });
}

function options({ times, series, span, daily, zone }, isSpark) {
  const said = (parts) => (seconds) => new Date(seconds * 1000).toLocaleString(LOCALE, { timeZone: zone, ...parts });
  const [day, clock] = [{ day: "numeric", month: "short" }, { hour: "2-digit", minute: "2-digit" }];
  const tick = (step) => said(step < DAY ? { ...day, ...clock } : step < 28 * DAY ? day : { month: "short", year: "numeric" });
  const moment = said({ ...day, year: "numeric", ...(daily ? {} : clock) });
  const hasBars = series.some(({ kind }) => kind === "bars");
  const margin = hasBars || times.length < 2 ? 0.6 * (times[1] - times[0] || DAY) : 0;
  const axis = { show: !isSpark, stroke: colour("ink-quiet"), font: "11px Inter, sans-serif", ticks: { show: false } };
  const dayStep = daily ? { incrs: [1, 2, 3, 7, 14, 30, 60, 90, 180, 365, 730, 1825, 3650].map((days) => days * DAY) } : {};
  const counts = hasBars ? { incrs: [0, 1, 2, 3, 4, 5, 6].flatMap((power) => [1, 2, 5].map((n) => n * 10 ** power)) } : {};
  return {
    tzDate: (seconds) => uPlot.tzDate(new Date(seconds * 1000), zone),
    padding: isSpark ? [4, 4, 4, 4] : [8, 20, 0, 0],
    cursor: { show: !isSpark, y: false, drag: { x: false }, points: { show: false } },
    legend: { show: !isSpark, markers: { width: 0, fill: (plot, index) => index && colour(`mark-${series[index - 1].tone}`) } },
    scales: {
      x: { range: () => [times[0] - margin, times.at(-1) + margin] },
      y: span ? { range: span } : hasBars ? { range: (plot, least, most) => [0, Math.max(most * 1.05, 2)] } : {},
    },
    axes: [
      { ...axis, ...dayStep, size: 26, space: 84, grid: { show: false }, values: (plot, splits, index, space, step) => splits.map(tick(step)) },
      { ...axis, ...counts, size: 38, grid: { stroke: colour("line"), width: 1 }, values: (plot, splits) => splits.map((n) => shortFigure.format(n)) },
    ],
    series: [{ value: (plot, seconds) => (seconds === null ? "" : moment(seconds)) }, ...series.map(look)],
  };
}

class TimeChart extends HTMLElement {
  static observedAttributes = ["data-chart"];
  #plot = null;
  #draw = () => this.draw();
  #resizing = new ResizeObserver(() => this.#plot?.width === this.clientWidth || this.draw());

  connectedCallback() {
    this.#resizing.observe(this);
    document.addEventListener("themed", this.#draw);
  }

  disconnectedCallback() {
    this.#resizing.disconnect();
    document.removeEventListener("themed", this.#draw);
    this.#plot?.destroy();
    this.#plot = null;
  }

  attributeChangedCallback() {
    if (this.#plot) this.draw();
  }

  draw() {
    const chart = JSON.parse(this.dataset.chart);
    const size = { width: this.clientWidth, height: Number(getComputedStyle(this).getPropertyValue("--height")) };
    this.#plot?.destroy();
    this.#plot = new uPlot({ ...options(chart, this.matches(".spark")), ...size }, [chart.times, ...stacked(chart.series)], this);
  }
}

customElements.define("time-chart", TimeChart);
