// `import()` of this file, rather than of the library, lets the bundler leave the rest of grammY out.
export { Api, GrammyError, HttpError } from "grammy/web";
