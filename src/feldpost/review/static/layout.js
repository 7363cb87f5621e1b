// How many cards make a page. A page never scrolls, so accepting it accepts only what was in sight.

import { $ } from "./dom.js";

const WIDTHS = [150, 175, 210, 270, 360];
const SHAPE = 0.95; // a tile's height over its width
const LARGEST_PAGE = 200;

const step = () => Number(localStorage.getItem("size") ?? 2);

export function resize(by) {
  localStorage.setItem("size", Math.min(WIDTHS.length - 1, Math.max(0, step() + by)));
}

/** Columns and rows for the window as it is now, with room for at least `count` cards. */
export function layout(count = 0) {
  const { width, height } = $("stage").getBoundingClientRect();
  const tile = Math.max(WIDTHS[step()], Math.sqrt((width * height) / LARGEST_PAGE) * 1.2);
  let columns = Math.max(1, Math.round(width / tile));
  let rows = Math.max(1, Math.round(height / (SHAPE * tile)));
  while (columns * rows < count) {
    if ((SHAPE * width) / columns > height / rows) columns += 1;
    else rows += 1;
  }
  return { columns, rows, size: columns * rows };
}
