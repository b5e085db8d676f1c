
(() => {
  "use strict";
  const MARGIN = 10, LABEL_PADDING = 3, CHARACTER_WIDTH = 6.7;
  const svg = document.currentScript.closest("svg");
  const standalone = svg === document.documentElement;
  const [toolbar, input, resetButton, matched, statusName, statusDetail] =
    [".toolbar", "input", "button", ".matched", ".name", ".detail"].map((part) => svg.querySelector(part));
  const fullWidth = svg.viewBox.baseVal.width;

  // Callers come before their callees, so depths alone give the tree.
  const boxes = new Map();
  const path = [];
  for (const element of svg.querySelector(".frames").children) {
    const [depth, start, width, before, after] = element.dataset.box.split(" ").map(Number);
    const [name, detail] = element.firstChild.textContent.split("\n");
    const box = {
      element, depth, start, width, before, after, name, detail,
      short: element.dataset.short ?? name, caller: path[depth - 1], callees: [],
    };
    box.caller?.callees.push(box);
    path[depth] = box;
    boxes.set(element, box);
  }
  const root = path[0];
  let zoomed = root;
  let current = root;

  function fitLabel(box, pixels) {
    const room = Math.floor((pixels - 2 * LABEL_PADDING) / CHARACTER_WIDTH);
    if (room < 3) return "";
    if ([...box.name].length <= room) return box.name;
    if ([...box.short].length <= room) return box.short;
    const letters = [...(box.short === box.name ? box.name : box.short.split(".").at(-1))];
    return letters.length <= room ? letters.join("") : letters.slice(0, room - 1).join("") + "\u2026";
  }

  function place(box, x, pixels) {
    const rect = box.element.children[1];
    rect.setAttribute("x", x);
    rect.setAttribute("width", pixels - Math.min(0.6, pixels / 5));
    const label = fitLabel(box, pixels);
    let text = box.element.children[2];
    if (!text && !label) return;
    if (!text) {
      text = box.element.appendChild(document.createElementNS(svg.namespaceURI, "text"));
      text.setAttribute("y", Number(rect.getAttribute("y")) + 12);
    }
    text.setAttribute("x", x + LABEL_PADDING);
    text.textContent = label;
  }

  function zoom(target) {
    zoomed = target;
    const callers = new Set();
    for (let box = target.caller; box; box = box.caller) callers.add(box);
    const span = fullWidth - 2 * MARGIN, scale = span / target.width;
    for (const box of boxes.values()) {
      box.inside = box === target || Boolean(box.caller?.inside);
      box.away = !box.inside && !callers.has(box);
      box.element.classList.toggle("away", box.away);
      box.element.classList.toggle("caller", callers.has(box));
      if (box.inside) place(box, MARGIN + (box.start - target.start) * scale, box.width * scale);
      else if (!box.away) place(box, MARGIN, span);
    }
    resetButton.disabled = target === root;
    select(target);
    search();
  }

  function describe(box) {
    statusName.textContent = box.name;
    statusDetail.textContent = box.detail;
  }

  function select(box) {
    current.element.classList.remove("current");
    current = box;
    box.element.classList.toggle("current", box !== root);
    describe(box);
  }

  // A capital letter makes the search mind case. Text that is no regular
  // expression, such as "run(", is searched for as it stands.
  function matcher(query) {
    const flags = query === query.toLowerCase() ? "i" : "";
    try {
      return new RegExp(query, flags);
    } catch {
      return new RegExp(query.replace(/[^\w\s]/g, "\\$&"), flags);
    }
  }

  function search() {
    const pattern = input.value ? matcher(input.value) : null;
    const outermost = []; // a match above another must not count twice
    for (const box of boxes.values()) {
      const match = Boolean(pattern) && box !== root && pattern.test(box.name);
      box.element.classList.toggle("match", match);
      box.covered = match || Boolean(box.caller?.covered);
      if (match && !box.caller.covered) outermost.push(box);
    }
    const share = (part, whole) => `${(whole ? 100 * part / whole : 0).toFixed(2)}%`;
    const sum = (list, side) => list.reduce((total, box) => total + box[side], 0);
    let text = share(sum(outermost, "width"), root.width);
    if (root.before !== undefined) {
      text = ["before", "after"].map((side) => `${share(sum(outermost, side), root[side])} ${side}`).join(", ");
    } else if (zoomed !== root) {
      const part = zoomed.covered ? zoomed.width : sum(outermost.filter((box) => box.inside), "width");
      text += ` of all, ${share(part, zoomed.width)} of the zoom`;
    }
    // Frames too narrow to draw are not in the file, and might match too.
    matched.textContent = pattern ? `Matched ${svg.dataset.pruned === "true" ? "at least " : ""}${text}` : "";
  }

  const visible = (list) => list.filter((box) => !box.away);

  function widestCallee() {
    return visible(current.callees).reduce((widest, box) => (widest?.width >= box.width ? widest : box), null);
  }

  function neighbour(step) {
    const row = visible([...boxes.values()]).filter((box) => box.depth === current.depth);
    return row[row.indexOf(current) + step];
  }

  function nextMatch() {
    const list = visible([...boxes.values()]);
    const at = list.indexOf(current) + 1;
    return [...list.slice(at), ...list.slice(0, at)].find((box) => box.element.classList.contains("match"));
  }

  function move(box) {
    if (!box) return;
    select(box);
    const { top, bottom } = box.element.getBoundingClientRect();
    if (top < toolbar.getBoundingClientRect().height || bottom > innerHeight) box.element.scrollIntoView({ block: "center" });
  }

  const focusGraph = () => svg.focus({ preventScroll: true });
  const icicle = svg.dataset.icicle === "true";
  const graphKeys = new Map([
    [icicle ? "ArrowDown" : "ArrowUp", () => move(widestCallee())],
    [icicle ? "ArrowUp" : "ArrowDown", () => move(current.caller)],
    ["ArrowLeft", () => move(neighbour(-1))],
    ["ArrowRight", () => move(neighbour(1))],
    ["Enter", () => zoom(current)],
    ["Escape", () => { if (zoomed === root) input.value = ""; zoom(root); }],
    ["/", () => { input.focus(); input.select(); }],
    ["n", () => move(nextMatch())],
  ]);
  const searchKeys = new Map([
    ["Enter", () => { focusGraph(); move(nextMatch()); }],
    ["Escape", () => { input.value = ""; search(); focusGraph(); }],
  ]);

  svg.addEventListener("keydown", (event) => {
    const modified = event.ctrlKey || event.metaKey || event.altKey;
    let action = (event.target === input ? searchKeys : graphKeys).get(event.key);
    if (modified) action = event.key === "f" && !event.altKey ? graphKeys.get("/") : null;
    if (!action || (event.target === resetButton && event.key === "Enter")) return;
    event.preventDefault();
    action();
  });
  svg.addEventListener("click", (event) => {
    const box = boxes.get(event.target.parentNode);
    if (box) zoom(box);
  });
  svg.addEventListener("mouseover", (event) => describe(boxes.get(event.target.parentNode) ?? current));
  input.addEventListener("input", search);
  resetButton.addEventListener("click", () => { focusGraph(); zoom(root); });

  // Java stacks are deep, so the toolbar follows the reader down the graph.
  const toolbarTop = toolbar.y.baseVal.value;
  addEventListener("scroll", () => {
    const { top, width } = svg.getBoundingClientRect();
    if (width) toolbar.setAttribute("y", Math.max(toolbarTop, -top * fullWidth / width));
  }, { passive: true });

  svg.classList.add("live");
  describe(root);
  if (standalone && window === window.top) {
    focusGraph();
    // The top of a deep graph is nearly empty, so start at its root.
    if (!icicle) addEventListener("load", () => scrollTo(0, svg.getBoundingClientRect().height));
  }
})();
