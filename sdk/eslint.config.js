// For all TypeScript and JavaScript in the repository: `npm run lint` starts from its root.

import js from '@eslint/js';
import { defineConfig, globalIgnores } from 'eslint/config';
import globals from 'globals';
import typescript from 'typescript-eslint';

export default defineConfig(
  globalIgnores(['**/target', 'sdk/build', 'sdk/dist']),
  js.configs.recommended,
  { rules: { eqeqeq: 'error', 'no-var': 'error', 'prefer-const': 'error' } },
  { files: ['crates/**'], languageOptions: { globals: globals.browser } },
  { ignores: ['crates/**'], languageOptions: { globals: globals.node } },
  // Browser tests and the survey hand functions to the page.
  { files: ['tests/**', 'xtask/bench/survey/**'], languageOptions: { globals: globals.browser } },
  {
    files: ['**/*.ts'],
    extends: [typescript.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      '@typescript-eslint/no-floating-promises': [
        'error',
        { allowForKnownSafeCalls: [{ from: 'package', package: 'node:test', name: 'test' }] },
      ],
    },
  },
  {
    // The console's types are in JSDoc. A file that starts with `@ts-nocheck` has none yet.
    files: ['crates/console/assets/**/*.js'],
    ignores: ['**/hidden.js'],
    extends: [typescript.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      '@typescript-eslint/no-confusing-void-expression': 'off',
    },
  },
);
