// Nodes in people's homes send and expect these. Add lines, and change none.
const BODIES = [
  '{"type":"read","id":"c1","offset":0}',
  '{"type":"chunk","id":"c1","offset":0,"last":false}\n\u0000bytes\n',
  '{"type":"chunk","id":"c1","offset":7,"last":true,"error":"The disk failed."}\n',
  '{"type":"stop","id":"c1"}',
];
export const FROM_NODE = [
  '{"type":"hello","protocol":1,"instance":"i1","version":"1.0.0","platform":"linux-x64","capabilities":["exec"]}',
  '{"type":"renew"}',
  '{"type":"result","id":"k1","text":""}',
  '{"type":"result","id":"c1","text":"Exit code 0.","data":{"exitCode":0},"hasBody":true}',
  '{"type":"failure","id":"c1","code":"denied","message":"Its policy denies this call."}',
  '{"type":"response","id":"r1","status":200,"headers":[["content-type","text/plain"]],"hasBody":true}',
  '{"type":"events","id":"e1","relay":"milky","sizes":[2,2],"held":["milky:group:1"],"dropped":0}\n{}{}',
  ...BODIES,
];
export const FROM_EDGE = [
  '{"type":"welcome","protocol":1,"token":"t","relays":["ollama"]}',
  '{"type":"token","token":"t"}',
  '{"type":"check","id":"k1","capability":"exec","input":{"argv":["ls"]},"authority":"tainted"}',
  '{"type":"call","id":"c1","capability":"exec","input":{"argv":["ls"]},"authority":"approved","timeoutSeconds":600}',
  '{"type":"call","id":"c2","capability":"x","input":{},"authority":"owner","timeoutSeconds":0.5,"hasBody":true}',
  '{"type":"cancel","id":"c1"}',
  '{"type":"request","id":"r1","relay":"ollama","method":"GET","path":"/v1?a=b","headers":[],"hasBody":false}',
  '{"type":"abort","id":"r1"}',
  '{"type":"ack","id":"e1","failed":[{"index":1,"line":"milky:group:1"}]}',
  '{"type":"ack","id":"e2","failed":[],"error":"It was not granted at pairing."}',
  '{"type":"error","code":"revoked","message":"This node has been revoked."}',
  ...BODIES,
];
