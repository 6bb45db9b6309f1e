'use strict';
// The rows, as parts/explorer.c writes them, and what the other scripts share.
// These files are joined into one script, in the order given in web.cmake.
/* exported DATA, ROW_COUNT, cellText, columnsOf, countText, element, isBad, levelsOf, required,
   svgElement */

/**
 * @typedef {number | string | null} Cell
 * @typedef {'run' | 'factor' | 'parameter' | 'result' | 'check' | 'outcome' | 'status' |
 *           'note'} Role
 *
 * @typedef {object} Column
 * @property {string} label
 * @property {Role} role
 * @property {Cell[]} values
 * @property {(string | 0)[]} [texts]  0 repeats the cell above
 * @property {string} [unit]
 * @property {[number, number]} [digits]  in the report's tables, and in `values`
 * @property {boolean} [log]
 *
 * @typedef {object} Data
 * @property {number} total  the study's runs
 * @property {number} failed  those of them that do not pass
 * @property {number} drawn  the first so many rows are for pictures, the others only for the table
 * @property {boolean} grid
 * @property {Column[]} columns
 * @property {[string, string][]} verdicts  with their colours
 * @property {[string, string][]} outcomes
 * @property {string} study  its arguments, quoted for a shell
 * @property {string} folder  of the output
 * @property {string} [home]  the working folder, unless `folder` lies below it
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

/** @param {Role[]} roles */
function columnsOf(...roles) {
  return roles.flatMap(role => DATA.columns.filter(column => column.role === role));
}

/** @param {Cell} cell */
function cellText(cell) {
  if (cell === null) return '–';
  const isTiny = typeof cell === 'number' && cell !== 0 && Math.abs(cell) < 1e-4;
  return isTiny ? cell.toExponential() : String(cell);
}

/** @param {number} count */
function countText(count) {
  return count.toLocaleString('en');
}

/**
 * @param {Column} column
 * @param {number} row
 */
function isBad({role, values}, row) {
  return (role === 'check' || role === 'status') && values[row] !== '' && values[row] !== 'pass';
}

/**
 * A column's distinct values in some rows: numbers in increasing order, texts as they come.
 * @param {Column} column
 * @param {number[]} rows
 */
function levelsOf(column, rows) {
  const levels = [...new Set(rows.map(row => column.values[row]))].filter(cell => cell !== null);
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
