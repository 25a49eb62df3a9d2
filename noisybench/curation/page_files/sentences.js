// Drawing a change to tags.

const CONTEXT_WORDS = 14;
const DETAIL_WORDS = 150;
const MOST_SPAN_WORDS = 300;
const RIGHT_TO_LEFT = /[\p{Script=Arabic}\p{Script=Hebrew}\p{Script=Syriac}\p{Script=Thaana}\p{Script=Nko}]/gu;

/** The words from one position up to another, with their entities marked. */
function markedWords(words, marks, from, to) {
  const [first, last] = [Math.max(from, 0), Math.min(to, words.length, Math.max(from, 0) + MOST_SPAN_WORDS)];
  const line = element("bdi", { dir: directionOf(words) });
  let done = first;
  for (const [start, end, category] of marks) {
    if (end <= first || start >= last) continue;
    const entity = marked(category, words.slice(Math.max(start, first), Math.min(end, last)).join(" "));
    if (category >= 0) entity.append(element("small", {}, facts.categoryNames[category]));
    line.append(words.slice(done, start).join(" "), " ", entity, " ");
    done = Math.min(end, last);
  }
  line.append(words.slice(done, last).join(" "), last < Math.min(to, words.length) ? " …" : "");
  return line;
}

/** That of most of the letters, since a sentence may well start with a name in another script. */
function directionOf(words) {
  const letters = words.slice(0, DETAIL_WORDS).join("").replace(/\P{L}/gu, "");
  return 2 * (letters.match(RIGHT_TO_LEFT)?.length ?? 0) > letters.length ? "rtl" : "ltr";
}

function sentenceCard({ words, before, after }, { start, end }) {
  const context = (side, from, to) => element("div", { className: `context ${side}` }, markedWords(words, before, from, to));
  const version = (name, marks) => [element("span", { className: "side" }, name), markedWords(words, marks, start, end)];
  return element(
    "div",
    { className: "sentence", dir: directionOf(words) },
    context("preceding", start - CONTEXT_WORDS, start),
    element("div", { className: "span" }, ...version("before", before), ...version("after", after)),
    context("following", end, end + CONTEXT_WORDS),
  );
}

/** The whole sentence with all of its changes made. */
function sentenceDetail({ words, after }, { start, end }) {
  return element(
    "div",
    { dir: directionOf(words) },
    markedWords(words, after, start - DETAIL_WORDS, start),
    " ",
    element("span", { className: "changed" }, markedWords(words, after, start, end)),
    " ",
    markedWords(words, after, end, end + DETAIL_WORDS),
  );
}
