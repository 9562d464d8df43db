import js from '@eslint/js';
import globals from 'globals';

export default [
    { ignores: ['build/', 'out/'] },
    js.configs.recommended,
    {
        rules: {
            curly: 'error',
            eqeqeq: 'error',
            'max-len': ['error', { code: 110 }],
            'no-var': 'error',
            'prefer-const': 'error',
            semi: 'error',
            // Names in a profile are untrusted, so no page may turn text into markup.
            'no-restricted-properties': [
                'error',
                { property: 'innerHTML' },
                { property: 'outerHTML' },
                { property: 'insertAdjacentHTML' },
            ],
        },
    },
    { files: ['FlameGraph-bridge/**'], languageOptions: { globals: globals.browser } },
    {
        files: ['tests/**', 'bench/**'],
        languageOptions: { globals: { ...globals.node, ...globals.browser } },
    },
];
