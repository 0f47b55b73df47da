// Enters text, choices and files, and names the functions that Python may call.

const PICKED = words("date time datetime-local month week color range");
const MOST_KEYS = 80; // the start of a longer text is inserted whole
const DONE = "true";

function takeFocus(element) {
  if (!hasFocus(element) || !document.hasFocus()) {
    if (!document.hasFocus()) window.focus();
    element.focus();
  }
  if (hasFocus(element) && document.hasFocus()) return null;
  if (!element.checkVisibility({ visibilityProperty: true })) return refuse("STALE");
  const modal = document.querySelector(":modal");
  if (modal && !within(element, modal)) return covered(modal);
  return refuse(
    "FOCUS_LOST",
    `The page put the focus on ${nameOf(document.activeElement)} instead. Nothing was typed.`,
  );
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
  if (text && !probe.value)
    return refuse("UNSUPPORTED", `A ${element.type} field takes ISO form, such as 2031-12-31 or 23:59.`);
  apply(setValue, element, [text]); // past a framework's own setter, so that it sees a change
  return announce(element);
}

// Answers with the keys that remain to be pressed. A page that listens to none gets its text at once.
function fill(element, text) {
  const field =
    element.localName === "textarea" ||
    (element.localName === "input" && !VALUE_IS_WRITTEN.has(element.type));
  if (isFileInput(element) || !(field || element.isContentEditable)) {
    return refuse("UNSUPPORTED", `${nameOf(element)} takes no text. Choose a text field.`);
  }
  if (element.readOnly)
    return refuse("DISABLED", `${nameOf(element)} is read-only. Use the control that sets it.`);
  const refusal = disabled(element) || takeFocus(element);
  if (refusal) return refusal;
  if (PICKED.has(element.type)) return pick(element, text).replace(DONE, "[]");
  if (field) element.select();
  else document.getSelection().selectAllChildren(element);

  // Control characters are never pressed: Enter would submit, and Tab would leave.
  const typed = hearsKeys(element)
    ? new RegExp(`[^\\x00-\\x1f\\x7f]{0,${MOST_KEYS}}$`, "u").exec(text)[0]
    : "";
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
  if (element.localName !== "select")
    return refuse("UNSUPPORTED", `${nameOf(element)} is not a list. Click it instead.`);
  if (disabled(element)) return disabled(element);
  element.focus();
  const wanted = new Set(element.multiple ? label.split("\n") : [label]);
  const chosen = new Set();
  for (const option of enabledOptions(element)) if (wanted.delete(squeeze(option.label))) chosen.add(option);
  if (wanted.size)
    return refuse("NO_OPTION", `The list has no option ${stringify(label)}. Choose one that it shows.`);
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

// How far down the rows go that are drawn without a break. Those need not be scrolled past one by one.
function drawnDepth(element) {
  const from = element === document.scrollingElement ? 0 : element.getBoundingClientRect().top;
  const tops = [];
  for (const row of element.querySelectorAll("tr, [role=row], li"))
    tops.push(row.getBoundingClientRect().top - from);
  let depth = 0;
  for (const top of tops.sort((a, b) => a - b))
    if (top > depth && top - depth <= element.clientHeight) depth = top;
  return depth;
}

async function scroll(block, way) {
  const element = block === document.documentElement ? document.scrollingElement : block;
  const height = 0.8 * element.clientHeight,
    width = 0.8 * element.clientWidth;
  const by =
    way === "down"
      ? { top: Math.max(height, drawnDepth(element) - 0.2 * element.clientHeight) }
      : { up: { top: -height }, left: { left: -width }, right: { left: width } }[way];
  element.scrollBy({ ...by, behavior: "instant" });
  (await nextFrame(), await nextFrame()); // the page hears of it on the next frame, and often draws on the one after
  return DONE;
}

// An animation restyles the element wherever it moves, and leaves the page's own markup alone.
function cover(element) {
  const grey = {
    filter: "contrast(0)",
    boxShadow: "inset 0 0 0 9999px #000",
    backgroundColor: "#000",
    color: "transparent",
  };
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
const actions = {
  aim,
  aimThrough,
  fill,
  focus,
  select,
  upload,
  scroll,
  cover,
  label,
  element: (element) => element,
};
const agent = {
  shared,
  collect,
  through,
  snapshot,
  attach,
  blur,
  release,
  refuseKeys: () => ((shared.guard = { pointer: false, accepts: () => false }), DONE),
  perform(name, token, handle, value) {
    page.used = true;
    const element = page.token === token && page.elements.get(handle);
    return element?.isConnected && document.defaultView ? actions[name](element, value) : refuse("STALE");
  },
};
for (const name of Object.keys(actions)) {
  agent[name] = (token, handle, value) =>
    reached.get(token)?.perform(name, token, handle, value) ?? refuse("STALE");
}
defineProperty(window, AGENT, { value: agent });
