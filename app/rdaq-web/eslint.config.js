import js from "@eslint/js";

const markupSinks = ["innerHTML", "outerHTML", "insertAdjacentHTML"];

export default [
  js.configs.recommended,
  {
    rules: {
      // tsc knows the browser's globals, and checks this.
      "no-undef": "off",
      eqeqeq: "error",
      "prefer-const": "error",
      "no-restricted-properties": [
        "error",
        ...markupSinks.map((property) => ({ property, message: "Text stays text: use textContent." })),
      ],
    },
  },
];
