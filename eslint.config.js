import js from '@eslint/js';
import globals from 'globals';

export default [
  { ignores: ['target', '**/target'] },
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser },
    rules: {
      eqeqeq: ['error', 'always', { null: 'ignore' }],
      'prefer-const': 'error',
      // Text from traces must stay text.
      'no-restricted-syntax': ['error', 'Identifier[name=/^(innerHTML|outerHTML|insertAdjacentHTML|dangerouslySetInnerHTML)$/]'],
    },
  },
];
