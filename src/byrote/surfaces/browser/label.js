// Draws a labelled box round each element that is in view, on a sheet that `release` takes away.

const LABEL_HEIGHT = 9;

// Where a text stands in a block that may hold several.
function textBox(element, text) {
  const [walker, range] = [document.createTreeWalker(element, NodeFilter.SHOW_TEXT), document.createRange()];
  let rest = text;
  while (rest && walker.nextNode()) {
    const part = squeeze(walker.currentNode.data);
    if (!part) continue;
    if (!rest.startsWith(part)) rest = text;
    if (!rest.startsWith(part)) continue;
    if (rest === text) range.setStartBefore(walker.currentNode);
    range.setEndAfter(walker.currentNode);
    rest = rest.slice(part.length).trim();
  }
  return (text && !rest ? range : element).getBoundingClientRect();
}

function inView(element, { left, top, right, bottom, width }) {
  const x = (Math.max(left, 0) + Math.min(right, innerWidth)) / 2;
  const y = (Math.max(top, 0) + Math.min(bottom, innerHeight)) / 2;
  return width && x >= left && x <= right && y >= top && y <= bottom && within(elementAt(x, y), element);
}

const overlap = (a, b) =>
  Math.max(0, Math.min(a.right, b.right) - Math.max(a.left, b.left)) *
  Math.max(0, Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top));

// Beside the box, wherever it hides the least of what is `taken`.
function placeFor({ left, top, right, bottom }, length, taken) {
  const [above, below] = [top - LABEL_HEIGHT + 4, bottom - 3];
  const corners = [[right, top], [left - length, top], [right - length, above], [right - length, below]];
  let best = null;
  for (const [x, y] of corners) {
    const start = Math.max(0, Math.min(x, innerWidth - length));
    const place = new DOMRect(start, Math.max(0, y), length, LABEL_HEIGHT);
    let hidden = 0;
    for (const other of taken) hidden += overlap(place, other);
    if (!best || hidden < best.hidden) best = { place, hidden };
  }
  return best.place;
}

function drawLabels(pen, boxes) {
  const [shown, taken] = [[], []];
  for (const [handle, ref, text] of boxes) {
    const element = page.elements.get(handle);
    const box = element && textBox(element, text);
    if (!box || !inView(element, box)) continue;
    const takesPoints = /^(canvas|img)$/.test(element.localName) && sizeFact(element, element.localName);
    const corner = takesPoints && outward(box.x, box.y);
    const words = corner && "x" in corner ? `${ref} at ${Math.round(corner.x)},${Math.round(corner.y)}` : ref;
    pen.strokeStyle = text ? "#0645ad" : "#c00";
    pen.strokeRect(box.x, box.y, box.width, box.height);
    shown.push([box, words, pen.strokeStyle]);
    taken.push(box);
  }
  for (const [box, words, colour] of shown) {
    const place = placeFor(box, pen.measureText(words).width + 2, taken);
    taken.push(place);
    pen.fillStyle = colour;
    pen.fillRect(place.x, place.y, place.width, place.height);
    pen.fillStyle = "#fff";
    pen.fillText(words, place.x + 1, place.bottom - 1);
  }
}

function label(root, boxes) {
  const sheet = document.createElement("canvas");
  [sheet.width, sheet.height, sheet.popover] = [innerWidth, innerHeight, "manual"];
  sheet.style.cssText = "all: initial; position: fixed; left: 0; top: 0; pointer-events: none";
  const pen = sheet.getContext("2d");
  pen.font = "bold 9px sans-serif";
  drawLabels(pen, boxes);
  root.append(sheet);
  shared.covers.push({ cancel: () => sheet.remove() });
  sheet.showPopover(); // above modal dialogs too
  return DONE;
}
