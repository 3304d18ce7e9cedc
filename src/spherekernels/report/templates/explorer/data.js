// A data set as report/explorer.py packed it. A row belongs to the data set, and a dot to a view.

async function unpack(script) {
  const letters = atob(script.textContent);
  const bytes = new Uint8Array(letters.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = letters.charCodeAt(i);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  const data = await new Response(stream).json();
  for (const view of data.views) {
    let row = 0;
    view.rows = Int32Array.from(view.rowSteps.map((step) => (row += step)));
    view.axes = view.axes.map((axis) => Float32Array.from(axis).map((value) => value / view.unit));
  }
  data.hasClasses = data.classes.some(Boolean);
  if (data.hasClasses || !data.colourings.length) {
    data.colourings.unshift({ name: "class", colours: data.colours, shades: data.columns.label });
  }
  return data;
}

// The dots to draw, from the lowest layer up. Each layer is shuffled, or the last class would
// cover the others.
function drawingOrder(data, view, colouring, hiddenClasses) {
  const dots = Int32Array.from(view.rows.keys());
  for (let i = dots.length - 1, seed = 1; i > 0; i--) {
    seed = (seed * 16807) % 2147483647;
    const j = seed % (i + 1), other = dots[j];
    dots[j] = dots[i];
    dots[i] = other;
  }
  const layers = [];
  for (const dot of dots) {
    const row = view.rows[dot], shade = colouring.shades[row];
    if (hiddenClasses.has(data.columns.label[row])) continue;
    (layers[shade < 0 ? 0 : 1 + (colouring.layers?.[shade] ?? 0)] ??= []).push(dot);
  }
  return Int32Array.from([].concat(...layers.filter(Boolean)));
}

// The dots whose id holds the query in any case, with the very id first.
function dotsMatching(data, view, query) {
  const ids = (data.lowerIds ??= data.columns.id.map((id) => id.toLowerCase()));
  const sought = query.toLowerCase(), exact = [], others = [];
  view.rows.forEach((row, dot) => {
    if (ids[row].includes(sought)) (data.columns.id[row] === query ? exact : others).push(dot);
  });
  return exact.concat(others);
}
