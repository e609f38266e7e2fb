const js = require("@eslint/js");
const globals = require("globals");

module.exports = [
  js.configs.recommended,
  { languageOptions: { globals: globals.browser } },
  {
    rules: {
      "max-len": ["error", { code: 120 }],
      complexity: ["error", 20],
      "max-lines-per-function": ["error", 70],
      "no-multi-assign": "error",
      "no-nested-ternary": "error",
    },
  },
  { files: ["tools/*.js", "e2e/testdata/*.js"], languageOptions: { sourceType: "commonjs" } },
];
