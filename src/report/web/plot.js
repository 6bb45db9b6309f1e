// The explorer's picture: curves, a scatter or a map of the chosen rows.
/* global DATA, GREY, PLAIN, attachHover, cellText, levelsOf, makePalette, rangeOf, svgElement */
/* exported drawView */

/**
 * @typedef {{shown: Column, against: Column, by: Column | null, asMap: boolean,
 *            rows: number[]}} View
 * @typedef {{place: (cell: Cell) => number, ticks: Cell[], band: number}} Scale
 * @typedef {{left: number, right: number, top: number, bottom: number}} Box
 */

const LETTER_WIDTH = 7;
const LONGEST_TICK = 11;

/**
 * @param {number} low
 * @param {number} high
 * @param {number} most
 */
function roundTicks(low, high, most) {
  const power = 10 ** Math.floor(Math.log10((high - low) / most));
  const step = power * ([1, 2, 5].find(m => m * power >= (high - low) / most) || 10);
  const first = Math.ceil(low / step);
  const length = Math.floor(high / step) - first + 1;
  return Array.from({length}, (_, i) => Number(((first + i) * step).toPrecision(14)));
}

/**
 * @param {Column} column
 * @param {number[]} rows
 * @param {[number, number]} pixels
 * @param {boolean} banded  each level gets equal room
 * @param {number} spacing  the least between ticks
 * @returns {Scale}
 */
function makeScale(column, rows, [from, to], banded, spacing) {
  const most = Math.max(Math.abs(to - from) / spacing, 3);
  const levels = levelsOf(column, rows);
  if (banded || column.texts) {
    const band = (to - from) / levels.length;
    const places = new Map(levels.map((level, i) => [level, from + (i + 0.5) * band]));
    const stride = Math.ceil(levels.length / Math.floor(most));
    const ticks = levels.filter((_, i) => i % stride === 0);
    return {place: cell => Number(places.get(cell)), ticks, band: Math.abs(band)};
  }
  const {warp, low, high} = rangeOf(column, levels);
  const margin = (high - low) * 0.04;
  let ticks = roundTicks(low - margin, high + margin, most);
  if (column.log) {
    const decades = ticks.filter(Number.isInteger).map(decade => Number(`1e${decade}`));
    ticks = decades.length > 1 ? decades : roundTicks(10 ** low, 10 ** high, most);
  }
  /** @param {Cell} cell */
  const place = cell =>
      from + (to - from) * (warp(Number(cell)) - low + margin) / (high - low + 2 * margin);
  return {place, ticks: levels.length ? ticks : [], band: 0};
}

/** @param {Cell} cell */
function tickText(cell) {
  const text = cellText(cell) || 'none';
  return text.length > LONGEST_TICK && typeof cell === 'string' ?
      `${text.slice(0, LONGEST_TICK - 1)}…` :
      text;
}

/**
 * @param {[Column, Scale]} across
 * @param {[Column, Scale]} up
 * @param {Box} box
 */
function drawAxes([xColumn, x], [yColumn, y], box) {
  const middle = {x: (box.left + box.right) / 2, y: (box.top + box.bottom) / 2};
  const lines = [
    ...x.ticks.map(tick => `M${x.place(tick)} ${box.top}V${box.bottom}`),
    ...y.ticks.map(tick => `M${box.left} ${y.place(tick)}H${box.right}`),
  ];
  return [
    svgElement('path', {d: lines.join(''), stroke: GREY, 'stroke-opacity': 0.22}),
    svgElement('path', {
      d: `M${box.left} ${box.top}H${box.right}V${box.bottom}H${box.left}z`,
      stroke: GREY,
      fill: 'none'
    }),
    ...x.ticks.map(
        tick => svgElement(
            'text', {x: x.place(tick), y: box.bottom + 17, 'text-anchor': 'middle'},
            tickText(tick))),
    ...y.ticks.map(
        tick => svgElement(
            'text', {x: box.left - 6, y: y.place(tick) + 4, 'text-anchor': 'end'}, tickText(tick))),
    svgElement('text', {x: middle.x, y: box.bottom + 36, 'text-anchor': 'middle'}, xColumn.label),
    svgElement(
        'text', {transform: `translate(12 ${middle.y}) rotate(-90)`, 'text-anchor': 'middle'},
        yColumn.label),
  ];
}

