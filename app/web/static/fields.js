// The controls that take a form's answers. Each gives its answer as text, and the server judges it.

import { keyName, make, markup, paragraph, study } from "./dom.js";

const TICK_SEPARATOR = "|";
const ARROWS = { Left: -1, Down: -1, Right: 1, Up: 1 };

// Digits answer, and `1` and then `0` is ten where the range has one. `typed` is called if one digit was all.
function takeDigits(node, low, high, take, typed) {
  let digits = "";
  node.addEventListener("focusout", (event) => node.contains(event.relatedTarget) || (digits = ""));
  node.addEventListener("keydown", (event) => {
    const key = keyName(event);
    if (!/^\d$/.test(key) || event.repeat) return;
    event.preventDefault();
    digits = Number(digits + key) <= high ? digits + key : key;
    if (Number(digits) < low || Number(digits) > high) return;
    take(Number(digits));
    if (high < 10) typed();
  });
}

// Until it is touched it has no value and no handle, which would suggest one.
export function slider(question, answer, give, typed) {
  const [low, high] = question.span;
  const span = high - low;
  const decimals = Math.max(0, Math.ceil(Math.log10(50 / span)));
  const tick = span >= 2 && span <= 12 && span % 1 === 0 ? 1 : span / 10;
  const frames = study.manikins[question.style];
  const figure = frames && markup("", "figure");
  const input = make("input", { type: "range", min: low, max: high, step: "any", name: question.name });
  input.setAttribute("aria-label", [question.text, ...question.ends].join(" ").trim() || question.name);

  function draw() {
    const value = answer ? Number(answer) : low + span / 2;
    input.value = value;
    input.classList.toggle("untouched", !answer);
    input.setAttribute("aria-valuetext", answer || "–");
    if (figure) figure.innerHTML = frames[Math.round(((value - low) / span) * (frames.length - 1))];
  }
  function move(value) {
    answer = String(Math.min(high, Math.max(low, Number(value.toFixed(decimals)))));
    draw();
    give(answer);
  }
  // Some browsers move a slider only by its handle, and none reports a press where the hidden handle already is.
  function follow(event) {
    const line = input.getBoundingClientRect();
    const inset = parseFloat(getComputedStyle(ticks).paddingLeft);
    move(low + (span * (event.clientX - line.left - inset)) / (line.width - 2 * inset));
  }
  let isPressed = false;
  input.addEventListener("pointerdown", (event) => (isPressed = event.button === 0));
  input.addEventListener("pointerup", (event) => isPressed && follow(event));
  for (const type of ["pointerup", "pointercancel"]) input.addEventListener(type, () => (isPressed = false));
  input.addEventListener("input", () => move(input.valueAsNumber));
  input.addEventListener("keydown", (event) => {
    const direction = ARROWS[keyName(event)];
    if (!direction) return;
    event.preventDefault();
    move(input.valueAsNumber + (direction * tick) / 2);
  });
  takeDigits(input, low, high, move, typed);
  draw();
  const numbers = Array.from({ length: Math.round(span / tick) + 1 }, (_, count) => low + count * tick);
  const ticks = make("div", { className: "numbers" }, ...numbers.map((each) => make("span", {}, `${+each.toPrecision(4)}`)));
  return make("div", { className: "slider" }, figure, make("div", { dir: "ltr" }, input, ticks, ends(question)));
}

function ends(question) {
  return question.ends.length && make("div", { className: "ends" }, ...question.ends.map((end) => paragraph(end || " ")));
}

// A scale's steps, choices or ticks. A digit presses a step by its number, and a choice by its place.
export function buttons(question, answer, give, typed) {
  const { kind, options, name } = question;
  const chosen = kind === "ticks" ? answer.split(TICK_SEPARATOR) : [answer];
  const type = kind === "ticks" ? "checkbox" : "radio";
  const inputs = options.map((value) => make("input", { type, name, value, checked: chosen.includes(value) }));
  const labels = inputs.map((input, at) => make("label", {}, input, make("span", {}, question.labels[at])));
  const group = make("div", { className: `buttons ${kind}` }, ...labels);
  group.classList.toggle("worded", question.labels.some((label) => label.length > 3));
  for (const input of inputs) {
    input.addEventListener("click", () => {
      if (kind === "choice" && input.value === answer) input.checked = false; // Pressing it again takes it back.
      answer = options.filter((_, at) => inputs[at].checked).join(TICK_SEPARATOR);
      give(answer);
    });
  }
  const [low, high] = kind === "scale" ? question.span : [1, options.length];
  takeDigits(group, low, high, (number) => inputs[number - low].click(), () => kind !== "ticks" && answer && typed());
  // Numbers rise from left to right in every language, and each end's words stay under its number.
  return make("div", question.ends.length ? { dir: "ltr" } : {}, group, ends(question));
}

// A number, or the rater's own words.
export function line(name, label, placeholder, mostBytes, answer, give) {
  const input = make("input", { type: "text", name, placeholder, value: answer, autocomplete: "off", dir: "auto" });
  input.setAttribute("aria-label", label);
  input.addEventListener("input", () => {
    const text = input.value.toWellFormed?.() ?? input.value;
    if (new TextEncoder().encode(text).length > mostBytes) input.value = answer;
    else give((answer = text));
  });
  return input;
}
