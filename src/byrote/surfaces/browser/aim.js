// Finds where input must go, and keeps it from reaching anything else. Every answer is JSON text.

const POINTER_EVENTS = words("pointerdown mousedown pointerup mouseup click");
const GUARDED = [...POINTER_EVENTS, "keydown", "keypress", "beforeinput", "keyup"];
const STILL_WITHIN = 1000;

const refuse = (code, why = "") => `{"refused":"${code}","why":${stringify(why)}}`;
const above = (node) => node.assignedSlot ?? node.parentNode ?? node.host;
const nextFrame = () => new Promise((done) => (requestAnimationFrame(done), setTimeout(done, 50)));

function within(node, ancestor) {
  while (node && node !== ancestor) node = above(node);
  return !!node;
}

function nameOf(element) {
  if (!element?.localName) return "the edge of the window";
  const [id, classes] = [element.getAttribute("id"), element.getAttribute("class")];
  const text = squeeze(element.innerText ?? "").slice(0, 60);
  return `<${element.localName}${id ? ` id="${id}"` : classes ? ` class="${classes}"` : ""}>${text && ` "${text}"`}`;
}

const covered = (blocker) =>
  refuse("COVERED", `${nameOf(blocker)} is in the way. Close it, or wait for it to go.`);

function disabled(element) {
  const off = element.matches(":disabled") || element.getAttribute("aria-disabled") === "true";
  return off && refuse("DISABLED", `${nameOf(element)} is disabled. Do first whatever enables it.`);
}

function elementAt(x, y) {
  let found = document.elementFromPoint(x, y);
  for (let inner; found && (inner = shadowOf(found)?.elementFromPoint(x, y)) && inner !== found;)
    found = inner;
  return found;
}

function reaches(hit, element) {
  for (let node = hit; node; node = above(node)) {
    if (node === element || (node.localName === "label" && node.control === element)) return true;
    // A link inside a label, or a Delete button inside a row, would take the click for itself.
    if (node.matches?.("a[href], button, input, select, textarea") && !wraps(element, node)) return false;
  }
  return false;
}

// True for a wrapper that holds one control and nothing else, and for the label of that control.
const wraps = (element, control) =>
  element.control === control ||
  (element.querySelectorAll("a[href], button, input, select, textarea").length === 1 &&
    squeeze(element.textContent) === squeeze(control.textContent));

const hasFocus = (element) =>
  element.getRootNode().activeElement === element ||
  (element.isContentEditable && document.designMode === "on");

// The page can change between aiming and the input's arrival. Input that would go astray is swallowed.
function guard(event) {
  const armed = shared.guard;
  if (!armed || !event.isTrusted || armed.pointer !== POINTER_EVENTS.has(event.type)) return;
  const judged = armed.pointer ? event.type === "pointerdown" : event.type !== "keyup" && !armed.satisfied;
  if (judged && !armed.strayed) {
    if (!armed.accepts(event, window)) armed.strayed = nameOf(event.target);
    else if (armed.firstOnly) armed.satisfied = true;
  }
  if (armed.strayed) {
    event.preventDefault();
    event.stopImmediatePropagation();
  }
}

function guardPointer(element) {
  const hits = (event) =>
    reaches(event.target, element) || reaches(elementAt(event.clientX, event.clientY), element);
  shared.guard = { pointer: true, accepts: (event, frame) => frame === window && hits(event) };
}

function guardKeys(element, firstOnly) {
  shared.guard = { pointer: false, firstOnly, accepts: (_, frame) => frame === window && hasFocus(element) };
}

function release() {
  const strayed = shared.guard?.strayed ?? "";
  shared.guard = null;
  while (shared.covers.length) shared.covers.pop().cancel();
  return stringify(strayed);
}

// Carries a point in this frame's viewport out to the outermost frame in reach, or finds what covers it.
function outward(x, y) {
  const outer = parent !== window && agentOf(parent);
  return outer ? outer.through(window.frameElement, x, y) : { x, y };
}

