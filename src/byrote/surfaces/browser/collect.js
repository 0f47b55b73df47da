// Writes this frame's visible content as the JSON of screen/raw.py. The text is built by hand, which is
// quicker than building objects and is out of reach of a page's own toJSON methods.

const words = (text) => new Set(text.split(" "));
const KEPT = new Set(ATTRIBUTES);
const BLOCKS = new Set(BLOCK_TAGS);
const CONTROLS = words("input select textarea button");
const UNSEEN = words("head script style noscript template noframes datalist defs");
const CHILDLESS = words("input select textarea iframe frame img canvas video audio");
const GRID_PARTS = words("td th tr");
const CONTAINERS = words("html body table tbody form ul ol");
const VALUE_IS_WRITTEN = words("button submit reset image checkbox radio");
const BIG_CONTAINER = 40;
const LARGE_IMAGE = 100; // pixels each way
const RECHECK = 20; // an untouched document is walked again after this many times its last walk's duration
const titleOf = getOwnPropertyDescriptor(Document.prototype, "title").get;

const handles = new WeakMap();
const passwords = new WeakSet(); // even after a "show password" button changes their type
let handleCount = 0;
let page = null; // what the last walk found
let reached = new Map(); // token -> agent, for the frames of the last snapshot that began here

const shadowOf = (element) => element.shadowRoot ?? shadows.get(element);
const squeeze = (text) => text.replace(/\s+/g, " ").trim();
const fact = (name, value = "") => `,"${name}":${stringify(value)}`;
const isToggle = (element) => element.localName === "input" && /^(checkbox|radio)$/.test(element.type);
const isFileInput = (element) => element.localName === "input" && element.type === "file";

function shownLabel(element) {
  for (const label of element.labels ?? []) {
    if (label.checkVisibility({ visibilityProperty: true })) return label;
  }
}

function enabledOptions(select) {
  const found = [];
  for (const option of select.options) if (!option.matches(":disabled") && !option.hidden) found.push(option);
  return found;
}

function labelLines(options) {
  const lines = [];
  for (const option of options) lines.push(squeeze(option.label));
  return lines.join("\n");
}

function fieldFacts(element, tag) {
  if (tag === "select") {
    return (
      fact("@value", labelLines(element.selectedOptions)) +
      fact("@options", labelLines(enabledOptions(element)))
    );
  }
  if (element.type === "password") passwords.add(element);
  if (passwords.has(element)) return fact("@value", element.value && "***");
  if (element.type === "file") return fact("@value", element.files[0]?.name);
  if (VALUE_IS_WRITTEN.has(element.type)) return element.checked ? fact("@checked") : "";
  return fact("@value", element.value);
}

function writtenFacts(element, tag) {
  let facts = "";
  for (const name of element.getAttributeNames()) {
    if (!KEPT.has(name)) continue;
    const value = element.getAttribute(name);
    if (name === "value" && !(CONTROLS.has(tag) && VALUE_IS_WRITTEN.has(element.type))) continue;
    if (name === "src" && (!(tag === "img" || element.type === "image") || /^\s*data:/i.test(value)))
      continue;
    facts += fact(name, value);
  }
  return facts;
}

function scrollFact(element) {
  const { scrollTop, scrollLeft } = element;
  const below = element.scrollHeight - element.clientHeight - scrollTop;
  const beyond = element.scrollWidth - element.clientWidth - scrollLeft;
  const ways = `${scrollTop > 1 ? "up " : ""}${below > 1 ? "down " : ""}${scrollLeft > 1 ? "left " : ""}${beyond > 1 ? "right" : ""}`;
  return ways && fact("@scroll", ways.trim());
}

function sizeFact({ offsetWidth, offsetHeight }, tag) {
  const least = tag === "canvas" ? 1 : LARGE_IMAGE;
  return Math.min(offsetWidth, offsetHeight) < least ? "" : fact("@size", `${offsetWidth}x${offsetHeight}`);
}

// A long page has more to show further down only if a script waits for that.
function windowScrollFact() {
  const heard = (handlers.get(window) | handlers.get(document) | handlers.get(document.body)) & SCROLL;
  const listens = heard || window.onscroll || document.onscroll;
  return listens && document.scrollingElement ? scrollFact(document.scrollingElement) : "";
}

// The elements that a style rule such as `li:hover > ul { display: block }` makes into menus.
function hoverMenus() {
  const menus = new Map(); // hidden element -> the selector of the ancestor that reveals it
  const scan = (rules) => {
    for (let index = 0; index < rules.length; index++) {
      const rule = rules[index];
      const selectors = rule.selectorText;
      if (selectors === undefined) read(rule.styleSheet ?? rule);
      if (!selectors?.includes(":hover ")) continue;
      const { display, visibility, opacity, left, top, maxHeight, position } = rule.style;
      if (display === "none" || !(display || visibility || opacity || left || top || maxHeight || position)) continue;
      for (const selector of selectors.split(/,(?![^(]*\))/)) {
        const opener = /^(.*):hover /.exec(selector)?.[1].replaceAll(":hover", "");
        if (opener)
          for (const menu of document.querySelectorAll(selector.replaceAll(":hover", "")))
            menus.set(menu, opener);
      }
    }
  };
  const read = (sheet) => {
    try {
      scan(sheet.cssRules ?? []);
    } catch {} // a sheet from another origin
  };
  for (const sheet of document.styleSheets) read(sheet);
  return menus;
}

