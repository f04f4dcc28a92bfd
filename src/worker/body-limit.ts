import { bodyLimit } from "hono/body-limit";
import { HttpError } from "./errors.ts";

const MAX_BODY_BYTES = 1_000_000;

export const limitBody = bodyLimit({
  maxSize: MAX_BODY_BYTES,
  onError() {
    throw new HttpError(413, "too_large", `A request's body may have ${MAX_BODY_BYTES} bytes at most.`);
  },
});
