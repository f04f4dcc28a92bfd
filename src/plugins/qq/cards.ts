import * as z from "zod";
import { parseJson } from "./json.ts";
import { bracketed, type Detail, forward, opaqueId, type Segment, shown } from "./segments.ts";

const view = z.object({
  title: shown,
  desc: shown,
  jumpUrl: shown,
  qqdocurl: shown,
  resid: opaqueId.optional().catch(undefined),
});
const lightApp = z
  .object({ app: shown, prompt: shown, meta: z.record(z.string(), view).optional().catch(undefined) })
  .catch({});

export function card(...details: Detail[]): Segment {
  return { type: "label", text: bracketed("card", ...details), isCard: true };
}

/** A shared link or mini program. Newer clients send a merged forward as one too. */
export function jsonCard(payload: string): Segment {
  const { app, prompt, meta } = lightApp.parse(parseJson(payload));
  const { title, desc, jumpUrl, qqdocurl, resid } = Object.values(meta ?? {})[0] ?? {};
  if (app === "com.tencent.multimsg" && resid) return forward(resid);
  return card(title ?? prompt ?? app, desc, qqdocurl ?? jumpUrl);
}

export function xmlCard(payload: string): Segment {
  const attribute = (name: string): string | undefined =>
    new RegExp(`\\s${name}="([^"]{1,512})"`).exec(payload)?.[1]?.replaceAll("&amp;", "&");
  const id = opaqueId.safeParse(attribute("m_resid")).data;
  return id ? forward(id) : card(attribute("brief"), attribute("url"));
}
