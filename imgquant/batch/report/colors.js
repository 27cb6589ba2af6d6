// The colors in the details panel. Each is a button that copies its hex code.

const AREA_SIGNIFICANT_DIGITS = 6;
const OPAQUE_ALPHA = 255;
const TOAST_DURATION_MS = 2000;

let toastTimer;

/**
 * Copy a text with the editing command, which unlike `navigator.clipboard` also exists on a page served without TLS.
 * @param {string} text
 */
function copyText(text) {
  const setClipboardData = event => {
    event.preventDefault();
    event.clipboardData.setData("text/plain", text);
  };
  const toast = getElement("toast");
  toast.textContent = text;
  getSelection().selectAllChildren(toast); // Safari runs the command only if there is a selection.
  document.addEventListener("copy", setClipboardData);
  const isCopied = document.execCommand("copy");
  document.removeEventListener("copy", setClipboardData);

  toast.textContent = isCopied ? `Copied ${text}` : `The browser did not allow copying ${text}`;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => toast.replaceChildren(), TOAST_DURATION_MS);
}

/**
 * Create a button that copies a hex code on a click, Enter or Space.
 * @param {string} className
 * @param {string} hex
 * @param {...(Node|string)} children
 * @returns {HTMLElement}
 */
function createCopyButton(className, hex, ...children) {
  const button = createElement("button", className, ...children);
  button.title = `Copy ${hex}`;
  button.addEventListener("click", () => {
    copyText(hex);
    button.focus();
  });
  return button;
}

/**
 * Format the hex code of a color, with its alpha unless it is opaque.
 * @param {Color} color
 * @returns {string}
 */
function formatHex({ hex, alpha = OPAQUE_ALPHA }) {
  return alpha === OPAQUE_ALPHA ? hex : hex + alpha.toString(16).padStart(2, "0");
}

/**
 * Format the class number of a color, or return "" for a palette color.
 * @param {Color} color
 * @param {boolean} showPage
 * @returns {string}
 */
function formatClassTitle(color, showPage) {
  if (!color.label) return "";
  return showPage ? `Page ${color.page}, class ${color.label} ` : `Class ${color.label} `;
}

/**
 * Format the area of a class, or return "" if it has no physical unit.
 * @param {Color} color
 * @returns {string}
 */
function formatArea(color) {
  if (!color.unit || color.unit === "px") return "";
  return ` ${Number(color.area.toPrecision(AREA_SIGNIFICANT_DIGITS))} ${color.unit}²`;
}

/**
 * Create the buttons for the steps of a color's tonal ramp.
 * @param {Color} color
 * @returns {HTMLElement}
 */
function createRamp(color) {
  const buttons = Object.entries(color.ramp).map(([step, hex]) => {
    const button = createCopyButton("", hex, step);
    button.style.backgroundColor = hex;
    button.style.color = color.ramp_text[step];
    return button;
  });
  return createElement("div", "ramp", ...buttons);
}

/**
 * Create the list item for one color.
 * @param {Color} color
 * @param {boolean} showPage
 * @returns {HTMLElement}
 */
function createColorItem(color, showPage) {
  const hex = formatHex(color);
  const swatch = createSwatch("swatch", hex);
  const caption = createElement(
    "span",
    "caption",
    formatClassTitle(color, showPage),
    createElement("code", "", hex),
    typeof color.share === "number" ? ` ${formatPercent(color.share, 2)}` : "",
    createElement("span", "muted", `${formatArea(color)} ${color.name ?? ""}`),
  );
  const item = createElement("li", "", createCopyButton("color", hex, swatch, caption));
  if (color.ramp) item.append(createRamp(color));
  return item;
}

/**
 * Split the RGBA hex digits of a palette into colors. An opaque color is shown without its alpha.
 * @param {string} [palette]
 * @returns {Color[]}
 */
function parsePalette(palette) {
  const entries = palette?.match(/.{8}/g) ?? [];
  return entries.map(rgba => ({ hex: `#${rgba.replace(/ff$/, "")}` }));
}

/**
 * Create the list of a row's colors. For a stack, it has the classes of the page that is shown.
 * @param {Row} row
 * @param {View|undefined} view
 * @returns {HTMLElement}
 */
function createColorList(row, view) {
  const hasPages = new Set(row.colors.map(color => color.page)).size > 1;
  const rowColors = hasPages && view ? row.colors.filter(color => color.page === view.index + 1) : row.colors;
  const colors = [...rowColors, ...parsePalette(view?.palette)];
  return createElement("ul", "colors", ...colors.map(color => createColorItem(color, hasPages)));
}
