// The few DOM chores that all modes share. Elements are updated in place, so that focus stays put.

export const $ = (id) => document.getElementById(id);
export const css = ([red, green, blue]) => `rgb(${red} ${green} ${blue})`;

let hiding;
export function tell(text) {
  $("message").textContent = text;
  $("message").hidden = false;
  clearTimeout(hiding);
  hiding = setTimeout(() => ($("message").hidden = true), 8000);
}

// A screen reader repeats a live region whenever it is written, so equal text is left alone.
export function showText(element, text) {
  if (element.textContent !== `${text}`) element.textContent = text;
}

export function showTexts(texts) {
  for (const [id, text] of Object.entries(texts)) showText($(id), text);
}

// Gives `parent` one child for each item. `make` creates a child and `update` fills it.
export function showList(parent, items, make, update) {
  while (parent.children.length > items.length) parent.lastChild.remove();
  items.forEach((item, index) => update(parent.children[index] ?? parent.appendChild(make()), item));
}

export const fromTemplate = (id) => () => $(id).content.firstElementChild.cloneNode(true);

export function showButtons(row, items, choose) {
  showList(row, items, fromTemplate("chip"), (button, item) => {
    showText(button.lastChild, item.name);
    button.firstChild.style.background = item.swatch ?? "";
    button.title = item.title ?? "";
    button.setAttribute("aria-pressed", item.chosen);
    button.onclick = () => choose(item);
  });
}

export function download(path) {
  Object.assign(document.createElement("a"), { href: path, download: "" }).click();
}
