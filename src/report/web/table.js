// The rows as a table to sort, filter and choose from.
/* global DATA, FilterError, ROW_COUNT, cellText, columnsOf, countText, describeChosen, element,
   isBad, parseFilter, recall, remember */
/* exported makeTable */

const PAGE_ROWS = matchMedia('(max-width: 720px)').matches ? 10 : 25;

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
 * @param {() => void} onclick
 */
function makeRow(columns, row, onclick) {
  const cells = columns.map(column => {
    const text = cellText(column.values[row]);
    const className = column.texts ? (isBad(column, row) ? 'bad' : '') : 'number';
    return element('td', {className}, column.role === 'run' ? element('button', {}, text) : text);
  });
  return element('tr', {onclick}, ...cells);
}

/** @param {Column} column */
function makeFilterField(column) {
  const field = element('input', {
    size: 4,
    placeholder: column.texts ? 'text' : '> 2',
    value: recall(`filter ${column.label}`) || '',
    autocapitalize: 'off',
    spellcheck: false,
  });
  field.setAttribute('aria-label', `Filter ${column.label}`);
  return field;
}

/**
 * A filter that is not understood is marked, named among the problems, and not applied.
 * @param {Column[]} columns
 * @param {HTMLInputElement[]} fields
 */
function filterRows(columns, fields) {
  let rows = [...Array(ROW_COUNT).keys()];
  /** @type {string[]} */
  const problems = [];
  columns.forEach((column, i) => {
    const typed = fields[i].value;
    fields[i].removeAttribute('aria-invalid');
    if (typed === '') return;
    try {
      const passes = parseFilter(column, typed);
      rows = rows.filter(row => passes(column.values[row]));
    } catch (error) {
      if (!(error instanceof FilterError)) throw error;
      fields[i].setAttribute('aria-invalid', 'true');
      problems.push(`The filter "${typed}" of ${column.label} is not understood, and not applied. ${
          error.message}`);
    }
  });
  return {rows, problems};
}

/** What the table leaves out. */
function describeContents() {
  const rounded = 'Values are rounded; results.csv has every run in full.';
  if (ROW_COUNT === DATA.total) return rounded;
  const listed = columnsOf('status')[0].values.filter(status => status !== 'pass').length;
  const share = listed === DATA.failed ? 'all' : `${countText(listed)} of the`;
  const worst = listed < DATA.failed ? ', the worst of each check included' : '';
  const failures = DATA.failed ? `, with ${share} ${countText(DATA.failed)} that do not pass` : '';
  return `The table holds ${countText(ROW_COUNT)} of the ${countText(DATA.total)} runs` +
      `${failures}${worst}. ${rounded}`;
}

function makeTable() {
  const columns =
      columnsOf('run', 'status', 'factor', 'parameter', 'outcome', 'result', 'check', 'note')
          .filter(column => column.values.some(cell => cell !== ''));
  const runs = columns[0].values;
  const state = {
    sorted: columns.find(column => column.label === recall('sorted')) || columns[0],
    direction: Number(recall('direction')) || 1,
    chosen: runs.indexOf(Number(recall('chosen'))),
    first: 0,
  };
  const body = element('tbody', {});
  const count = element('output', {id: 'count'});
  const problems = element('output', {id: 'problems', className: 'bad'});
  const chosen =
      element('div', {id: 'chosen'}, ...(state.chosen < 0 ? [] : describeChosen(state.chosen)));
  const previous = element('button', {onclick: () => show(state.first - PAGE_ROWS)}, 'Previous');
  const next = element('button', {onclick: () => show(state.first + PAGE_ROWS)}, 'Next');
  const fields = columns.map(makeFilterField);
  fields.forEach((field, i) => field.addEventListener('input', () => {
    remember(`filter ${columns[i].label}`, field.value);
    show(0);
  }));
  const headers = columns.map(column => {
    const onclick = () => {
      state.direction = state.sorted === column ? -state.direction : 1;
      state.sorted = column;
      remember('sorted', column.label);
      remember('direction', state.direction);
      show(0);
    };
    const parts = column.label.split(/(?=\[)|(?:^(check:))/).filter(Boolean);
    return element(
        'th', {className: column.texts ? '' : 'number'},
        element('button', {onclick}, ...parts.map(part => element('span', {}, part))));
  });

  /** @param {number} row */
  function makeChoosable(row) {
    const line = makeRow(columns, row, () => {
      state.chosen = row;
      remember('chosen', Number(runs[row]));
      for (const other of body.rows) other.classList.toggle('chosen', other === line);
      chosen.replaceChildren(...describeChosen(row));
      chosen.scrollIntoView({block: 'nearest'});
    });
    line.classList.toggle('chosen', row === state.chosen);
    return line;
  }

  /** @param {number} first */
  function show(first) {
    const {rows, problems: found} = filterRows(columns, fields);
    const keys = state.sorted.values;
    rows.sort(
        (a, b) =>
            compareCells(keys[a], keys[b], state.direction) || compareCells(runs[a], runs[b], 1));
    const end = Math.min(first + PAGE_ROWS, rows.length);
    state.first = first;
    body.replaceChildren(...rows.slice(first, end).map(makeChoosable));
    problems.textContent = found.join('\n');
    const none = ROW_COUNT < DATA.total ? 'No run in this table matches' : 'No run matches';
    count.textContent = rows.length ?
        `${countText(first + 1)} to ${countText(end)} of ${countText(rows.length)}` :
        none;
    previous.disabled = first === 0;
    next.disabled = end === rows.length;
    headers.forEach(header => header.removeAttribute('aria-sort'));
    headers[columns.indexOf(state.sorted)].setAttribute(
        'aria-sort', state.direction > 0 ? 'ascending' : 'descending');
  }

  show(0);
  const head = element(
      'thead', {}, element('tr', {}, ...headers),
      element('tr', {}, ...fields.map(field => element('th', {}, field))));
  return [
    element(
        'div', {id: 'table'},
        element('p', {}, `Choose a row for its values and its command. ${describeContents()}`),
        element('div', {className: 'scrolls'}, element('table', {id: 'rows'}, head, body)),
        problems, element('div', {className: 'controls'}, previous, next, count)),
    chosen,
  ];
}
