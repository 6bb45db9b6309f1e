// Plays the poses of a path. chart.h describes them.
/* global element, svgElement */
/* exported attachPlayer */

/**
 * @typedef {{box: number[], start: number, end: number, unit: string,
 *            poses: (number | null)[][][]}} Poses
 */

// A motion plays in its own time if it lasts between these seconds, and is stretched to fit if not.
const SHORTEST_PLAY = 3;
const LONGEST_PLAY = 20;
const PLAYER_STEPS = 1000;

/** @param {number[]} numbers  a circle's three, or a line's points */
function shapePath(numbers) {
  if (numbers.some(Number.isNaN)) return '';
  if (numbers.length > 3) return `M${numbers.join(' ')}`;
  const [x, y, r] = numbers;
  return `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${- 2 * r} 0`;
}

/**
 * @param {Poses} motion
 * @param {number} elapsed  since its start
 */
function posePath({start, end, poses}, elapsed) {
  const place = Math.min(elapsed / (end - start), 1) * (poses.length - 1);
  const before = Math.min(Math.floor(place), poses.length - 2);
  /** @type {(from: number | null, to: number | null) => number} */
  const between = (from, to) =>
      (from === null || to === null ? NaN : from + (place - before) * (to - from));
  return poses[before]
      .map((shape, s) => shapePath(shape.map((from, i) => between(from, poses[before + 1][s][i]))))
      .join('');
}

/**
 * @param {SVGSVGElement} svg
 * @param {Poses} motion
 */
function addMovingPose(svg, {box}) {
  const [x, y, width, height] = box;
  const panel = svgElement('svg', {x, y, width, height, viewBox: box.join(' ')});
  return svg.appendChild(panel).appendChild(svgElement('path', {class: 'pose'}));
}

/**
 * The panels of a picture start together.
 * @param {SVGSVGElement} svg
 * @param {Poses[]} all
 */
function attachPlayer(svg, all) {
  const motions = all.filter(({start, end}) => end > start);
  if (motions.length === 0) return;
  const span = Math.max(...motions.map(({start, end}) => end - start));
  const seconds = Math.min(Math.max(span, SHORTEST_PLAY), LONGEST_PLAY);
  const paths = motions.map(motion => addMovingPose(svg, motion));
  const button = element('button', {className: 'play'}, 'Play');
  const slider = element('input', {type: 'range', max: String(PLAYER_STEPS), value: '0'});
  slider.setAttribute('aria-label', 'Time');
  const clock = element('output', {});
  clock.setAttribute('aria-live', 'off');
  const speed = seconds === span ? '' : `at ${Number((span / seconds).toPrecision(2))} × speed`;
  let request = 0;

  /** @param {number} share */
  function show(share) {
    motions.forEach((motion, i) => paths[i].setAttribute('d', posePath(motion, share * span)));
    svg.classList.add('playing');
    const decimals = Math.min(Math.max(2 - Math.floor(Math.log10(span)), 0), 20);
    const together = motions.every(({start}) => start === motions[0].start);
    const time = ((together ? motions[0].start : 0) + share * span).toFixed(decimals);
    clock.textContent = `t = ${together ? '' : 'start + '}${time} ${motions[0].unit}`.trim();
    slider.value = String(share * PLAYER_STEPS);
    slider.setAttribute('aria-valuetext', clock.textContent);
  }

  function pause() {
    cancelAnimationFrame(request);
    request = 0;
    button.textContent = 'Play';
  }

  function play() {
    const from = (Number(slider.value) / PLAYER_STEPS) % 1;
    const began = performance.now();
    const advance = () => {
      const share = Math.min(from + (performance.now() - began) / 1000 / seconds, 1);
      show(share);
      request = requestAnimationFrame(advance);
      if (share < 1) return;
      pause();
      svg.classList.remove('playing');
    };
    button.textContent = 'Pause';
    advance();
  }

  button.onclick = () => (request ? pause() : play());
  slider.oninput = () => {
    pause();
    show(Number(slider.value) / PLAYER_STEPS);
  };
  svg.after(element('div', {className: 'controls player'}, button, slider, clock, speed));
}
