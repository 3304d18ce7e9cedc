// Paints dots straight into a canvas's pixels. With no GPU that is many times faster than WebGL
// or a path per dot.

const NO_VALUE = "#dddddd";
const MOST_RINGS = 300;

class Dots {
  constructor(canvas) {
    this.canvas = canvas;
    this.pen = canvas.getContext("2d", { alpha: false, willReadFrequently: true });
  }

  resize(width, height) {
    this.ratio = Math.min(2, devicePixelRatio);
    [this.width, this.height] = [width, height];
    this.canvas.width = Math.max(1, Math.round(width * this.ratio));
    this.canvas.height = Math.max(1, Math.round(height * this.ratio));
    this.image = this.pen.createImageData(this.canvas.width, this.canvas.height);
  }

  // `order` lists the dots to draw, from the bottom up.
  load(view, colouring, order) {
    const pixel = (hex) => parseInt(hex.slice(5, 7) + hex.slice(3, 5) + hex.slice(1, 3), 16);
    const palette = [NO_VALUE, ...colouring.colours].map(pixel);
    [this.order, this.rows] = [order, view.rows];
    this.colours = order.map((dot) => palette[colouring.shades[view.rows[dot]] + 1]);
    this.across = new Float32Array(view.rows.length);
    this.down = new Float32Array(view.rows.length);
  }

  draw(camera, ringed) {
    const { pen, ratio, across, down } = this;
    camera.fit(this.width, this.height);
    camera.project(across, down);
    const room = Math.sqrt((this.width * this.height) / across.length);
    this.radius = clamp(Math.min(3.2, 0.15 * room) * camera.zoom ** 0.55, 0.9, 5);
    this.stamp(this.radius * ratio);
    pen.putImageData(this.image, 0, 0);
    pen.setTransform(ratio, 0, 0, ratio, this.image.width / 2, this.image.height / 2);
    pen.lineWidth = 1;
    camera.drawGround(pen);
    pen.strokeStyle = "#111";
    for (const dot of ringed.length <= MOST_RINGS ? ringed : []) {
      pen.beginPath();
      pen.arc(across[dot], down[dot], this.radius + 3, 0, 2 * Math.PI);
      pen.stroke();
    }
  }

  // Blend a disc with a soft edge into the image, at every dot that lies wholly inside it.
  stamp(radius) {
    const { order, colours, across, down, ratio } = this, { width, height } = this.image;
    const pixels = new Int32Array(this.image.data.buffer).fill(-1);
    const reach = Math.ceil(radius - 0.5), disc = [];
    for (let y = -reach; y <= reach; y++) {
      for (let x = -reach; x <= reach; x++) {
        const cover = clamp(radius + 0.5 - Math.hypot(x, y), 0, 1);
        if (cover > 0.1) disc.push(y * width + x, Math.round(230 * cover));
      }
    }
    for (let i = 0; i < order.length; i++) {
      const x = across[order[i]] * ratio + width / 2, y = down[order[i]] * ratio + height / 2;
      if (!(x >= reach && x < width - reach && y >= reach && y < height - reach)) continue;
      // Red and blue lie a byte apart, so one product blends both.
      const centre = (y | 0) * width + (x | 0);
      const redBlue = colours[i] & 0xff00ff, green = colours[i] & 0xff00;
      for (let k = 0; k < disc.length; k += 2) {
        const at = centre + disc[k], own = disc[k + 1], rest = 256 - own, below = pixels[at];
        pixels[at] =
          0xff000000 |
          (((Math.imul(redBlue, own) + Math.imul(below & 0xff00ff, rest)) >>> 8) & 0xff00ff) |
          (((green * own + (below & 0xff00) * rest) >>> 8) & 0xff00);
      }
    }
  }

  // How many of the dots to draw lie on a globe's far side.
  behind() {
    let count = 0;
    for (const dot of this.order) if (Number.isNaN(this.across[dot])) count++;
    return count;
  }

  // The drawn dot that is nearest to a place, or −1 if none is near.
  nearest(x, y, within = this.radius + 9) {
    let found = -1, least = within ** 2;
    for (const dot of this.order) {
      const distance = (this.across[dot] - x) ** 2 + (this.down[dot] - y) ** 2;
      if (distance <= least) [found, least] = [dot, distance];
    }
    return found;
  }

  // A dot's place from the stage's top left corner, or null if it is out of sight.
  placeOf(dot) {
    const x = this.across[dot] + this.width / 2, y = this.down[dot] + this.height / 2;
    return x >= 0 && x <= this.width && y >= 0 && y <= this.height ? [x, y] : null;
  }
}
