// Painting over an image, in the cells of its small picture.

const CIRCLE_RADIUS = 40;
const STRIPES = 128;

class Painter {
  constructor(canvas, scale, [width, height], image) {
    Object.assign(this, { scale, width, height, context: canvas.getContext("2d") });
    this.context.scale(scale, scale);
    this.context.drawImage(image, 0, 0, width, height);
  }

  dim() {
    this.context.fillStyle = "#0008";
    this.context.fillRect(0, 0, this.width, this.height);
  }

  fill(isChosen, style, opacity) {
    const path = new Path2D();
    for (let y = 0; y < this.height; y++) {
      for (let x = 0, start = 0; x <= this.width; x++) {
        if (x < this.width && isChosen(y * this.width + x)) continue;
        if (x > start) path.rect(start, y, x - start, 1);
        start = x + 1;
      }
    }
    Object.assign(this.context, { fillStyle: style, globalAlpha: opacity });
    this.context.fill(path);
    this.context.globalAlpha = 1;
  }

  /** Tinted, since an outline alone does not show which side is in. */
  region(labels, label) {
    const colour = `hsl(${hueOf(label)} 90% 65%)`;
    this.fill((cell) => labels[cell] === label, colour, 0.15);
    this.outline(labels, label, colour, 3);
  }

  outline(labels, label, colour, thickness) {
    const path = new Path2D();
    const line = (x, y, right, down) => (path.moveTo(x, y), path.lineTo(x + right, y + down));
    for (let y = 0, cell = 0; y < this.height; y++) {
      for (let x = 0; x < this.width; x++, cell++) {
        const isInside = labels[cell] === label;
        if (x > 0 && isInside !== (labels[cell - 1] === label)) line(x, y, 0, 1);
        if (y > 0 && isInside !== (labels[cell - this.width] === label)) line(x, y, 1, 0);
      }
    }
    this.#stroke(path, colour, thickness);
  }

  /** A few pixels are hard to find. */
  circleIfSmall(cells) {
    let [left, top, right, bottom] = [this.width, this.height, 0, 0];
    for (let cell = cells.indexOf(1); cell >= 0; cell = cells.indexOf(1, cell + 1)) {
      const [x, y] = [cell % this.width, Math.floor(cell / this.width)];
      [left, right] = [Math.min(left, x), Math.max(right, x + 1)];
      [top, bottom] = [Math.min(top, y), Math.max(bottom, y + 1)];
    }
    const radius = CIRCLE_RADIUS / this.scale;
    if (Math.hypot(right - left, bottom - top) > 1.5 * radius) return;
    const path = new Path2D();
    path.arc((left + right) / 2, (top + bottom) / 2, radius, 0, 2 * Math.PI);
    this.#stroke(path, "#fff", 3);
  }

  stripes() {
    const gradient = this.context.createLinearGradient(0, 0, CANVAS_SIDE / this.scale, CANVAS_SIDE / this.scale);
    for (let stripe = 0; stripe < STRIPES; stripe++) {
      for (const edge of [stripe, stripe + 1]) gradient.addColorStop(edge / STRIPES, stripe % 2 ? ADDED : REMOVED);
    }
    return gradient;
  }

  #stroke(path, strokeStyle, thickness) {
    Object.assign(this.context, { strokeStyle, lineWidth: thickness / this.scale, lineCap: "square" });
    this.context.stroke(path);
  }
}
