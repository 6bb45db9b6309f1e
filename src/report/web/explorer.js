// The choice of measure and slice.
/* global DATA, cellText, columnsOf, countText, drawView, element, hideTip, levelsOf, makeTable,
   recall, remember, required */

const DRAWN_ROWS = [...Array(DATA.drawn).keys()];
const FEW_CURVES = 7;
const WIDEST_VIEW = 860;

/**
 * @param {string} id
 * @param {(Column | null)[]} columns
 * @param {Column | null | undefined} usual
 */
function makeChoice(id, columns, usual) {
  const names = columns.map(column => (column ? column.label : 'nothing'));
  const select = element('select', {id}, ...names.map(name => element('option', {}, name)));
  const recalled = names.indexOf(recall(id) || '');
  select.selectedIndex = recalled < 0 ? Math.max(columns.indexOf(usual || null), 0) : recalled;
  select.addEventListener('input', () => remember(id, names[select.selectedIndex]));
  return {label: element('label', {}, id, select), column: () => columns[select.selectedIndex]};
}

/**
 * @param {string} id
 * @param {string} text
 */
function makeSwitch(id, text) {
  const box = element('input', {type: 'checkbox', id, checked: recall(id) === 'true'});
  box.addEventListener('input', () => remember(id, box.checked));
  return {label: element('label', {}, box, text), box};
}

/** @param {Column} factor */
function makeSlider(factor) {
  const levels = levelsOf(factor, DRAWN_ROWS);
  const slider = element('input', {type: 'range', min: '0', max: String(levels.length - 1)});
  const recalled = levels.findIndex(level => String(level) === recall(`held ${factor.label}`));
  slider.value = String(recalled < 0 ? Math.floor(levels.length / 2) : recalled);
  slider.setAttribute('aria-label', factor.label);
  const output = element('output', {});
  const level = () => levels[Number(slider.value)];
  const showLevel = () => {
    output.textContent = cellText(level());
    slider.setAttribute('aria-valuetext', `${cellText(level())} ${factor.unit || ''}`.trim());
  };
  slider.addEventListener('input', () => {
    remember(`held ${factor.label}`, String(level()));
    showLevel();
  });
  showLevel();
  return {factor, label: element('label', {}, factor.label, slider, output), level};
}

/**
 * Evenly spread, with both ends.
 * @param {Cell[]} levels
 */
function fewLevels(levels) {
  const last = levels.length - 1;
  const steps = [6, 5, 4, 3].find(count => last % count === 0) || FEW_CURVES - 1;
  return Array.from({length: steps + 1}, (_, i) => levels[Math.round(i * last / steps)]);
}

function makePicture() {
  const factors = columnsOf('factor');
  const shown =
      makeChoice('show', columnsOf('result', 'outcome', 'status', 'check', 'parameter'), null);
  const against = makeChoice('against', columnsOf('factor', 'result', 'parameter', 'run'), null);
  const by = makeChoice(
      'by', [null, ...columnsOf('factor', 'result', 'outcome', 'status')],
      DATA.grid ? factors[1] : null);
  const asMap = makeSwitch('map', 'as a map');
  const everyCurve = makeSwitch('every', 'every curve');
  const sliders = DATA.grid ? factors.map(makeSlider) : [];
  const figure = element('figure', {id: 'view'});

  function update() {
    const [x, y, family] = [against.column(), shown.column(), by.column()];
    if (!x || !y) return;
    // Against a result, every run has its own place, so nothing needs holding.
    const held =
        sliders.filter(({factor}) => x.role === 'factor' && factor !== x && factor !== family);
    for (const slider of sliders) slider.label.hidden = !held.includes(slider);
    asMap.box.disabled = !family;
    const wanted = held.map(({factor, level}) => ({values: factor.values, cell: level()}));
    let rows = DRAWN_ROWS.filter(row => wanted.every(({values, cell}) => values[row] === cell));
    const notes = held.map(({factor, level}) => `Held at ${factor.label} = ${cellText(level())}.`);
    const areCurves = DATA.grid && x.role === 'factor' && !asMap.box.checked && family !== x;
    const levels = areCurves && family && family.role === 'factor' ? levelsOf(family, rows) : [];
    everyCurve.label.hidden = levels.length <= FEW_CURVES;
    if (family && levels.length > FEW_CURVES && !everyCurve.box.checked) {
      const few = fewLevels(levels);
      rows = rows.filter(row => few.includes(family.values[row]));
      notes.push(`${few.length} of ${countText(levels.length)} curves.`);
    }
    if (DATA.drawn < DATA.total)
      notes.push(`Drawn from ${countText(DATA.drawn)} of the ${countText(DATA.total)} runs.`);
    hideTip();
    figure.replaceChildren(
        ...drawView({shown: y, against: x, by: family, asMap: asMap.box.checked, rows}, width),
        element('figcaption', {}, notes.join(' ')));
  }

  let width = 0;
  const fitWidth = () => {
    const room = Math.min(required(EXPLORER).clientWidth, WIDEST_VIEW) || WIDEST_VIEW;
    if (room === width) return;
    width = room;
    update();
  };
  fitWidth();
  addEventListener('resize', fitWidth);
  const choices = [shown, against, by, asMap, everyCurve].map(choice => choice.label);
  return [
    element('div', {className: 'controls', oninput: update}, ...choices),
    element(
        'div', {className: 'controls', id: 'held', oninput: update},
        ...sliders.map(slider => slider.label)),
    figure,
  ];
}

const EXPLORER = document.getElementById('explorer');
if (EXPLORER) EXPLORER.append(...makePicture(), ...makeTable());
