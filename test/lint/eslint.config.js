// `make lint-js` gives this to ESLint from the top of the repository, where these paths start.
import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import globals from "globals";

export default defineConfig(
  { files: ["**/*.{js,mjs,mts}"], extends: [js.configs.recommended] },
  { files: ["test/**", "examples/**"], languageOptions: { globals: globals.node } },
  // These tests send functions to a page.
  { files: ["test/report/**"], languageOptions: { globals: globals.browser } },
  { files: ["report-page.js"], languageOptions: { sourceType: "script", globals: globals.browser } },
);
