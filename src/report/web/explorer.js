// The choice of measure and slice.
/* global DATA, ROW_COUNT, cellText, drawView, element, levelsOf, makeTable */

/** @param {Role[]} roles */
function columnsOf(...roles) {
  return roles.flatMap(role => DATA.columns.filter(column => column.role === role));
}

/**
 * @param {string} id
 * @param {(Column | null)[]} columns
 * @param {Column | null | undefined} chosen
 */
function makeChoice(id, columns, chosen) {
  const options = columns.map(
      column =>
          element('option', {selected: column === chosen}, column ? column.label : 'nothing'));
  const select = element('select', {id}, ...options);
  return {label: element('label', {}, id, select), column: () => columns[select.selectedIndex]};
}

/** @param {Column} factor */
function makeSlider(factor) {
  const levels = levelsOf(factor);
  const slider = element('input', {type: 'range', min: '0', max: String(levels.length - 1)});
  slider.value = String(Math.floor(levels.length / 2));
  const output = element('output', {});
  const label = element('label', {}, factor.label, slider, output);
  return {factor, label, output, level: () => levels[Number(slider.value)]};
}

function makePicture() {
  const factors = columnsOf('factor');
  const shown = makeChoice('show', columnsOf('result', 'ending', 'check', 'parameter'), null);
  const against = makeChoice('against', columnsOf('factor', 'result', 'parameter', 'run'), null);
  const by = makeChoice(
      'by', [null, ...columnsOf('factor', 'result', 'ending')], DATA.grid ? factors[1] : null);
  const asMap = element('input', {type: 'checkbox', id: 'map'});
  const sliders = DATA.grid ? factors.map(makeSlider) : [];
  const figure = element('figure', {id: 'view'});

  function update() {
    const [x, y] = [against.column(), shown.column()];
    if (!x || !y) return;
    // Against a result, every run has its own place, so nothing needs holding.
    const held =
        sliders.filter(({factor}) => x.role === 'factor' && factor !== x && factor !== by.column());
    for (const slider of sliders) {
      slider.label.style.display = held.includes(slider) ? '' : 'none';
      slider.output.textContent = cellText(slider.level());
    }
    asMap.disabled = !by.column();
    const rows = [...Array(ROW_COUNT).keys()].filter(
        row => held.every(({factor, level}) => factor.values[row] === level()));
    figure.replaceChildren(
        drawView({shown: y, against: x, by: by.column(), asMap: asMap.checked, rows}));
  }

  update();
  const choices = [shown.label, against.label, by.label, element('label', {}, asMap, 'as a map')];
  return [
    element('div', {className: 'controls', oninput: update}, ...choices),
    element(
        'div', {className: 'controls', id: 'held', oninput: update},
        ...sliders.map(slider => slider.label)),
    figure,
  ];
}

const EXPLORER = document.getElementById('explorer');
if (EXPLORER) {
  const part =
      ROW_COUNT < DATA.total ? `This part holds ${ROW_COUNT} of the ${DATA.total} runs. ` : '';
  EXPLORER.append(
      element('p', {}, `${part}Values are rounded; results.csv has every run in full.`));
  EXPLORER.append(...makePicture(), ...makeTable());
}
