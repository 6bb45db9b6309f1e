// The explorer's picture: curves, a scatter or a map of the chosen rows.
/* global DATA, attachHover, cellText, levelsOf, svgElement */
/* exported drawView */

/**
 * @typedef {{shown: Column, against: Column, by: Column | null, asMap: boolean,
 *            rows: number[]}} View
 * @typedef {{place: (cell: Cell) => number, ticks: Cell[], band: number}} Scale
 * @typedef {{colour: (cell: Cell) => string, keys: Cell[]}} Palette
 */

const BOX = {
  left: 90,
  right: 690,
  top: 14,
  bottom: 364,
  width: 860,
  height: 410
};
const DISTINCT = ['#2b8ccb', '#e69f00', '#cc79a7', '#009e73', '#d55e00', '#8ed0f5', '#c9bc1f'];
const RAMP = [[68, 1, 84], [59, 82, 139], [33, 145, 140], [94, 201, 98], [253, 231, 37]];
const GREY = '#8a929b';

/**
 * @param {number} low
 * @param {number} high
 */
function roundTicks(low, high) {
  const power = 10 ** Math.floor(Math.log10((high - low) / 7));
  const step = power * ([1, 2, 5].find(m => m * power >= (high - low) / 7) || 10);
  const first = Math.ceil(low / step);
  const length = Math.floor(high / step) - first + 1;
  return Array.from({length}, (_, i) => Number(((first + i) * step).toPrecision(14)));
}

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

/**
 * @param {Column} column
 * @param {number[]} rows
 */
function levelsIn(column, rows) {
  return levelsOf({...column, values: rows.map(row => column.values[row])});
}

/**
 * @param {Column} column
 * @param {number[]} rows
 * @param {[number, number]} pixels
 * @param {boolean} banded  each level gets equal room
 * @returns {Scale}
 */
function makeScale(column, rows, [from, to], banded) {
  const levels = levelsIn(column, rows);
  if (banded || column.texts) {
    const band = (to - from) / levels.length;
    const places = new Map(levels.map((level, i) => [level, from + (i + 0.5) * band]));
    const stride = Math.ceil(levels.length / 8);
    const ticks = levels.filter((_, i) => i % stride === 0);
    return {place: cell => Number(places.get(cell)), ticks, band: Math.abs(band)};
  }
  const {warp, low, high} = rangeOf(column, levels);
  const margin = (high - low) * 0.04;
  let ticks = roundTicks(low - margin, high + margin);
  if (column.log) {
    const decades = ticks.filter(Number.isInteger).map(decade => Number(`1e${decade}`));
    ticks = decades.length > 1 ? decades : roundTicks(10 ** low, 10 ** high);
  }
  /** @param {Cell} cell */
  const place = cell =>
      from + (to - from) * (warp(Number(cell)) - low + margin) / (high - low + 2 * margin);
  return {place, ticks: levels.length ? ticks : [], band: 0};
}

/** @param {number} share */
function rampColour(share) {
  const place = Math.min(Math.max(share, 0), 1) * (RAMP.length - 1);
  const below = Math.min(Math.floor(place), RAMP.length - 2);
  const mixed = RAMP[below].map((part, i) => part + (place - below) * (RAMP[below + 1][i] - part));
  return `rgb(${mixed.map(Math.round).join(',')})`;
}

/**
 * @param {Column} column
 * @param {number[]} rows
 * @param {boolean} forLines  which would vanish at the ends of the ramp
 * @returns {Palette}
 */
function makePalette(column, rows, forLines) {
  if (column.texts) {
    const keys = levelsOf(column);
    return {
      colour: cell => DISTINCT[keys.indexOf(cell) % DISTINCT.length],
      keys: keys.slice(0, 18)
    };
  }
  const levels = levelsIn(column, rows);
  const {warp, low, high} = rangeOf(column, levels);
  const [start, span] = forLines ? [0.25, 0.65] : [0, 1];
  const spread = [0, 1, 2, 3, 4, 5, 6].map(i => levels[Math.round(i * (levels.length - 1) / 6)]);
  return {
    colour: cell =>
        (cell === null ? GREY :
                         rampColour(start + span * (warp(Number(cell)) - low) / (high - low))),
    keys: (levels.length <= 12 ? levels : spread).slice().reverse(),
  };
}

/**
 * @param {Cell} cell
 * @param {number} length
 */
function shortText(cell, length) {
  const text = cellText(cell) || 'none';
  return text.length > length && typeof cell === 'string' ? `${text.slice(0, length - 1)}…` : text;
}

