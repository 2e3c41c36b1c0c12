// Pages to read, with their buttons.

import { display, fill, isTouch, keyName, make, markup, paragraph, study, until } from "./dom.js";
import { clock } from "./memory.js";

// Nobody reads a page this fast, so an earlier press was meant for the screen before.
export const GUARD_MS = 300;

export class Stopped extends Error {}

export function header(progress, onPause) {
  const bar = progress === undefined ? null : make("progress", { value: progress });
  const pause = onPause && make("button", { className: "quiet", type: "button", onclick: onPause }, study.text.stop);
  return make("header", {}, study.pilot && make("span", { className: "badge" }, "Pilot"), bar, pause);
}

export function show(name, title, content, progress) {
  const heading = make("h1", { tabIndex: -1 }, title);
  const page = make("section", { className: "page" }, header(progress), make("article", {}, heading, ...content));
  page.dataset.page = name;
  display(page);
  scrollTo(0, 0);
  heading.focus();
}

// Gives the name of the button that was pressed. One called `on` is the obvious way on.
function choose(name, title, content, labels, { progress, waitMs = 0, escapes = false } = {}) {
  return until((listen, done) => {
    const shownAt = performance.now();
    const buttons = Object.entries(labels).map(([option, label]) => {
      const button = make("button", { name: option, className: option === "on" ? "main" : "" }, label);
      listen(button, "click", () => performance.now() - shownAt >= GUARD_MS && done(option));
      return button;
    });
    const on = buttons.find((button) => button.name === "on");
    const hint = isTouch ? "" : buttons.length > 1 ? study.text.choice_hint : study.text.key_hint;
    show(name, title, [...content, make("nav", {}, ...buttons), paragraph(hint, "hint")], progress);
    if (on) {
      on.disabled = true;
      setTimeout(() => Object.assign(on, { disabled: false }).focus({ preventScroll: true }), waitMs);
    }
    listen(document, "keydown", (event) => {
      const key = keyName(event);
      if (event.repeat && (key === "Enter" || key === "Space")) event.preventDefault();
      else if (key === "Escape" && escapes) done("escape");
      else if (key === "Space" && on && !buttons.includes(event.target)) on.click();
      else if (key === "Left" || key === "Right") buttons.at((key === "Left") === study.right_to_left ? -1 : 0).focus();
    });
  });
}

// The buttons come after the text, so nobody agrees before they have seen its end. No key agrees by default.
export async function consents() {
  const { text } = study;
  const content = [markup(text.consent, "prose"), paragraph(text.content_warning, "warning")];
  return (await choose("consent", text.consent_title, content, { decline: text.decline, agree: text.agree })) === "agree";
}

// Gives the pause as it is stored.
export async function pause(reason, start_ms = clock()) {
  const { text } = study;
  const choice = await choose("paused", text.paused_title, [paragraph(text.paused)], { stop: text.stop, on: text.proceed });
  if (choice === "stop") throw new Stopped();
  return { start_ms, end_ms: clock(), reason };
}

export async function read(page) {
  const { text } = study;
  const skipHint = isTouch ? text.skip_hint_touch : fill(text.skip_hint, { key: study.skip_key });
  const body = page.html ? markup(page.html, "prose") : paragraph(page.text);
  const content = [body, page.skippable && paragraph(skipHint, "warning")];
  const overAt = performance.now() + (page.wait_ms ?? 0);
  const options = () => ({ progress: page.progress, waitMs: overAt - performance.now(), escapes: true });
  while ((await choose("instructions", page.title, content, { on: page.button }, options())) === "escape") {
    await pause("escape");
  }
}

export function thank(ending, { code, url } = {}) {
  const { text } = study;
  const reward = code && make("div", { className: "reward" }, text.completion_code, make("output", { dir: "ltr" }, code));
  const back = url && make("nav", {}, make("a", { className: "button main", href: url, rel: "noreferrer" }, text.proceed));
  const id = study.participant && paragraph(fill(text.own_id, study), "hint");
  const debrief = study.participant && paragraph(text.debrief); // Somebody who declines may yet reload and agree.
  show("thanks", text.thanks_title, [paragraph(ending), reward, debrief, id, back]);
}

export function tell(message) {
  show("message", study.text.problem_title, [paragraph(message)]);
}

export function offerReload(message) {
  return choose("problem", study.text.problem_title, [paragraph(message, "warning")], { on: study.text.proceed });
}
