import js from "@eslint/js";

export default [js.configs.recommended, { rules: { eqeqeq: ["error", "smart"], "prefer-const": "error" } }];
