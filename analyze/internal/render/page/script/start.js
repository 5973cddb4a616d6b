// Brings the loaded page to life.

/** @param {HTMLElement} host @param {Figure} figure */
function drawFigure(host, figure) {
  host.classList.add(figure.kind);
  host.append(html("figcaption", {}, figure.title));
  if (figure.note) host.append(html("p", { class: "note" }, figure.note));
  if (figure.kind === "plot") drawPlot(host, figure.data);
  else if (figure.kind === "distribution") drawDistribution(host, figure.data);
  else if (figure.kind === "bars") drawBars(host, figure.data);
  else if (figure.kind === "flame") drawFlame(host, figure.data);
  else if (figure.kind === "timeline") drawTimeline(host, figure.data);
  else drawGraph(host, figure.data);
  if (figure.leftOut) host.append(html("p", { class: "left-out" }, figure.leftOut));
}

/** Unfolds whatever holds the target of a link. @param {string} hash */
function reveal(hash) {
  const target = document.getElementById(hash.slice(1));
  for (let element = target; element; element = element.parentElement) {
    if (element instanceof HTMLDetailsElement) element.open = true;
  }
  target?.scrollIntoView();
}

/** @param {HTMLElement} toggle */
function offerThemes(toggle) {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const { dataset } = document.documentElement;
  const announce = () => document.dispatchEvent(new Event("theme"));
  system.addEventListener("change", announce);
  toggle.hidden = false;
  toggle.addEventListener("click", () => {
    dataset.theme = (dataset.theme ? dataset.theme === "dark" : system.matches) ? "light" : "dark";
    announce();
  });
}

document.addEventListener("DOMContentLoaded", () => {
  document.body.append(tooltip);
  document.querySelectorAll("table").forEach(enhanceTable);
  document.querySelectorAll("figure").forEach((host) => drawFigure(host, JSON.parse(host.firstElementChild?.textContent ?? "")));
  document.querySelectorAll("code.copy").forEach((code) => code.after(copyButton(() => code.textContent ?? "")));
  document.querySelectorAll("a").forEach((link) => link.addEventListener("click", () => reveal(link.hash)));
  offerThemes(/** @type {HTMLElement} */ (document.getElementById("theme")));
  reveal(location.hash);
});
