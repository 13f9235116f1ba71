// The study's name, date, notes and the user's own fields, saved as they are typed.

import { post } from "../lib/api.js";
import { button, card, field, fill, h, iconButton, select } from "../lib/dom.js";
import { saver } from "../saving.js";
import { poll } from "../sync.js";

const KINDS = [
  ["text", "Text"],
  ["integer", "Integer"],
  ["number", "Number"],
  ["date", "Date"],
  ["boolean", "Yes/no"],
];
const INPUTS = {
  text: { type: "text" },
  integer: { type: "number", step: 1 },
  number: { type: "number", step: "any" },
  date: { type: "date" },
};

export function detailsCard(info, signal) {
  const draft = structuredClone(info);
  const send = saver((body) => post("info", body), info);
  const fields = h(".fields");
  let timer = 0;

  function commit() {
    clearTimeout(timer);
    timer = 0;
    if (!form.reportValidity()) return;
    send({ ...draft, date: draft.date || null, fields: draft.fields.filter(({ name }) => name) }).then(poll);
  }

  const bound = (tag, target, name, properties) =>
    h(tag, {
      ...properties,
      value: target[name] ?? "",
      oninput: (event) => (target[name] = event.target.value),
      onchange: commit,
    });

  function fieldRow(one) {
    const retype = (type) => {
      Object.assign(one, { type, value: null });
      drawFields();
      commit();
    };
    const remove = () => {
      draft.fields.splice(draft.fields.indexOf(one), 1);
      drawFields();
      commit();
    };
    const answer = (value) => {
      one.value = value;
      commit();
    };
    return [
      bound("input", one, "name", { placeholder: "Name", maxLength: 200, "aria-label": "Field name" }),
      select(KINDS, one.type, retype, "Field type"),
      one.type === "boolean"
        ? select(
            [
              ["", "–"],
              ["true", "Yes"],
              ["false", "No"],
            ],
            String(one.value),
            answer,
            "Field value",
          )
        : bound("input", one, "value", {
            ...INPUTS[one.type],
            placeholder: "Value",
            "aria-label": "Field value",
          }),
      iconButton("cross", "Remove this field", remove),
    ];
  }

  const drawFields = () => fill(fields, draft.fields.map(fieldRow));
  const addField = () => {
    draft.fields.push({ name: "", type: "text", value: null });
    drawFields();
    fields.children[fields.children.length - 4].focus();
  };
  const notes = bound("textarea", draft, "notes", { rows: 5 });
  notes.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(commit, 600);
  });
  signal.addEventListener("abort", () => timer && commit());
  drawFields();
  const form = h(
    "form.stack",
    { onsubmit: (event) => event.preventDefault() },
    field("Name", bound("input", draft, "name", { required: true, maxLength: 200 })),
    field("Date", bound("input", draft, "date", { type: "date" })),
    field("Notes", notes),
    field(
      "Your own fields",
      h("", fields, button("Add a field", addField, { symbol: "plus", kind: "quiet" })),
      "Such as strain, microphone or protocol number. They appear in the report.",
    ),
  );
  return card("Details", form);
}
