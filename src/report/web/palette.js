// The colours of the explorer's picture, as chart/colour.c chooses them, and their key.
/* global DATA, cellText, element, levelsOf */
/* exported GREY, PLAIN, makePalette */

/** @typedef {{colour: (cell: Cell) => string, key: HTMLElement}} Palette */

const DISTINCT = ['#2b8ccb', '#e69f00', '#cc79a7', '#009e73', '#d55e00', '#8ed0f5', '#c9bc1f'];
const RAMP = [[68, 1, 84], [59, 82, 139], [33, 145, 140], [94, 201, 98], [253, 231, 37]];
const GREY = '#8a929b';
const PLAIN = DISTINCT[0];
const DARKEST_ON_DARK = 0.37;
const LIGHTEST_ON_LIGHT = 0.56;
const NAMED_NUMBERS = 12;
const NAMED_TEXTS = 40;

/**
 * The range of the values, or of their logarithms, opened up if it is a point.
 * @param {Column} column
 * @param {Cell[]} levels  in increasing order
 */
function rangeOf(column, levels) {
  const warp = column.log ? Math.log10 : Number;
  const [low, high] =
      [levels[0], levels[levels.length - 1]].map(cell => warp(Number(cell || +!!column.log)));
  const opening = high - low > 1e-12 * Math.abs(high) ? 0 : Math.abs(high) / 10 || 1;
  return {warp, low: low - opening, high: high + opening};
}

/** @param {number} share */
function rampColour(share) {
  const place = Math.min(Math.max(share, 0), 1) * (RAMP.length - 1);
  const below = Math.min(Math.floor(place), RAMP.length - 2);
  const mixed = RAMP[below].map((part, i) => part + (place - below) * (RAMP[below + 1][i] - part));
  return `rgb(${mixed.map(Math.round).join(',')})`;
}

/**
 * page.css sets --on-dark to 0 or 100 %.
 * @param {number} share
 */
function orderedColour(share) {
  const light = rampColour(LIGHTEST_ON_LIGHT * share);
  const dark = rampColour(DARKEST_ON_DARK + (1 - DARKEST_ON_DARK) * share);
  return `color-mix(in srgb, ${dark} var(--on-dark), ${light})`;
}

/**
 * @param {string} background
 * @param {string} className
 */
function swatch(background, className) {
  const made = element('i', {className});
  made.style.background = background;
  return made;
}

/**
 * @param {Column} column
 * @param {Cell[]} levels
 * @returns {(cell: Cell) => string}
 */
function textColours({role}, levels) {
  const known = new Map(role === 'outcome' ? DATA.outcomes : DATA.verdicts);
  if (['outcome', 'status', 'check'].includes(role)) return cell => known.get(String(cell)) || GREY;
  const places = new Map(levels.map((level, i) => [level, i % DISTINCT.length]));
  return cell => DISTINCT[Number(places.get(cell))];
}

/**
 * The key names each level or, of many numbers, gives the ends of their scale.
 * @param {Column} column
 * @param {number[]} rows
 * @param {boolean} forCells  which can take the whole ramp
 * @returns {Palette}
 */
function makePalette(column, rows, forCells) {
  const levels = levelsOf(column, rows);
  const {warp, low, high} = rangeOf(column, levels);
  const ramp = forCells ? rampColour : orderedColour;
  /** @type {(cell: Cell) => string} */
  const colour = column.texts ?
      textColours(column, levels) :
      cell => (cell === null ? GREY : ramp((warp(Number(cell)) - low) / (high - low)));
  const key = element('div', {className: 'key'}, element('b', {}, column.label));
  if (column.texts || levels.length <= NAMED_NUMBERS) {
    key.append(...levels.slice(0, NAMED_TEXTS)
                   .map(
                       level => element(
                           'span', {}, swatch(colour(level), ''), cellText(level) || 'none')));
  } else {
    const bar = swatch(`linear-gradient(to right, ${[0, 0.25, 0.5, 0.75, 1].map(ramp)})`, 'scale');
    const [first, last] = [levels[0], levels[levels.length - 1]].map(cellText);
    key.append(element('span', {}, first, bar, last), column.log ? '(logarithmic)' : '');
  }
  return {colour, key};
}
