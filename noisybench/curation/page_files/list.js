// A scrolling list of any length, of which only the cards in view exist.

// Browsers cap an element's height. A longer list is squeezed into this one, and scrolls faster.
const TALLEST = 8_000_000;
const GAP = 6;

class List {
  /** `onDraw` is called after each drawing, to show the decisions on the cards. */
  constructor(scroller, holder, cardHeight, onDraw) {
    Object.assign(this, { scroller, holder, cardHeight, onDraw, rows: [], current: 0, cards: new Map() });
    scroller.addEventListener("scroll", () => this.#followScrolling());
    new ResizeObserver(() => this.draw()).observe(scroller);
  }

  get currentRow() {
    return this.rows[this.current];
  }

  get cardsInView() {
    return Math.max(1, Math.floor(this.scroller.clientHeight / this.cardHeight));
  }

  show(rows) {
    Object.assign(this, { rows, current: 0 });
    this.holder.replaceChildren();
    this.cards.clear();
    this.holder.style.height = `${Math.min(this.#fullHeight, TALLEST)}px`;
    this.scroller.scrollTop = 0;
    this.draw();
  }

  /** Make this the current card, and scroll it into view with the next one, if there is room for both. */
  goTo(index) {
    this.current = Math.max(0, Math.min(index, this.rows.length - 1));
    const top = this.current * this.cardHeight;
    const lowest = top + Math.min(2, this.cardsInView) * this.cardHeight + GAP - this.scroller.clientHeight;
    this.scroller.scrollTop = Math.min(Math.max(this.#offset, lowest), top) / this.#speed;
    this.draw();
  }

  draw() {
    const offset = this.#offset;
    const first = Math.max(0, Math.floor(offset / this.cardHeight) - 1);
    const end = Math.min(this.rows.length, first + this.cardsInView + 4);
    for (const [index, card] of this.cards) {
      if (index < first || index >= end) {
        card.remove();
        this.cards.delete(index);
      }
    }
    for (let index = end - 1; index >= first; index--) {
      const card = this.cards.get(index) ?? this.#add(index);
      card.style.top = `${this.scroller.scrollTop + index * this.cardHeight - offset}px`;
      card.ariaCurrent = index === this.current;
    }
    this.onDraw();
  }

  #add(index) {
    const card = cardOf(this.rows[index]);
    card.dataset.index = index;
    card.style.height = `${this.cardHeight - GAP}px`;
    this.cards.set(index, card);
    return this.holder.insertBefore(card, this.cards.get(index + 1) ?? null);
  }

  /** A key must never decide a card that is out of sight. */
  #followScrolling() {
    const first = Math.round(this.#offset / this.cardHeight);
    const last = Math.max(first, Math.round((this.#offset + this.scroller.clientHeight) / this.cardHeight) - 1);
    this.current = Math.max(0, Math.min(Math.max(this.current, first), last, this.rows.length - 1));
    this.draw();
  }

  get #fullHeight() {
    return this.rows.length * this.cardHeight + GAP;
  }

  get #speed() {
    const view = this.scroller.clientHeight;
    return Math.max(1, (this.#fullHeight - view) / (TALLEST - view));
  }

  /** How far down the list the view starts. */
  get #offset() {
    return this.scroller.scrollTop * this.#speed;
  }
}
