// The treemap. Names only ever go in as text.

/** @typedef {{name: string, size: string, detail: string, area: number, mixed: boolean, tiles: Tile[]}} Tile */
/** @typedef {{left: number, top: number, width: number, height: number}} Box */

const HUES = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#c9bd1f"];
const HEADING = 26;
const INSET = 2;

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * @param {string} tag
 * @param {string} text
 */
const element = (tag, text) => Object.assign(document.createElement(tag), { textContent: text });

/**
 * Fills a box with strips, each of which takes tiles for as long as that makes them squarer.
 * @param {Tile[]} tiles
 * @param {Box} box
 * @returns {Box[]}
 */
function squarify(tiles, { left, top, width, height }) {
  const sum = (/** @type {number[]} */ numbers) => numbers.reduce((all, number) => all + number, 0);
  const weights = tiles.map((tile) => Math.max(tile.area, 1));
  const scale = (width * height) / sum(weights);
  const areas = weights.map((weight) => weight * scale);
  const boxes = [];
  while (areas.length > 0) {
    const side = Math.min(width, height);
    const worstShape = (/** @type {number} */ count) => {
      const strip = areas.slice(0, count);
      const square = (sum(strip) / side) ** 2;
      return Math.max(Math.max(...strip) / square, square / Math.min(...strip));
    };
    let count = 1;
    while (count < areas.length && worstShape(count + 1) <= worstShape(count)) count++;

    const strip = areas.splice(0, count);
    const depth = sum(strip) / side;
    const isColumn = width >= height;
    let along = 0;
    for (const length of strip.map((area) => area / depth)) {
      boxes.push(
        isColumn
          ? { left, top: top + along, width: depth, height: length }
          : { left: left + along, top, width: length, height: depth },
      );
      along += length;
    }
    if (isColumn) [left, width] = [left + depth, width - depth];
    else [top, height] = [top + depth, height - depth];
  }
  return boxes;
}

/**
 * A name that breaks after its colons.
 * @param {string} name
 */
function label(name) {
  const code = element("code", "");
  code.append(
    ...name
      .split(/(?<=:)/)
      .flatMap((part) => [part, element("wbr", "")])
      .slice(0, -1),
  );
  return code;
}

/** @param {Tile} tile */
const describe = (tile) => `${tile.size}, ${tile.detail}`;

/** @param {Tile} tile */
function point(tile) {
  byId("pointed").replaceChildren(element(tile.mixed ? "b" : "code", tile.name), ` · ${describe(tile)}`);
}

/**
 * A tile of the zoomed level is a button, and shows the next level inside it where there is room.
 * @param {Tile} tile
 * @param {Box} box
 * @param {string} prefix The start of its name, which the trail or the tile around it shows.
 */
function draw(tile, box, prefix, isInner = false) {
  const drawn = element(isInner ? "span" : "button", "");
  const isOpen = !isInner && tile.tiles.length > 0 && box.width > 70 && box.height > 60;
  drawn.className = "tile";
  drawn.classList.toggle("mixed", tile.mixed);
  drawn.classList.toggle("group", !isInner && tile.tiles.length > 0);
  drawn.classList.toggle("open", isOpen);
  drawn.classList.toggle("tall", !isOpen && box.width > 88 && box.height > 80);
  for (const [edge, pixels] of Object.entries(box)) drawn.style.setProperty(edge, `${pixels}px`);

  const repeated = !tile.mixed && tile.name.startsWith(prefix) ? prefix.length : 0;
  if (box.width > 44 && box.height > 25) drawn.append(label(tile.name.slice(repeated) || tile.name));
  if (box.width > (isOpen ? 150 : 68) && box.height > 43) drawn.append(element("b", tile.size));
  if (isOpen) {
    const [width, height] = [box.width - 2 * INSET - 2, box.height - HEADING - INSET - 2];
    const boxes = squarify(tile.tiles, { left: INSET, top: HEADING, width, height });
    drawn.append(...tile.tiles.map((inner, place) => draw(inner, boxes[place], tile.mixed ? prefix : tile.name, true)));
  }
  drawn.addEventListener("pointerover", (event) => {
    event.stopPropagation();
    point(tile);
  });
  return drawn;
}

/** @param {Tile} root */
function start(root) {
  const area = byId("tiles");
  const path = [root];

  function show() {
    const level = path[path.length - 1];
    const boxes = squarify(level.tiles, { left: 0, top: 0, width: area.clientWidth, height: area.clientHeight });
    const prefix = path.filter((tile) => !tile.mixed).at(-1)?.name ?? "";
    const buttons = level.tiles.map((tile, place) => {
      const button = draw(tile, boxes[place], prefix);
      button.ariaLabel = `${tile.name}, ${describe(tile)}${tile.tiles.length > 0 ? ". Zoom in" : ""}`;
      button.style.setProperty("--hue", tile.mixed ? "var(--grey)" : HUES[place % HUES.length]);
      button.addEventListener("focus", () => point(tile));
      button.addEventListener("click", () => (tile.tiles.length > 0 ? zoomIn(tile) : point(tile)));
      return button;
    });
    area.replaceChildren(...buttons);
    const trail = path.flatMap((tile, depth) => {
      const step = element("button", tile.name);
      step.toggleAttribute("disabled", tile === level);
      step.addEventListener("click", () => zoomOut(depth));
      return depth > 0 ? [element("span", "›"), step] : [step];
    });
    byId("trail").replaceChildren(...trail);
    point(level);
    return buttons;
  }

  /** @param {Tile} tile */
  function zoomIn(tile) {
    path.push(tile);
    show()[0].focus({ preventScroll: true });
  }

  /** @param {number} depth */
  function zoomOut(depth) {
    const [from] = path.splice(depth + 1);
    show()[path[depth].tiles.indexOf(from)].focus({ preventScroll: true });
  }

  byId("treemap").hidden = false;
  byId("treemap").addEventListener("keydown", (event) => {
    if (event.key === "Escape" && path.length > 1) zoomOut(path.length - 2);
  });
  new ResizeObserver(show).observe(area);
}

const tree = document.getElementById("tree");
if (tree) start(JSON.parse(tree.textContent ?? ""));
