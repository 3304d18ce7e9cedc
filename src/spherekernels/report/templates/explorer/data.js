// A data set as report/explorer.py packed it. A row belongs to the data set, and a dot to a view.

async function unpack(script) {
  const letters = atob(script.textContent);
  const bytes = new Uint8Array(letters.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = letters.charCodeAt(i);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  const data = await new Response(stream).json();
  for (const view of data.views) {
    let row = 0;
    const Floats = view.zoom > 10 ? Float64Array : Float32Array; // as for places within one field
    view.rows = Int32Array.from(view.rowSteps.map((step) => (row += step)));
    view.axes = view.axes.map((axis) => Floats.from(axis).map((value) => value / view.unit));
  }
  for (const colouring of data.colourings) colouring.isPredicted = colouring.name !== data.target;
  data.hasClasses = data.classes.some(Boolean);
  if (data.hasClasses || !data.colourings.length) {
    data.colourings.unshift({ name: data.noun, colours: data.colours, shades: data.columns.label });
  }
  for (const { codes, colouring } of data.facts.filter((fact) => fact.colouring)) {
    const shades = Int16Array.from(codes).map((_, row) => colouring.shades[codes[row]] ?? -1);
    data.colourings.push({ ...colouring, shades });
  }
  return data;
}

// The dots to draw, from the lowest layer up. Each layer is shuffled, or the last class would
// cover the others. The dot that was `found` shows even if its class is hidden.
function drawingOrder(data, view, colouring, hiddenClasses, found) {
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
    if (hiddenClasses.has(data.columns.label[row]) && dot !== found) continue;
    (layers[shade < 0 ? 0 : 1 + (colouring.layers?.[shade] ?? 0)] ??= []).push(dot);
  }
  return Int32Array.from([].concat(...layers.filter(Boolean)));
}

// The dots whose id or text holds the query in any case: the very id, those in sight, the rest.
function dotsMatching(data, view, query, hiddenClasses) {
  const { id, text, label } = data.columns;
  data.searched ??= id.map((name, row) => `${name}\n${text?.[row] ?? ""}`.toLowerCase());
  const sought = query.toLowerCase(), exact = [], shown = [], hidden = [];
  view.rows.forEach((row, dot) => {
    if (!data.searched[row].includes(sought)) return;
    (id[row] === query ? exact : hiddenClasses.has(label[row]) ? hidden : shown).push(dot);
  });
  return exact.concat(shown, hidden);
}
