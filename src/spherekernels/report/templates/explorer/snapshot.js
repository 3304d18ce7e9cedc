// The view as one picture, with its names, title and key: to save, and to print.

const KEY_LINE = 17, KEY_COLUMN = 200, MOST_KEYS = 120;

function snapshot(data, dots, names, colouring, title) {
  const counts = countsOf(dots.order.map((dot) => dots.rows[dot]), colouring.shades);
  const kinds = colouring.ticks ? [] : colouring.kinds ?? (data.hasClasses ? data.classes : []);
  const keys = [...kinds.keys()].filter((kind) => counts.get(kind)).slice(0, MOST_KEYS);
  const columns = Math.max(1, Math.floor(dots.width / KEY_COLUMN));
  const height = dots.height + KEY_LINE * (3 + (colouring.ticks ? 2 : Math.ceil(keys.length / columns)));
  const picture = element("canvas", { width: 2 * dots.width, height: 2 * height });
  const pen = picture.getContext("2d");
  const write = (text, x, y, room, colour = "#222") => {
    let shown = text;
    while (shown && pen.measureText(`${shown}…`).width > room + 12) shown = shown.slice(0, -1);
    pen.fillStyle = colour;
    for (const draw of ["strokeText", "fillText"]) pen[draw](shown === text ? text : `${shown}…`, x, y);
  };
  pen.scale(2, 2);
  Object.assign(pen, { fillStyle: "#fff", strokeStyle: "#fff", lineWidth: 2.5, lineJoin: "round" });
  Object.assign(pen, { font: "600 11px system-ui, sans-serif", textBaseline: "top" });
  pen.fillRect(0, 0, dots.width, height);
  pen.drawImage(dots.canvas, 0, 0, dots.width, dots.height);
  for (const { span, box } of names.filter((name) => name.box)) {
    write(span.textContent, box.left + 2, box.top + 1, box.right - box.left, getComputedStyle(span).color);
  }
  const top = dots.height + 2.5 * KEY_LINE;
  write(title, 8, top - 2 * KEY_LINE, dots.width, "#666");
  write(colouring.legend ?? (keys.length ? colouring.name : ""), 8, top - KEY_LINE, dots.width);
  pen.font = "11px system-ui, sans-serif";
  keys.forEach((kind, place) => {
    const x = 8 + KEY_COLUMN * (place % columns), y = top + KEY_LINE * Math.floor(place / columns);
    pen.fillStyle = colouring.colours[kind];
    pen.fillRect(x, y, 10, 10);
    write(kinds[kind], x + 15, y, KEY_COLUMN - 35);
  });
  colouring.ticks?.forEach((tick, place) => {
    pen.textAlign = ["left", "center", "right"][place];
    write(tick, 8 + 128 * place, top + 14, 120);
  });
  (colouring.ticks ? colouring.colours : []).forEach((colour, shade, all) => {
    pen.fillStyle = colour;
    pen.fillRect(8 + (256 * shade) / all.length, top, 256 / all.length, 10);
  });
  return picture;
}
