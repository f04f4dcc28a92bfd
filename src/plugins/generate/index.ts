import { definePlugin } from "nahida-sdk";

export default definePlugin({
  id: "generate",
  name: "Speech, images, music and video",
  version: "1.0.0",
  setup() {},
});
