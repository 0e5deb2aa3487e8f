// Hover, zoom and search for the flame graph around this script. The controls are made here, so that the picture
// has none where scripts are off.
(() => {
  "use strict";
  const flame = document.currentScript.parentNode;
  const style = flame.dataset;
  const width = Number(style.width);
  const characterWidth = 6.2;
  const frames = [...flame.querySelectorAll(".frame")].map((group) => ({
    group,
    left: Number(group.dataset.left),
    share: Number(group.dataset.share),
    depth: Number(group.dataset.depth),
    lines: group.querySelector("title").textContent.split("\n"),
  }));

  function add(parent, namespace, name, attributes) {
    const element = parent.appendChild(document.createElementNS(`http://www.w3.org/${namespace}`, name));
    for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
    return element;
  }
  const controlsTop = 14 - Number(style.top);
  const status = add(flame, "2000/svg", "text", { class: "status", y: Number(style.height) + 13, fill: style.text });
  const matched = add(flame, "2000/svg", "text",
    { class: "matched", x: width - 210, y: controlsTop + 16, fill: style.text, "text-anchor": "end" });
  const holder = add(flame, "2000/svg", "foreignObject", { x: width - 200, y: controlsTop, width: 200, height: 26 });
  const field = add(holder, "1999/xhtml", "input", {
    type: "search",
    placeholder: "Search frames",
    "aria-label": "Search frames",
    style: `box-sizing: border-box; width: 100%; height: 24px; padding: 0 6px; font: inherit; font-size: 12px;
      color: ${style.text}; background: ${style.surface}; border: 1px solid #8886; border-radius: 5px`,
  });
  const hint = "Click a frame to zoom to it, and the top one to zoom out.";
  status.textContent = hint;

  function fitted(text, room) {
    const characters = [...text];
    const count = Math.floor(room / characterWidth);
    if (characters.length <= count || count < 3) return characters.length <= count ? text : "";
    // A Python frame keeps its file and function.
    return /\.py(\(\d+\))?: /.test(text) ? "…" + characters.slice(1 - count).join("")
                                         : characters.slice(0, count - 1).join("") + "…";
  }

  function zoomTo(target) {
    const slack = target.share * 1e-4 + 2e-8;
    const holds = (outer, inner) =>
      outer.left <= inner.left + slack && outer.left + outer.share >= inner.left + inner.share - slack;
    for (const frame of frames) {
      const isAbove = frame.depth < target.depth;
      const isShown = isAbove ? holds(frame, target) : holds(target, frame);
      frame.group.style.display = isShown ? "" : "none";
      if (!isShown) continue;
      const left = isAbove ? 0 : (frame.left - target.left) / target.share * width;
      const whole = isAbove ? width : frame.share / target.share * width;
      for (const rect of frame.group.querySelectorAll("rect")) {
        rect.setAttribute("x", left);
        rect.setAttribute("width", (whole > 3 ? whole - 1 : whole) * Number(rect.dataset.part ?? 1));
      }
      const text = frame.group.querySelector("text");
      if (!text) continue;
      const { label, time } = frame.group.dataset;
      const both = `${label}  ${time}`;
      text.setAttribute("x", left + 4);
      text.textContent = fitted(both, whole - 8) === both ? both : fitted(label, whole - 8);
    }
  }

  function search() {
    const wanted = field.value.toLowerCase();
    const found = [];
    for (const frame of frames) {
      const matches = wanted !== "" && frame.lines[0].toLowerCase().includes(wanted);
      frame.group.classList.toggle("match", matches);
      frame.group.style.opacity = wanted === "" || matches ? "" : 0.25;
      if (matches) found.push(frame);
    }
    // A match within a match adds no time.
    let end = 0;
    let share = 0;
    for (const frame of found.sort((a, b) => a.left - b.left)) {
      share += Math.max(frame.left + frame.share - Math.max(frame.left, end), 0);
      end = Math.max(end, frame.left + frame.share);
    }
    matched.textContent = wanted === "" ? "" : `${found.length} found, ${(100 * share).toFixed(1)} % of the time`;
  }

  for (const frame of frames) {
    const rect = frame.group.querySelector("rect");
    frame.group.style.cursor = "pointer";
    frame.group.addEventListener("click", () => zoomTo(frame));
    frame.group.addEventListener("mouseenter", () => {
      rect.setAttribute("stroke", style.accent);
      status.textContent = fitted([frame.group.dataset.label, ...frame.lines.slice(1)].join("  ·  "), width);
    });
    frame.group.addEventListener("mouseleave", () => {
      rect.removeAttribute("stroke");
      status.textContent = hint;
    });
  }
  field.addEventListener("input", search);
})();