/**
 * @param {[Column, Scale]} across
 * @param {[Column, Scale]} up
 */
function drawAxes([xColumn, x], [yColumn, y]) {
  const middle = {x: (BOX.left + BOX.right) / 2, y: (BOX.top + BOX.bottom) / 2};
  const lines = [
    ...x.ticks.map(tick => `M${x.place(tick)} ${BOX.top}V${BOX.bottom}`),
    ...y.ticks.map(tick => `M${BOX.left} ${y.place(tick)}H${BOX.right}`),
  ];
  return [
    svgElement('path', {d: lines.join(''), stroke: GREY, 'stroke-opacity': 0.22}),
    svgElement('path', {
      d: `M${BOX.left} ${BOX.top}H${BOX.right}V${BOX.bottom}H${BOX.left}z`,
      stroke: GREY,
      fill: 'none'
    }),
    ...x.ticks.map(
        tick => svgElement(
            'text', {x: x.place(tick), y: BOX.bottom + 17, 'text-anchor': 'middle'},
            shortText(tick, 11))),
    ...y.ticks.map(
        tick => svgElement(
            'text', {x: BOX.left - 6, y: y.place(tick) + 4, 'text-anchor': 'end'},
            shortText(tick, 11))),
    svgElement('text', {x: middle.x, y: BOX.bottom + 36, 'text-anchor': 'middle'}, xColumn.label),
    svgElement(
        'text', {transform: `translate(12 ${middle.y}) rotate(-90)`, 'text-anchor': 'middle'},
        yColumn.label),
  ];
}

/**
 * @param {Column} column
 * @param {Palette} palette
 */
function drawKey(column, palette) {
  const left = BOX.right + 16;
  return [
    svgElement('text', {x: left, y: BOX.top + 10}, shortText(column.label, 20)),
    ...palette.keys.flatMap(
        (key, i) =>
            [svgElement('rect', {
               x: left,
               y: BOX.top + 20 + 18 * i,
               width: 14,
               height: 12,
               fill: palette.colour(key)
             }),
             svgElement('text', {x: left + 20, y: BOX.top + 30 + 18 * i}, shortText(key, 16)),
  ]),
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
          'path', {d: line.path, stroke: line.stroke, fill: 'none', 'stroke-width': 1.6}));
}

/** @param {View} view */
function drawView(view) {
  const {shown, against, by} = view;
  const [up, tinted] = view.asMap && by ? [by, shown] : [shown, by];
  const onGrid = DATA.grid && against.role === 'factor' && (!by || by.role === 'factor');
  const cells = view.asMap && onGrid && by !== null;
  const rows = view.rows.filter(row => against.values[row] !== null);
  const x = makeScale(against, rows, [BOX.left, BOX.right], cells);
  const y = makeScale(up, rows, [BOX.bottom, BOX.top], cells);
  const palette = tinted && makePalette(tinted, rows, !cells);
  /** @param {number} row */
  const colour = row => (palette && tinted ? palette.colour(tinted.values[row]) : DISTINCT[0]);
  /** @param {number} row */
  const place = row =>
      [x.place(against.values[row]),
       up.values[row] === null ? BOX.bottom - 6 : y.place(up.values[row])];
  /** @param {number} row */
  const drawMark = row => {
    const [cx, cy] = place(row);
    if (shown.values[row] === null)
      return svgElement('path', {d: `M${cx - 3} ${cy - 3}l6 6m0-6l-6 6`, stroke: GREY});
    if (!cells)
      return svgElement('circle', {cx, cy, r: rows.length > 400 ? 1.6 : 2.6, fill: colour(row)});
    const box = {x: cx - x.band / 2, y: cy - y.band / 2, width: x.band, height: y.band};
    return svgElement('rect', {...box, fill: colour(row), 'shape-rendering': 'crispEdges'});
  };
  const svg = /** @type {SVGSVGElement} */ (svgElement('svg', {
    viewBox: `0 0 ${BOX.width} ${BOX.height}`,
    width: BOX.width,
    fill: 'currentColor',
    'font-size': 12,
  }));
  svg.append(
      ...drawAxes([against, x], [up, y]), ...(palette && tinted ? drawKey(tinted, palette) : []));
  if (onGrid && !cells && !against.texts && !shown.texts)
    svg.append(...drawLines({...view, rows}, place, colour));
  for (const row of rows) svg.append(drawMark(row));
  attachHover(
      svg, () => [[], ...rows.map(row => [...place(row), Number(DATA.columns[0].values[row])])]);
  return svg;
}
