import { afterAll } from "vitest";
import { readHits, saveHits } from "./files.ts";

afterAll(() => saveHits(readHits()));
