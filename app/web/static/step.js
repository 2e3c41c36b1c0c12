// One trial, or one form outside the trials.
//
// A trial is exposed from its first picture or response to its last. Before that it starts over after a pause. From
// then on it is no longer new, and is never repeated.

import { display, study } from "./dom.js";
import { FormPage } from "./form.js";
import { clock, memory, save } from "./memory.js";
import { pause } from "./pages.js";
import { ask } from "./server.js";
import { blank, frameMs, present } from "./slides.js";

const AFTER_SKIP_MS = 1000;
const MOST_PAUSES = 50;
const MOST_SHOWN = 150;
const formsShown = new Set();

// What carries over from one step to the next.
export const flow = { needsLeadIn: true, dueMs: null, pauses: [] };

addEventListener("blur", () => memory.work && (memory.work.lost_focus = true));

export class StepRun {
  constructor(number, step) {
    this.number = number;
    this.step = step;
    if (memory.work?.step === number) {
      this.work = memory.work;
      this.takeUp();
    } else {
      this.work = { step: number, at: 0, restart: 0, isCut: false, shown: [], pauses: [], hidden: false };
      this.work.lost_focus = !document.hasFocus();
      memory.work = this.work;
    }
    this.work.pauses.push(...flow.pauses.splice(0));
  }

  // After a reload, a slide that was up counts as cut short.
  takeUp() {
    const { at } = this.work;
    if (this.own(at) && !this.step.slides[at].form) this.cut();
  }

  own(at) {
    return this.work.shown.find((each) => each.name === "slide" && each.at === at);
  }

  // Gives the report.
  async run() {
    const { work, step } = this;
    while (work.at < step.slides.length && !this.isSkipped()) {
      const slide = step.slides[work.at];
      if (slide.form) await this.askForm(slide);
      else if (work.isCut) work.at += 1;
      else await this.showSlide(slide);
    }
    if (this.isSkipped()) await this.rest("skip", AFTER_SKIP_MS);
    if (step.kind === "trial") display(blank(step.rest_colour));
    const { shown, pauses, hidden, lost_focus } = work;
    const browser = { frame_ms: frameMs(), window_px: [innerWidth, innerHeight] };
    return { shown, pauses: pauses.slice(0, MOST_PAUSES), hidden, lost_focus, ...browser };
  }

  isSkipped() {
    return this.work.shown.some((each) => each.name === "slide" && each.ended_by === "skip");
  }

  async present(node, name, at, rules) {
    const record = { name, at, planned_ms: flow.dueMs };
    const interruption = await present(node, record, rules, () => {
      if (name === "slide" || this.work.shown.length < MOST_SHOWN) this.work.shown.push(record);
      save();
    });
    flow.dueMs = ["time", "limit"].includes(record.ended_by) ? record.onset_ms + rules.duration_ms : null;
    return interruption;
  }

  async pause(reason) {
    save();
    this.work.pauses.push(await pause(reason));
    flow.needsLeadIn = true;
    flow.dueMs = null;
  }

  // False if it was interrupted.
  async rest(name, duration_ms) {
    const interruption = await this.present(blank(this.step.rest_colour), name, 0, { duration_ms, ends: "time" });
    if (interruption) await this.pause(interruption);
    return !interruption;
  }

  async showSlide(slide) {
    const { work, step } = this;
    if (flow.needsLeadIn && step.lead_in_ms && !(await this.rest("lead-in", step.lead_in_ms))) return;
    flow.needsLeadIn = false;
    const skippable = work.at >= step.exposed[0] && work.at <= step.exposed[1];
    const interruption = await this.present(slide.node, "slide", work.at, { ...slide, skippable });
    if (!interruption) {
      work.at += 1;
      return;
    }
    work.hidden ||= interruption === "hidden" && skippable && Boolean(this.own(step.exposed[0]));
    this.cut();
    await this.pause(interruption);
  }

  cut() {
    const { work } = this;
    if (this.own(this.step.exposed[0])) {
      work.isCut = true;
      work.at += 1;
    } else {
      work.shown = work.shown.filter((each) => each.name !== "slide" || each.at < work.restart);
      work.at = work.restart;
    }
  }

  async askForm(slide) {
    const { work, step } = this;
    const main = this.own(step.main);
    // Nobody rates a picture that they did not see to its end.
    if (!work.isCut || main?.ended_by) {
      const now = clock();
      const fresh = { name: "slide", at: work.at, planned_ms: now, onset_ms: now, ended_by: "", answers: [] };
      if (!this.own(work.at)) work.shown.push(fresh);
      save();
      await this.fillIn(slide, this.own(work.at), Boolean(main));
    }
    work.at += 1;
    work.restart = work.at;
    flow.dueMs = null;
  }

  async fillIn({ form, duration_ms }, record, hasSeen) {
    const { work, step } = this;
    const { text } = study;
    const isLast = step.last && work.at === step.slides.length - 1;
    const names = form.questions.map(({ name }) => name).join();
    const page = new FormPage(form, record.answers, {
      progress: step.progress,
      label: step.kind === "form" ? text.proceed : isLast ? text.finish : text.next,
      reshows: form.reshow && hasSeen,
      explains: !formsShown.has(names),
      findMissing: () => ask(`steps/${this.number}/${record.at}/missing`, { answers: record.answers }),
    });
    formsShown.add(names);
    const leftMs = () => {
      const pauses = work.pauses.filter((each) => each.end_ms > record.onset_ms);
      const pausedMs = pauses.reduce((sum, each) => sum + each.end_ms - each.start_ms, 0);
      return record.onset_ms + (duration_ms ?? Infinity) + pausedMs - clock();
    };
    while (!record.ended_by) {
      const ending = await page.show(leftMs());
      if (ending === "escape" || ending === "hidden") await this.pause(ending);
      else if (ending === "reshow") await this.reshow(leftMs());
      else Object.assign(record, { ended_by: ending, offset_ms: Math.max(clock(), record.onset_ms) });
    }
  }

  async reshow(duration_ms) {
    const { main, slides } = this.step;
    flow.dueMs = null;
    await this.present(slides[main].node, "reshow", main, { duration_ms, hides: true, skippable: true });
  }
}
