// Boxes that the user draws for tuning or for the accuracy check. They are not calls of the study.

export class Marks extends EventTarget {
  list = [];
  selected = null;

  /** What a Viewer needs to let the user draw, select and reshape them. */
  editor = {
    boxes: () => this.list,
    isSelected: (box) => box === this.selected,
    select: ([box]) => this.set(this.list, box),
    draw: (box) => this.#edit([...this.list, box], box),
    reshape: (old, box) =>
      this.#edit(
        this.list.map((one) => (one === old ? box : one)),
        box,
      ),
  };

  /** Sends "change". Edits by the user send "edit" as well. */
  set(list, selected = null) {
    [this.list, this.selected] = [list, selected];
    this.dispatchEvent(new Event("change"));
  }

  /** Remove the selected box, or else the last one drawn. */
  remove = () => {
    const gone = this.selected ?? this.list.at(-1);
    this.#edit(this.list.filter((box) => box !== gone));
  };

  #edit(list, selected) {
    this.set(list, selected);
    this.dispatchEvent(new Event("edit"));
  }
}
