// Finds where input must go, and keeps it from reaching anything else. Every answer is JSON text.

const POINTER_EVENTS = words("pointerdown mousedown pointerup mouseup click");
const GUARDED = [...POINTER_EVENTS, "keydown", "keypress", "beforeinput", "keyup"];
const PICKED = words("date time datetime-local month week color range");
const MOST_KEYS = 80; // the start of a longer text is inserted whole
const STILL_WITHIN = 1000;
const DONE = "true";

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

const covered = (blocker) => refuse("COVERED", `${nameOf(blocker)} is in the way. Close it, or wait for it to go.`);

function disabled(element) {
  const off = element.matches(":disabled") || element.getAttribute("aria-disabled") === "true";
  return off && refuse("DISABLED", `${nameOf(element)} is disabled. Do first whatever enables it.`);
}

function elementAt(x, y) {
  let found = document.elementFromPoint(x, y);
  for (let inner; found && (inner = shadowOf(found)?.elementFromPoint(x, y)) && inner !== found; ) found = inner;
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
  element.getRootNode().activeElement === element || (element.isContentEditable && document.designMode === "on");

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
  let x = left, y = top;
  for (let n = 0; n < corners; n++) (x += numbers[2 * n] / corners), (y += numbers[2 * n + 1] / corners);
  return [{ left: x - 1, right: x + 1, top: y - 1, bottom: y + 1 }];
}

