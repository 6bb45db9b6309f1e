// Values on hover. chart.h describes the spots.
/* global DATA, cellText, element, required */
/* exported attachHover, svgElement */

/** @typedef {{x: number[], y: number[], runs: number[][]}} Grid */
/** @typedef {[string[], ...(number[] | Grid)[]]} Spots */

const TIP = document.body.appendChild(element('div', {id: 'tip', hidden: true}));
const REACH = 24;
const TIP_LINES = 28;

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {string} [text]
 */
function svgElement(tag, attributes, text) {
  const made = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  if (text) made.textContent = text;
  return made;
}

/** @param {number} run */
function describeRun(run) {
  const row = DATA.columns[0].values.indexOf(run);
  if (row < 0) return `run ${run}`;
  const lines = DATA.columns.filter(column => column.values[row] !== '')
                    .filter(column => column.role !== 'check' || column.values[row] === 'fail')
                    .map(column => `${column.label}: ${cellText(column.values[row])}`);
  if (lines.length > TIP_LINES) lines.splice(TIP_LINES - 4, lines.length - TIP_LINES, '…');
  return lines.join('\n');
}

/**
 * @param {string[]} labels
 * @param {number[]} spot
 */
function describeSpot(labels, spot) {
  if (spot.length === 3) return describeRun(spot[2]);
  return `${labels[spot[2]]}: ${cellText(spot[3])}\n${labels[spot[4]]}: ${cellText(spot[5])}`;
}

/** @param {Grid} grid */
function spotsOfGrid({x, y, runs}) {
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
 * @param {string} text
 * @param {MouseEvent} event
 */
function showTip(text, event) {
  TIP.textContent = text;
  TIP.hidden = false;
  const fitsRight = event.clientX + TIP.offsetWidth + 24 < window.innerWidth;
  const left = fitsRight ? event.clientX + 16 : event.clientX - TIP.offsetWidth - 16;
  const top = Math.min(event.clientY + 8, window.innerHeight - TIP.offsetHeight - 8);
  TIP.style.left = `${Math.max(left, 0)}px`;
  TIP.style.top = `${Math.max(top, 0)}px`;
}

/**
 * @param {SVGSVGElement} svg
 * @param {() => Spots} readSpots  called when the pointer first comes
 */
function attachHover(svg, readSpots) {
  const ring =
      svgElement('circle', {r: 6, fill: 'none', stroke: 'currentColor', 'stroke-width': 2});
  /** @type {string[]} */
  let labels = [];
  /** @type {number[][] | undefined} */
  let spots;
  const hide = () => {
    TIP.hidden = true;
    ring.remove();
  };
  svg.addEventListener('pointerleave', hide);
  svg.addEventListener('pointermove', event => {
    if (!spots) {
      const [names, ...items] = readSpots();
      labels = names;
      spots = items.flatMap(item => Array.isArray(item) ? [item] : spotsOfGrid(item));
    }
    const toPicture = required(svg.getScreenCTM()).inverse();
    const spot =
        nearestSpot(spots, new DOMPoint(event.clientX, event.clientY).matrixTransform(toPicture));
    if (!spot) return hide();
    ring.setAttribute('cx', String(spot[0]));
    ring.setAttribute('cy', String(spot[1]));
    svg.append(ring);
    return showTip(describeSpot(labels, spot), event);
  });
}

for (const figure of document.querySelectorAll('figure')) {
  const spots = required(figure.querySelector('script'));
  attachHover(required(figure.querySelector('svg')), () => JSON.parse(required(spots.textContent)));
}
