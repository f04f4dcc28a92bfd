export { default as milky } from "./milky/index.ts";
export { default as onebot } from "./onebot/index.ts";
