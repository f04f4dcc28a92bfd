import { BUCKETS, type Counts, type Histogram, sumOf } from "../../store/counts.ts";

type Sample = [suffixAndLabels: string, value: number];

function family(name: string, type: string, help: string, samples: Sample[]): string[] {
  return [
    `# HELP nahida_${name} ${help}`,
    `# TYPE nahida_${name} ${type}`,
    ...samples.map(([rest, value]) => `nahida_${name}${rest} ${value}`),
  ];
}

/** The counters that start with `first`, whose further parts are the values of these labels. */
function labelled(counts: Counts, first: string, ...labels: string[]): Sample[] {
  return Object.entries(counts).flatMap(([key, value]): Sample[] => {
    const [head, ...parts] = key.split(":");
    const pairs = labels.map((label, at) => `${label}=${JSON.stringify(parts[at])}`);
    return head === first ? [[`{${pairs.join(",")}}`, value]] : [];
  });
}

function histogram(counts: Counts, name: Histogram): Sample[] {
  let below = 0;
  const buckets = [...BUCKETS, "more"].map((bound): Sample => {
    below += counts[`${name}:${bound}`] ?? 0;
    return [`_bucket{le="${bound === "more" ? "+Inf" : bound}"}`, below];
  });
  return [...buckets, ["_sum", (counts[`${name}:ms`] ?? 0) / 1000], ["_count", below]];
}

/** Prometheus's text format, version 0.0.4. */
export function exposition(counts: Counts): string {
  const runs = labelled({ "run:done": 0, "run:stopped": 0, "run:failed": 0, ...counts }, "run", "outcome");
  const tokens = ["input", "output", "cached"].map(
    (kind): Sample => [`{kind="${kind}"}`, sumOf(counts, kind)],
  );
  const counter = (name: string, help: string, samples: Sample[] | number = 0): string[] =>
    family(`${name}_total`, "counter", help, typeof samples === "number" ? [["", samples]] : samples);
  const lines = [
    counter("runs", "Runs that have ended, those of jobs and sub-agents too.", runs),
    family(
      "reply_seconds",
      "histogram",
      "From a message's arrival to the end of its run.",
      histogram(counts, "latency"),
    ),
    family(
      "queue_wait_seconds",
      "histogram",
      "From a message's arrival to the start of its run.",
      histogram(counts, "wait"),
    ),
    counter("undelivered", "Parts of replies that were given up.", counts.undelivered),
    counter("model_calls", "Calls that were charged.", counts.calls),
    counter(
      "model_failures",
      "Calls that failed, each try counted.",
      labelled(counts, "modelFailure", "kind"),
    ),
    counter("cache_hits", "Calls that read from the provider's prompt cache.", counts.cacheHits),
    counter("tool_calls", "Tool calls that gave a result.", labelled(counts, "tool", "tool", "outcome")),
    counter("tokens", "Tokens. The cached ones are part of the input.", tokens),
    counter("cost", "The cost of the models that have a price in the settings.", sumOf(counts, "cost")),
  ];
  return `${lines.flat().join("\n")}\n`;
}
