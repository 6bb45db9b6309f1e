'use strict';
// The rows, as part_explorer.c writes them, and what the other scripts share.
// These files are joined into one script, in the order given in web.cmake.
/* exported DATA, ROW_COUNT, cellText, element, levelsOf, required */

/**
 * @typedef {number | string | null} Cell
 * @typedef {'run' | 'factor' | 'parameter' | 'result' | 'check' | 'ending' | 'note'} Role
 * @typedef {{label: string, role: Role, log?: boolean, values: Cell[],
 *            texts?: (string | 0)[]}} Column  In `texts`, 0 repeats the cell above.
 * @typedef {{total: number, grid: boolean, columns: Column[], replay: string}} Data
 */

/**
 * @template T
 * @param {T | null | undefined} value
 * @returns {T}
 */
function required(value) {
  if (value === null || value === undefined) throw new Error('the page is incomplete');
  return value;
}

/** @returns {Data} */
function readData() {
  /** @type {Data} */
  const data = JSON.parse(required(required(document.getElementById('data')).textContent));
  for (const column of data.columns) {
    let above = '';
    if (column.texts) column.values = column.texts.map(text => (above = text === 0 ? above : text));
  }
  return data;
}

const DATA = readData();
const ROW_COUNT = DATA.columns[0].values.length;

/** @param {Cell} cell */
function cellText(cell) {
  if (cell === null) return '–';
  const isTiny = typeof cell === 'number' && cell !== 0 && Math.abs(cell) < 1e-4;
  return isTiny ? cell.toExponential() : String(cell);
}

/**
 * A column's distinct values: numbers in increasing order, texts as they come.
 * @param {Column} column
 */
function levelsOf(column) {
  const levels = [...new Set(column.values)].filter(cell => cell !== null);
  return column.texts ? levels : levels.sort((a, b) => Number(a) - Number(b));
}

/**
 * Children that are strings become text, never markup.
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Partial<HTMLElementTagNameMap[K]>} properties
 * @param {(Node | string)[]} children
 */
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}
