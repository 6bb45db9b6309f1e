// What browser_test.c looks at in report.html, and does to it.
/* exported clicked, filtered, loaded, placeOf, rowsListed, smallestChartText, textOf,
   widestThing */

const loaded = new Promise(resolve => addEventListener('load', resolve));
/** The first click after placeOf. That of a finger comes some time after it is lifted. */
let clicked = loaded;

/** @param {string} selector */
function all(selector) {
  return /** @type {HTMLElement[]} */ ([...document.querySelectorAll(selector)])
      .filter(found => found.getClientRects().length > 0);
}

/** @param {string} selector */
function textOf(selector) {
  return all(selector).map(found => String(found.textContent).replace(/\n/g, '; ')).join(' ');
}

/**
 * Its middle, once it is in view, as members of a JSON object.
 * @param {Element} target
 */
async function placeOf(target) {
  target.scrollIntoView({block: 'center'});
  await new Promise(resolve => requestAnimationFrame(() => requestAnimationFrame(resolve)));
  clicked = new Promise(resolve => addEventListener('click', resolve, {once: true}));
  const {x, y, width, height} = target.getBoundingClientRect();
  return `"x":${x + width / 2},"y":${y + height / 2}`;
}

/**
 * @param {string} selector
 * @param {Partial<HTMLInputElement>} change
 */
function enter(selector, change) {
  Object.assign(all(selector)[0], change).dispatchEvent(new Event('input', {bubbles: true}));
}

function rowsListed() {
  return textOf('#rows tbody td:first-child');
}

/**
 * The runs that pass one filter, or what the page has against it.
 * @param {string} label
 * @param {string} value
 */
function filtered(label, value) {
  const field = `[aria-label="Filter ${label}"]`;
  enter(field, {value});
  const seen = textOf('#problems') || rowsListed();
  enter(field, {value: ''});
  return seen;
}

/** In pixels of the screen. */
function smallestChartText() {
  const pictures = /** @type {SVGSVGElement[]} */ (/** @type {Element[]} */ (all('figure > svg')));
  return Math.min(...pictures.map(svg => 12 * svg.clientWidth / svg.viewBox.baseVal.width));
}

/** The right edge of all that is not meant to scroll sideways. */
function widestThing() {
  const things = all('main :is(table:not(#rows), pre, figure > svg, label, dl)');
  return Math.max(...things.map(thing => thing.getBoundingClientRect().left + thing.scrollWidth));
}