// Each line of a wrapped link is tried in turn: its middle, then towards its ends.
function pointOn(element, target) {
  let blocker = null;
  for (const box of boxesOf(element)) {
    const left = Math.max(box.left, 0), width = Math.min(box.right, visualViewport.width) - left;
    const top = Math.max(box.top, 0), height = Math.min(box.bottom, visualViewport.height) - top;
    if (width <= 0 || height <= 0) continue;
    for (const share of [0.5, 0.15, 0.85, 0.02]) {
      const x = left + width * share, y = top + height / 2;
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

async function aim(element, press) {
  if (press && disabled(element)) return disabled(element);
  for (const limit = now() + STILL_WITHIN; isMoving(element) && now() < limit; ) {
    const before = element.getBoundingClientRect();
    await nextFrame(), await nextFrame();
    const { x, y } = element.getBoundingClientRect();
    if (x === before.x && y === before.y) break;
  }
  if (!element.isConnected) return refuse("STALE");
  let point = null;
  // An inline element whose content floats has no area of its own.
  for (const part of [element, shownLabel(element), element.firstElementChild]) {
    for (const block of part ? [null, "center", "end", "start"] : []) {
      if (block) part.scrollIntoView({ block, inline: "center", behavior: "instant" });
      const tried = pointOn(part, element);
      if ("x" in tried) {
        const accepts = (event, frame) => frame === window && reaches(elementAt(event.clientX, event.clientY), element);
        const exact = (event, frame) => accepts(event, frame) || (frame === window && reaches(event.target, element));
        if (press) shared.guard = { pointer: true, accepts: exact };
        return pointText(tried);
      }
      if (!point?.blocker) point = tried;
    }
  }
  return boxesOf(element).length || point.blocker ? pointText(point) : refuse("STALE");
}

function takeFocus(element) {
  if (!hasFocus(element) || !document.hasFocus()) {
    if (!document.hasFocus()) window.focus();
    element.focus();
  }
  if (hasFocus(element) && document.hasFocus()) return null;
  if (!element.checkVisibility({ visibilityProperty: true })) return refuse("STALE");
  const modal = document.querySelector(":modal");
  if (modal && !within(element, modal)) return covered(modal);
  return refuse("FOCUS_LOST", `The page put the focus on ${nameOf(document.activeElement)} instead. Nothing was typed.`);
}

function announce(element) {
  element.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  element.dispatchEvent(new Event("change", { bubbles: true }));
  return DONE;
}

function hearsKeys(element) {
  for (let node = element; node; node = above(node) ?? node.defaultView) {
    if (handlers.get(node) & KEYS || node.onkeydown || node.onkeypress || node.onkeyup) return true;
    if (node === window) break;
  }
  return false;
}

const setValue = getOwnPropertyDescriptor(HTMLInputElement.prototype, "value").set;

function pick(element, text) {
  const probe = element.cloneNode();
  probe.value = text;
  if (text && !probe.value) return refuse("UNSUPPORTED", `A ${element.type} field takes ISO form, such as 2031-12-31 or 23:59.`);
  apply(setValue, element, [text]); // past a framework's own setter, so that it sees a change
  return announce(element);
}

// Answers with the keys that remain to be pressed. A page that listens to none gets its text at once.
function fill(element, text) {
  const field = element.localName === "textarea" || (element.localName === "input" && !VALUE_IS_WRITTEN.has(element.type));
  if (isFileInput(element) || !(field || element.isContentEditable)) {
    return refuse("UNSUPPORTED", `${nameOf(element)} takes no text. Choose a text field.`);
  }
  if (element.readOnly) return refuse("DISABLED", `${nameOf(element)} is read-only. Use the control that sets it.`);
  const refusal = disabled(element) || takeFocus(element);
  if (refusal) return refusal;
  if (PICKED.has(element.type)) return pick(element, text).replace(DONE, "[]");
  if (field) element.select();
  else document.getSelection().selectAllChildren(element);

  // Control characters are never pressed: Enter would submit, and Tab would leave.
  const typed = hearsKeys(element) ? new RegExp(`[^\\x00-\\x1f\\x7f]{0,${MOST_KEYS}}$`, "u").exec(text)[0] : "";
  const inserted = text.slice(0, text.length - typed.length);
  const keys = [];
  for (const key of typed) keys.push(stringify(key));
  if (!text && hearsKeys(element)) keys.push('"Backspace"');
  if (!hasFocus(element)) return takeFocus(element) ?? refuse("STALE");
  if (inserted) document.execCommand("insertText", false, inserted);
  else if (!keys.length && (field ? element.value : element.textContent)) document.execCommand("delete");
  if (keys.length) guardKeys(element, false);
  return `[${keys.join()}]`;
}

function focus(element) {
  const lent = element.tabIndex < 0 && !element.hasAttribute("tabindex") && !element.isContentEditable;
  if (lent) element.setAttribute("tabindex", "-1");
  const refusal = disabled(element) || takeFocus(element);
  if (!refusal) guardKeys(element, true);
  return refusal ?? DONE;
}

function select(element, label) {
  if (element.localName !== "select") return refuse("UNSUPPORTED", `${nameOf(element)} is not a list. Click it instead.`);
  if (disabled(element)) return disabled(element);
  element.focus();
  const wanted = new Set(element.multiple ? label.split("\n") : [label]);
  const chosen = new Set();
  for (const option of enabledOptions(element)) if (wanted.delete(squeeze(option.label))) chosen.add(option);
  if (wanted.size) return refuse("NO_OPTION", `The list has no option ${stringify(label)}. Choose one that it shows.`);
  element.selectedIndex = -1;
  for (const option of chosen) option.selected = true;
  return announce(element);
}

function attach(input, [name, type, encoded]) {
  const text = atob(encoded);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  const transfer = new DataTransfer();
  transfer.items.add(new File([bytes], name, { type }));
  input.files = transfer.files;
  return announce(input);
}

function upload(element, file) {
  const input = element.control ?? element;
  return isFileInput(input) ? disabled(input) || attach(input, file) : '"not a file input"';
}

async function scroll(element, way) {
  const share = way === "up" || way === "left" ? -0.8 : 0.8;
  const by = way === "up" || way === "down" ? { top: share * element.clientHeight } : { left: share * element.clientWidth };
  element.scrollBy({ ...by, behavior: "instant" });
  await nextFrame(), await nextFrame(); // the page hears of it on the next frame, and often draws on the one after
  return DONE;
}

// An animation restyles the element wherever it moves, and leaves the page's own markup alone.
function cover(element) {
  const grey = { filter: "contrast(0)", boxShadow: "inset 0 0 0 9999px #000", backgroundColor: "#000", color: "transparent" };
  shared.covers.push(element.animate([grey, grey], { duration: 1, iterations: Infinity }));
  return DONE;
}

function blur() {
  let element = document.activeElement;
  while (element && shadowOf(element)?.activeElement) element = shadowOf(element).activeElement;
  if (element?.contentWindow) agentOf(element.contentWindow)?.blur();
  else element?.blur();
  if (element?.contentDocument?.body?.isContentEditable) window.focus(); // editors listen on their window
  return DONE;
}

const aimThrough = (frame, { x, y }) => pointText(through(frame, x, y));
const actions = { aim, aimThrough, fill, focus, select, upload, scroll, cover, element: (element) => element };
const agent = {
  shared, collect, through, snapshot, attach, blur, release,
  refuseKeys: () => ((shared.guard = { pointer: false, accepts: () => false }), DONE),
  perform(name, token, handle, value) {
    const element = page.token === token && page.elements.get(handle);
    return element?.isConnected && document.defaultView ? actions[name](element, value) : refuse("STALE");
  },
};
for (const name of Object.keys(actions)) {
  agent[name] = (token, handle, value) => reached.get(token)?.perform(name, token, handle, value) ?? refuse("STALE");
}
defineProperty(window, AGENT, { value: agent });
