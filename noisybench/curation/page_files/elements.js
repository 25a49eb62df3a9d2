// Making elements. Users' text only ever becomes text nodes.

const byId = (id) => document.getElementById(id);
const withCommas = (number) => number.toLocaleString("en");

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Hues a golden angle apart. */
const hueOf = (category) => (150 + 137.5 * category) % 360;

/** In its category's colour. A negative category is for what has no label. */
function marked(category, ...children) {
  const mark = element("mark", category < 0 ? { className: "unlabelled", title: "unlabelled" } : {}, ...children);
  mark.style.setProperty("--hue", hueOf(category));
  return mark;
}
