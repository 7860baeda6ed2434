/** @typedef {{x: number, y: number, width: number}} Body A node with its name beneath. */

const bodyHeight = 42;

/**
 * Places the neighbours of a node around it, linked ones together, and so that their names do not overlap.
 * @param {number[]} widths Of the center's name, and then of each neighbour's.
 * @param {[number, number][]} links Between neighbours.
 * @param {number} width
 * @param {number} height
 * @returns {Body[]} In pixels from the middle, the center first.
 */
export function arrange(widths, links, width, height) {
  const goldenAngle = Math.PI * (3 - Math.sqrt(5));
  const bodies = widths.map((own, i) => {
    const distance = Math.sqrt(i / widths.length);
    return { x: distance * Math.cos(i * goldenAngle), y: distance * Math.sin(i * goldenAngle), width: own + 10 };
  });
  settle(
    bodies,
    links.map(([a, b]) => [bodies[a + 1], bodies[b + 1]]),
  );
  const fullness = Math.min(1, 0.45 + bodies.length / 30);
  const farthest = Math.max(...bodies.map(({ x, y }) => Math.hypot(x, y)), 1e-6);
  for (const body of bodies) {
    body.x *= (fullness * (width / 2 - 60)) / farthest;
    body.y *= (fullness * (height / 2 - bodyHeight)) / farthest;
  }
  separate(bodies, width, height);
  return bodies;
}

/** All bodies repel, links attract, and the center holds on to all. @type {(bodies: Body[], links: Body[][]) => void} */
function settle(bodies, links) {
  const steps = 200;
  const stiffness = 2.5 / Math.max(1, (2 * links.length) / bodies.length);
  for (let step = 0; step < steps; step++) {
    const rate = 0.08 * (1 - step / steps);
    for (const [a, b] of links) pull(a, b, Math.min(0.25, (rate * stiffness) / 2));
    for (const a of bodies.slice(1)) {
      let [dx, dy] = [-a.x, -a.y];
      for (const b of bodies) {
        const push = (b === bodies[0] ? 0.15 : 1 / bodies.length) / ((a.x - b.x) ** 2 + (a.y - b.y) ** 2 + 1e-3);
        dx += push * (a.x - b.x);
        dy += push * (a.y - b.y);
      }
      a.x += rate * dx;
      a.y += rate * dy;
    }
  }
}

/** @type {(a: Body, b: Body, share: number) => void} */
function pull(a, b, share) {
  const [dx, dy] = [share * (b.x - a.x), share * (b.y - a.y)];
  a.x += dx;
  a.y += dy;
  b.x -= dx;
  b.y -= dy;
}

/** Moves overlapping bodies apart the shorter way, within the picture. @type {(bodies: Body[], width: number, height: number) => void} */
function separate(bodies, width, height) {
  const within = (/** @type {number} */ value, /** @type {number} */ limit) => Math.max(-limit, Math.min(limit, value));
  for (let round = 0; round < 150; round++) {
    for (const a of bodies.slice(1)) {
      for (const b of bodies) {
        const across = (a.width + b.width) / 2 - Math.abs(a.x - b.x);
        const down = bodyHeight * (b === bodies[0] ? 1.4 : 1) - Math.abs(a.y - b.y);
        if (a === b || across <= 0 || down <= 0) continue;
        if (across < 2 * down) a.x += (a.x < b.x ? -0.6 : 0.6) * across;
        else a.y += (a.y < b.y ? -0.6 : 0.6) * down;
      }
      a.x = within(a.x, (width - a.width) / 2 - 10);
      a.y = within(a.y, height / 2 - 0.7 * bodyHeight);
    }
  }
}
