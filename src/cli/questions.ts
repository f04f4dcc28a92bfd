// Each question names the flag that answers it, since with no person there it is refused with exit code 2.
import { ApiError } from "../node/exit-codes.ts";
import { isInteractive, printable, type TerminalOptions } from "./terminal.ts";

type Prompts = typeof import("@clack/prompts");

interface Question {
  message: string;
  /** How to answer in a script, as a sentence: "Add --yes." */
  otherwise: string;
}

const cancelled = (): ApiError => new ApiError("cancelled", "Cancelled.");

async function put<Answer>(
  options: TerminalOptions,
  { message, otherwise }: Question,
  prompt: (prompts: Prompts, common: { message: string; output: NodeJS.WriteStream }) => Promise<Answer>,
): Promise<Exclude<Answer, symbol>> {
  if (!isInteractive(options))
    throw new ApiError("usage", `${message} There is no terminal to ask in.`, otherwise);
  const answer = await prompt(await import("@clack/prompts"), {
    message: printable(message),
    output: process.stderr,
  });
  if (isAnswer(answer)) return answer;
  throw cancelled();
}

function isAnswer<Answer>(answer: Answer): answer is Exclude<Answer, symbol> {
  return typeof answer !== "symbol";
}

/** Returns if the answer is yes, or `--yes` was given. Otherwise the command ends. */
export async function confirm(options: TerminalOptions, message: string): Promise<void> {
  if (options.yes) return;
  const question = { message, otherwise: "Add --yes to go ahead." };
  if (await put(options, question, (prompts, common) => prompts.confirm({ ...common, initialValue: false })))
    return;
  throw cancelled();
}

/** Asks for a line, and trims it. `check` returns what is wrong with an answer, which is then asked for again. */
export async function askText(
  options: TerminalOptions,
  question: Question & { secret?: boolean; check?: (answer: string) => string | undefined },
): Promise<string> {
  const validate = (answer = ""): string | undefined => question.check?.(answer.trim());
  const answer = await put(options, question, (prompts, common) =>
    (question.secret ? prompts.password : prompts.text)({ ...common, validate, clearOnError: true }),
  );
  return (answer ?? "").trim();
}

/** Asks for one of `choices`, which maps each value to its label. */
export function askChoice(
  options: TerminalOptions,
  question: Question & { choices: Record<string, string> },
): Promise<string> {
  const choices = Object.entries(question.choices).map(([value, label]) => ({ value, label }));
  return put(options, question, (prompts, common) => prompts.select({ ...common, options: choices }));
}
