// Zooming and moving a picture, and dragging a region on it.

import { $, $$ } from "./common.js";

const STEP = 1.5;
const MOST_ZOOM = 40;
const KEYS = { "+": "in", "=": "in", "-": "out", 0: "fit" };

// Regions are [x, y, width, height] in the pixels of the scan, of which the picture shows `extent`.
export class Viewer {
  extent = [0, 0, 1, 1];
  onselect = () => {};
  onstretch = () => {}; // The picture is being shown larger than it is.
  #zoom = 1;
  #loaded; // The size of the latest picture, which stands while the next one loads.

  constructor(root) {
    this.pane = $(".pane", root);
    this.leaf = $(".leaf", root);
    this.image = $("img", root);
    this.box = $(".region", root);
    this.selects = $("[data-selects]", root);

    for (const button of $$("[data-zoom]", root)) button.onclick = () => this.zoom(button.dataset.zoom);
    this.selects?.addEventListener("click", () => this.#setSelecting(!this.#isSelecting()));
    this.pane.onkeydown = (event) => {
      if (KEYS[event.key] && !event.ctrlKey && !event.metaKey) this.zoom(KEYS[event.key]);
    };
    this.pane.ondblclick = (event) => this.#zoomBy(event.shiftKey ? 1 / STEP ** 2 : STEP ** 2, event);
    this.pane.onwheel = (event) => {
      if (!event.ctrlKey) return;
      event.preventDefault();
      this.#zoomBy(Math.exp(-Math.max(-40, Math.min(40, event.deltaY)) / 100), event);
    };
    this.leaf.onpointerdown = (event) => this.#drag(event);
    this.image.onload = () => {
      this.#loaded = [this.image.naturalWidth, this.image.naturalHeight];
      this.leaf.style.aspectRatio = this.#loaded.join(" / ");
      this.#layOut();
    };
    if (this.image.naturalWidth) this.image.onload();
    new ResizeObserver(() => this.#layOut()).observe(this.pane, { box: "border-box" });
  }

  zoom(how) {
    this.#zoomBy({ in: STEP, out: 1 / STEP, fit: 0 }[how]);
  }

  mark(region) {
    this.box.hidden = !region;
    if (!region) return;
    const [left, top, width, height] = this.extent;
    const shares = [(region[0] - left) / width, (region[1] - top) / height, region[2] / width, region[3] / height];
    ["left", "top", "width", "height"].forEach((side, i) => (this.box.style[side] = `${100 * shares[i]}%`));
  }

  #isSelecting() {
    return this.pane.classList.contains("selecting");
  }

  #setSelecting(on) {
    this.selects.ariaPressed = String(this.pane.classList.toggle("selecting", on));
  }

  #layOut() {
    if (!this.#loaded) return;
    const [width, height] = this.#loaded;
    const fit = Math.min(this.pane.offsetWidth, (this.pane.offsetHeight * width) / height) - 2;
    this.leaf.style.width = `${fit * this.#zoom}px`;
    if (fit * this.#zoom * devicePixelRatio > width) this.onstretch(width);
  }

  // The point under the pointer, or else the middle, stays where it is.
  #zoomBy(factor, pointer) {
    const pane = this.pane.getBoundingClientRect();
    const x = pointer?.clientX ?? pane.left + pane.width / 2;
    const y = pointer?.clientY ?? pane.top + pane.height / 2;
    const before = this.leaf.getBoundingClientRect();
    this.#zoom = Math.min(Math.max(this.#zoom * factor, 1), MOST_ZOOM);
    this.#layOut();
    const after = this.leaf.getBoundingClientRect();
    const grown = after.width / before.width;
    this.pane.scrollBy(after.left + (x - before.left) * grown - x, after.top + (y - before.top) * grown - y);
  }

  #onScan({ clientX, clientY }) {
    const shown = this.leaf.getBoundingClientRect();
    const shares = [(clientX - shown.left) / shown.width, (clientY - shown.top) / shown.height];
    return shares.map((share, i) => Math.round(this.extent[i] + this.extent[i + 2] * Math.min(Math.max(share, 0), 1)));
  }

  #drag(start) {
    if (start.button || (start.pointerType === "touch" && !this.#isSelecting())) return;
    const [x, y] = this.#onScan(start);
    let region;
    this.leaf.setPointerCapture(start.pointerId);
    this.leaf.onpointermove = (move) => {
      if (!this.#isSelecting()) return this.pane.scrollBy(-move.movementX, -move.movementY);
      const [toX, toY] = this.#onScan(move);
      region = [Math.min(x, toX), Math.min(y, toY), Math.abs(toX - x), Math.abs(toY - y)];
      this.mark(region);
    };
    this.leaf.onlostpointercapture = () => {
      this.leaf.onpointermove = null;
      if (!region?.[2] || !region[3]) return;
      this.#setSelecting(false);
      this.onselect(region);
    };
  }
}

export const parseRegion = (text) => (/^\d+(,\d+){3}$/.test(text) ? text.split(",").map(Number) : null);
