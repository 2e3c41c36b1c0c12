// Timed slides: loading their pictures ahead, and showing them frame by frame.

import { display, isTouch, keyName, make, study, until } from "./dom.js";
import { clock } from "./memory.js";
import { ask } from "./server.js";

const KEY_SIGNS = { Left: "←", Right: "→", Up: "↑", Down: "↓", Space: "␣", Enter: "↵" };
const intervals = [];
let frameAt = null; // Set while a frame is being made. All that changes meanwhile appears together.

export function frameMs() {
  const median = [...intervals].sort((a, b) => a - b)[intervals.length >> 1] ?? 1000 / 60;
  return Math.min(1000, Math.max(1, median));
}

function onFrame(callback) {
  const previous = frameAt;
  requestAnimationFrame(() => {
    const now = clock();
    if (previous !== null && intervals.push(now - previous) > 60) intervals.shift();
    frameAt = now;
    setTimeout(() => frameAt === now && (frameAt = null));
    callback(now);
  });
}

export function blank(colour, ...children) {
  const node = make("section", { className: "slide", dir: "ltr" }, ...children);
  const [red, green, blue] = [1, 3, 5].map((at) => (parseInt(colour.slice(at, at + 2), 16) / 255) ** 2.2);
  node.style.background = colour;
  node.style.color = 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.18 ? "black" : "white";
  node.dataset.page = "slide";
  return node;
}

async function drawElement({ kind, words, room, size }, path) {
  let item = make("div", { className: `item ${words ? "words" : kind}`, dir: "auto" }, words);
  if (kind === "picture") {
    item = make("img", { className: "item", alt: "", draggable: false, decoding: "sync" });
    item.src = URL.createObjectURL(await ask(path, null, "blob"));
    await item.decode().finally(() => URL.revokeObjectURL(item.src));
  }
  if (kind === "picture" || !words) {
    item.style.width = `min(${size[0]}px, 100cqw, ${(100 * size[0]) / size[1]}cqh)`;
    item.style.aspectRatio = `${size[0]} / ${size[1]}`;
  }
  const slot = make("div", { className: "slot" }, item);
  ["left", "top", "width", "height"].forEach((side, at) => (slot.style[side] = `${100 * room[at]}%`));
  return slot;
}

// Once this is done, showing the slide takes no loading or decoding.
export async function draw(slide, path) {
  const slots = await Promise.all(slide.elements.map((element, at) => drawElement(element, `${path}/${at}`)));
  const node = blank(slide.background, ...slots);
  node.classList.toggle("clickable", slide.ends === "click");
  return node;
}

function clickedItem(items, { clientX, clientY }) {
  const boxes = items.map((item, at) => ({ at, item, box: item.getBoundingClientRect() }));
  const targets = boxes.filter(({ item }) => !item.classList.contains("cross"));
  const hits = (targets.length ? targets : boxes).filter(({ item, box }) => {
    const margin = item.tagName === "IMG" ? 0 : 24;
    const across = clientX >= box.left - margin && clientX <= box.right + margin;
    return across && clientY >= box.top - margin && clientY <= box.bottom + margin;
  });
  return hits.sort((a, b) => a.box.width * a.box.height - b.box.width * b.box.height)[0]?.at;
}

// A touch screen has no keys, so each that the slide takes gets a button.
function keyButtons(keys, skippable, hides) {
  const button = (key, label) => make("button", { value: key, tabIndex: -1 }, label);
  const answers = isTouch ? keys.map((key) => button(key, KEY_SIGNS[key] ?? key)) : [];
  const row = make("nav", {}, ...answers, hides && button("Space", study.text.hide));
  const skip = isTouch && skippable && Object.assign(button(study.skip_key, study.text.skip), { className: "skip" });
  return make("div", { className: "keys" }, row, skip);
}

// Show a slide until it ends, and fill in its record. `onUp` is called once it is on the screen.
// Gives what cut it short, if anything did. A timed ending comes within a frame, so the next slide follows seamlessly.
export function present(node, record, { duration_ms, ends, keys = [], skippable, hides }, onUp) {
  return until((listen, done) => {
    let isOver = false;
    let ending = null;
    const items = [...node.querySelectorAll(".item")];
    const buttons = keyButtons(keys, skippable, hides);

    function finish(ended_by, now, interruption) {
      if (isOver) return;
      isOver = true;
      if ("onset_ms" in record) Object.assign(record, { ended_by, offset_ms: Math.max(now, record.onset_ms) });
      buttons.remove();
      done(interruption);
    }
    function respond(kind, answer, event) {
      const time_ms = clock(event.timeStamp);
      if (record.answers.length || time_ms < record.onset_ms) return;
      record.answers.push({ answer, first_ms: time_ms, time_ms });
      if (ends === kind) ending = kind;
    }
    function press(key, event) {
      if (key === "Escape") finish("", clock(), "escape");
      else if (key === study.skip_key && skippable) ending = "skip";
      else if (hides && (key === "Space" || key === "Enter")) ending = "key";
      else if (keys.includes(key)) respond("key", key, event);
      else return;
      event.preventDefault();
    }
    function point(event) {
      const at = ends === "click" ? clickedItem(items, event) : undefined;
      if (hides && event.target.className !== "skip") ending = "click";
      else if (event.target.tagName === "BUTTON") press(event.target.value, event);
      else if (at !== undefined) respond("click", `#${at}`, event);
    }
    function tick(now) {
      const isDue = now + frameMs() / 2 >= record.onset_ms + (duration_ms ?? Infinity);
      if (ending || isDue) finish(ending ?? (ends === "time" ? "time" : "limit"), now);
      else if (!isOver) onFrame(tick);
    }
    function start(now) {
      if (isOver) return;
      node.append(buttons);
      display(node);
      const boxes = items.map((item) => item.getBoundingClientRect()).map((box) => [box.x, box.y, box.width, box.height]);
      Object.assign(record, { onset_ms: now, offset_ms: now, ended_by: "", boxes, answers: [] });
      record.planned_ms ??= now;
      onUp();
      listen(document, "keydown", (event) => event.repeat || press(keyName(event), event));
      listen(node, hides ? "click" : "pointerdown", point);
      if (duration_ms === 0) tick(now);
      else onFrame(tick);
    }

    listen(document, "visibilitychange", () => document.hidden && finish("", clock(), "hidden"));
    if (document.hidden) finish("", clock(), "hidden");
    else if (frameAt === null) onFrame(start);
    else start(frameAt);
  });
}
