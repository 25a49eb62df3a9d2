// Drawing a change to a mask, or to the class of an image.

// Okabe and Ito's sky blue and orange, which people with any common colour blindness can tell apart.
const ADDED = "#56b4e9";
const REMOVED = "#e69f00";
const CANVAS_SIDE = 640;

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
  const [old, now] = [change.before, change.after].map((name) => facts.categoryNames.indexOf(name));
  // The background's outline would only repeat the objects', unless it borders on unlabelled pixels.
  for (const label of facts.categories[change.row].filter((label) => label > 0 || old < 0)) {
    left.region(before, label);
    middle.region(after, label);
  }

  // The mask's other changes to the same class are faint, and this one is solid.
  const subject = now === 0 && old > 0 ? old : now;
  const own = changedCells(new Uint8Array(buffers[2]), scene.fullSize, scene.size);
  right.dim();
  right.fill((cell) => before[cell] !== subject && after[cell] === subject, ADDED, 0.35);
  right.fill((cell) => before[cell] === subject && after[cell] !== subject, REMOVED, 0.35);
  right.outline(after, subject, "#fff6", 1.5);
  right.fill((cell) => own[cell], old <= 0 ? ADDED : now === 0 ? REMOVED : right.stripes(), 1);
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
