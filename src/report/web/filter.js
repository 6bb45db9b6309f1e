// What is typed above a column of the table, as a test of its cells.
/* exported FilterError, parseFilter */

/** @typedef {(cell: Cell) => boolean} Filter */

class FilterError extends Error {}

/** @type {[RegExp, string][]} */
const SPELLINGS = [
  [/≥|=>/g, '>='], [/≤|=</g, '<='], [/≠|<>/g, '!='], [/==/g, '='], [/−/g, '-'],
  [/…|\.\.\.|\sto\s/g, '..']
];
const NUMBER = '[-+]?(?:\\d+(?:[.,]\\d+)?|\\.\\d+)(?:[eE][-+]?\\d+)?';
const MISSING = /^(!=|≠|<>|not\b|==?)?\s*(?:missing|–)$/i;
const NUMBER_HINT = 'Write 2, > 2, != 2, 1..3, > 1 < 3 or missing.';

/** @param {string} typed */
function readNumber(typed) {
  if (/^[-+]?[1-9]\d{0,2},\d{3}$/.test(typed)) {
    throw new FilterError(`Write ${typed.replace(',', '')} or ${typed.replace(',', '.')}.`);
  }
  return Number(typed.replace(',', '.'));
}

/**
 * A number that is copied from the report has fewer digits than the cell, and one from results.csv
 * has more. Both are equal to it.
 * @param {Column} column
 * @param {string} typed
 * @returns {(cell: number) => boolean}
 */
function equalTo(column, typed) {
  const value = readNumber(typed);
  if (!column.digits || value === 0 || column.values.includes(value)) return cell => cell === value;
  const written = typed.replace(/e.*|\D/gi, '').replace(/^0+/, '').length;
  const digits = Math.min(Math.max(written, column.digits[0]), column.digits[1]);
  const lastPlace = 10 ** (Math.floor(Math.log10(Math.abs(value))) + 1 - digits);
  return cell => Math.abs(cell - value) <= 0.501 * lastPlace;
}

/**
 * @param {Column} column
 * @param {string} sign
 * @param {string} typed
 * @returns {Filter}
 */
function comparison(column, sign, typed) {
  const [limit, isEqual] = [readNumber(typed), equalTo(column, typed)];
  if (sign === '!=') return cell => cell !== null && !isEqual(Number(cell));
  return cell => typeof cell === 'number' &&
      ((sign.includes('<') && cell < limit) || (sign.includes('>') && cell > limit) ||
       (sign.includes('=') && isEqual(cell)));
}

/**
 * @param {Column} column
 * @param {string | undefined} low
 * @param {string | undefined} high
 */
function rangeFilters(column, low, high) {
  if (low && high && readNumber(low) > readNumber(high))
    throw new FilterError(`Write the lower end first: ${high}..${low}.`);
  return [
    ...(low ? [comparison(column, '>=', low)] : []),
    ...(high ? [comparison(column, '<=', high)] : []),
  ];
}

/**
 * @param {string | undefined} sign
 * @returns {Filter}
 */
function missingFilter(sign) {
  const wanted = !sign || sign[0] === '=';
  return cell => (cell === null || cell === '') === wanted;
}

/**
 * Terms that must all hold: a comparison, a range, or "missing". The column's unit may follow a
 * number.
 * @param {Column} column
 * @param {string} text
 * @returns {Filter}
 */
function parseTerms(column, text) {
  const unit = (column.unit || '').replace(/[^\w\s]/g, sign => (sign <= '~' ? `\\${sign}` : sign));
  const quantity = `(${NUMBER})(?:\\s*(?:${unit}|\\[${unit}\\]))?`;
  const end = '(?=[\\s<>!=&]|,\\s|$)(?:\\s*(?:and\\b|&+|,))?\\s*';
  const range = new RegExp(`^(?:${quantity})?\\s*\\.\\.\\s*(?:${quantity})?${end}`);
  const single = new RegExp(`^([<>!]=|[<>=])?\\s*${quantity}${end}`);
  /** @type {Filter[]} */
  const filters = [];
  for (let rest = text, found; rest; rest = rest.slice(found[0].length)) {
    if ((found = range.exec(rest)) && (found[1] || found[2])) {
      filters.push(...rangeFilters(column, found[1], found[2]));
    } else if ((found = single.exec(rest)) && (found[1] || filters.length === 0)) {
      filters.push(comparison(column, found[1] || '=', found[2]));
    } else if ((found = MISSING.exec(rest))) {
      filters.push(missingFilter(found[1]));
    } else {
      throw new FilterError(
          column.unit ? `${NUMBER_HINT} Numbers are in ${column.unit}.` : NUMBER_HINT);
    }
  }
  return cell => filters.every(passes => passes(cell));
}

/**
 * A part of the text; with = all of it; with != anything else. Quotes make "missing" a text.
 * @param {Column} column
 * @param {string} typed
 * @returns {Filter}
 */
function parseText(column, typed) {
  const texts = [...new Set(column.values)].map(cell => String(cell).toLowerCase());
  const missing = MISSING.exec(typed);
  if (missing) return missingFilter(missing[1]);
  const whole = typed.toLowerCase().replace('"missing"', 'missing');
  /** @param {Cell} cell */
  const lower = cell => String(cell).toLowerCase();
  const [, sign, text] = /^(!=|≠|<>|==?|!|not\s|[<>≤≥])?\s*(.*)$/.exec(whole) || [];
  if (!sign || texts.some(known => known.includes(whole)))
    return cell => lower(cell).includes(whole);
  if (sign[0] === '=') return cell => lower(cell) === text;
  if ('<>≤≥'.includes(sign) && sign.length === 1)
    throw new FilterError('This column holds text: write a part of it, = TEXT or != TEXT.');
  const isWhole = text === '' || texts.includes(text);
  return cell => (isWhole ? lower(cell) !== text : !lower(cell).includes(text));
}

/**
 * Throws a FilterError that says what to write instead.
 * @param {Column} column
 * @param {string} typed
 * @returns {Filter}
 */
function parseFilter(column, typed) {
  if (typed.trim() === '') return () => true;
  const respelt = SPELLINGS.reduce((text, [from, to]) => text.replace(from, to), typed);
  const choices = (column.texts ? typed : respelt).split(/\sor\s/).map(text => text.trim());
  const filters =
      choices.filter(Boolean).map(text => (column.texts ? parseText : parseTerms)(column, text));
  return cell => filters.some(passes => passes(cell));
}
