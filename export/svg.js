/** @param {Element} element @param {string} name */
const numberIn = (element, name) => parseFloat(element.getAttribute(name) ?? "0");

/** Places are in percent of the page, before any zoom. @param {Element} element */
function readFrame(element) {
  const [tooltip, , label] = element.children;
  const fullName = tooltip.textContent?.split("\n")[0];
  return {
    element,
    names: `${fullName}\n${label.textContent}`.toLowerCase(),
    x: numberIn(element, "x"),
    width: numberIn(element, "width"),
  };
}

const frameBoxes = [...document.querySelectorAll(".frame")].map(readFrame);

/** @param {number} x @param {number} width */
function zoom(x, width) {
  for (const frame of frameBoxes) {
    const from = Math.max(frame.x, x);
    const to = Math.min(frame.x + frame.width, x + width);
    frame.element.setAttribute("x", `${((from - x) / width) * 100}%`);
    frame.element.setAttribute("width", `${(Math.max(to - from, 0) / width) * 100}%`);
  }
}

/** Marks the matches in a graph, and returns their share of it. @param {Element} graph @param {string} wanted */
function highlight(graph, wanted) {
  let covered = 0;
  let end = 0; // frames come from left to right, so what lies before this is under an earlier match
  for (const frame of frameBoxes.filter(({ element }) => element.parentNode === graph)) {
    const matches = wanted !== "" && frame.names.includes(wanted);
    frame.element.classList.toggle("match", matches);
    if (matches && frame.x + frame.width > end) {
      covered += frame.x + frame.width - Math.max(frame.x, end);
      end = frame.x + frame.width;
    }
  }
  const percent = covered && (100 * covered) / numberIn(graph, "data-width");
  const share = percent > 0 && percent < 0.1 ? "<0.1" : percent.toFixed(1);
  return `${share}% ${graph.getAttribute("data-name")}`.trim();
}

const searchButton = document.getElementById("search");
searchButton?.addEventListener("click", () => {
  const wanted = prompt("Highlight the functions whose names contain") ?? "";
  const shares = [...document.querySelectorAll(".graph")].map((graph) => highlight(graph, wanted.toLowerCase()));
  searchButton.textContent = wanted ? `Search: “${wanted}” matches ${shares.join(", ")}` : "Search";
});
document.getElementById("reset")?.addEventListener("click", () => zoom(0, 100));
for (const frame of frameBoxes) frame.element.addEventListener("click", () => zoom(frame.x, frame.width));
