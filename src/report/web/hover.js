// The values at the place of a picture that is pointed at or tapped. chart.h describes the spots.
/* global DATA, cellText, element, isBad, required, svgElement */
/* exported attachHover */

/** @typedef {{x: number[], y: number[], runs: number[][]}} Grid */
/** @typedef {[string[], ...(number[] | Grid | Poses)[]]} Spots */

const TIP = document.body.appendChild(element('div', {id: 'tip', hidden: true}));
const RING = svgElement('circle', {r: 6, class: 'ring'});
const REACH = 24;
// Each line takes some 20 px, and the picture should stay in sight.
const TIP_LINES = matchMedia('(max-width: 720px)').matches ? 9 : 20;

function hideTip() {
  TIP.hidden = true;
  RING.remove();
}

/**
 * Whether one of a picture's texts, which may be cut short, names the column.
 * @param {Column} column
 * @param {string[]} texts
 */
function isNamed({label}, texts) {
  return texts.some(
      text => text === label || (text.endsWith('…') && label.startsWith(text.slice(0, -1))));
}

/**
 * Where there is no room for all, what the picture shows comes first, and the other results last.
 * @param {number} run
 * @param {Element} figure
 */
function describeRun(run, figure) {
  const row = DATA.columns[0].values.indexOf(run);
  if (row < 0) return `run ${run}`;
  const texts = [...figure.querySelectorAll('text, .key b')].map(text => text.textContent || '');
  /** @param {Column} column */
  const rank = column =>
      (column.role === 'run' || isNamed(column, texts) ? 0 : 1 + Number(column.role === 'result'));
  const columns =
      DATA.columns.filter(column => column.values[row] !== '')
          .filter(column => column.role !== 'check' || isBad(column, row) || rank(column) === 0);
  const kept =
      [0, 1, 2]
          .flatMap(place => columns.filter(column => rank(column) === place))
          .slice(0, Math.max(TIP_LINES, columns.filter(column => rank(column) === 0).length));
  const lines = columns.filter(column => kept.includes(column))
                    .map(column => `${column.label}: ${cellText(column.values[row])}`);
  return [...lines, ...(kept.length < columns.length ? ['…'] : [])].join('\n');
}

/**
 * @param {string[]} labels
 * @param {number[]} spot
 * @param {Element} figure
 */
function describeSpot(labels, spot, figure) {
  if (spot.length === 3) return describeRun(spot[2], figure);
  return `${labels[spot[2]]}: ${cellText(spot[3])}\n${labels[spot[4]]}: ${cellText(spot[5])}`;
}

/** @param {number[] | Grid | Poses} item */
function spotsOf(item) {
  if (Array.isArray(item)) return [item];
  if (!('runs' in item)) return [];
  const {x, y, runs} = item;
  return runs
      .flatMap(([first, stride, length]) => Array.from({length}, (_, i) => first + i * stride))
      .map((run, cell) => [x[cell % x.length], y[Math.floor(cell / x.length)], run])
      .filter(spot => spot[2] > 0);
}

/**
 * @param {number[][]} spots
 * @param {{x: number, y: number}} point
 */
function nearestSpot(spots, point) {
  let nearest = null;
  let least = spots.length < 100 ? 3 * REACH : REACH;
  for (const spot of spots) {
    const distance = Math.hypot(spot[0] - point.x, spot[1] - point.y);
    if (distance < least) [nearest, least] = [spot, distance];
  }
  return nearest;
}

/**
 * Beside a pointer, and clear of a finger. It scrolls with the page.
 * @param {string} text
 * @param {PointerEvent} event
 */
function showTip(text, event) {
  Object.assign(TIP.style, {left: '0', top: '0'});
  TIP.textContent = text;
  TIP.hidden = false;
  const {clientWidth, clientHeight} = document.documentElement;
  const [width, height, x, y] = [TIP.offsetWidth, TIP.offsetHeight, event.clientX, event.clientY];
  let left = x + width + 24 < clientWidth ? x + 16 : x - width - 16;
  let top = Math.min(y + 8, clientHeight - height - 8);
  if (event.pointerType === 'touch' || left < 0) {
    left = Math.min(x - width / 2, clientWidth - width - 4);
    top = y > height + REACH ? y - height - REACH : y + REACH;
  }
  TIP.style.left = `${Math.max(left, 4) + scrollX}px`;
  TIP.style.top = `${Math.max(top, 0) + scrollY}px`;
}

/**
 * @param {SVGSVGElement} svg
 * @param {() => Spots} readSpots  called when the pointer first comes
 */
function attachHover(svg, readSpots) {
  /** @type {string[]} */
  let labels = [];
  /** @type {number[][] | undefined} */
  let spots;
  /** @param {PointerEvent} event */
  const point = event => {
    if (!spots) {
      const [names, ...items] = readSpots();
      labels = names;
      spots = items.flatMap(spotsOf);
    }
    const toPicture = required(svg.getScreenCTM()).inverse();
    const spot =
        nearestSpot(spots, new DOMPoint(event.clientX, event.clientY).matrixTransform(toPicture));
    if (!spot) return hideTip();
    RING.setAttribute('cx', String(spot[0]));
    RING.setAttribute('cy', String(spot[1]));
    svg.append(RING);
    return showTip(describeSpot(labels, spot, required(svg.parentElement)), event);
  };
  svg.addEventListener('pointermove', point);
  svg.addEventListener('pointerup', point);
  // A finger leaves as soon as it is lifted; one that scrolls the page is cancelled.
  svg.addEventListener('pointerleave', event => event.pointerType === 'touch' || hideTip());
  svg.addEventListener('pointercancel', hideTip);
}

for (const name of ['pointerdown', 'keydown', 'resize']) addEventListener(name, hideTip);
