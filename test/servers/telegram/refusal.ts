export interface ApiFailure {
  error_code: number;
  description: string;
  parameters?: { retry_after?: number; migrate_to_chat_id?: number };
}

/** Thrown when a call breaks one of the Bot API's rules. */
export class Refusal extends Error {
  readonly failure: ApiFailure;

  constructor(code: number, description: string, parameters?: ApiFailure["parameters"]) {
    super(description);
    this.failure = { error_code: code, description, parameters };
  }
}

export function badRequest(reason: string): Refusal {
  return new Refusal(400, `Bad Request: ${reason}`);
}
