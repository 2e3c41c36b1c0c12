// A form: ratings, demographics or a questionnaire.

import { display, isTouch, keyName, make, paragraph, study, until } from "./dom.js";
import { buttons, line, slider } from "./fields.js";
import { clock, save } from "./memory.js";
import { GUARD_MS, header } from "./pages.js";

export class FormPage {
  // `answers` is filled as the rater goes. `findMissing` asks the server which questions keep the form open.
  constructor(form, answers, { progress, label, reshows, explains, findMissing }) {
    const { text } = study;
    this.answers = answers;
    this.findMissing = findMissing;
    this.questions = form.questions;
    this.frames = form.questions.map((question, at) => this.frame(question, at, explains));
    this.on = make("button", { name: "on", className: "main" }, label);
    this.reshow = reshows && make("button", { name: "reshow" }, text.reshow);
    const sliders = this.frames[0].querySelector(".slider");
    this.usualHint = isTouch ? "" : sliders ? text.rating_hint : text.form_hint;
    this.hint = make("p", { className: "hint", role: "status" }, this.usualHint);
    const heading = form.title && make("h1", {}, form.title);
    const questions = make("div", { className: "questions" }, ...this.frames);
    const nav = make("nav", {}, this.on, this.hint, this.reshow);
    const article = make("article", {}, heading, paragraph(form.text), questions, nav);
    this.node = make("section", { className: "form" }, article, header(progress, () => this.leave("escape")));
    this.node.dataset.page = "form";
  }

  answer(name) {
    return this.answers.find((each) => each.question === name)?.answer ?? "";
  }

  give(question, answer, frame) {
    const time_ms = clock();
    const earlier = this.answers.find((each) => each.question === question);
    if (earlier) Object.assign(earlier, { answer, time_ms });
    else this.answers.push({ question, answer, first_ms: time_ms, time_ms });
    frame.classList.remove("missing");
    if (!this.node.querySelector(".missing")) this.say(this.usualHint, "hint");
    save();
  }

  frame(question, at, explains) {
    const { name, kind, other, other_name } = question;
    const isCard = kind === "scale" && question.style in study.manikins;
    const frame = make("fieldset", { className: isCard ? "card" : "" });
    const taking = [this.answer(name), (answer) => this.give(name, answer, frame), () => this.moveOn(at)];
    const prompt = question.required ? "" : study.text.no_answer;
    let field;
    if (question.options.length) field = buttons(question, ...taking);
    else if (kind === "scale") field = slider(question, ...taking);
    else field = line(name, question.text || name, prompt, question.most_bytes, ...taking);
    if (kind === "number" && question.span[0] >= 0) field.inputMode = "decimal";
    const help = isCard && explains && paragraph(study.text[`${question.style}_help`], "hint");
    frame.append(...[question.text && make("legend", {}, question.text), help, field].filter(Boolean));
    if (other && question.options.length) {
      const last = [...field.querySelectorAll("input")].at(-1);
      const give = (words) => {
        if (words.trim() && !last.checked) last.click();
        this.give(other_name, words, frame);
      };
      frame.append(line(other_name, other, other, study.longest_text_bytes, this.answer(other_name), give));
    }
    return frame;
  }

  focus(at, scrolls = true) {
    const frame = this.frames[at];
    const control = frame?.querySelector("input[type=radio]:checked") ?? frame?.querySelector("input") ?? this.on;
    control.focus({ preventScroll: true });
    if (scrolls) (frame ?? this.on).scrollIntoView({ block: "nearest" });
    this.typedIn = null;
  }

  // After a digit, to the next question. Optional ticks are passed over, so that a row of digits fills a page.
  moveOn(from) {
    this.focus(this.questions.findIndex((each, at) => at > from && (each.kind !== "ticks" || each.required)));
    this.typedIn = from;
  }

  say(text, className) {
    Object.assign(this.hint, { textContent: text, className });
  }

  async submit() {
    if (this.checking || performance.now() - this.shownAt < GUARD_MS) return;
    this.checking = true;
    const sent = JSON.stringify(this.answers);
    const missing = await this.findMissing().finally(() => (this.checking = false));
    if (sent !== JSON.stringify(this.answers)) return this.submit();
    if (!missing.length) return this.leave("form");
    this.questions.forEach(({ name }, at) => this.frames[at].classList.toggle("missing", missing.includes(name)));
    this.say(study.text.missing, "alert");
    this.focus(this.questions.findIndex(({ name }) => missing.includes(name)));
  }

  onKey(event) {
    const key = keyName(event);
    const inBox = event.target.type === "text";
    const typedIn = this.typedIn;
    if (!/^\d$/.test(key)) this.typedIn = null;
    if (key === "Escape") this.leave("escape");
    else if (key === "Tab" && !event.shiftKey && typedIn !== null) this.focus(typedIn + 1); // So Tab skips nothing.
    else if (key !== "Enter" || event.isComposing) return;
    else if (inBox) this.focus(this.frames.findIndex((frame) => frame.contains(event.target)) + 1);
    else if (event.target.tagName === "BUTTON" && !event.repeat) return;
    else if (!event.repeat) this.submit();
    event.preventDefault();
  }

  // Gives `form` once it is filled in, `limit` when its time is over, or else `reshow`, `escape` or `hidden`.
  show(leftMs) {
    display(this.node);
    scrollTo(0, 0);
    this.shownAt = performance.now();
    if (!isTouch) this.focus(this.questions.findIndex(({ name }) => !this.answer(name)), false);
    this.typedIn = null;
    return until((listen, done) => {
      const timer = leftMs === Infinity ? 0 : setTimeout(() => this.leave("limit"), leftMs);
      this.leave = (how) => {
        clearTimeout(timer);
        done(how);
      };
      listen(document, "keydown", (event) => this.onKey(event));
      listen(document, "visibilitychange", () => document.hidden && this.leave("hidden"));
      listen(this.on, "click", () => this.submit());
      if (this.reshow) listen(this.reshow, "click", () => this.leave("reshow"));
    });
  }
}
