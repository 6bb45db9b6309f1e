// The reader's choices, kept across a reload.
/* exported recall, remember */

/** @param {string} name */
function memoryKey(name) {
  return `${location.pathname} ${name}`;
}

/**
 * A browser may refuse storage, as in a notebook's frame. The page then starts afresh.
 * @param {string} name
 */
function recall(name) {
  try {
    return sessionStorage.getItem(memoryKey(name));
  } catch (refusal) {
    return null;
  }
}

/**
 * @param {string} name
 * @param {string | number | boolean} value
 * @returns {boolean} whether it is kept
 */
function remember(name, value) {
  try {
    sessionStorage.setItem(memoryKey(name), String(value));
    return true;
  } catch (refusal) {
    return false;
  }
}
