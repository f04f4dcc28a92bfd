/** What the name of a node's gateway starts with. No plugin's socket can have a colon in its path. */
export const NODE_PREFIX = "node:";
