// Sorting, folding and instant tooltips. The report reads without any of them.
(() => {
  const FOLDED_ROWS = 25;
  const collator = new Intl.Collator(undefined, { numeric: true });

  function sortBy(header) {
    const body = header.closest("table").tBodies[0];
    const numeric = !header.matches(".t, .w");
    const sign = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    for (const other of header.parentNode.cells) other.removeAttribute("aria-sort");
    header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const keyed = [...body.rows].map((row) => {
      const cell = row.cells[header.cellIndex];
      const text = cell.textContent.trim();
      return { row, text, value: parseFloat(cell.dataset.value ?? text.replaceAll(",", "")) };
    });
    // Undefined numbers go last either way.
    keyed.sort((a, b) => numeric
      ? isNaN(a.value) - isNaN(b.value) || sign * (a.value - b.value)
      : sign * collator.compare(a.text, b.text));
    body.append(...keyed.map(({ row }) => row));
  }

  function fold(sheet) {
    const count = sheet.querySelector("tbody").rows.length;
    if (count <= FOLDED_ROWS + 5) return;
    const button = Object.assign(document.createElement("button"), { className: "unfold" });
    button.onclick = () => {
      const folded = sheet.classList.toggle("folded");
      button.textContent = folded ? `Show all ${count.toLocaleString("en")} rows` : "Show fewer";
    };
    button.onclick();
    sheet.after(button);
  }

  function nearestDot(event) {
    const distance = (dot) => {
      const box = dot.getBoundingClientRect();
      return Math.hypot(3 * (box.x + box.width / 2 - event.clientX), box.y - event.clientY);
    };
    const dots = [...(event.target.closest(".plot")?.querySelectorAll("circle") ?? [])];
    return dots.map((dot) => [distance(dot), dot]).sort((a, b) => a[0] - b[0])[0]?.[1];
  }

  function addTooltips(root) {
    const tip = Object.assign(document.createElement("div"), { className: "tip", hidden: true });
    root.append(tip);
    for (const title of root.querySelectorAll("svg title")) {
      title.parentNode.setAttribute("aria-label", title.textContent);
      title.remove();
    }
    root.onpointermove = root.onpointerdown = (event) => {
      root.querySelector(".near")?.classList.remove("near");
      const target = event.target.closest("td.b svg[aria-label]") ?? nearestDot(event);
      tip.hidden = !target;
      if (!target) return;
      target.classList.add("near");
      tip.textContent = target.getAttribute("aria-label");
      const left = Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 20);
      tip.style.left = `${Math.max(0, left)}px`;
      tip.style.top = `${event.clientY - tip.offsetHeight - 10}px`;
    };
    root.onmouseleave = () => { tip.hidden = true; };
  }

  for (const root of document.querySelectorAll(".shiftaudit:not([data-ready])")) {
    root.dataset.ready = "";
    for (const header of root.querySelectorAll("th:has(button)")) {
      header.onclick = () => sortBy(header);
    }
    root.querySelectorAll(".sheet").forEach(fold);
    addTooltips(root);
  }
})();
