// Draws one case's times across driver versions. The table below the chart holds the same numbers.

const COLOURS = ["#3b74e8", "#d9730d", "#1a9a6c", "#b650c9", "#d6455d", "#1298b3", "#8d8a1f", "#7f8794"];
const DASHES = [[], [7, 4], [2, 4]];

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

/** @param {HTMLElement} holder */
function drawChart(holder) {
  const all = JSON.parse(holder.dataset.series);
  const versions = JSON.parse(holder.dataset.versions).map(({ device }) => device.driver.version ?? "unknown");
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
      legend: { live: false },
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
        {},
        ...all.map(({ variant, points }, index) => ({
          label: variant,
          stroke: COLOURS[index % COLOURS.length],
          dash: DASHES[index % DASHES.length],
          width: 2,
          points: { show: true, size: 7, fill: COLOURS[index % COLOURS.length] },
          gaps: gapsAtShaderChanges(points),
        })),
      ],
      hooks: { drawSeries: [(drawn, index) => drawWhiskers(drawn, index, all[index - 1].points)] },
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
