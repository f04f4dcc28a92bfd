/** The bundle, made to tell the guard of each module that it loads on demand. */
export function withWatchedImports(bundle) {
  const modules = Object.entries(bundle.modules).map(([name, text]) => [
    name,
    text.replace(/\bimport\(("\.\/[\w.-]+")\)/g, "(globalThis.beforeImport?.($1), $&)"),
  ]);
  return { ...bundle, modules: Object.fromEntries(modules) };
}
