// One run's values, and the command that replays it.
/* global DATA, cellText, element, isBad, required */
/* exported describeChosen */

/** @param {string} word */
function shellWord(word) {
  return /^[\w%+,./:=@-]+$/.test(word) ? word : `'${word.replace(/'/g, '\'\\\'\'')}'`;
}

/** The folder that the study was run from, or null if the page has been moved. */
function workingFolder() {
  if (DATA.home) return DATA.home;
  if (location.protocol !== 'file:') return null;
  const here = decodeURIComponent(location.pathname).split('/').slice(0, -1);
  const below = DATA.folder.split('/').filter(name => name !== '' && name !== '.');
  const tail = here.splice(here.length - below.length);
  return tail.join('/') === below.join('/') ? here.join('/') || '/' : null;
}

/** @param {HTMLElement} text */
function makeCopyButton(text) {
  const button = element('button', {id: 'copy'}, 'Copy');
  button.onclick = async () => {
    required(getSelection()).selectAllChildren(text);
    try {
      await navigator.clipboard.writeText(required(text.textContent));
      button.textContent = 'Copied';
    } catch (refusal) {
      button.textContent = 'Selected: copy it from here';
    }
  };
  return button;
}

/** @param {number} row */
function describeChosen(row) {
  const [runs, ...columns] = DATA.columns;
  const home = workingFolder();
  const trace =
      `sweep trace ${DATA.study} --run ${runs.values[row]} --out ${shellWord(DATA.folder)}`;
  const command =
      element('pre', {id: 'command'}, home ? `cd ${shellWord(home)} && ${trace}` : trace);
  const values = columns.filter(column => column.values[row] !== '').map(column => {
    const cell = column.values[row];
    return element(
        'div', {className: column.role}, element('dt', {}, column.label),
        element(
            'dd', {className: isBad(column, row) ? 'bad' : ''},
            cell === null ? 'missing' : cellText(cell)));
  });
  return [
    element('h3', {}, `Run ${runs.values[row]}`),
    element('dl', {}, ...values),
    element('p', {}, `To replay it${home ? '' : ', in the folder that the study was run from'}:`),
    command,
    element('div', {className: 'controls'}, makeCopyButton(command)),
  ];
}
