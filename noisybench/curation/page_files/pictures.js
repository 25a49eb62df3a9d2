// Drawing a change to a mask, or to the class of an image.

// Okabe and Ito's sky blue and orange, which people with any common colour blindness can tell apart.
const ADDED = "#56b4e9";
const REMOVED = "#e69f00";
const CANVAS_SIDE = 640;
const SMALL_SHARE = 0.12;

const addressOf = (scene) => `data:image/webp;base64,${scene.image}`;
const noPicture = () => element("span", { className: "nothing" }, "The page has no room left for this picture.");

function classChange({ before, after }) {
  const [old, now] = [before, after].map((name) => marked(facts.categoryNames.indexOf(name), name));
  return element("span", { className: "classes" }, old, " → ", now);
}

function imageCard(scene, change) {
  const picture = scene.image ? element("img", { src: addressOf(scene), alt: change.place }) : noPicture();
  return element("div", { className: "pictures" }, picture, classChange(change));
}

function maskCard(scene, change) {
  if (!scene.image) return element("div", { className: "pictures" }, noPicture(), classChange(change));
  const scale = CANVAS_SIDE / Math.max(...scene.size);
  const [width, height] = scene.size.map((side) => Math.ceil(side * scale));
  const canvases = [0, 1, 2].map(() => element("canvas", { width, height }));
  const card = element(
    "div",
    { className: "pictures", ariaBusy: "true" },
    element("figure", {}, canvases[0], element("figcaption", {}, "Before")),
    element("figure", {}, canvases[1], element("figcaption", {}, "After all changes to this mask")),
    element("figure", {}, canvases[2], element("figcaption", {}, "This change", ...legend())),
  );
  paintMask(canvases, scale, scene, change).then(() => (card.ariaBusy = "false"));
  return card;
}

function legend() {
  const swatch = (background) => element("span", { className: "swatch", style: `background: ${background}` });
  const stripes = `repeating-linear-gradient(135deg, ${ADDED} 0 3px, ${REMOVED} 3px 6px)`;
  return [swatch(ADDED), "added", swatch(REMOVED), "removed", swatch(stripes), "other class"];
}

async function unpacked(base64) {
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).arrayBuffer();
}

async function paintMask(canvases, scale, scene, change) {
  const image = element("img", { src: addressOf(scene) });
  const buffers = await Promise.all([...[scene.before, scene.after, change.pixels].map(unpacked), image.decode()]);
  if (!canvases[0].isConnected) return;
  const [before, after] = buffers.slice(0, 2).map((buffer) => new Int16Array(buffer));
  const [left, middle, right] = canvases.map((canvas) => new Painter(canvas, scale, scene.size, image));
  for (const label of facts.categories[change.row]) {
    // The background's outline would only repeat the objects', unless it borders on unlabelled pixels.
    if (label === 0 && change.kind !== "filled") continue;
    left.outline(before, label, `hsl(${hueOf(label)} 90% 60%)`);
    middle.outline(after, label, `hsl(${hueOf(label)} 90% 60%)`);
  }
  right.dim();
  const [old, now] = [change.before, change.after].map((name) => facts.categoryNames.indexOf(name));
  const own = changedCells(new Uint8Array(buffers[2]), scene.fullSize, scene.size);
  right.fill((cell) => before[cell] <= 0 && after[cell] > 0 && !own[cell], ADDED, 0.3);
  right.fill((cell) => before[cell] > 0 && after[cell] === 0 && !own[cell], REMOVED, 0.3);
  right.outline(after, now || old, "#fff9", 1);
  right.fill((cell) => own[cell], now === 0 ? REMOVED : old <= 0 ? ADDED : right.stripes(), 1);
  right.circleIfSmall(own);
}

/** Which of the small picture's cells hold a pixel of the change. See tasks/segmentation/changes.py. */
function changedCells(bytes, [fullWidth, fullHeight], [width, height]) {
  const runs = bytes.length / 8;
  const number = (run, from) => [3, 2, 1, 0].reduce((sum, byte) => 256 * sum + bytes[(from + byte) * runs + run], 0);
  const cells = new Uint8Array(width * height);
  let pixel = 0;
  for (let run = 0; run < runs; run++) {
    pixel += number(run, 0);
    const end = pixel + number(run, 4);
    while (pixel < end) {
      const [y, x] = [Math.floor(pixel / fullWidth), pixel % fullWidth];
      const length = Math.min(end - pixel, fullWidth - x);
      const rowStart = Math.floor((y * height) / fullHeight) * width;
      const [first, last] = [x, x + length - 1].map((each) => Math.floor((each * width) / fullWidth));
      cells.fill(1, rowStart + first, rowStart + last + 1);
      pixel += length;
    }
  }
  return cells;
}

/** Paints over an image, in cells of its small picture. */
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

  outline(labels, label, colour, thickness = 3) {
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
      [left, top, right, bottom] = [Math.min(left, x), Math.min(top, y), Math.max(right, x + 1), Math.max(bottom, y + 1)];
    }
    const radius = SMALL_SHARE * Math.max(this.width, this.height) / 2;
    if (Math.hypot(right - left, bottom - top) > 1.5 * radius) return;
    const path = new Path2D();
    path.arc((left + right) / 2, (top + bottom) / 2, radius, 0, 2 * Math.PI);
    this.#stroke(path, "#fff", 3);
  }

  stripes() {
    const gradient = this.context.createLinearGradient(0, 0, CANVAS_SIDE / this.scale, CANVAS_SIDE / this.scale);
    const count = 128;
    for (let stripe = 0; stripe < count; stripe++) {
      for (const edge of [stripe, stripe + 1]) gradient.addColorStop(edge / count, stripe % 2 ? ADDED : REMOVED);
    }
    return gradient;
  }

  #stroke(path, strokeStyle, thickness) {
    Object.assign(this.context, { strokeStyle, lineWidth: thickness / this.scale, lineCap: "square" });
    this.context.stroke(path);
  }
}
