/** @import { MapFrame, Overview } from "./types.js" */

import { ask, stream } from "./api.js";
import { Cloud } from "./cloud.js";
import { legend, paint } from "./colors.js";
import { failure, fill, html, loading, notice, part } from "./dom.js";
import { keyMoves, listenForGestures } from "./gestures.js";
import { route, select, watch } from "./route.js";
import { Scene } from "./scene.js";
import { alike, dark, pointed, selected } from "./shared.js";
import { noEmbedding } from "./similar.js";
import { count, digits } from "./text.js";

const surface = part("marks", HTMLCanvasElement);
const caption = part("map-caption", HTMLElement);
const cover = part("map-notice", HTMLElement);
const colorKey = part("map-legend", HTMLElement);
const scene = new Scene(part("dots", HTMLCanvasElement), surface);
const { camera, marks } = scene;

/** Whether the camera follows the selected node. It stops when the user takes over. */
let following = true;

/** @param {Overview} overview */
export function startMap(overview) {
  const recolor = watch(["color"], ({ color }, signal) => showColors(color, signal));
  watch(["embedding"], ({ embedding }, signal) => {
    setCloud(new Cloud([]));
    if (!embedding) return fill(cover, overview.nodes > 0 && noEmbedding());
    fill(cover, notice("Reading the vectors…"));
    return showFrames(embedding, signal, recolor).catch((error) => signal.aborted || fill(cover, failure(error)));
  });
  let clicked = "";
  watch(["node"], ({ node }) => {
    following = node !== clicked || !node;
    clicked = "";
    follow();
  });
  const nodeAt = (/** @type {number} */ x, /** @type {number} */ y) =>
    marks.nodeAt(x, y) ?? scene.cloud.nodeAt(camera, x, y);
  listenForGestures(surface, {
    move(move) {
      following = false;
      camera.jump(camera.moved(move));
      scene.redraw();
    },
    hover(x, y) {
      pointed.set(nodeAt(x, y));
      surface.classList.toggle("pointing", pointed.value !== null);
    },
    click(x, y) {
      clicked = nodeAt(x, y)?.id ?? "";
      if (clicked) select(clicked);
    },
  });
  addEventListener("keydown", (event) => {
    const meant = (event.target === surface || event.target === document.body) && route().view === "map";
    if (meant && !event.ctrlKey && !event.metaKey && !event.altKey && press(event.key)) event.preventDefault();
  });
  for (const button of document.querySelectorAll(".zoom button")) {
    button.addEventListener("click", () => press(button.getAttribute("data-key") ?? ""));
  }
  new ResizeObserver(follow).observe(surface);
  selected.onChange(locate);
  alike.onChange(locate);
  pointed.onChange(() => scene.redrawMarks());
  dark.onChange(() => scene.redraw());
}

/** Moves the camera for a key, and says whether the key is one of the map's. @param {string} key */
function press(key) {
  if (key !== "0" && !Object.hasOwn(keyMoves, key)) return false;
  following = false;
  camera.goal = key === "0" ? scene.cloud.whole(camera) : camera.moved(keyMoves[key]);
  scene.redraw();
  return true;
}

/** @param {Cloud} cloud */
function setCloud(cloud) {
  Object.assign(scene, {
    cloud,
    groups: [{ name: "", kind: "rest", color: "", rows: [...cloud.nodes.keys()] }],
    emphasized: null,
  });
  marks.standIns = {};
  scene.redraw();
}

/** @type {(property: string, signal: AbortSignal, recolor: () => void) => Promise<void>} */
async function showFrames(property, signal, recolor) {
  for await (const line of stream("map", { property }, signal)) {
    const { nodes, xy, total, done } = /** @type {MapFrame} */ (line);
    if (nodes) setCloud(new Cloud(nodes));
    scene.cloud.aim(xy);
    if (nodes) {
      fill(cover);
      recolor();
      locate();
    }
    const drawn = scene.cloud.nodes.length;
    const what = drawn < total ? `a random ${digits(drawn)} of ${count(total, "node")}` : count(total, "node");
    const progress = html("progress", { value: done > 0 && done, "aria-label": "Layout" });
    fill(caption, done < 1 && progress, done ? `t-SNE of ${what}` : `PCA of ${what}, while t-SNE starts`);
    caption.title =
      drawn < total ? "A node outside the sample is marked with a dashed ring, at the dot most like it." : "";
    follow();
    if (done === 1) return;
  }
  throw new Error("The server stopped before the map was finished. Reload to try again.");
}

/** @type {(property: string, signal: AbortSignal) => Promise<void>} */
function showColors(property, signal) {
  const { cloud } = scene;
  return loading(colorKey, signal, async () => {
    if (!cloud.nodes.length) return;
    const groups = await paint(property, cloud.numbers, signal, true);
    if (cloud !== scene.cloud) return;
    const emphasize = (/** @type {Scene["emphasized"]} */ emphasized) => Object.assign(scene, { emphasized }).redraw();
    scene.groups = groups;
    fill(colorKey, ...legend(groups, emphasize));
    emphasize(null);
  });
}

/** Finds stand-ins for the marked nodes that are not in the map's sample. */
async function locate() {
  const { cloud } = scene;
  const absent = [selected.value, ...alike.value].flatMap((node) =>
    node && !marks.rowsOf(cloud, [node]).length ? node.number : [],
  );
  if (absent.length && cloud.nodes.length) {
    // Without stand-ins the nodes merely go unmarked, and the panel reports what is wrong.
    const found = await ask("stand-ins", { property: route().embedding, nodes: cloud.numbers, absent }).catch(
      () => ({}),
    );
    if (cloud === scene.cloud) Object.assign(marks.standIns, found);
  }
  follow();
}

function follow() {
  const [row] = marks.rowsOf(scene.cloud, [selected.value]);
  if (following && !route().node) camera.goal = scene.cloud.whole(camera);
  else if (following && row !== undefined)
    camera.goal = scene.cloud.around(camera, row, marks.rowsOf(scene.cloud, alike.value));
  scene.redraw();
}
