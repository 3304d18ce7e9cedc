// A camera places a view's dots on the stage, in CSS pixels from its centre, with y downward.

const MOST_ZOOM = 400;

class Plane {
  hint = "Point at a dot, and drag to move. Pinch to zoom, or click and then scroll.";
  zoom = 1;
  centre = [0, 0];

  constructor({ axes }) {
    this.axes = axes;
    this.reach = axes.map((axis) => axis.reduce((most, value) => Math.max(most, value), 0.01));
  }

  fit(width, height) {
    this.unit = 0.47 * Math.min(width / this.reach[0], height / this.reach[1]);
  }

  project(across, down) {
    const [x, y] = this.axes, [left, up] = this.centre, scale = this.unit * this.zoom;
    for (let dot = 0; dot < x.length; dot++) {
      across[dot] = (x[dot] - left) * scale;
      down[dot] = (up - y[dot]) * scale;
    }
  }

  move(right, down) {
    const scale = this.unit * this.zoom, [x, y] = this.centre;
    this.centre = [x - right / scale, y + down / scale].map((value, axis) =>
      clamp(value, -this.reach[axis], this.reach[axis]),
    );
  }

  // What lies at (x, y) stays there.
  magnify(factor, x, y) {
    const before = this.zoom;
    this.zoom = clamp(before * factor, 1, MOST_ZOOM);
    this.move(x * (1 - this.zoom / before), y * (1 - this.zoom / before));
  }

  centreOn(dot) {
    this.centre = this.axes.map((axis) => axis[dot]);
  }

  drawGround() {}
}

// The sphere from outside and far away. A dot on its far side is at NaN.
class Globe {
  right = [0, 1, 0];
  up = [0, 0, 1];
  front = [1, 0, 0];

  constructor({ axes, coasts, zoom = 1 }) {
    Object.assign(this, { axes, coasts, zoom, mostZoom: zoom * MOST_ZOOM });
    const what = coasts ? "" : "This sphere is a layout, and not the Earth. ";
    this.hint = `${what}Drag to turn it. Pinch to zoom, or click and then scroll.`;
    this.face(axes.map((axis) => axis.reduce((sum, value) => sum + value))); // the fuller side
  }

  fit(width, height) {
    this.unit = 0.47 * Math.min(width, height);
  }

  project(across, down, [x, y, z] = this.axes) {
    const scale = this.unit * this.zoom;
    const [rx, ry, rz] = this.right, [ux, uy, uz] = this.up, [fx, fy, fz] = this.front;
    for (let dot = 0; dot < x.length; dot++) {
      const isNear = fx * x[dot] + fy * y[dot] + fz * z[dot] >= 0;
      across[dot] = isNear ? scale * (rx * x[dot] + ry * y[dot] + rz * z[dot]) : NaN;
      down[dot] = -scale * (ux * x[dot] + uy * y[dot] + uz * z[dot]);
    }
  }

  move(right, down) {
    const scale = this.unit * this.zoom;
    this.turn("right", -right / scale);
    this.turn("up", down / scale);
    if (this.coasts) this.keepNorthUp();
  }

  // Turn the line of sight by an angle toward "right" or "up".
  turn(side, angle) {
    const front = this.front, other = this[side], cos = Math.cos(angle), sin = Math.sin(angle);
    this.front = front.map((value, k) => cos * value + sin * other[k]);
    this[side] = other.map((value, k) => cos * value - sin * front[k]);
  }

  magnify(factor, x, y) {
    const before = this.zoom, isOnGlobe = Math.hypot(x, y) < this.unit * before;
    this.zoom = clamp(before * factor, 1, this.mostZoom);
    if (isOnGlobe) this.move(x * (1 - this.zoom / before), y * (1 - this.zoom / before));
  }

  centreOn(dot) {
    this.face(this.axes.map((axis) => axis[dot]));
  }

  face(direction) {
    const along = (side) => side.reduce((sum, value, k) => sum + value * direction[k], 0);
    for (const side of ["right", "up"]) {
      this.turn(side, Math.atan2(along(this[side]), along(this.front)));
    }
    if (this.coasts) this.keepNorthUp();
  }

  keepNorthUp() {
    const [x, y, z] = this.front, level = Math.hypot(x, y);
    if (level < 1e-9) return;
    this.right = [-y / level, x / level, 0];
    this.up = [(-z * x) / level, (-z * y) / level, level];
  }

  // The outline. Only the Earth gets meridians and coasts, so that no layout passes for it.
  drawGround(pen) {
    for (const [lines, colour] of this.coasts ? [[GRATICULE, "#00000014"], [this.coasts, "#0008"]] : []) {
      pen.beginPath();
      for (const line of lines) {
        const across = [], down = [];
        this.project(across, down, line);
        across.forEach((x, k) => pen[k && !isNaN(across[k - 1]) ? "lineTo" : "moveTo"](x, down[k]));
      }
      pen.strokeStyle = colour;
      pen.stroke();
    }
    pen.beginPath();
    pen.arc(0, 0, this.unit * this.zoom, 0, 2 * Math.PI);
    pen.strokeStyle = "#999";
    pen.stroke();
  }
}

const GRATICULE = (() => {
  const around = Array.from({ length: 121 }, (_, step) => (step * Math.PI) / 60);
  const line = (place) => [0, 1, 2].map((k) => around.map((angle) => place(angle)[k]));
  const { cos, sin, PI } = Math;
  const at = (east, north) => [cos(north) * cos(east), cos(north) * sin(east), sin(north)];
  return [
    ...[0, 1, 2, 3, 4, 5].map((k) => line((angle) => at((k * PI) / 6, angle))),
    ...[-2, -1, 0, 1, 2].map((k) => line((angle) => at(angle, (k * PI) / 6))),
  ];
})();

function clamp(value, low, high) {
  return Math.min(high, Math.max(low, value));
}
