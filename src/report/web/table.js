// The rows as a table to sort and filter.
/* global DATA, ROW_COUNT, cellText, element */
/* exported makeTable */

const PAGE_ROWS = 25;

/** @type {Record<string, (cell: number, limit: number) => boolean>} */
const COMPARISONS = {
  '<': (cell, limit) => cell < limit,
  '<=': (cell, limit) => cell <= limit,
  '>': (cell, limit) => cell > limit,
  '>=': (cell, limit) => cell >= limit,
  '=': (cell, limit) => cell === limit,
  '!=': (cell, limit) => cell !== limit,
};

/**
 * For numbers: 2, > 2, 1..3 or missing. For texts: a part of them.
 * @param {Column} column
 * @param {string} typed
 * @returns {(cell: Cell) => boolean}
 */
function parseFilter(column, typed) {
  const text = typed.trim().toLowerCase();
  if (column.texts) return cell => String(cell).toLowerCase().includes(text);
  if (text === '') return () => true;
  if ('missing'.startsWith(text)) return cell => cell === null;
  const range = text.split('..').map(Number);
  if (range.length === 2) return cell => cell !== null && cell >= range[0] && cell <= range[1];
  const [, sign, number] = /^([<>!]=|[<>=])?(.*)$/.exec(text) || [];
  return cell => cell !== null && COMPARISONS[sign || '='](Number(cell), Number(number));
}

/**
 * Missing values come last either way.
 * @param {Cell} a
 * @param {Cell} b
 * @param {number} direction
 */
function compareCells(a, b, direction) {
  if (a === null || b === null) return Number(a === null) - Number(b === null);
  return direction * (Number(a > b) - Number(a < b));
}

/**
 * @param {Column[]} columns
 * @param {number} row
 */
function makeRow(columns, row) {
  const cells = columns.map(column => {
    const cell = column.values[row];
    const isBad = column.role !== 'note' && (cell === 'fail' || cell === 'error');
    return element(
        'td', {className: column.texts ? (isBad ? 'bad' : '') : 'number'}, cellText(cell));
  });
  return element('tr', {title: DATA.replay + DATA.columns[0].values[row]}, ...cells);
}

function makeTable() {
  const columns = DATA.columns.filter(column => column.values.some(cell => cell !== ''));
  const state = {sorted: 0, direction: 1, first: 0};
  const body = element('tbody', {});
  const count = element('output', {id: 'count'});
  const previous = element('button', {onclick: () => show(state.first - PAGE_ROWS)}, 'Previous');
  const next = element('button', {onclick: () => show(state.first + PAGE_ROWS)}, 'Next');
  const inputs = columns.map(column => element('input', {
                               size: 6,
                               placeholder: column.texts ? 'contains' : '> 2, 1..3',
                               title: `Filter ${column.label}`,
                               oninput: () => show(0),
                             }));
  const headers = columns.map((column, index) => {
    const onclick = () => {
      state.direction = state.sorted === index ? -state.direction : 1;
      state.sorted = index;
      show(0);
    };
    return element(
        'th', {className: column.texts ? '' : 'number'},
        element('button', {onclick}, column.label));
  });

  /** @param {number} first */
  function show(first) {
    const filters = columns.map((column, i) => parseFilter(column, inputs[i].value));
    const keys = columns[state.sorted].values;
    const rows = [...Array(ROW_COUNT).keys()]
                     .filter(row => filters.every((passes, i) => passes(columns[i].values[row])))
                     .sort((a, b) => compareCells(keys[a], keys[b], state.direction));
    const end = Math.min(first + PAGE_ROWS, rows.length);
    state.first = first;
    body.replaceChildren(...rows.slice(first, end).map(row => makeRow(columns, row)));
    count.textContent =
        rows.length ? `${first + 1} to ${end} of ${rows.length} runs` : 'No run matches';
    previous.disabled = first === 0;
    next.disabled = end === rows.length;
    headers.forEach(header => header.removeAttribute('aria-sort'));
    headers[state.sorted].setAttribute(
        'aria-sort', state.direction > 0 ? 'ascending' : 'descending');
  }

  show(0);
  const head = element(
      'thead', {}, element('tr', {}, ...headers),
      element('tr', {}, ...inputs.map(input => element('th', {}, input))));
  return [
    element('div', {className: 'wide'}, element('table', {id: 'rows'}, head, body)),
    element('div', {className: 'controls'}, previous, next, count),
  ];
}
