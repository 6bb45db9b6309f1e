// Uses report.html as a reader would, and replaces the page by what it saw. See browser_test.c.
/* global required */

/** @param {string} selector */
function all(selector) {
  return /** @type {HTMLElement[]} */ ([...document.querySelectorAll(selector)]);
}

/**
 * @param {Element} field
 * @param {Partial<HTMLInputElement>} change
 */
function enter(field, change) {
  Object.assign(field, change).dispatchEvent(new Event('input', {bubbles: true}));
}

/** @param {string} selector */
function tipOver(selector) {
  const target = all(selector)[0];
  target.scrollIntoView();
  const {x, y, width, height} = target.getBoundingClientRect();
  const place = {clientX: x + width / 2, clientY: y + height / 2, bubbles: true};
  target.dispatchEvent(new PointerEvent('pointermove', place));
  return all('#tip:not([hidden])').map(tip => required(tip.textContent).replace(/\n/g, '; '));
}

function visit() {
  const seen = [`title: ${all('h1')[0].textContent}`, `markup: ${all('h1 *').length}`];
  const listed = () => all('#rows tbody td:first-child').map(cell => cell.textContent).join(' ');
  const column = all('#rows button').findIndex(button => button.textContent === 'apex [m]');

  seen.push(`picture: ${tipOver('[aria-label="Which runs pass"] svg path[fill="#e69f00"]')}`);
  seen.push(`curves: ${tipOver('#view circle')}`);
  enter(all('#held input')[2], {value: '0'});
  seen.push(`slice: ${tipOver('#view circle')}`);
  enter(all('#show')[0], {value: 'flight [s]'});
  enter(all('#map')[0], {checked: true});
  seen.push(`cells: ${all('#view rect[shape-rendering]').length}`);

  enter(all('#rows input')[column], {value: '> 7'});
  seen.push(`filtered: ${listed()}`);
  all('#rows button')[column].click();
  seen.push(`sorted: ${listed()}`);
  seen.push(`requests: ${performance.getEntriesByType('resource').length}`);
  return seen;
}

document.body.textContent = `\n${visit().join('\n')}\n`;