function through(frame, innerX, innerY) {
  const box = frame.getBoundingClientRect();
  const style = getComputedStyle(frame);
  const scale = box.width / frame.offsetWidth || 1;
  const x = box.left + (frame.clientLeft + parseFloat(style.paddingLeft) + innerX) * scale;
  const y = box.top + (frame.clientTop + parseFloat(style.paddingTop) + innerY) * scale;
  const hit = elementAt(x, y);
  return hit === frame ? outward(x, y) : { blocker: hit };
}

function boxesOf(element) {
  if (element.localName !== "area") return element.getClientRects();
  const image = document.querySelector(`img[usemap="#${CSS.escape(element.closest("map").name)}"]`);
  if (!image) return [];
  const { left, top } = image.getBoundingClientRect();
  const numbers = element.coords.split(/[\s,]+/);
  const corners = /^circ/i.test(element.shape) ? 1 : numbers.length >> 1;
  let x = left,
    y = top;
  for (let n = 0; n < corners; n++) ((x += numbers[2 * n] / corners), (y += numbers[2 * n + 1] / corners));
  return [{ left: x - 1, right: x + 1, top: y - 1, bottom: y + 1 }];
}

// Each line of a wrapped link is tried in turn: its middle, then towards its ends.
function pointOn(element, target) {
  let blocker = null;
  for (const box of boxesOf(element)) {
    const left = Math.max(box.left, 0),
      width = Math.min(box.right, visualViewport.width) - left;
    const top = Math.max(box.top, 0),
      height = Math.min(box.bottom, visualViewport.height) - top;
    if (width <= 0 || height <= 0) continue;
    for (const share of [0.5, 0.15, 0.85, 0.02]) {
      const x = left + width * share,
        y = top + height / 2;
      const hit = elementAt(x, y);
      const point = reaches(hit, target) ? outward(x, y) : { blocker: hit };
      if ("x" in point) return point;
      blocker ??= point.blocker;
    }
  }
  return { blocker };
}

const pointText = (point) => ("x" in point ? `{"x":${point.x},"y":${point.y}}` : covered(point.blocker));

function isMoving(element) {
  for (const animation of finiteAnimations()) if (within(element, animation.effect.target)) return true;
  return false;
}

// The point is brought into view, since the element may be larger than the window.
function aimAt(element, [across, down]) {
  let point = null;
  for (const block of [null, "start", "center", "end"]) {
    if (block) element.scrollIntoView({ block, inline: block, behavior: "instant" });
    const box = element.getBoundingClientRect();
    const scale = box.width / element.offsetWidth;
    const [x, y] = [box.left + across * scale, box.top + down * scale];
    const hit = elementAt(x, y);
    point = hit === element ? outward(x, y) : { blocker: hit ?? point?.blocker };
    if ("x" in point) return (guardPointer(element), pointText(point));
  }
  return pointText(point);
}

// `press` is false for a hover, and for a click either true or the point in the element.
async function aim(element, press) {
  if (press && disabled(element)) return disabled(element);
  for (const limit = now() + STILL_WITHIN; isMoving(element) && now() < limit;) {
    const before = element.getBoundingClientRect();
    (await nextFrame(), await nextFrame());
    const { x, y } = element.getBoundingClientRect();
    if (x === before.x && y === before.y) break;
  }
  if (!element.isConnected) return refuse("STALE");
  if (press.length) return aimAt(element, press);
  let point = null;
  // An inline element whose content floats has no area of its own.
  for (const part of [element, shownLabel(element), element.firstElementChild]) {
    for (const block of part ? [null, "center", "end", "start"] : []) {
      if (block) part.scrollIntoView({ block, inline: "center", behavior: "instant" });
      const tried = pointOn(part, element);
      if ("x" in tried) {
        if (press) guardPointer(element);
        return pointText(tried);
      }
      if (!point?.blocker) point = tried;
    }
  }
  return boxesOf(element).length || point.blocker ? pointText(point) : refuse("STALE");
}
