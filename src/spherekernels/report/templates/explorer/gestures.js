// Turns mouse, fingers and keys on the canvas into the calls in `on`, such as move and magnify.

const KEY_STEP = 60; // pixels
const ZOOM_STEP = 1.6;

function listenForGestures(canvas, on) {
  const pressed = new Map();
  let isGrabbed = false; // until a click, the wheel belongs to the page
  const placeOf = (event) => {
    const frame = canvas.getBoundingClientRect();
    return [event.clientX - frame.x - frame.width / 2, event.clientY - frame.y - frame.height / 2];
  };
  // The middle of the first two fingers and the gap between them; a mouse counts as both.
  const grip = () => {
    const [[x0, y0], [x1, y1] = [x0, y0]] = pressed.values();
    return { x: (x0 + x1) / 2, y: (y0 + y1) / 2, gap: Math.hypot(x1 - x0, y1 - y0) };
  };

  canvas.onpointerdown = (event) => {
    if (event.button) return;
    isGrabbed = true;
    canvas.setPointerCapture(event.pointerId);
    pressed.set(event.pointerId, placeOf(event));
    on.point(...placeOf(event)); // a finger cannot hover
  };
  canvas.onpointermove = (event) => {
    if (!pressed.has(event.pointerId)) return on.point(...placeOf(event));
    const before = grip();
    pressed.set(event.pointerId, placeOf(event));
    const after = grip();
    canvas.classList.add("dragged");
    on.move(after.x - before.x, after.y - before.y);
    if (before.gap && after.gap) on.magnify(after.gap / before.gap, after.x, after.y);
  };
  canvas.onpointerup = canvas.onpointercancel = (event) => {
    pressed.delete(event.pointerId);
    canvas.classList.remove("dragged");
  };
  canvas.onpointerleave = (event) => {
    if (event.pointerType !== "mouse") return;
    isGrabbed = false;
    on.leave();
  };
  canvas.ondblclick = (event) => on.magnify(ZOOM_STEP ** 2, ...placeOf(event));
  canvas.onwheel = (event) => {
    if (!isGrabbed && !event.ctrlKey) return;
    // A touchpad's pinch comes as small steps with the control key, and some wheels count lines.
    const pixels = event.deltaY * (event.deltaMode ? 30 : event.ctrlKey ? 5 : 1);
    const hasZoomed = on.magnify(Math.exp(-clamp(pixels, -300, 300) / 400), ...placeOf(event));
    // With the whole picture in sight, the wheel scrolls on down the page.
    if (hasZoomed || pixels < 0 || event.ctrlKey) event.preventDefault();
  };

  const keys = {
    ArrowLeft: () => on.move(KEY_STEP, 0),
    ArrowRight: () => on.move(-KEY_STEP, 0),
    ArrowUp: () => on.move(0, KEY_STEP),
    ArrowDown: () => on.move(0, -KEY_STEP),
    "+": () => on.zoom(ZOOM_STEP),
    "=": () => on.zoom(ZOOM_STEP),
    "-": () => on.zoom(1 / ZOOM_STEP),
    0: on.reset,
    Enter: () => on.point(0, 0, Infinity),
  };
  canvas.onkeydown = (event) => {
    if (!keys[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    keys[event.key]();
  };
}
