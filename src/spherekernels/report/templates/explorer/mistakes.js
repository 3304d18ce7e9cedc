// The rows that were predicted wrongly while held out, as a list to sort and to download.

const MOST_LISTED = 100;

// Return the headings, and each wrong row, the worst first. A number is wrong outside its interval.
function mistakesOf(data) {
  const { id, label, predicted, probability, wrong, target, estimate, low, high, text } = data.columns;
  const isWrong = (row) =>
    estimate ? low?.[row] != null && !(low[row] <= target[row] && target[row] <= high[row]) : wrong?.[row] > 0;
  const miss = (row) => (estimate ? Math.abs(estimate[row] - target[row]) : wrong[row]);
  const columns = estimate
    ? [
        [data.target, (row) => target[row]],
        ["predicted", (row) => estimate[row]],
        ["error", (row) => Number((estimate[row] - target[row]).toPrecision(4))],
      ]
    : [
        ["class", (row) => data.classes[label[row]]],
        ["predicted", (row) => data.classes[predicted[row]]],
        ["probability", (row) => probability?.[row]],
        ["times wrong", (row) => wrong[row]],
      ];
  columns.unshift(["id", (row) => id[row]]);
  if (text) columns.push(["text", (row) => text[row]]);
  const rows = [...id.keys()].filter(isWrong).sort((a, b) => miss(b) - miss(a));
  return [columns.map(([name]) => name), rows.map((row) => columns.map(([, cell]) => cell(row)))];
}

// A click on an id calls `find` with it.
function showMistakes(data, find) {
  const list = byId("mistakes"), [headings, lines] = mistakesOf(data);
  const when = data.columns.repeats?.some((count) => count > 1) ? " in at least one repeat" : "";
  const what = data.columns.estimate ? "outside their 90% interval" : `predicted wrongly${when}`;
  const more = lines.length > MOST_LISTED ? ` (${MOST_LISTED} are shown)` : "";
  const collator = new Intl.Collator("en", { numeric: true });
  const show = (sorted, sign) => {
    const heads = headings.map((heading, column) => {
      const next = column === sorted ? -sign : 1, button = element("button", {}, heading);
      button.onclick = () => {
        const order = (a, b) => (typeof a === "string" ? collator.compare(a, b) : a - b);
        lines.sort((a, b) => next * order(a[column], b[column]));
        show(column, next);
        list.querySelectorAll("th button")[column].focus();
      };
      return element("th", column === sorted ? { ariaSort: sign > 0 ? "ascending" : "descending" } : {}, button);
    });
    const rows = lines.slice(0, MOST_LISTED).map(([id, ...cells]) => {
      const link = element("button", { onclick: () => find(id) }, id);
      return element("tr", {}, ...[link, ...cells].map((cell) => element("td", {}, cell ?? "")));
    });
    list.querySelector("thead").replaceChildren(element("tr", {}, ...heads));
    list.querySelector("tbody").replaceChildren(...rows);
  };
  list.hidden = !lines.length;
  list.querySelector("summary").textContent = `Rows ${what}: ${thousands(lines.length)}${more}`;
  list.querySelector(".take").onclick = () => downloadCsv("wrong-rows", [headings, ...lines]);
  show(-1, 1);
}