function isConcealed(element, tag, style) {
  if (CONTROLS.has(tag)) return false; // styled controls are often transparent and still take the click
  if (style.opacity === "0") return true;
  if (GRID_PARTS.has(tag) || tag === "html" || tag === "body") return false;
  const clips = style.overflow !== "visible" && style.display !== "inline" && style.display !== "contents";
  if (clips && !(element.offsetHeight && element.offsetWidth) && element.offsetHeight !== undefined)
    return true;
  if (style.position === "relative") return parseFloat(style.left) < -5000;
  if (style.position !== "absolute") return false;
  const { offsetLeft, offsetTop, offsetWidth, offsetHeight } = element;
  if (offsetLeft < -900 && offsetLeft + offsetWidth <= 0) return true;
  if (offsetTop < -900 && offsetTop + offsetHeight <= 0) return true;
  return clips && offsetWidth <= 1 && offsetHeight <= 1 && onlyRepeats(element);
}

// Text for screen readers names a field or an icon. Beside words that show, it is not part of the value.
function onlyRepeats(element) {
  if (element.localName !== "span") return false;
  const letters = (node) => node.textContent.replace(/[^\p{L}\p{N}]/gu, "").length;
  const signed = /minus|negative|debit|credit|overdrawn/i.test(element.textContent);
  return !signed && letters(element.parentNode) > letters(element);
}

function walk(path) {
  const elements = new Map();
  const frames = [];
  const openers = new Set();
  let menus = null;
  let controls = 0;
  let hoveredRows = 0;
  const rowsUnderPointer = new Set(document.querySelectorAll("tr:hover"));

  function hidden(element) {
    if (element.firstElementChild || element.localName === "a") {
      const opener = (menus ??= hoverMenus()).get(element);
      if (opener) openers.add(element.parentElement?.closest(opener) ?? element.previousElementSibling);
    }
    // A styled upload button hides its input, often along with a wrapper.
    let kept = "";
    if (element.firstElementChild) {
      for (const input of element.querySelectorAll("input[type=file]"))
        kept += describe(input, "input", "", "");
    }
    return kept;
  }

  function describe(element, tag, facts, inside) {
    let handle = handles.get(element);
    if (!handle) handles.set(element, (handle = ++handleCount));
    elements.set(handle, element);
    if (element.hasAttributes()) facts = writtenFacts(element, tag) + facts;
    if (CONTROLS.has(tag) && tag !== "button") facts += fieldFacts(element, tag);
    return `,[${stringify(tag)},{${facts.slice(1)}},${handle},[${inside.slice(1)}]]`;
  }

  function children(element, tag, shown, pointer) {
    let inside = "";
    const add = (node) => {
      const type = node.nodeType;
      if (type === 1) inside += visit(node, pointer);
      else if (type === 3 && shown)
        inside += /[^ \t\r\n]/.test(node.data) ? `,${stringify(node.data)}` : '," "';
    };
    const shadow = shadowOf(element);
    if (shadow) observe(shadow);
    const slotted = tag === "slot" ? element.assignedNodes() : null;
    if (slotted?.length) for (const node of slotted) add(node);
    else if (tag === "details" && !element.open)
      for (const node of element.querySelectorAll(":scope > summary")) add(node);
    else for (let node = (shadow ?? element).firstChild; node; node = node.nextSibling) add(node);
    return inside;
  }

  function frameFact(element) {
    let name = element.getAttribute("name") || element.id || element.title || `#${frames.length}`;
    for (const frame of frames) if (frame.name === name) name = `#${frames.length}`;
    frames.push({ element, name, path: path ? `${path}/${name}` : name });
    return fact("@frame", frames[frames.length - 1].path);
  }

  function visit(element, inPointer) {
    const tag = element.localName.toLowerCase();
    if (UNSEEN.has(tag)) return "";
    const style = getComputedStyle(element);
    const display = style.display;
    const shown = display !== "none" && style.visibility === "visible";
    if (!shown && (isFileInput(element) || (isToggle(element) && shownLabel(element)))) {
      return describe(element, tag, "", "");
    }
    if (tag === "map") return imageMap(element);
    if (display === "none" || (tag !== "html" && isConcealed(element, tag, style))) return hidden(element);

    const pointer = style.cursor === "pointer";
    const native = CONTROLS.has(tag) || tag === "summary" || (tag === "a" && element.hasAttribute("href"));
    const editable = !native && tag !== "html" && element.isContentEditable;
    const sizeBefore = elements.size,
      controlsBefore = controls;
    const isHoveredRow = tag === "tr" && rowsUnderPointer.has(element);
    hoveredRows += isHoveredRow;
    const inside = editable || CHILDLESS.has(tag) ? "" : children(element, tag, shown, pointer);
    hoveredRows -= isHoveredRow;
    if (!shown) return /^(," ")*$/.test(inside) ? hidden(element) : inside;

    let facts = editable ? fact("@editable") + fact("@value", element.innerText.replace(/\n$/, "")) : "";
    if (tag !== "html" && tag !== "body") {
      const heard = handlers.get(element);
      const delegates = () =>
        CONTAINERS.has(tag) ||
        (tag !== "tr" && (controls > controlsBefore || elements.size - sizeBefore > BIG_CONTAINER));
      const handled = element.onclick || element.onmousedown || (heard & CLICK && !delegates());
      if (!native && (handled || (pointer && !inPointer))) facts += fact("@click");
      // A listener on something with a title is nearly always a tooltip.
      const listens = heard & HOVER && !element.title && elements.size - sizeBefore <= BIG_CONTAINER;
      const hovers = listens || element.onmouseover || element.onmouseenter;
      if (hovers || openers.has(element)) facts += fact("@hover");
      if (!GRID_PARTS.has(tag) && !CHILDLESS.has(tag) && /auto|scroll/.test(style.overflow))
        facts += scrollFact(element);
    }
    if (tag === "html") facts += windowScrollFact();
    if (hoveredRows && !GRID_PARTS.has(tag) && (menus ??= hoverMenus()).has(element)) facts += fact("@revealed");
    if (native) controls++;
    const block = !/^(inline|contents|ruby|math)/.test(display);
    if (block !== BLOCKS.has(tag) && tag !== "iframe") facts += fact(block ? "@block" : "@inline");
    if ((tag === "td" || tag === "th") && style.fontWeight >= 600) facts += fact("@bold");
    if (tag === "canvas" || tag === "img") facts += sizeFact(element, tag);
    if (tag === "dialog" && element.matches(":modal")) facts += fact("@modal");
    if (tag === "iframe" || tag === "frame") facts += frameFact(element);
    return describe(element, tag, facts, inside);
  }

  function imageMap(map) {
    let areas = "";
    for (const area of map.areas) areas += describe(area, "area", "", "");
    return describe(map, "map", "", areas);
  }

  const root = document.documentElement;
  const tree = root && visit(root, false);
  const whole = tree && elements.has(handles.get(root));
  return { elements, frames, tree: whole ? tree.slice(1) : `["html",{},0,[${(tree ?? "").slice(1)}]]` };
}

