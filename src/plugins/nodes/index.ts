import { definePlugin } from "nahida-sdk";

export default definePlugin({ id: "nodes", name: "Home nodes", version: "1.0.0", setup() {} });
