// Draws one case's times across driver versions. The table below the chart holds the same numbers.

// Each can be told from the others, on a light page and on a dark one. Past these, hues go round by the golden angle.
const COLOURS = ["#3b74e8", "#e07b00", "#1a9a6c", "#b650c9", "#d6304d", "#12a5c4", "#9a9400", "#7f8794", "#a05a2c"];
const GOLDEN_ANGLE = 137.5;
const DASHES = [[], [7, 4], [2, 4], [10, 3, 2, 3]];
const LEAST_LABELLED_FACTOR = 1.25;
const LABEL_PIXELS = 12;

function colourOf(index) {
  return COLOURS[index] ?? `hsl(${Math.round(index * GOLDEN_ANGLE) % 360} 55% ${index % 2 ? 42 : 62}%)`;
}

/** @param {number} microseconds */
function formatTime(microseconds) {
  const [unit, size] = [
    ["s", 1e6],
    ["ms", 1e3],
  ].find(([, least]) => microseconds >= least) ?? ["µs", 1];
  return `${Number((microseconds / size).toPrecision(3))} ${unit}`;
}

// Times of different shaders say nothing about the driver, so no line joins them.
function gapsAtShaderChanges(points) {
  return (plot, _series, _first, _last, nullGaps) => {
    const x = (index) => Math.round(plot.valToPos(index, "x", true));
    const changes = points.flatMap((point, index) =>
      point && points[index - 1] && point.shader_hash !== points[index - 1].shader_hash
        ? [[x(index - 1), x(index)]]
        : [],
    );
    return [...nullGaps, ...changes].sort((left, right) => left[0] - right[0]);
  };
}

function drawWhiskers(plot, seriesIndex, points) {
  const { ctx } = plot;
  const cap = 4 * devicePixelRatio;
  ctx.save();
  ctx.setLineDash([]);
  ctx.strokeStyle = plot.series[seriesIndex].stroke();
  ctx.lineWidth = devicePixelRatio;
  ctx.beginPath();
  points.forEach((point, index) => {
    if (point?.median_us) {
      const x = plot.valToPos(index, "x", true);
      const [low, high] = [point.low_us, point.high_us].map((time) => plot.valToPos(time, "y", true));
      for (const y of [low, high]) {
        ctx.moveTo(x - cap, y);
        ctx.lineTo(x + cap, y);
      }
      ctx.moveTo(x, low);
      ctx.lineTo(x, high);
    }
  });
  ctx.stroke();
  ctx.restore();
}

// How far a factor is from 1, either way.
function spread(factor) {
  return factor ? Math.max(factor, 1 / factor) : 1;
}

// Writes the times beside their points, with the factor where it is large. Of labels that would overlap, the one with the
// larger change is written.
function drawLabels(plot, all) {
  const { ctx, bbox } = plot;
  const height = LABEL_PIXELS * devicePixelRatio;
  const labels = all.flatMap(({ points }, series) =>
    points.flatMap((point, place) =>
      point?.median_us && plot.series[series + 1].show ? [{ point, place, series }] : [],
    ),
  );
  labels.sort((left, right) => spread(right.point.factor) - spread(left.point.factor));
  const taken = [];
  ctx.save();
  ctx.font = `600 ${height}px system-ui, sans-serif`;
  ctx.textAlign = "left";
  ctx.textBaseline = "bottom";
  for (const { point, place, series } of labels) {
    const factor = spread(point.factor) >= LEAST_LABELLED_FACTOR ? ` (${point.factor.toFixed(2)}×)` : "";
    const text = formatTime(point.median_us) + factor;
    const { width } = ctx.measureText(text);
    // No line leads to the first version, so its labels go to the left, as do those with no room to the right.
    const centre = plot.valToPos(place, "x", true);
    const goesLeft = place === 0 || centre + height / 2 + width > bbox.left + bbox.width;
    const x = Math.max(bbox.left, goesLeft ? centre - width - height / 2 : centre + height / 2);
    const y = plot.valToPos(point.median_us, "y", true) - height / 4;
    const overlaps = (box) =>
      x < box.x + box.width + height && box.x < x + width + height && Math.abs(box.y - y) < height;
    if (!taken.some(overlaps)) {
      taken.push({ x, y, width });
      ctx.fillStyle = colourOf(series);
      ctx.fillText(text, x, y);
    }
  }
  ctx.restore();
}

function legendText(point) {
  if (!point?.median_us) {
    return point?.outcome.replaceAll("_", " ") ?? "not run";
  }
  return formatTime(point.median_us) + (point.factor ? ` (${point.factor.toFixed(2)}×)` : "");
}

/** @param {HTMLElement} holder */
function drawChart(holder) {
  const all = JSON.parse(holder.dataset.series);
  const builds = JSON.parse(holder.dataset.versions);
  const versions = builds.map(({ device }) => device.driver.version ?? "unknown");
  // The legend gives the version under the pointer, and otherwise this page's.
  const current = builds.findIndex(({ key }) => key === holder.dataset.current);
  const timed = all.flatMap(({ points }) => points.filter((point) => point?.median_us));
  if (timed.length === 0) {
    holder.closest("figure").remove();
    return;
  }
  const least = Math.min(...timed.map((point) => point.low_us || point.median_us));
  const most = Math.max(...timed.map((point) => point.high_us));
  const isWide = most > 30 * least;
  const size = () => ({ width: holder.clientWidth, height: 280 });
  const axis = {
    stroke: () => getComputedStyle(holder).color,
    grid: { stroke: "#8883", width: 1 },
    ticks: { show: false },
  };
  const plot = new uPlot(
    {
      ...size(),
      cursor: { drag: { x: false }, y: false },
      scales: {
        x: { time: false, range: [-0.4, versions.length - 0.6] },
        y: isWide ? { distr: 3, range: () => uPlot.rangeLog(least, most, 10, true) } : { range: [0, most * 1.1] },
      },
      axes: [
        {
          ...axis,
          space: 70,
          incrs: [1, 2, 3, 4, 6, 12],
          values: (_plot, places) => places.map((place) => versions[place]),
        },
        { ...axis, size: 70, values: (_plot, times) => times.map((time) => (time === null ? "" : formatTime(time))) },
      ],
      series: [
        { label: "Driver", value: (_plot, _value, _series, place) => versions[place ?? current] },
        ...all.map(({ variant, points }, index) => ({
          label: variant,
          stroke: colourOf(index),
          dash: DASHES[index % DASHES.length],
          width: 2,
          value: (_plot, _value, _series, place) => legendText(points[place ?? current]),
          points: { show: true, size: 7, fill: colourOf(index) },
          gaps: gapsAtShaderChanges(points),
        })),
      ],
      hooks: {
        drawSeries: [(drawn, index) => drawWhiskers(drawn, index, all[index - 1].points)],
        draw: [(drawn) => drawLabels(drawn, all)],
      },
    },
    [
      versions.map((_version, place) => place),
      ...all.map(({ points }) => points.map((point) => point?.median_us ?? null)),
    ],
    holder,
  );
  addEventListener("resize", () => plot.setSize(size()));
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => plot.redraw(false, true));
}

document.querySelectorAll("[data-series]").forEach(drawChart);