function refresh(path) {
  watch();
  if (page?.root !== document.documentElement) {
    const token = `${crypto.getRandomValues(new Uint8Array(8)).join("-")}`;
    page = { root: document.documentElement, token, revision: 0, trustedUntil: 0 };
  }
  const status = performance.getEntriesByType("navigation")[0]?.responseStatus ?? 0;
  let head = "";
  for (const value of [
    document.characterSet,
    path,
    document.URL,
    document.baseURI,
    apply(titleOf, document, []),
    status,
  ]) {
    head += `${stringify(value)},`;
  }
  const started = performance.now();
  if (observer.takeRecords().length || dirty || head !== page.head || started >= page.trustedUntil) {
    const { elements, frames, tree } = walk(path);
    const revision = page.revision + (tree !== page.tree || head !== page.head);
    const trustedUntil = performance.now() + RECHECK * (performance.now() - started);
    page = { ...page, elements, frames, tree, head, revision, trustedUntil };
  }
  dirty = false;
  awaited = true;
}

// Adds this frame and those inside it to a snapshot, leaving out the content that the caller knows.
function collect(path, known, since, into) {
  refresh(path);
  const { token, revision } = page;
  const content = known[token] === revision ? "" : `,"content":[${page.head}${page.tree}]`;
  into.documents.push(`{"token":"${token}","revision":${revision}${content}}`);
  into.agents.set(token, agent);
  if (timersPending(since)) into.timers = true;
  for (const { element, path } of page.frames) {
    const inner = element.contentWindow && agentOf(element.contentWindow);
    if (inner) inner.collect(path, known, since, into);
    else if (element.contentWindow)
      into.foreign.push(`["${token}",${handles.get(element)},${stringify(path)}]`);
  }
}

async function snapshot(path, known, since) {
  // Let queued work run first: a javascript: link, the form it submits, the reading of a response.
  if (parent === window) (await nextTask(), await nextTask());
  const into = { documents: [], foreign: [], timers: false, agents: new Map() };
  collect(path, known, since, into);
  reached = into.agents;
  return `{"documents":[${into.documents.join()}],"foreign":[${into.foreign.join()}],"timers":${into.timers}}`;
}
