// The explorer's state, and the controls that change it. It is aria-busy until a change is drawn.

const explorer = byId("explorer"), canvas = explorer.querySelector("canvas");
const scripts = explorer.querySelectorAll("script"), dots = new Dots(canvas);
const hiddenClasses = new Set(), unpacked = [];
let data, view, camera, colouring, names, frame;
let matches = [], match = 0; // the dots that the search found, and which of them is described
let described = -1;

function redraw() {
  explorer.ariaBusy = "true";
  frame ??= requestAnimationFrame(() => {
    frame = null;
    const { clientWidth: width, clientHeight: height } = byId("stage");
    if (!width) return; // while it is printed
    if (width !== dots.width || height !== dots.height) dots.resize(width, height);
    dots.draw(camera, matches.filter(isShown));
    const behind = camera instanceof Globe ? dots.behind() : 0;
    byId("behind").hidden = !behind;
    byId("behind").textContent = `${thousands(behind)} of ${thousands(dots.order.length)} on the far side`;
    placeNames(names, dots);
    showTip(data, view, dots, described);
    explorer.ariaBusy = "false";
  });
}

function isShown(dot) {
  return dot === matches[match] || !hiddenClasses.has(data.columns.label[view.rows[dot]]);
}

// Fill a menu. It keeps its choice if that is still on offer, and hides if there is no choice.
function offer(menu, choices) {
  const kept = choices.indexOf(menu.value);
  menu.replaceChildren(...choices.map((choice) => new Option(choice)));
  menu.selectedIndex = Math.max(0, kept);
  menu.parentElement.hidden = choices.length < 2;
}

async function chooseDataset() {
  const index = byId("dataset").selectedIndex;
  explorer.ariaBusy = "true";
  const chosen = await (unpacked[index] ??= unpack(scripts[index]));
  if (index !== byId("dataset").selectedIndex) return; // another was chosen meanwhile
  data = chosen;
  hiddenClasses.clear();
  byId("search").value = "";
  byId("show-names").checked = data.namesClusters;
  byId("view").replaceChildren();
  offer(byId("view"), data.views.map((one) => one.title));
  offer(byId("colouring"), data.colourings.map((one) => one.name));
  chooseView();
  showMistakes(data, (id) => {
    byId("search").value = id;
    search();
    canvas.scrollIntoView({ block: "center" });
  });
}

function chooseView() {
  view = data.views[byId("view").selectedIndex];
  resetCamera();
  showClasses(data, view, hiddenClasses, recolour);
  search();
}

function resetCamera() {
  camera = new (view.axes.length === 3 ? Globe : Plane)(view);
  camera.fit(byId("stage").clientWidth, byId("stage").clientHeight);
  byId("hint").textContent = camera.hint;
  redraw();
}

function recolour() {
  colouring = data.colourings[byId("colouring").selectedIndex];
  const order = drawingOrder(data, view, colouring, hiddenClasses, matches[match]);
  const all = view.rows.length;
  dots.load(view, colouring, order);
  showKey(data, order.map((dot) => view.rows[dot]), colouring);
  tickClasses(hiddenClasses);
  names = makeNames(data, view, hiddenClasses, data.hasClasses && byId("show-names").checked);
  const shown = order.length < all ? `${thousands(order.length)} of ` : "";
  byId("about").textContent = `${[`${shown}${thousands(all)} rows`, ...view.measures].join(", ")}.`;
  if (described >= 0 && !isShown(described)) described = -1;
  redraw();
}

function search() {
  const query = byId("search").value.trim();
  matches = query ? dotsMatching(data, view, query, hiddenClasses) : [];
  described = -1;
  byId("found").value = "";
  if (matches.length) goToMatch(0);
  else if (query) {
    const other = data.views.find((one) => dotsMatching(data, one, query, hiddenClasses).length);
    byId("found").value = other ? `Not in this sample, but in ${other.title}` : `No such id${data.columns.text ? " or text" : ""}`;
  }
  recolour();
}

function goToMatch(index) {
  match = (index + matches.length) % matches.length;
  described = matches[match];
  if (camera instanceof Globe || camera.zoom > 1) camera.centreOn(described);
  else resetCamera();
  const more = `${thousands(match + 1)} of ${thousands(matches.length)}; Enter for the next`;
  byId("found").value = matches.length > 1 ? more : "1 match";
  if (hiddenClasses.size) recolour();
  redraw();
}

function describeDot(dot) {
  const next = dot < 0 && matches.length ? matches[match] : dot;
  const shown = next >= 0 && !isShown(next) ? -1 : next;
  if (shown !== described) showTip(data, view, dots, (described = shown));
}

function move(right, down) {
  camera.move(right, down);
  redraw();
}

// Return whether the zoom has changed.
function magnify(factor, x, y) {
  const before = camera.zoom;
  camera.magnify(factor, x, y);
  redraw();
  return camera.zoom !== before;
}

// The buttons zoom about the described dot, so that one which was searched for stays in sight.
function zoomBy(factor) {
  const isSeen = described >= 0 && dots.placeOf(described);
  magnify(factor, ...(isSeen ? [dots.across[described], dots.down[described]] : [0, 0]));
}

byId("dataset").parentElement.hidden = scripts.length < 2;
const MENUS = ["dataset", "view", "colouring"].map(byId);
// After Back, the menus are as they were left.
const isReturn = performance.getEntriesByType("navigation")[0]?.type === "back_forward";
const left = (isReturn && history.state?.menus) || [0, 0, 0];
MENUS[0].selectedIndex = left[0];
await chooseDataset();
MENUS.forEach((menu, place) => (menu.selectedIndex = left[place]));
if (left[1] || left[2]) chooseView();
explorer.onchange = () => history.replaceState({ menus: MENUS.map((menu) => menu.selectedIndex) }, "");
const farSide = () => (byId("behind").hidden ? "" : `, with ${byId("behind").textContent}`);
const picture = () => snapshot(data, dots, names, colouring, `${MENUS[0].value}: ${view.title}${farSide()}`);
byId("save-view").onclick = () => picture().toBlob((blob) => download("view.png", blob));
addEventListener("beforeprint", () => byId("printed").replaceChildren(picture()));
addEventListener("afterprint", () => byId("printed").replaceChildren());
byId("dataset").onchange = chooseDataset;
byId("view").onchange = chooseView;
byId("colouring").onchange = byId("show-names").onchange = recolour;
byId("search").oninput = search;
byId("search").onkeydown = (event) => {
  if (event.key === "Enter" && matches.length) goToMatch(match + (event.shiftKey ? -1 : 1));
};
byId("zoom-in").onclick = () => zoomBy(ZOOM_STEP);
byId("zoom-out").onclick = () => zoomBy(1 / ZOOM_STEP);
byId("reset").onclick = resetCamera;
listenForGestures(canvas, {
  move,
  magnify,
  zoom: zoomBy,
  reset: resetCamera,
  point: (...place) => describeDot(dots.nearest(...place)),
  leave: () => describeDot(-1),
});
new ResizeObserver(redraw).observe(byId("stage"));
