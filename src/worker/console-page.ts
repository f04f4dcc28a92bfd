/**
 * The console's one page. Its scripts and styles are static assets. The Worker writes the page itself, since
 * the styles that the UI library adds as it runs need a nonce.
 */
export function consolePage(): Response {
  const nonce = crypto.randomUUID();
  const policy = [
    "default-src 'none'",
    "script-src 'self'",
    `style-src 'self' 'nonce-${nonce}'`,
    "img-src 'self' data:",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
  ];
  const html = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1, interactive-widget=resizes-content">
<meta name="color-scheme" content="light dark">
<title>Nahida</title>
<link rel="icon" href="/console/logo.svg">
<link rel="stylesheet" href="/console/main.css">
<script type="module" src="/console/main.js" nonce="${nonce}"></script>
<noscript>Nahida is running. Its console needs JavaScript.</noscript>
<div id="root"></div>
</html>
`;
  return new Response(html, {
    headers: {
      "content-type": "text/html; charset=utf-8",
      "content-security-policy": policy.join("; "),
      "cache-control": "no-store",
      "cross-origin-opener-policy": "same-origin",
      "referrer-policy": "same-origin",
      "x-content-type-options": "nosniff",
    },
  });
}
