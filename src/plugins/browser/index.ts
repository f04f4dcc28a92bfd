import { definePlugin } from "nahida-sdk";

export default definePlugin({
  id: "browser",
  name: "Browser",
  version: "1.0.0",
  setup() {},
});
