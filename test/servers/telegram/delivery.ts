import type { Payload } from "./outgoing.ts";
import { badRequest, Refusal } from "./refusal.ts";
import type { Update } from "./updates.ts";

function checkWebhook({ url: address, secret_token: secret }: Payload): void {
  const url = URL.parse(address);
  if (url?.protocol !== "https:") throw badRequest("bad webhook: An HTTPS URL must be provided for webhook");
  if (!["", "80", "88", "8443"].includes(url.port)) {
    throw badRequest("bad webhook: Webhook can be set up only on ports 80, 88, 443 or 8443");
  }
  if (secret === undefined) return;
  if (secret.length > 256) throw badRequest("secret token is too long");
  if (!/^[\w-]+$/.test(secret)) throw badRequest("secret token contains unallowed characters");
}

/** How updates reach the bot. A webhook is only recorded: a test posts its updates itself. */
export class Delivery {
  webhook: { url: string; secret: string | undefined } | undefined;
  /** Of the last delivery that failed. */
  lastError: { last_error_date: number; last_error_message: string } | undefined;
  #queue: Update[] = [];
  #allowed: string[] = [];
  /** Ends the long poll that is waiting, with a conflict or with whatever is queued. */
  #wake: ((conflict?: Refusal) => void) | undefined;

  enqueue(update: Update): void {
    if (this.#allowed.length > 0 && !this.#allowed.some((kind) => kind in update)) return;
    this.#queue.push(update);
    this.#wake?.();
  }

  setWebhook(payload: Payload): true {
    if (payload.url) {
      checkWebhook(payload);
      this.#wake?.(new Refusal(409, "Conflict: terminated by setWebhook request"));
    }
    this.webhook = payload.url ? { url: payload.url, secret: payload.secret_token } : undefined;
    this.#allowed = payload.allowed_updates ?? this.#allowed;
    if (payload.drop_pending_updates) this.#queue = [];
    return true;
  }

  getWebhookInfo() {
    return {
      url: this.webhook?.url ?? "",
      has_custom_certificate: false,
      pending_update_count: this.#queue.length,
      ...(this.#allowed.length > 0 && { allowed_updates: this.#allowed }),
      ...(this.webhook && this.lastError),
    };
  }

  async getUpdates(payload: Payload, onHangUp: (listener: () => void) => void): Promise<Update[]> {
    if (this.webhook) {
      throw new Refusal(
        409,
        "Conflict: can't use getUpdates method while webhook is active; use deleteWebhook to delete the webhook first",
      );
    }
    this.#wake?.(
      new Refusal(
        409,
        "Conflict: terminated by other getUpdates request; make sure that only one bot instance is running",
      ),
    );
    this.#allowed = payload.allowed_updates ?? this.#allowed;
    const { offset = 0, limit = 100, timeout = 0 } = payload;
    this.#queue =
      offset < 0 ? this.#queue.slice(offset) : this.#queue.filter((update) => update.update_id >= offset);

    if (this.#queue.length === 0 && timeout > 0) {
      await new Promise<void>((resolve, reject) => {
        const wake = (conflict?: Refusal) => {
          clearTimeout(timer);
          if (this.#wake === wake) this.#wake = undefined;
          if (conflict) reject(conflict);
          else resolve();
        };
        const timer = setTimeout(wake, timeout * 1000);
        this.#wake = wake;
        onHangUp(() => wake());
      });
    }
    return this.#queue.slice(0, Math.min(Math.max(limit, 1), 100));
  }
}
