import { definePlugin } from "nahida-sdk";

export default definePlugin({ id: "x-search", name: "Search of X", version: "1.0.0", setup() {} });
