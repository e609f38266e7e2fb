const js = require("@eslint/js");
const globals = require("globals");

module.exports = [
  js.configs.recommended,
  { languageOptions: { globals: globals.browser } },
  { files: ["tools/*.js", "e2e/testdata/*.js"], languageOptions: { sourceType: "commonjs" } },
];
