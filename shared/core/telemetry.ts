import type { Clock } from './clock.ts';

export const LOG_LEVELS = ['DEBUG', 'INFO', 'WARN', 'ERROR', 'SILENT'] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];

/** Ids, names and numbers only: never a message, a query, a result or a secret. */
export type LogFields = Record<string, string | number | boolean | undefined>;

const METRIC_UNITS = {
  RoundsCompleted: 'Count',
  RoundsFailed: 'Count',
  RoundDuration: 'Milliseconds',
  ModelCalls: 'Count',
  InputTokens: 'Count',
  OutputTokens: 'Count',
  TakeOvers: 'Count',
  QuotaRefusals: 'Count',
  InternalErrors: 'Count',
} as const;
export type Metrics = Partial<Record<keyof typeof METRIC_UNITS, number>>;

export interface TelemetrySink {
  level: LogLevel;
  now: Clock;
  write(line: string): void;
}

/** One JSON line per event. Metrics ride on the line in CloudWatch's embedded format, so they cost no call. */
export class Telemetry {
  readonly #sink: TelemetrySink;
  readonly #fields: LogFields;

  constructor(sink: TelemetrySink, fields: LogFields = {}) {
    this.#sink = sink;
    this.#fields = fields;
  }

  with(fields: LogFields): Telemetry {
    return new Telemetry(this.#sink, { ...this.#fields, ...fields });
  }

  info(message: string, fields?: LogFields, metrics?: Metrics): void {
    this.#log('INFO', message, fields, metrics);
  }

  warn(message: string, fields?: LogFields, metrics?: Metrics): void {
    this.#log('WARN', message, fields, metrics);
  }

  /** Logs where an error came from but not its message, which can quote a user's data. */
  error(message: string, error: unknown, fields?: LogFields): void {
    const { name, stack = '', message: text = '' } = error instanceof Error ? error : new Error();
    const frames = stack.slice(stack.indexOf(text) + text.length).split('\n    at ');
    const origin = { error: name, stack: frames.slice(1).join(' < ') };
    this.#log('ERROR', message, { ...fields, ...origin }, { InternalErrors: 1 });
  }

  #log(level: LogLevel, message: string, fields?: LogFields, metrics?: Metrics): void {
    if (LOG_LEVELS.indexOf(level) < LOG_LEVELS.indexOf(this.#sink.level)) return;
    const timestamp = this.#sink.now();
    const line = { level, message, timestamp, service: 'roundhouse', ...this.#fields, ...fields };
    this.#sink.write(
      JSON.stringify(metrics ? { ...line, ...metrics, _aws: embedded(metrics, timestamp) } : line),
    );
  }
}

function embedded(metrics: Metrics, timestamp: number) {
  const present = Object.entries(METRIC_UNITS).filter(([name]) => name in metrics);
  const Metrics = present.map(([Name, Unit]) => ({ Name, Unit }));
  return {
    Timestamp: timestamp,
    CloudWatchMetrics: [{ Namespace: 'Roundhouse', Dimensions: [['service']], Metrics }],
  };
}
