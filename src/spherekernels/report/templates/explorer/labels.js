// The words on the picture: the clusters' names, and what is known of the dot that is pointed at.

const MOST_NAMES = 300;

// Return the names to place, each with its dot and its size.
function makeNames(data, view, hidden, isWanted) {
  const anchors = isWanted ? view.anchors.filter(([code]) => !hidden.has(code)) : [];
  const names = anchors.slice(0, MOST_NAMES).map(([code, dot]) => {
    const style = `color: color-mix(in srgb, ${data.colours[code]} 60%, black)`;
    return { dot, span: element("span", { style }, data.classes[code]) };
  });
  byId("names").replaceChildren(...names.map((name) => name.span));
  return names;
}

// Put each name above its cluster, below or on it. One with no room waits for a closer zoom.
function placeNames(names, dots) {
  for (const name of names) name.size ??= [name.span.offsetWidth, name.span.offsetHeight];
  const buttons = byId("reset").parentElement;
  const taken = [{ left: buttons.offsetLeft, top: 0, right: dots.width, bottom: 1.3 * buttons.offsetHeight }];
  for (const name of names) {
    const { dot, span, size: [width, height] } = name;
    const place = dots.placeOf(dot);
    const boxes = (place ? [-1.3, 0.3, -0.5] : []).map((shift) => {
      const left = clamp(place[0] - width / 2, 0, dots.width - width);
      const top = clamp(place[1] + shift * height, 0, dots.height - height);
      return { left, top, right: left + width, bottom: top + height };
    });
    const box = boxes.find((a) =>
      taken.every((b) => a.right <= b.left || b.right <= a.left || a.bottom <= b.top || b.bottom <= a.top),
    );
    name.box = box;
    span.style.visibility = box ? "" : "hidden";
    if (!box) continue;
    taken.push(box);
    span.style.transform = `translate(${Math.round(box.left)}px, ${Math.round(box.top)}px)`;
  }
}

function describe(data, row) {
  const cell = (name) => data.columns[name]?.[row] ?? null;
  const written = (name) =>
    cell(name).toLocaleString("en", { maximumSignificantDigits: 15 }).replace("-", "−");
  const facts = [];
  if (data.hasClasses) facts.push([data.noun, data.classes[cell("label")]]);
  if (cell("target") !== null) facts.push([data.target, written("target")]);
  if (cell("predicted") !== null) facts.push(["predicted", data.classes[cell("predicted")]]);
  if (cell("estimate") !== null) facts.push(["predicted", written("estimate")]);
  if (cell("low") !== null) facts.push(["90% interval", `${written("low")} to ${written("high")}`]);
  if (cell("probability") !== null) facts.push(["probability", cell("probability").toFixed(2)]);
  if (cell("wrong") && cell("repeats") > 1) {
    facts.push(["wrong in", `${cell("wrong")} of ${cell("repeats")} repeats`]);
  }
  for (const { name, values, codes } of data.facts) {
    if (codes[row] >= 0) facts.push([name, values[codes[row]]]);
  }
  return [
    element("b", {}, cell("id")),
    ...facts.map(([name, value]) => element("div", {}, element("span", {}, name), " ", value)),
    ...(cell("text") ? [element("q", {}, cell("text"))] : []),
  ];
}

// Ring a dot, and describe it on the side that has room. With −1, show nothing.
function showTip(data, view, dots, dot) {
  const tip = byId("tip"), ring = byId("ring"), place = dot < 0 ? null : dots.placeOf(dot);
  tip.hidden = ring.hidden = !place;
  if (!place) return;
  tip.replaceChildren(...describe(data, view.rows[dot]));
  const beside = (at, size, room) => Math.max(0, at + 14 + size < room ? at + 14 : at - 14 - size);
  const left = beside(place[0], tip.offsetWidth, dots.width);
  const top = beside(place[1], tip.offsetHeight, dots.height);
  ring.style.transform = `translate(${place[0]}px, ${place[1]}px)`;
  tip.style.transform = `translate(${Math.round(left)}px, ${Math.round(top)}px)`;
}
