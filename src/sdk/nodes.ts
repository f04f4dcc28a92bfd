/** The machines that owners have paired. */
export type NodeService = Record<never, never>;
