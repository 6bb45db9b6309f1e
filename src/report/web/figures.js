// Brings the report's own pictures to life, and opens its folds for the printer.
/* global attachHover, attachPlayer, required */

for (const figure of document.querySelectorAll('figure')) {
  const svg = required(figure.querySelector('svg'));
  const spots = required(required(figure.querySelector('script')).textContent);
  attachHover(svg, () => JSON.parse(spots));
  // Most pictures' spots are never needed, and are not parsed.
  if (spots.includes('"poses":'))
    attachPlayer(svg, JSON.parse(spots).filter((/** @type {object} */ item) => 'poses' in item));
}

addEventListener('beforeprint', () => {
  const closed = [...document.querySelectorAll('details')].filter(fold => !fold.open);
  closed.forEach(fold => (fold.open = true));
  addEventListener('afterprint', () => closed.forEach(fold => (fold.open = false)), {once: true});
});
