root: true
extends: eslint:recommended
parserOptions: {ecmaVersion: 2020, ecmaFeatures: {impliedStrict: true}}
env: {es6: true}
globals: {BigInt: readonly, globalThis: readonly, host: readonly, limits: readonly, memory: readonly}
rules:
  eqeqeq: error
  max-len: [error, 120]
  no-var: error
  prefer-const: error
  quotes: [error, double]
  semi: error