/**
 * One line for each level of `by`, broken where a value is missing.
 * @param {View} view
 * @param {(row: number) => number[]} place
 * @param {(row: number) => string} colour
 */
function drawLines(view, place, colour) {
  /** @type {Map<Cell, {path: string, down: boolean, stroke: string}>} */
  const lines = new Map();
  for (const row of [...view.rows].sort((a, b) => place(a)[0] - place(b)[0])) {
    const member = view.by && view.by.values[row];
    const line = lines.get(member) || {path: '', down: false, stroke: colour(row)};
    const exists = view.shown.values[row] !== null;
    if (exists) line.path += `${line.down ? 'L' : 'M'}${place(row).join(' ')}`;
    line.down = exists;
    lines.set(member, line);
  }
  return [...lines.values()].map(
      line => svgElement(
          'path',
          {d: line.path, style: `stroke:${line.stroke}`, fill: 'none', 'stroke-width': 1.6}));
}

/**
 * Gives the key, if there is one, and the picture.
 * @param {View} view
 * @param {number} width
 */
function drawView(view, width) {
  const {shown, against, by} = view;
  const [up, tinted] = view.asMap && by ? [by, shown] : [shown, by];
  const onGrid = DATA.grid && against.role === 'factor' && (!by || by.role === 'factor');
  const cells = view.asMap && onGrid && by !== null;
  const rows = view.rows.filter(row => against.values[row] !== null);
  const box = {left: 0, right: width - 16, top: 8, bottom: Math.min(0.75 * width, 360)};
  const y = makeScale(up, rows, [box.bottom, box.top], cells, 40);
  box.left = 26 + LETTER_WIDTH * Math.max(1, ...y.ticks.map(tick => tickText(tick).length));
  const x =
      makeScale(against, rows, [box.left, box.right], cells, cells || against.texts ? 75 : 55);
  const palette = tinted && makePalette(tinted, rows, cells);
  /** @param {number} row */
  const colour = row => (palette && tinted ? palette.colour(tinted.values[row]) : PLAIN);
  /** @param {number} row */
  const place = row =>
      [x.place(against.values[row]),
       up.values[row] === null ? box.bottom - 6 : y.place(up.values[row])];
  /** @param {number} row */
  const drawMark = row => {
    const [cx, cy] = place(row);
    if (shown.values[row] === null)
      return svgElement('path', {d: `M${cx - 3} ${cy - 3}l6 6m0-6l-6 6`, stroke: GREY});
    if (!cells)
      return svgElement(
          'circle', {cx, cy, r: rows.length > 400 ? 1.6 : 2.6, style: `fill:${colour(row)}`});
    const cell = {x: cx - x.band / 2, y: cy - y.band / 2, width: x.band, height: y.band};
    return svgElement(
        'rect', {...cell, style: `fill:${colour(row)}`, 'shape-rendering': 'crispEdges'});
  };
  const svg = /** @type {SVGSVGElement} */ (svgElement('svg', {
    viewBox: `0 0 ${width} ${box.bottom + 44}`,
    width,
    role: 'img',
    'aria-label': `${shown.label} against ${against.label}`,
    fill: 'currentColor',
    'font-size': 12,
  }));
  svg.append(...drawAxes([against, x], [up, y], box));
  if (onGrid && !cells && !against.texts && !shown.texts)
    svg.append(...drawLines({...view, rows}, place, colour));
  for (const row of rows) svg.append(drawMark(row));
  attachHover(
      svg, () => [[], ...rows.map(row => [...place(row), Number(DATA.columns[0].values[row])])]);
  return palette ? [palette.key, svg] : [svg];
}
