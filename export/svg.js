const flames = [...document.querySelectorAll(".frame")].map((element) => {
  const read = (/** @type {string} */ name) => parseFloat(element.getAttribute(name) ?? "0");
  const [, rect, label] = element.children;
  return { element, rect, name: label.textContent ?? "", x: read("x"), width: read("width"), fill: rect.getAttribute("fill") ?? "" };
});

/** @param {number} x @param {number} width both in percent of the whole */
function zoom(x, width) {
  for (const f of flames) {
    const [from, to] = [Math.max(f.x, x), Math.min(f.x + f.width, x + width)];
    f.element.setAttribute("x", `${((from - x) / width) * 100}%`);
    f.element.setAttribute("width", `${(Math.max(to - from, 0) / width) * 100}%`);
  }
}

for (const f of flames) f.element.addEventListener("click", () => zoom(f.x, f.width));
document.getElementById("reset")?.addEventListener("click", () => zoom(0, 100));
document.getElementById("search")?.addEventListener("click", () => {
  const wanted = prompt("Highlight the functions whose names contain")?.toLowerCase();
  for (const f of flames) f.rect.setAttribute("fill", wanted && f.name.toLowerCase().includes(wanted) ? "#f06bd8" : f.fill);
});
