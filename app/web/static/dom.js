// Building the page. Text is only ever set as text.

// What the server has said of the study, such as its texts.
export const study = {};
export const isTouch = matchMedia("(pointer: coarse)").matches;

export function make(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}

export function paragraph(text, className = "") {
  return text && make("p", { className }, text);
}

// Only for what the server has made: Markdown with any HTML in it escaped, and the manikins.
export function markup(html, className) {
  const node = make("div", { className, innerHTML: html });
  for (const link of node.querySelectorAll("a")) Object.assign(link, { target: "_blank", rel: "noreferrer" });
  return node;
}

export function fill(text, values) {
  return text.replace(/\{(\w+)\}/g, (whole, name) => values[name] ?? whole);
}

export function display(node) {
  document.querySelector("main").replaceChildren(node);
}

export function sleep(ms) {
  return new Promise((resolve) => setTimeout(resolve, ms));
}

// Call `setUp(listen, done)`, and give what it passes to `done`. Its listeners then go.
export function until(setUp) {
  const listening = new AbortController();
  const listen = (target, type, handler) => target.addEventListener(type, handler, { signal: listening.signal });
  return new Promise((resolve) =>
    setUp(listen, (value) => {
      listening.abort();
      resolve(value);
    }),
  );
}

// By its place where the layout has no Latin letter or digit there.
export function keyName(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return "";
  if (/^[a-z0-9]$/i.test(event.key)) return event.key.toUpperCase();
  const placed = /^(?:Key|Digit)(.)$/.exec(event.code);
  return placed ? placed[1] : event.key === " " ? "Space" : (event.key ?? "").replace("Arrow", "");
}
