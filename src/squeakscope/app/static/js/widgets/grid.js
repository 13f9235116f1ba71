// A sortable table of any length: only the rows in view exist on the page.

import { fill, h } from "../lib/dom.js";

const ROW = 28;
const collator = new Intl.Collator("en", { numeric: true });

export class Grid {
  /** The rows in the order shown. */
  rows = [];
  #given = [];
  #sort = null;
  #editing = false;
  #frame = 0;
  #head = h(".grid-row.grid-head", { role: "row" });
  #window = h(".grid-window");
  #body = h(".grid-body", this.#window);

  /**
   * A column has `title`, `width`, `value(row)` to sort by, and may have `show(row)`, `hint`, `number`,
   * and `edit(row, text)` with `editText(row)`. The options are `isSelected(row)`, `onclick(row, event)`,
   * `onsort()` and `none`, the text for a table without rows.
   */
  constructor(name, columns, options, signal) {
    Object.assign(this, { columns, options });
    this.element = h(".grid", { role: "grid", "aria-label": name }, this.#head, this.#body);
    this.element.style.setProperty(
      "--columns",
      columns.map(({ width }) => (width > 0 ? `${width}px` : width)).join(" "),
    );
    this.element.onscroll = () => {
      this.#editing = false;
      this.refresh();
    };
    const observer = new ResizeObserver(() => this.refresh());
    observer.observe(this.element);
    signal.addEventListener("abort", () => observer.disconnect());
    this.#drawHead();
  }

  get isSorted() {
    return Boolean(this.#sort);
  }

  setRows(rows) {
    this.#given = rows;
    this.rows = this.#sort ? sorted(rows, this.#sort) : rows;
    this.#body.style.height = `${Math.max(this.rows.length, 2) * ROW}px`;
    this.element.ariaRowCount = this.rows.length;
    this.refresh();
  }

  reveal(row) {
    const top = this.rows.indexOf(row) * ROW;
    const { scrollTop, clientHeight } = this.element;
    if (top < 0) return;
    if (top < scrollTop) this.element.scrollTop = top;
    else if (top + 3 * ROW > scrollTop + clientHeight) this.element.scrollTop = top + 3 * ROW - clientHeight;
  }

  refresh() {
    if (this.#frame) return;
    this.#frame = requestAnimationFrame(() => {
      this.#frame = 0;
      if (!this.#editing) this.#drawRows();
    });
  }

  #drawHead() {
    const heading = (column) => {
      const order = this.#sort?.column === column ? this.#sort.order : 0;
      const onclick = () => {
        this.#sort = order < 0 ? null : { column, order: order ? -1 : 1 };
        this.#drawHead();
        this.setRows(this.#given);
        this.options.onsort?.();
      };
      const properties = {
        role: "columnheader",
        title: column.hint,
        "aria-sort": ["descending", "none", "ascending"][order + 1],
      };
      return h(
        column.number ? ".number" : "",
        properties,
        column.value ? h("button", { onclick }, column.title) : column.title,
      );
    };
    fill(this.#head, this.columns.map(heading));
  }

  #drawRows() {
    const first = Math.max(Math.floor(this.element.scrollTop / ROW) - 2, 0);
    const shown = this.rows.slice(first, first + Math.ceil(this.element.clientHeight / ROW) + 4);
    this.#window.style.transform = `translateY(${first * ROW}px)`;
    fill(
      this.#window,
      shown.length ? shown.map((row) => this.#drawRow(row)) : h("p.none", this.options.none),
    );
  }

  #drawRow(row) {
    const { isSelected, onclick } = this.options;
    const cell = (column) => {
      const node = h(
        column.number ? ".number" : "",
        { role: "gridcell" },
        (column.show ?? column.value)(row),
      );
      if (!node.children.length) node.title = node.textContent;
      if (column.edit) node.classList.add("editable");
      return node;
    };
    const cells = this.columns.map(cell);
    // Rows are rebuilt after the first click, so a double click is told by its count, not by its target.
    const click = (event) => {
      if (this.#editing) return;
      const index = cells.findIndex((node) => node.contains(event.target));
      if (event.detail === 2 && this.columns[index]?.edit) this.#edit(cells[index], this.columns[index], row);
      else onclick?.(row, event);
    };
    return h(
      ".grid-row",
      { role: "row", "aria-selected": String(Boolean(isSelected?.(row))), onclick: click },
      cells,
    );
  }

  #edit(cell, column, row) {
    const before = column.editText(row);
    const input = h("input", { value: before, "aria-label": column.title });
    const finish = (keep) => {
      input.onblur = null;
      // The field stays until the next frame, and would swallow a shortcut meanwhile.
      input.blur();
      this.#editing = false;
      if (keep && input.value !== before) column.edit(row, input.value.trim());
      this.refresh();
    };
    input.onblur = () => finish(true);
    input.onkeydown = ({ key }) =>
      key === "Enter" || key === "Escape" ? finish(key === "Enter") : undefined;
    this.#editing = true;
    fill(cell, input);
    input.select();
  }
}

/** Blanks come last in either direction. */
function sorted(rows, { column, order }) {
  const keyed = rows.map((row) => [column.value(row), row]);
  const isBlank = ([key]) => key === null || key === "";
  const compare = column.number ? (one, other) => one - other : collator.compare;
  const filled = keyed
    .filter((pair) => !isBlank(pair))
    .sort((one, other) => order * compare(one[0], other[0]));
  return [...filled, ...keyed.filter(isBlank)].map((pair) => pair[1]);
}
