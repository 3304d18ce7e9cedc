// The pane beside the picture: the key to the colours, and the list of classes.

const LONG_LIST = 20; // classes

const byId = (id) => document.getElementById(id);
const thousands = (count) => count.toLocaleString("en");

// Strings among the children become text nodes, so users' text is never read as HTML.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function countsOf(rows, codes) {
  const counts = new Map();
  for (const row of rows) counts.set(codes[row], (counts.get(codes[row]) ?? 0) + 1);
  return counts;
}

// The key counts only the `rows` that are shown.
function showKey(data, rows, colouring) {
  const key = byId("key"), counts = countsOf(rows, colouring.shades);
  key.hidden = !colouring.legend;
  key.parentElement.hidden = key.hidden && !data.hasClasses;
  byId("explorer").classList.toggle("plain", !key.hidden); // the classes have no colours now
  key.replaceChildren(element("b", {}, colouring.legend ?? ""));
  const addKind = (name, colour, count) => {
    if (!count) return;
    const swatch = element("i", { style: `background: ${colour}` });
    const words = [element("span", {}, name), element("small", {}, thousands(count))];
    key.append(element("div", { className: "kind" }, swatch, ...words));
  };
  if (colouring.ticks) {
    const style = `background: linear-gradient(to right, ${colouring.colours})`;
    const ticks = colouring.ticks.map((tick) => element("span", {}, tick));
    key.append(element("div", { className: "bar", style }));
    key.append(element("div", { className: "ticks" }, ...ticks));
  }
  colouring.kinds?.forEach((name, k) => addKind(name, colouring.colours[k], counts.get(k)));
  addKind(colouring.isPredicted ? "never held out" : "missing", NO_VALUE, counts.get(-1));
  if (colouring.isPredicted) key.append(element("p", {}, `Predicted by ${data.method}.`));
}

// List a view's classes. The list edits the set `hidden`, and then calls `changed`.
function showClasses(data, view, hidden, changed) {
  const counts = countsOf(view.rows, data.columns.label), filter = byId("filter");
  const codes = [...counts.keys()].sort((a, b) =>
    data.classes[a].localeCompare(data.classes[b], "en", { numeric: true }),
  );
  const hideWhere = (isHidden) => {
    const chosen = [...data.classes.keys()].filter(isHidden);
    hidden.clear();
    for (const code of chosen) hidden.add(code);
    changed();
  };
  const items = codes.map((code) => {
    const name = data.classes[code];
    const box = element("input", { type: "checkbox", value: code, ariaLabel: name });
    box.onchange = () => hideWhere((other) => (other === code ? !box.checked : hidden.has(other)));
    const only = element("button", { ariaLabel: `Show only ${name}` }, "only");
    only.onclick = () => {
      const isAlone = codes.every((other) => hidden.has(other) === (other !== code));
      hideWhere((other) => !isAlone && other !== code);
    };
    // Long names often differ only at their ends, so they wrap, after an underscore if they can.
    const parts = name.split(/(?<=_)/).flatMap((part) => [part, element("wbr", {})]);
    const words = [element("span", {}, ...parts), element("small", {}, thousands(counts.get(code)))];
    const label = element("label", {}, box, ...words);
    return element("li", { style: `--colour: ${data.colours[code]}` }, label, only);
  });
  byId("noun").textContent = data.noun === "class" ? "Classes" : "Clusters";
  byId("classes").hidden = !data.hasClasses;
  byId("classes").querySelector("ul").replaceChildren(...items);
  byId("show-all").onclick = () => hideWhere(() => false);
  filter.hidden = codes.length <= LONG_LIST;
  filter.value = "";
  filter.oninput = () => {
    const sought = filter.value.toLowerCase();
    codes.forEach((code, k) => (items[k].hidden = !data.classes[code].toLowerCase().includes(sought)));
  };
}

function tickClasses(hidden) {
  for (const box of byId("classes").querySelectorAll("li input")) {
    box.checked = !hidden.has(Number(box.value));
  }
}
