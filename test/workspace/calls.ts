export const write = (path, content) => ["workspace_write", { path, content }];
export const read = (path) => ["workspace_read", { path }];
export const edit = (path, old_text, new_text, replace_all) => [
  "edit",
  { path, old_text, new_text, replace_all },
];
export const patch = (...parts) => ["apply_patch", { patch: parts.join("") }];
export const swap = (path, from, to) => `--- a/${path}\n+++ b/${path}\n@@ -1 +1 @@\n-${from}\n+${to}\n`;
export const undo = (path, steps) => ["workspace_undo", { path, steps }];
export const remove = (path) => ["workspace_delete", { path }];
export const list = (input = {}) => ["workspace_list", input];
export const search = (query) => ["workspace_search", { query }];
export const save = (id, path) => ["workspace_save", { id, path }];
export const send = (path) => ["send_file", { path }];
