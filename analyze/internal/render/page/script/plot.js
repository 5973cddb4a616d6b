// Lines and dots on two axes, with rules, and marks that open timelines.

/** @typedef {{x: number, y: number, lines: string[]}} Spot a point in pixels, with its tooltip */

/** @param {HTMLElement} host @param {PlotData} data */
function drawPlot(host, data) {
  const area = html("div");
  const opened = html("div", { class: "opened" });
  if (data.series.length > 1) host.append(legend(data.series.map((series) => series.name)));
  host.append(area, opened);
  /** @param {Figure} figure */
  const open = (figure) => {
    const element = html("figure");
    opened.replaceChildren(button("Close", () => opened.replaceChildren()), element);
    drawFigure(element, figure);
    opened.scrollIntoView({ block: "nearest" });
  };
  onWidth(area, (width) => area.replaceChildren(plotPicture(data, width, open)));
}

/** @param {PlotData} data */
function plotValues(data) {
  const points = data.series.flatMap((series) => series.points);
  /** @param {(number|null|undefined)[]} values */
  const known = (values) => values.filter((value) => typeof value === "number");
  /** @param {boolean} vertical */
  const rules = (vertical) => data.rules.filter((rule) => rule.vertical === vertical).map((rule) => rule.at);
  const xs = known([...points.map((point) => point[0]), ...data.marks.map((mark) => mark.x), ...rules(true)]);
  const ys = known([...points.flatMap((point) => point.slice(1)), ...data.marks.map((mark) => mark.y), ...rules(false)]);
  // A line on an axis that starts elsewhere makes noise look like a trend. Dots are there to show the noise.
  if (!data.y.log && data.series.some((series) => !series.dots)) ys.push(0);
  return { xs, ys };
}

/** @param {PlotData} data @param {number} width @param {(figure: Figure) => void} open */
function plotPicture(data, width, open) {
  const [top, bottom, right] = [26, 240, width - 24];
  const { xs, ys } = plotValues(data);
  const y = scaleFor(ys, data.y, bottom, top, 36);
  const left = 14 + 7 * Math.max(3, ...y.ticks.map((tick) => tick.label.length));
  const x = scaleFor(xs, data.x, left, right, 80);
  const yAxis = svg("g", { class: "axis" }, svg("text", { x: 0, y: 12 }, data.y.label));
  for (const tick of y.ticks) {
    const at = y.at(tick.value);
    yAxis.append(svg("line", { x1: left, x2: right, y1: at, y2: at }), svg("text", { x: left - 8, y: at + 4, "text-anchor": "end" }, tick.label));
  }
  const about = `${data.y.label} against ${data.x.label}. The arrow keys go through the points.`;
  const picture = svg("svg", { width, height: bottom + 42, tabindex: 0, role: "group", "aria-label": about });
  picture.append(yAxis, bottomAxis(x, data.x.label, top, bottom, (left + right) / 2));

  /** @type {Spot[]} */
  const spots = [];
  data.series.forEach((_, index) => picture.append(seriesShapes(data, index, x, y, spots)));
  for (const { at, label, vertical } of data.rules) {
    const ends = vertical ? { x1: x.at(at), x2: x.at(at), y1: top, y2: bottom } : { x1: right, x2: left, y1: y.at(at), y2: y.at(at) };
    const anchor = ends.x1 > width / 2 ? "end" : "start";
    picture.append(svg("g", { class: "rule" }, svg("line", ends), svg("text", { x: ends.x1, y: ends.y1 - 5, "text-anchor": anchor }, label)));
  }
  for (const mark of data.marks) {
    if (mark.x === null || mark.y === null) continue;
    const shape = svg("path", { class: "mark", d: `M${x.at(mark.x)},${y.at(mark.y) - 7}l7,7l-7,7l-7,-7z` });
    const opens = mark.opens;
    if (opens) {
      filled(shape, { tabindex: 0, role: "button", "aria-label": `${mark.label}: open its timeline` }, []);
      shape.addEventListener("click", () => open(opens));
      shape.addEventListener("keydown", (event) => event.key === "Enter" && open(opens));
    }
    picture.append(explained(shape, [mark.label, quantity(mark.y, data.y.unit), opens ? "Click for its timeline" : ""]));
  }
  followSpots(picture, spots);
  return picture;
}

/** @param {PlotData} data @param {number} index @param {Scale} x @param {Scale} y @param {Spot[]} spots receives the points */
function seriesShapes(data, index, x, y, spots) {
  const { name, points, dots } = data.series[index];
  let [line, intervals, marks, pen] = ["", "", "", "M"];
  for (const [across, up, low, high] of points) {
    if (across === null || up === null) {
      pen = "M";
      continue;
    }
    const at = `${x.at(across).toFixed(1)},${y.at(up).toFixed(1)}`;
    line += pen + at;
    marks += `M${at}h0`;
    pen = "L";
    let interval = "";
    if (low !== undefined && high !== undefined) {
      intervals += `M${x.at(across)},${y.at(low)}V${y.at(high)}`;
      interval = `interval: ${quantity(low, data.y.unit)} … ${quantity(high, data.y.unit)}`;
    }
    const lines = [name, `${data.y.label || "y"}: ${quantity(up, data.y.unit)}`, interval, `${data.x.label || "x"}: ${quantity(across, data.x.unit)}`];
    spots.push({ x: x.at(across), y: y.at(up), lines });
  }
  const shapes = svg("g", { class: "series", style: `stroke: ${seriesColor(index)}` }, svg("path", { d: intervals }));
  if (!dots) shapes.append(svg("path", { d: line, "stroke-dasharray": ["none", "6 4", "1 4"][Math.floor(index / 8) % 3] }));
  if (dots || points.length <= 60) shapes.append(svg("path", { d: marks, "stroke-width": points.length > 300 ? 3 : 7 }));
  return shapes;
}

/** Explains the point nearest the pointer, or the one reached with the arrow keys. @param {SVGSVGElement} picture @param {Spot[]} spots */
function followSpots(picture, spots) {
  if (spots.length === 0) return;
  const ring = svg("circle", { class: "ring", r: 0 });
  picture.append(ring);
  let current = -1;
  /** @param {number} index */
  const show = (index) => {
    current = Math.max(0, Math.min(index, spots.length - 1));
    const { x, y, lines } = spots[current];
    const { left, top } = picture.getBoundingClientRect();
    filled(ring, { cx: x, cy: y, r: 6 }, []);
    showTooltip(lines, left + x, top + y);
  };
  const hide = () => {
    ring.setAttribute("r", "0");
    hideTooltip();
  };
  picture.addEventListener("pointermove", (event) => {
    const { left, top } = picture.getBoundingClientRect();
    /** @param {Spot} spot */
    const distance = (spot) => Math.hypot(left + spot.x - event.clientX, (top + spot.y - event.clientY) / 3);
    show(spots.reduce((best, spot, i) => (distance(spot) < distance(spots[best]) ? i : best), 0));
  });
  picture.addEventListener("keydown", (event) => {
    if (event.key !== "ArrowLeft" && event.key !== "ArrowRight") return;
    event.preventDefault();
    show(current + (event.key === "ArrowLeft" ? -1 : 1));
  });
  picture.addEventListener("pointerleave", hide);
  picture.addEventListener("blur", hide);
}
